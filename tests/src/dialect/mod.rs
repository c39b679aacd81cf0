//! Writes a model's turn as each provider would, and reads one as a strict client would.
//!
//! This shares no code with the module's own readers, so that a mistake cannot cancel itself out.

mod anthropic;
mod openai_chat;

use std::fmt;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::{Body, End, Reply, Request, Seen};

/// Every dialect, streamed and whole.
pub const FORMS: [Form; 4] = [
    Form { dialect: &anthropic::DIALECT, streamed: true },
    Form { dialect: &anthropic::DIALECT, streamed: false },
    Form { dialect: &openai_chat::DIALECT, streamed: true },
    Form { dialect: &openai_chat::DIALECT, streamed: false },
];

#[derive(Clone, Copy)]
pub struct Form {
    dialect: &'static Dialect,
    pub streamed: bool,
}

/// A tool call. The arguments are text, so that a story can spoil them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// What a client makes of a reply.
#[derive(Debug, Default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Option<Stop>,
    /// The message of the provider's error event.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    EndOfTurn,
    ToolUse,
}

struct Dialect {
    name: &'static str,
    path: &'static str,
    /// The stop reasons for the end of a turn and for tool use.
    stops: [&'static str; 2],
    write_events: fn(text: &str, &[Call], stop: &str) -> Vec<String>,
    write_whole: fn(text: &str, &[Call], stop: &str) -> String,
    read_events: fn(&[Event]) -> Result<Turn>,
    read_whole: fn(&Value) -> Result<Turn>,
    read_error: fn(&Value) -> Result<String>,
}

struct Event<'a> {
    name: Option<&'a str>,
    data: String,
}

impl Form {
    pub fn streams() -> impl Iterator<Item = Self> {
        FORMS.into_iter().filter(|form| form.streamed)
    }

    pub fn wholes() -> impl Iterator<Item = Self> {
        FORMS.into_iter().filter(|form| !form.streamed)
    }

    /// The first turn of the conversation that starts with `prompt`.
    pub fn request(self, prompt: &str) -> Request {
        let messages = json!([{"role": "user", "content": prompt}]);
        let body = json!({"model": "test", "max_tokens": 1024, "stream": self.streamed, "messages": messages});
        Request::json(self.dialect.path, body.to_string())
    }

    /// A turn of some text and then these calls. A stream has one event in each chunk.
    pub fn reply(self, text: &str, calls: &[Call]) -> Reply {
        let [end_of_turn, tool_use] = self.dialect.stops;
        let stop = if calls.is_empty() { end_of_turn } else { tool_use };
        if !self.streamed {
            return Reply::json(200, (self.dialect.write_whole)(text, calls, stop));
        }
        let events = Body::chunked((self.dialect.write_events)(text, calls, stop));
        Reply::new(200, events).header("content-type", "text/event-stream")
    }

    /// Fails on anything that is not a valid, complete reply in this form.
    pub fn read(self, seen: &Seen) -> Result<Turn> {
        let read = || {
            ensure!((seen.status(), seen.client.end) == (200, End::Complete), "not a complete 200 reply");
            if self.streamed {
                (self.dialect.read_events)(&events(str::from_utf8(&seen.client.body)?)?)
            } else {
                (self.dialect.read_whole)(&seen.client_json()?)
            }
        };
        read().with_context(|| format!("{self}: the client got {} {:.2000}", seen.status(), seen.client_text()))
    }

    /// The message of an error reply in this dialect's shape.
    pub fn read_error(self, seen: &Seen) -> Result<String> {
        ensure!(seen.client.headers.text("content-type") == Some("application/json"), "{self}: not a JSON reply");
        (self.dialect.read_error)(&seen.client_json()?)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}, {}", self.dialect.name, if self.streamed { "streamed" } else { "whole" })
    }
}

impl Call {
    /// A call whose id is made from its name. `arguments` is a JSON value or raw text.
    pub fn new(name: &str, arguments: impl fmt::Display) -> Self {
        Self { id: format!("call_{name}"), name: name.to_owned(), arguments: arguments.to_string() }
    }

    /// The arguments as a stream sends them, in two halves.
    fn fragments(&self) -> [&str; 2] {
        self.arguments.split_at(self.arguments.floor_char_boundary(self.arguments.len() / 2)).into()
    }
}

impl Dialect {
    fn stop(&self, reason: &str) -> Result<Stop> {
        let known = self.stops.into_iter().zip([Stop::EndOfTurn, Stop::ToolUse]).find(|(name, _)| *name == reason);
        Ok(known.with_context(|| format!("unknown stop reason {reason:?}"))?.1)
    }
}

fn events(stream: &str) -> Result<Vec<Event<'_>>> {
    ensure!(stream.ends_with("\n\n"), "the stream ends inside an event");
    let events = stream.split("\n\n").map(|block| {
        let field = |prefix| block.lines().filter_map(move |line| line.strip_prefix(prefix)).map(str::trim_start);
        Event { name: field("event:").next_back(), data: field("data:").collect::<Vec<_>>().join("\n") }
    });
    Ok(events.filter(|event| !event.data.is_empty()).collect())
}

fn text_at<'a>(value: &'a Value, pointer: &str) -> Result<&'a str> {
    value.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no string at {pointer} in {value}"))
}

fn items_at<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn index(value: &Value) -> Result<usize> {
    Ok(value.get("index").and_then(Value::as_u64).with_context(|| format!("no index in {value}"))? as usize)
}
