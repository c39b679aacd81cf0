//! OpenAI Chat Completions.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Dialect, Rejection, Script, Turn};

pub struct OpenAiChat;

impl Dialect for OpenAiChat {
    fn path(&self) -> &'static str {
        "/v1/chat/completions"
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let mut turns: Vec<Turn> = Vec::new();
        for (index, message) in Request::deserialize(request)?.messages.into_iter().enumerate() {
            if message.tool_calls.as_ref().map_or(message.content.is_null(), Vec::is_empty) {
                return Err(Rejection::Empty(index));
            }
            // A run of `tool` messages is one turn.
            match (message.tool_call_id, turns.last_mut()) {
                (Some(id), Some(last)) if !last.results.is_empty() => last.results.extend([id]),
                (id, _) => turns.push(Turn {
                    calls: message.tool_calls.into_iter().flatten().map(|call| call.id).collect(),
                    results: id.into_iter().collect(),
                }),
            }
        }
        Ok(turns)
    }

    fn error(&self, message: &str) -> Value {
        json!({"error": {"message": message, "type": "invalid_request_error", "param": "messages", "code": null}})
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        let content = json!((!script.text.is_empty()).then_some(&script.text));
        let calls: Vec<_> = (script.calls.iter().enumerate())
            .map(|(index, call)| format!("{{{}}}", call_members(call, turn, index, &call.arguments.to_string())))
            .collect();
        let calls = match calls.as_slice() {
            [] => String::new(),
            calls => format!(r#","tool_calls":[{}]"#, calls.join(",")),
        };
        let message = format!(r#""message":{{"role":"assistant","content":{content}{calls},"refusal":null}}"#);
        completion("chat.completion", turn, &choice(&message, &finish_reason(script)), USAGE)
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        self.events(script, turn).into_iter().map(String::into_bytes).collect()
    }
}

impl OpenAiChat {
    /// The streamed reply, as server-sent events.
    pub fn events(&self, script: &Script, turn: usize) -> Vec<String> {
        let mut deltas = vec![r#""role":"assistant","content":"","refusal":null"#.to_owned()];
        deltas.extend(script.words().map(|word| format!(r#""content":{word}"#)));
        for (index, call) in script.calls.iter().enumerate() {
            let fragments = call.fragments().into_iter();
            let fragments = fragments.map(|part| format!(r#""function":{{"arguments":{part}}}"#));
            let parts = [call_members(call, turn, index, "")].into_iter().chain(fragments);
            deltas.extend(parts.map(|part| format!(r#""tool_calls":[{{"index":{index},{part}}}]"#)));
        }

        let chunk = |choices: &str, usage| completion("chat.completion.chunk", turn, choices, usage);
        let step = |delta: &str, finish| chunk(&choice(&format!(r#""delta":{{{delta}}}"#), &finish), "null");
        let ending = [step("", finish_reason(script)), chunk("", USAGE), "[DONE]".to_owned()];
        let payloads = deltas.iter().map(|delta| step(delta, Value::Null)).chain(ending);
        payloads.map(|payload| format!("data: {payload}\n\n")).collect()
    }
}

const USAGE: &str = r#"{"prompt_tokens":412,"completion_tokens":57,"total_tokens":469}"#;

fn completion(object: &str, turn: usize, choices: &str, usage: &str) -> String {
    format!(
        r#"{{"id":"chatcmpl-{turn:029}","object":"{object}","created":1798761600,"model":"scripted-2027-01-01","service_tier":"default","system_fingerprint":"fp_5c1d7e90ab","choices":[{choices}],"usage":{usage}}}"#
    )
}

fn choice(member: &str, finish_reason: &Value) -> String {
    format!(r#"{{"index":0,{member},"logprobs":null,"finish_reason":{finish_reason}}}"#)
}

fn call_members(call: &Call, turn: usize, index: usize, arguments: &str) -> String {
    let (name, arguments) = (json!(call.name), json!(arguments));
    format!(
        r#""id":"call_{turn:012}{index:012}","type":"function","function":{{"name":{name},"arguments":{arguments}}}"#
    )
}

fn finish_reason(script: &Script) -> Value {
    json!(if script.calls.is_empty() { "stop" } else { "tool_calls" })
}

#[derive(Deserialize)]
struct Request {
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    content: Value,
    tool_calls: Option<Vec<ToolCall>>,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: String,
}
