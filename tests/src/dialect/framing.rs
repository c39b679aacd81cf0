//! How a stream's events are set apart.

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{Event, eventstream, text_at};

#[derive(Clone, Copy, Debug)]
pub(super) enum Framing {
    Sse,
    /// As Google's Python SDK reads it: line by line, with no comments.
    GoogleSse,
    Array,
    Lines,
    EventStream,
    /// Each `chunk` event holds one of the model's own events.
    Base64EventStream,
}

impl Framing {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Sse | Self::GoogleSse => "text/event-stream",
            Self::Array => "application/json",
            Self::Lines => "application/x-ndjson",
            Self::EventStream | Self::Base64EventStream => "application/vnd.amazon.eventstream",
        }
    }

    /// One chunk for each event.
    pub fn write(self, events: &[Event]) -> Vec<Vec<u8>> {
        let chunks = events.iter().enumerate().map(|(at, Event { name, data })| match (self, name) {
            (Self::Sse, Some(name)) => format!("event: {name}\ndata: {data}\n\n").into(),
            (Self::Sse, None) => format!("data: {data}\n\n").into(),
            (Self::GoogleSse, _) => format!("data: {data}\r\n\r\n").into(),
            (Self::Array, _) => format!("{}{data}", if at == 0 { "[" } else { ",\r\n" }).into(),
            (Self::Lines, _) => format!("{data}\n").into(),
            (Self::EventStream, name) => eventstream::write(name.as_deref().unwrap_or_default(), data),
            (Self::Base64EventStream, _) => {
                eventstream::write("chunk", &json!({"bytes": BASE64_STANDARD.encode(data), "p": "abcd"}).to_string())
            }
        });
        chunks.chain(matches!(self, Self::Array).then(|| "]".into())).collect()
    }

    pub fn read(self, stream: &[u8]) -> Result<Vec<Event>> {
        match self {
            Self::Sse => sse(str::from_utf8(stream)?),
            Self::GoogleSse => lines(stream)?.filter(|line| !line.is_empty()).map(google_line).collect(),
            Self::Array => Ok(serde_json::from_slice::<Vec<Value>>(stream)?.iter().map(Event::nameless).collect()),
            Self::Lines => Ok(lines(stream)?.filter(|line| !line.is_empty()).map(Event::nameless).collect()),
            Self::EventStream => eventstream::read(stream),
            Self::Base64EventStream => eventstream::read(stream)?.into_iter().map(model_event).collect(),
        }
    }
}

fn sse(stream: &str) -> Result<Vec<Event>> {
    ensure!(stream.ends_with("\n\n"), "the stream ends inside an event");
    let events = stream.split("\n\n").map(|block| {
        let field = |prefix| block.lines().filter_map(move |line| line.strip_prefix(prefix)).map(str::trim_start);
        let name = field("event:").next_back().map(String::from);
        Event { name, data: field("data:").collect::<Vec<_>>().join("\n") }
    });
    Ok(events.filter(|event| !event.data.is_empty()).collect())
}

fn lines(stream: &[u8]) -> Result<impl Iterator<Item = &str>> {
    ensure!(stream.ends_with(b"\n"), "the stream ends inside a line");
    Ok(str::from_utf8(stream)?.lines())
}

/// Google sends an error outside any field.
fn google_line(line: &str) -> Result<Event> {
    let data = line.strip_prefix("data: ").or(line.starts_with("{\"error\"").then_some(line));
    data.map(Event::nameless).with_context(|| format!("the Python SDK fails on the line {line:?}"))
}

fn model_event(event: Event) -> Result<Event> {
    if event.name.as_deref() != Some("chunk") {
        return Ok(event);
    }
    let data = String::from_utf8(BASE64_STANDARD.decode(text_at(&serde_json::from_str(&event.data)?, "/bytes")?)?)?;
    Ok(Event::named(text_at(&serde_json::from_str(&data)?, "/type")?, data))
}
