//! The rows of the benchmark.

use std::{convert::Infallible, io};

use axum::{
    Router,
    body::{Body, Bytes},
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::post,
};
use futures_util::stream;
use remit_demo::{
    http, mcp,
    provider::{Call, Dialect, OpenAiChat, Script},
    upstream::Upstream,
};
use serde_json::json;

use crate::filters::Chain;

pub fn table() -> Vec<Traffic> {
    vec![mcp_write(200, 700), mcp_write(6_000, 500), mcp_write(200_000, 60), chat_stream(1000, 20)]
}

/// One exchange, repeated, and the native filters that come closest to Remit's job on it.
pub struct Traffic {
    pub name: String,
    pub path: &'static str,
    pub headers: &'static [(&'static str, &'static str)],
    pub request: Bytes,
    pub reply: Bytes,
    reply_type: &'static str,
    pub requests_per_round: u32,
    pub native: Chain,
}

impl Traffic {
    /// A server that takes only the intact request, and sends the whole reply as one chunk.
    pub fn upstream(&self) -> io::Result<Upstream> {
        let (request, reply, reply_type) = (self.request.clone(), self.reply.clone(), self.reply_type);
        let handler = move |received: Bytes| async move {
            if received != request {
                return (StatusCode::BAD_REQUEST, "the request was changed").into_response();
            }
            let body = Body::from_stream(stream::iter([Ok::<_, Infallible>(reply)]));
            ([(CONTENT_TYPE, reply_type)], body).into_response()
        };
        Upstream::serve(Router::new().route(self.path, post(handler)))
    }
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

/// A `write_file` call whose request is `bytes` long, give or take an escape.
fn mcp_write(bytes: usize, requests_per_round: u32) -> Traffic {
    let request =
        |content: &str| mcp::request(&Call::new("write_file", json!({"path": "src/settings.py", "content": content})));
    let mut length = request("").len();
    let content = SOURCE.chars().cycle().take_while(|character| {
        length += json!(character).to_string().len() - 2;
        length <= bytes
    });
    let request = request(&String::from_iter(content));
    Traffic {
        name: format!("MCP call, {}", kilobytes(&request)),
        path: mcp::PATH,
        headers: &mcp::HEADERS,
        request: request.into(),
        reply: r#"{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"ok"}]}}"#.into(),
        reply_type: "application/json",
        requests_per_round,
        native: Chain::mcp_and_rbac(),
    }
}

/// A reply of `events` events: a word in each, until the one call at its end.
fn chat_stream(events: usize, requests_per_round: u32) -> Traffic {
    let mut script =
        Script { calls: vec![Call::new("read_file", json!({"path": "src/settings.py"}))], ..Script::default() };
    let words = events - OpenAiChat.events(&script, 1).len();
    script.text = PROSE.split_inclusive(' ').cycle().take(words).collect();
    let reply = OpenAiChat.events(&script, 1).concat();
    let request = json!({
        "model": "scripted",
        "stream": true,
        "messages": [{"role": "user", "content": "Read src/settings.py and explain the parser."}],
        "tools": [{"type": "function", "function": {"name": "read_file", "parameters": {"type": "object"}}}],
    });
    Traffic {
        name: format!("Chat stream, {events} events, {}", kilobytes(&reply)),
        path: OpenAiChat.path(),
        headers: &[http::JSON],
        request: request.to_string().into(),
        reply: reply.into(),
        reply_type: "text/event-stream",
        requests_per_round,
        native: Chain::sse_to_metadata(),
    }
}

fn kilobytes(body: &str) -> String {
    format!("{:.1} KB", body.len() as f64 / 1000.0)
}
