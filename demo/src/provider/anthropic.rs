//! Anthropic Messages, with the history in the request or in a thread that the provider holds.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Dialect, Rejection, Script, Turn};

pub struct Anthropic;

impl Dialect for Anthropic {
    fn path(&self) -> &'static str {
        "/v1/messages"
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let Request { messages, thread } = Request::deserialize(request)?;
        let earlier = match thread.and_then(|thread| thread.previous_message_id) {
            Some(id) => thread_ending_in(&id).ok_or(Rejection::Unknown(id))?,
            None => Vec::new(),
        };
        let turns =
            messages.into_iter().enumerate().map(|(index, message)| message.turn().ok_or(Rejection::Empty(index)));
        earlier.into_iter().map(Ok).chain(turns).collect()
    }

    fn error(&self, message: &str) -> Value {
        json!({"type": "error", "error": {"type": "invalid_request_error", "message": message}})
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        let text = (!script.text.is_empty()).then(|| text_block(&script.text));
        let calls = script.calls.iter().enumerate();
        let calls = calls.map(|(index, call)| tool_block(call, turn, index, &call.arguments));
        let content: Vec<_> = text.into_iter().chain(calls).collect();
        message(script, turn, &content.join(","), &stop_reason(script))
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        self.events(script, turn).into_iter().map(String::into_bytes).collect()
    }
}

impl Anthropic {
    /// The streamed reply, as server-sent events.
    pub fn events(&self, script: &Script, turn: usize) -> Vec<String> {
        let mut blocks: Vec<(String, Vec<String>)> = Vec::new();
        if !script.text.is_empty() {
            let deltas = script.words().map(|word| format!(r#"{{"type":"text_delta","text":{word}}}"#));
            blocks.push((text_block(""), deltas.collect()));
        }
        for (index, call) in script.calls.iter().enumerate() {
            let parts = [json!("")].into_iter().chain(call.fragments());
            let deltas = parts.map(|part| format!(r#"{{"type":"input_json_delta","partial_json":{part}}}"#));
            blocks.push((tool_block(call, turn, index, &json!({})), deltas.collect()));
        }

        let opening = message(script, turn, "", &Value::Null);
        let mut events = vec![event("message_start", &format!(r#","message":{opening}"#)), event("ping", "")];
        for (index, (block, deltas)) in blocks.iter().enumerate() {
            let at = format!(r#","index":{index}"#);
            events.push(event("content_block_start", &format!(r#"{at},"content_block":{block}"#)));
            for delta in deltas {
                events.push(event("content_block_delta", &format!(r#"{at},"delta":{delta}"#)));
            }
            events.push(event("content_block_stop", &at));
        }
        let delta = json!({"stop_reason": stop_reason(script), "stop_sequence": null});
        events.push(event("message_delta", &format!(r#","delta":{delta},"usage":{USAGE}"#)));
        events.push(event("message_stop", ""));
        events
    }
}

const USAGE: &str = r#"{"input_tokens":412,"output_tokens":57}"#;

fn event(kind: &str, members: &str) -> String {
    format!("event: {kind}\ndata: {{\"type\":\"{kind}\"{members}}}\n\n")
}

/// Its id is unique, and holds all that a thread has to remember: the turn and the number of calls.
fn message(script: &Script, turn: usize, content: &str, stop_reason: &Value) -> String {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let (serial, calls) = (SERIAL.fetch_add(1, Ordering::Relaxed), script.calls.len());
    format!(
        r#"{{"id":"msg_{serial:014}t{turn:04}c{calls:04}","type":"message","role":"assistant","model":"scripted","content":[{content}],"stop_reason":{stop_reason},"stop_sequence":null,"usage":{USAGE}}}"#
    )
}

fn thread_ending_in(message_id: &str) -> Option<Vec<Turn>> {
    let (turn, calls) = message_id.rsplit_once('t')?.1.split_once('c')?;
    let (turn, calls): (u16, u16) = (turn.parse().ok()?, calls.parse().ok()?);
    Some(Turn::stored(turn.into(), (0..calls.into()).map(|index| call_id(turn.into(), index))))
}

fn call_id(turn: usize, index: usize) -> String {
    format!("toolu_{turn:012}{index:012}")
}

fn text_block(text: &str) -> String {
    format!(r#"{{"type":"text","text":{}}}"#, json!(text))
}

fn tool_block(call: &Call, turn: usize, index: usize, input: &Value) -> String {
    let (id, name) = (call_id(turn, index), json!(call.name));
    format!(r#"{{"type":"tool_use","id":"{id}","name":{name},"input":{input}}}"#)
}

fn stop_reason(script: &Script) -> Value {
    json!(if script.calls.is_empty() { "end_turn" } else { "tool_use" })
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
    thread: Option<Thread>,
}

#[derive(Deserialize)]
struct Thread {
    previous_message_id: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Content,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        id: String,
    },
    ToolResult {
        tool_use_id: String,
    },
    #[serde(other)]
    Other,
}

impl Message {
    /// `None` if the message, or any text in it, is empty.
    fn turn(self) -> Option<Turn> {
        let blocks = match self.content {
            Content::Text(text) => vec![Block::Text { text }],
            Content::Blocks(blocks) if blocks.is_empty() => return None,
            Content::Blocks(blocks) => blocks,
        };
        let mut turn = Turn::default();
        for block in blocks {
            match block {
                Block::Text { text } if text.trim().is_empty() => return None,
                Block::ToolUse { id } => turn.calls.extend([id]),
                Block::ToolResult { tool_use_id } => turn.results.extend([tool_use_id]),
                Block::Text { .. } | Block::Other => {}
            }
        }
        Some(turn)
    }
}
