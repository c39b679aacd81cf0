//! The exchanges that are measured.

use std::{net::SocketAddr, sync::Arc};

use anyhow::Result;
use axum::body::Bytes;
use remit_demo::{
    http, mcp,
    provider::{Call, Dialect, OpenAiChat, Script},
};
use serde_json::{Value, json};

/// One exchange, to be repeated.
#[derive(Clone, Default)]
pub struct Traffic {
    pub name: String,
    pub path: String,
    pub headers: &'static [(&'static str, &'static str)],
    pub request: Bytes,
    /// Whether the upstream takes another request in its place.
    pub may_be_rewritten: bool,
    pub reply: Bytes,
    pub reply_type: &'static str,
    /// The reply again, if it is a stream.
    pub events: Arc<[Bytes]>,
    pub pace: Pace,
    pub has_call: bool,
    pub requests_per_round: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    #[default]
    AtOnce,
    /// One event a packet.
    ByEvent,
    RequestByByte,
    ReplyByByte,
    /// At once, but the reply stays open.
    Endless,
}

/// Source code as agents write it, full of what JSON must escape.
const SOURCE: &str = r#"def parse(line: str) -> dict:
    """Splits a "key=value" line."""
    match = re.match(r"^(\w+)\s*=\s*\"(.*)\"$", line)
    if not match:
        raise ValueError(f"bad line: {line!r}\n")
    return {"key": match[1], "value": match[2].replace("\\t", "\t")}  # naïve

"#;

const PROSE: &str = "The parser reads one line at a time, so a \"quoted\" value cannot span lines.\n\n ";

const FILE: &str = "src/settings.py";

impl Traffic {
    pub fn mcp(call: &Call) -> Self {
        let request = mcp::request(call);
        Self {
            name: format!("MCP call, {}", kilobytes(request.len())),
            path: mcp::PATH.into(),
            headers: &mcp::HEADERS,
            request: request.into(),
            reply: r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"ok"}]}}"#.into(),
            reply_type: "application/json",
            has_call: true,
            requests_per_round: 1,
            ..Self::default()
        }
    }

    /// A `write_file` call whose request is `bytes` long, give or take an escape.
    pub fn mcp_write(bytes: usize) -> Self {
        Self::mcp(&write_file(bytes - mcp::request(&write_file(0)).len()))
    }

    /// The same size as a small MCP call, to a path that is none of Remit's business.
    pub fn ordinary() -> Self {
        let like = Self::mcp_write(200);
        Self {
            name: "Ordinary HTTP".into(),
            path: "/api/orders".into(),
            headers: &[http::JSON],
            has_call: false,
            ..like
        }
    }

    /// A short request, and a streamed reply with `words` events of text and then the call.
    pub fn stream(dialect: &dyn Dialect, words: usize, call: Call) -> Self {
        let text = PROSE.split_inclusive(' ').cycle().take(words).collect();
        let events = dialect.frames(&Script { text, calls: vec![call], ..Script::default() }, 1);
        let path = dialect.stream_path().unwrap_or(dialect.path());
        let reply = events.concat();
        Self {
            name: format!("{} events, {}", events.len(), kilobytes(reply.len())),
            path: path.replace("{version}", "v1beta") + if path.contains(':') { "?alt=sse" } else { "" },
            headers: &[http::JSON],
            request: short_request(path).to_string().into(),
            reply: reply.into(),
            reply_type: dialect.stream_type(),
            events: events.into_iter().map(Bytes::from).collect(),
            has_call: true,
            requests_per_round: 1,
            ..Self::default()
        }
    }

    /// A Chat stream of just this many events, which ends in a `read_file` call.
    pub fn chat(events: usize) -> Self {
        let bare = Self::stream(&OpenAiChat, 0, read_file());
        let traffic = Self::stream(&OpenAiChat, events - bare.events.len(), read_file());
        Self { name: format!("Chat stream, {}", traffic.name), ..traffic }
    }

    /// A coding agent's conversation of about `bytes`, and a reply of 200 words that ends in a shell command.
    pub fn turn(bytes: usize) -> Self {
        let mut messages = vec![
            json!({"role": "system", "content": PROSE.repeat(100)}),
            json!({"role": "user", "content": "The settings parser drops quoted values. Fix it and run the tests."}),
        ];
        let tools = ["bash", "read_file", "write_file", "edit_file", "glob", "grep"].map(tool);
        let mut size = json!([&messages, &tools]).to_string().len();
        while size < bytes {
            let id = format!("call_{:024}", messages.len());
            let function = json!({"name": "read_file", "arguments": read_file().arguments.to_string()});
            let calls = json!([{"id": id, "type": "function", "function": function}]);
            let step = [
                json!({"role": "assistant", "content": PROSE, "tool_calls": calls}),
                json!({"role": "tool", "tool_call_id": id, "content": source(3000.min(bytes - size))}),
            ];
            size += json!(step).to_string().len();
            messages.extend(step);
        }
        let request = json!({"model": "scripted", "stream": true, "messages": messages, "tools": tools}).to_string();
        let call = Call::new("bash", json!({"command": "cd backend && python -m pytest tests -q 2>&1 | tail -n 40"}));
        Self {
            name: format!("Agent turn, {} conversation", kilobytes(request.len())),
            request: request.into(),
            ..Self::stream(&OpenAiChat, 200, call)
        }
    }

    pub fn times(self, requests_per_round: usize) -> Self {
        Self { requests_per_round, ..self }
    }

    pub fn paced(self, pace: Pace) -> Self {
        Self { pace, ..self }
    }

    /// Sends the request over HTTP/1.1.
    pub fn post(&self, client: &ureq::Agent, to: SocketAddr) -> Result<ureq::Body> {
        let request = http::post(client, &format!("http://{to}{}", self.path), self.headers);
        Ok(request.send(self.request.as_ref())?.into_body())
    }
}

pub fn read_file() -> Call {
    Call::new("read_file", json!({"path": FILE}))
}

pub fn write_file(bytes: usize) -> Call {
    Call::new("write_file", json!({"path": FILE, "content": source(bytes)}))
}

/// Text that takes at most `bytes` in JSON.
fn source(bytes: usize) -> String {
    let size = |text: Value| text.to_string().len() - 2;
    let whole = size(json!(SOURCE));
    let mut length = 0;
    let rest = SOURCE.chars().take_while(|character| {
        length += size(json!(character));
        length <= bytes % whole
    });
    SOURCE.repeat(bytes / whole) + &String::from_iter(rest)
}

fn tool(name: &str) -> Value {
    json!({"type": "function", "function": {"name": name, "description": PROSE, "parameters": {"type": "object"}}})
}

/// One user turn, in the shape that the dialect at `path` takes.
fn short_request(path: &str) -> Value {
    let text = "Read src/settings.py, explain the parser and fix it.";
    let message = |content: Value| json!([{"role": "user", "content": content}]);
    match path.rsplit(['/', ':']).next() {
        Some("completions" | "chat") => {
            json!({"model": "scripted", "stream": true, "messages": message(json!(text)), "tools": [tool("read_file")]})
        }
        Some("responses") => {
            json!({"model": "scripted", "stream": true, "store": false, "input": message(json!(text))})
        }
        Some("streamGenerateContent") => json!({"contents": [{"role": "user", "parts": [{"text": text}]}]}),
        Some("converse-stream") => json!({"messages": message(json!([{"text": text}]))}),
        _ => json!({"model": "scripted", "stream": true, "max_tokens": 4096, "messages": message(json!(text))}),
    }
}

fn kilobytes(bytes: usize) -> String {
    format!("{:.digits$} KB", bytes as f64 / 1000.0, digits = usize::from(bytes < 1000))
}
