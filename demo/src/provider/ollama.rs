//! Ollama's chat. Results answer calls by name, and a stream must be asked for, as its SDKs do.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Dialect, Rejection, Script, Turn, join_runs};

pub struct Ollama;

impl Dialect for Ollama {
    fn path(&self) -> &'static str {
        "/api/chat"
    }

    fn stream_type(&self) -> &'static str {
        "application/x-ndjson"
    }

    fn script_at(&self) -> &'static str {
        "/options/script"
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let pieces = Request::deserialize(request)?.messages.into_iter().map(|message| {
            let calls = message.tool_calls.into_iter().flatten().map(|call| call.function.name).collect();
            (message.role == "assistant", Turn { calls, results: message.tool_name.into_iter().collect() })
        });
        Ok(join_runs(&Vec::from_iter(pieces)))
    }

    fn error(&self, message: &str) -> Value {
        json!({"error": message})
    }

    fn whole(&self, script: &Script, _turn: usize) -> String {
        line(&json!(script.text), &Vec::from_iter(calls(script)), DONE)
    }

    fn frames(&self, script: &Script, _turn: usize) -> Vec<Vec<u8>> {
        let words = script.words().map(|word| line(&word, &[], MORE));
        let calls = calls(script).map(|call| line(&json!(""), &[call], MORE));
        words.chain(calls).chain([line(&json!(""), &[], DONE)]).map(|line| (line + "\n").into_bytes()).collect()
    }
}

const MORE: &str = r#""done":false"#;
const DONE: &str = r#""done":true,"done_reason":"stop","prompt_eval_count":412,"eval_count":57"#;

fn line(content: &Value, calls: &[Value], ending: &str) -> String {
    let calls = if calls.is_empty() { String::new() } else { format!(r#","tool_calls":{}"#, json!(calls)) };
    format!(
        r#"{{"model":"scripted","created_at":"2027-01-01T00:00:00Z","message":{{"role":"assistant","content":{content}{calls}}},{ending}}}"#
    )
}

fn calls(script: &Script) -> impl Iterator<Item = Value> {
    let calls = script.calls.iter().enumerate();
    calls.map(|(index, call)| json!({"function": {"index": index, "name": call.name, "arguments": call.arguments}}))
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    tool_calls: Option<Vec<ToolCall>>,
    tool_name: Option<String>,
}

#[derive(Deserialize)]
struct ToolCall {
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
}
