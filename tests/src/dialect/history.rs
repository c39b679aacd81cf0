//! Writes a whole conversation as each dialect's request.

use serde_json::{Value, json};

use super::{Call, Form};
use crate::Request;

/// One earlier turn.
#[derive(Clone, Debug)]
pub enum Said {
    User(String),
    Agent(String),
    /// A call that the agent made, and its result.
    Called(Call, String),
}

impl Said {
    pub fn user(text: &str) -> Self {
        Self::User(text.into())
    }
}

impl Form {
    /// The request that continues these turns.
    pub fn request_after(self, turns: &[Said]) -> Request {
        let key = match self.via {
            "gemini" => "contents",
            "openai-responses" => "input",
            _ => "messages",
        };
        let messages = turns.iter().flat_map(|turn| match turn {
            Said::User(text) => vec![speech(self.via, "user", text)],
            Said::Agent(text) => vec![speech(self.via, "assistant", text)],
            Said::Called(call, result) => exchange(self.via, call, result).into(),
        });
        self.request_with("", &json!({key: Value::from_iter(messages)}))
    }
}

fn speech(via: &str, role: &str, text: &str) -> Value {
    match via {
        "gemini" => json!({"role": if role == "user" { role } else { "model" }, "parts": [{"text": text}]}),
        "bedrock-converse" => json!({"role": role, "content": [{"text": text}]}),
        _ => json!({"role": role, "content": text}),
    }
}

fn exchange(via: &str, Call { id, name, arguments }: &Call, result: &str) -> [Value; 2] {
    let input: Value = serde_json::from_str(arguments).unwrap_or_default();
    match via {
        "openai-chat" => [
            json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}]}),
            json!({"role": "tool", "tool_call_id": id, "content": result}),
        ],
        "ollama" => [
            json!({"role": "assistant", "tool_calls": [{"function": {"name": name, "arguments": input}}]}),
            json!({"role": "tool", "tool_name": name, "content": result}),
        ],
        "openai-responses" => [
            json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}),
            json!({"type": "function_call_output", "call_id": id, "output": result}),
        ],
        "gemini" => [
            json!({"role": "model", "parts": [{"functionCall": {"name": name, "args": input}}]}),
            json!({"role": "user", "parts": [{"functionResponse": {"name": name, "response": {"output": result}}}]}),
        ],
        "bedrock-converse" => [
            json!({"role": "assistant", "content": [{"toolUse": {"toolUseId": id, "name": name, "input": input}}]}),
            json!({"role": "user", "content": [{"toolResult": {"toolUseId": id, "content": [{"text": result}]}}]}),
        ],
        _ => [
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}),
        ],
    }
}
