//! Gemini's generateContent. Calls have no ids here, so results answer them by name.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Dialect, Rejection, Script, Turn};

pub struct Gemini;

impl Dialect for Gemini {
    fn path(&self) -> &'static str {
        "/{version}/models/scripted:generateContent"
    }

    fn stream_path(&self) -> Option<&'static str> {
        Some("/{version}/models/scripted:streamGenerateContent")
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let contents = Request::deserialize(request)?.contents;
        if let Some(index) = contents.iter().position(|content| content.parts.is_empty()) {
            return Err(Rejection::Empty(index));
        }
        // The SDKs' chats keep each streamed chunk as a content of its own.
        let turn = |run: &[Content]| {
            let parts = run.iter().flat_map(|content| &content.parts);
            let calls = parts.clone().filter_map(|part| Some((part.function_call.as_ref()?.name.clone()?, part)));
            if let Some((name, first)) = calls.clone().next()
                && first.thought_signature.as_deref() != Some(SIGNATURE)
            {
                return Err(Rejection::Unsigned(name));
            }
            let results = parts.filter_map(|part| part.function_response.as_ref()?.name.clone());
            Ok(Turn { calls: calls.map(|(name, _)| name).collect(), results: results.collect() })
        };
        contents.chunk_by(|one, next| one.role == next.role).map(turn).collect()
    }

    fn error(&self, message: &str) -> Value {
        json!({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}})
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        let text = (!script.text.is_empty()).then(|| json!({"text": script.text}));
        let parts = text.into_iter().chain(signed(script.calls.iter().map(whole_call)));
        format!("{:#}", response(turn, json!({"content": content(parts), "finishReason": "STOP", "index": 0})))
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        let calls = script.calls.iter();
        let calls =
            calls.flat_map(|call| if script.partial_args { partial_call(call) } else { vec![whole_call(call)] });
        let parts = script.words().map(|word| json!({"text": word})).chain(signed(calls));
        let last = json!({"content": content([json!({"text": ""})]), "finishReason": "STOP", "index": 0});
        let candidates = parts.map(|part| json!({"content": content([part]), "index": 0})).chain([last]);
        candidates.map(|candidate| format!("data: {}\r\n\r\n", response(turn, candidate)).into_bytes()).collect()
    }
}

const SIGNATURE: &str = "c2NyaXB0ZWQgdGhvdWdodHMu";

fn response(turn: usize, candidate: Value) -> Value {
    json!({
        "candidates": [candidate],
        "modelVersion": "scripted",
        "responseId": format!("{turn:022}"),
        "usageMetadata": {"promptTokenCount": 412, "candidatesTokenCount": 57, "totalTokenCount": 469},
    })
}

fn content(parts: impl IntoIterator<Item = Value>) -> Value {
    json!({"parts": Value::from_iter(parts), "role": "model"})
}

/// A part for each call or fragment. Only the first carries the signature.
fn signed(calls: impl Iterator<Item = Value>) -> impl Iterator<Item = Value> {
    calls.enumerate().map(|(index, call)| match index {
        0 => json!({"functionCall": call, "thoughtSignature": SIGNATURE}),
        _ => json!({"functionCall": call}),
    })
}

fn whole_call(call: &Call) -> Value {
    json!({"name": call.name, "args": call.arguments})
}

fn partial_call(call: &Call) -> Vec<Value> {
    let arguments = call.arguments.as_object().into_iter().flatten().map(|(key, value)| {
        json!({"partialArgs": [{"jsonPath": format!("$.{key}"), "stringValue": value}], "willContinue": true})
    });
    [json!({"name": call.name, "willContinue": true})].into_iter().chain(arguments).chain([json!({})]).collect()
}

#[derive(Deserialize)]
struct Request {
    contents: Vec<Content>,
}

#[derive(Deserialize)]
struct Content {
    role: Option<String>,
    #[serde(default)]
    parts: Vec<Part>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    function_call: Option<Function>,
    function_response: Option<Function>,
    thought_signature: Option<String>,
}

#[derive(Deserialize)]
struct Function {
    name: Option<String>,
}
