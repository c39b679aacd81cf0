//! Each way that a stream travels, written and read without the crate's own code.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wire {
    Anthropic,
    Chat,
    Responses,
    Gemini,
    GeminiArray,
    CodeAssist,
    /// Gemini with `partialArgs`.
    Vertex,
    Converse,
    InvokeAnthropic,
    InvokeNova,
    InvokeChat,
    Ollama,
}

/// An empty name is none.
#[derive(Clone, Debug)]
pub struct Event {
    pub name: String,
    pub data: String,
}

impl Event {
    pub fn new(name: &str, data: impl ToString) -> Self {
        Self { name: name.to_owned(), data: data.to_string() }
    }

    /// Null for data that is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.data).unwrap_or_default()
    }
}

impl Wire {
    pub const SSE: [Self; 6] =
        [Self::Anthropic, Self::Chat, Self::Responses, Self::Gemini, Self::CodeAssist, Self::Vertex];
    pub const BEDROCK: [Self; 4] = [Self::Converse, Self::InvokeAnthropic, Self::InvokeNova, Self::InvokeChat];

    pub fn all() -> Vec<Self> {
        [&Self::SSE[..], &Self::BEDROCK, &[Self::GeminiArray, Self::Ollama]].concat()
    }

    pub fn path(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Gemini | Self::Vertex => "/v1beta/models/m:streamGenerateContent?alt=sse",
            Self::GeminiArray => "/v1beta/models/m:streamGenerateContent",
            Self::CodeAssist => "/v1internal:streamGenerateContent?alt=sse",
            Self::Converse => "/model/m/converse-stream",
            Self::InvokeAnthropic | Self::InvokeNova | Self::InvokeChat => "/model/m/invoke-with-response-stream",
            Self::Ollama => "/api/chat",
        }
    }

    pub fn frame(self, events: &[Event]) -> Vec<u8> {
        if self == Self::GeminiArray {
            let items: Vec<_> = events.iter().map(|event| event.data.as_str()).collect();
            return format!("[{}\n]", items.join("\n,\r\n")).into_bytes();
        }
        let chunk = |data: &str| message("chunk", &json!({"bytes": BASE64_STANDARD.encode(data)}).to_string());
        let frame = |Event { name, data }: &Event| match self {
            Self::Converse => message(name, data),
            Self::InvokeNova => chunk(&format!(r#"{{"{name}":{data}}}"#)),
            Self::InvokeChat if data == "[DONE]" => Vec::new(),
            Self::InvokeAnthropic | Self::InvokeChat => chunk(data),
            Self::Ollama => format!("{data}\n").into_bytes(),
            Self::CodeAssist => format!("data: {{\"response\":{data}}}\n\n").into_bytes(),
            _ if name.is_empty() => format!("data: {data}\n\n").into_bytes(),
            _ => format!("event: {name}\ndata: {data}\n\n").into_bytes(),
        };
        events.iter().flat_map(frame).collect()
    }

    /// Panics on bytes that a client would reject.
    pub fn unframe(self, bytes: &[u8]) -> Vec<Event> {
        let text = || str::from_utf8(bytes).unwrap();
        match self {
            Self::Converse => messages(bytes),
            _ if Self::BEDROCK.contains(&self) => {
                messages(bytes).iter().filter(|event| event.name == "chunk").map(|event| self.unwrap(event)).collect()
            }
            Self::GeminiArray => {
                serde_json::from_str::<Vec<Value>>(text()).unwrap().iter().map(|item| Event::new("", item)).collect()
            }
            Self::Ollama => text().lines().map(|line| Event::new("", line)).collect(),
            Self::CodeAssist => sse(text()).iter().map(|event| Event::new("", &event.json()["response"])).collect(),
            _ => sse(text()),
        }
    }

    fn unwrap(self, chunk: &Event) -> Event {
        let data = BASE64_STANDARD.decode(chunk.json()["bytes"].as_str().unwrap()).unwrap();
        let json: Value = serde_json::from_slice(&data).unwrap();
        match json.as_object().unwrap().iter().next() {
            Some((name, body)) if self == Self::InvokeNova => Event::new(name, body),
            _ => Event::new(json["type"].as_str().unwrap_or_default(), &json),
        }
    }
}

fn sse(text: &str) -> Vec<Event> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let field = |block: &str, name: &str| {
        block.lines().filter_map(|line| line.strip_prefix(name)).map(str::trim_start).collect::<Vec<_>>().join("\n")
    };
    let events = text.split("\n\n").map(|block| Event::new(&field(block, "event:"), field(block, "data:")));
    events.filter(|event| !event.data.is_empty()).collect()
}

/// One frame of AWS's event stream.
fn message(name: &str, payload: &str) -> Vec<u8> {
    let header = [b"\x0b:event-type\x07\0", &[name.len() as u8][..], name.as_bytes()].concat();
    let sealed = |bytes: Vec<u8>| [&bytes[..], &crc32fast::hash(&bytes).to_be_bytes()].concat();
    let lengths = [16 + header.len() + payload.len(), header.len()].map(|length| (length as u32).to_be_bytes());
    sealed([sealed(lengths.concat()), header, payload.into()].concat())
}

/// Takes a frame's first header for its name.
fn messages(mut bytes: &[u8]) -> Vec<Event> {
    let mut events = Vec::new();
    while !bytes.is_empty() {
        let word = |at: usize| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap());
        let (end, payload) = (word(0) as usize - 4, 12 + word(4) as usize);
        assert_eq!([word(8), word(end)], [8, end].map(|end| crc32fast::hash(&bytes[..end])), "checksums");
        let value = &bytes[12 + usize::from(bytes[12]) + 3..];
        let name = str::from_utf8(&value[1..=usize::from(value[0])]).unwrap();
        events.push(Event::new(name, str::from_utf8(&bytes[payload..end]).unwrap()));
        bytes = &bytes[end + 4..];
    }
    events
}
