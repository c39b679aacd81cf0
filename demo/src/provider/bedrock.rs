//! Amazon Bedrock: Converse, and InvokeModel with an Anthropic model.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Anthropic, Dialect, Rejection, Script, Turn};

pub struct Converse;

impl Dialect for Converse {
    fn path(&self) -> &'static str {
        "/model/scripted/converse"
    }

    fn stream_path(&self) -> Option<&'static str> {
        Some("/model/scripted/converse-stream")
    }

    fn stream_type(&self) -> &'static str {
        EVENT_STREAM
    }

    fn script_at(&self) -> &'static str {
        "/additionalModelRequestFields/script"
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let messages = Request::deserialize(request)?.messages.into_iter().enumerate();
        let turn = |(index, Message { content })| {
            let blank = |block: &Block| block.text.as_ref().is_some_and(|text| text.trim().is_empty());
            if content.is_empty() || content.iter().any(blank) {
                return Err(Rejection::Empty(index));
            }
            let ids = |side: fn(&Block) -> Option<&Tool>| {
                content.iter().filter_map(side).map(|tool| tool.id.clone()).collect()
            };
            Ok(Turn { calls: ids(|block| block.tool_use.as_ref()), results: ids(|block| block.tool_result.as_ref()) })
        };
        messages.map(turn).collect()
    }

    fn error(&self, message: &str) -> Value {
        json!({"message": message})
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        let text = (!script.text.is_empty()).then(|| json!({"text": script.text}));
        let calls = script.calls.iter().enumerate().map(|(index, call)| {
            json!({"toolUse": {"input": call.arguments, "name": call.name, "toolUseId": call_id(turn, index)}})
        });
        let message = json!({"content": Value::from_iter(text.into_iter().chain(calls)), "role": "assistant"});
        json!({"metrics": {"latencyMs": 1}, "output": {"message": message}, "stopReason": stop_reason(script), "usage": usage()})
            .to_string()
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        // A text block has no start event.
        let words = script.words().map(|word| json!({"text": word}));
        let text = (!script.text.is_empty()).then(|| (None, Vec::from_iter(words)));
        let calls = script.calls.iter().enumerate().map(|(index, call)| {
            let start = json!({"toolUse": {"name": call.name, "toolUseId": call_id(turn, index)}});
            (Some(start), call.fragments().into_iter().map(|part| json!({"toolUse": {"input": part}})).collect())
        });

        let mut frames = vec![frame("messageStart", &json!({"role": "assistant"}))];
        for (at, (start, deltas)) in text.into_iter().chain(calls).enumerate() {
            frames.extend(
                start.map(|start| frame("contentBlockStart", &json!({"contentBlockIndex": at, "start": start}))),
            );
            for delta in deltas {
                frames.push(frame("contentBlockDelta", &json!({"contentBlockIndex": at, "delta": delta})));
            }
            frames.push(frame("contentBlockStop", &json!({"contentBlockIndex": at})));
        }
        frames.push(frame("messageStop", &json!({"stopReason": stop_reason(script)})));
        frames.push(frame("metadata", &json!({"metrics": {"latencyMs": 1}, "usage": usage()})));
        frames
    }
}

pub struct InvokeModel;

impl Dialect for InvokeModel {
    fn path(&self) -> &'static str {
        "/model/anthropic.scripted/invoke"
    }

    fn stream_path(&self) -> Option<&'static str> {
        Some("/model/anthropic.scripted/invoke-with-response-stream")
    }

    fn stream_type(&self) -> &'static str {
        EVENT_STREAM
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        Anthropic.turns(request)
    }

    fn error(&self, message: &str) -> Value {
        Converse.error(message)
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        Anthropic.whole(script, turn)
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        // Bedrock passes on no pings.
        let events = Anthropic.events(script, turn);
        let events = events.iter().filter(|event| !event.starts_with("event: ping"));
        let payloads = events.flat_map(|event| event.lines()).filter_map(|line| line.strip_prefix("data: "));
        payloads.map(|payload| frame("chunk", &json!({"bytes": BASE64_STANDARD.encode(payload)}))).collect()
    }
}

const EVENT_STREAM: &str = "application/vnd.amazon.eventstream";

/// One message: two lengths and their checksum, the headers, the payload, and a checksum of it all.
fn frame(kind: &str, payload: &Value) -> Vec<u8> {
    const STRING: u8 = 7;
    let mut headers = Vec::new();
    for (name, value) in [(":event-type", kind), (":content-type", "application/json"), (":message-type", "event")] {
        let length = (value.len() as u16).to_be_bytes();
        headers.extend([&[name.len() as u8], name.as_bytes(), &[STRING], &length, value.as_bytes()].concat());
    }
    let payload = payload.to_string();
    let lengths = [16 + headers.len() + payload.len(), headers.len()].map(|length| (length as u32).to_be_bytes());
    let sealed = |bytes: &[u8]| [bytes, &crc32fast::hash(bytes).to_be_bytes()].concat();
    sealed(&[sealed(lengths.as_flattened()), headers, payload.into_bytes()].concat())
}

fn call_id(turn: usize, index: usize) -> String {
    format!("tooluse_{turn:011}{index:011}")
}

fn stop_reason(script: &Script) -> &'static str {
    if script.calls.is_empty() { "end_turn" } else { "tool_use" }
}

fn usage() -> Value {
    json!({"inputTokens": 412, "outputTokens": 57, "totalTokens": 469})
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    content: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    text: Option<String>,
    tool_use: Option<Tool>,
    tool_result: Option<Tool>,
}

#[derive(Deserialize)]
struct Tool {
    #[serde(rename = "toolUseId")]
    id: String,
}
