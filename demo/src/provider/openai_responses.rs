//! OpenAI Responses, from a reasoning model that stores what it says.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Dialect, Rejection, Script, Turn, join_runs};

#[derive(Default)]
pub struct OpenAiResponses(Mutex<Store>);

#[derive(Default)]
struct Store {
    responses: HashMap<String, Stored>,
    /// Every item's id, with the item that it may not be parted from: a reasoning item and the one
    /// after it belong together.
    items: HashMap<String, Option<String>>,
}

struct Stored {
    body: Value,
    turns: Vec<Turn>,
}

impl OpenAiResponses {
    pub fn stored(&self, id: &str) -> Option<Value> {
        self.store().responses.get(id).map(|stored| stored.body.clone())
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stores a new response, and gives its id and its items.
    fn issue(&self, script: &Script, turn: usize) -> (String, Vec<Output>) {
        let mut store = self.store();
        let serial = store.responses.len();
        let id = |prefix: &str, index: usize| format!("{prefix}_{serial:024x}{index:024x}");

        let mut outputs = vec![Output::reasoning(id("rs", 0))];
        outputs.extend((!script.text.is_empty()).then(|| Output::message(id("msg", 0), script)));
        for (index, call) in script.calls.iter().enumerate() {
            outputs.push(Output::call(id("fc", index), &id("call", index), call));
        }

        store.items.extend(outputs.iter().map(|output| (output.id.clone(), None)));
        if let [reasoning, next, ..] = outputs.as_slice() {
            let pairs = [(reasoning, next), (next, reasoning)];
            store.items.extend(pairs.map(|(one, other)| (one.id.clone(), Some(other.id.clone()))));
        }
        let turns = Turn::stored(turn, (0..script.calls.len()).map(|index| id("call", index)));
        let id = id("resp", 0);
        store.responses.insert(id.clone(), Stored { body: response(&id, "completed", &outputs), turns });
        (id, outputs)
    }
}

impl Dialect for OpenAiResponses {
    fn path(&self) -> &'static str {
        "/v1/responses"
    }

    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection> {
        let Request { input, previous_response_id } = Request::deserialize(request)?;
        let items = if input.is_string() { vec![Item::default()] } else { Vec::deserialize(input)? };
        let store = self.store();
        store.check_ids(&items)?;
        let earlier = match previous_response_id {
            Some(id) => store.responses.get(&id).ok_or(Rejection::Unknown(id))?.turns.clone(),
            None => Vec::new(),
        };
        Ok([earlier, join_runs(&Vec::from_iter(items.into_iter().map(Item::piece)))].concat())
    }

    fn error(&self, message: &str) -> Value {
        json!({"error": {"message": message, "type": "invalid_request_error", "param": "input", "code": null}})
    }

    fn whole(&self, script: &Script, turn: usize) -> String {
        let (id, outputs) = self.issue(script, turn);
        format!("{:#}", response(&id, "completed", &outputs))
    }

    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>> {
        let (id, outputs) = self.issue(script, turn);
        let opening = format!(r#""response":{}"#, response(&id, "in_progress", &[]));
        let mut events = vec![("created", opening.clone()), ("in_progress", opening)];
        for (index, output) in outputs.iter().enumerate() {
            let at = format!(r#""output_index":{index}"#);
            events.push(("output_item.added", format!(r#"{at},"item":{}"#, output.added)));
            let steps = output.steps.iter();
            events.extend(steps.map(|(kind, step)| (*kind, format!(r#""item_id":"{}",{at},{step}"#, output.id))));
            events.push(("output_item.done", format!(r#"{at},"item":{}"#, output.done)));
        }
        events.push(("completed", format!(r#""response":{}"#, response(&id, "completed", &outputs))));

        let frames = events.into_iter().enumerate().map(|(number, (kind, members))| {
            format!("event: response.{kind}\ndata: {{\"type\":\"response.{kind}\",\"sequence_number\":{number},{members}}}\n\n")
        });
        frames.map(String::into_bytes).collect()
    }
}

impl Store {
    fn check_ids(&self, items: &[Item]) -> Result<(), Rejection> {
        for (index, item) in items.iter().enumerate() {
            let Some(id) = &item.id else { continue };
            let partner = self.items.get(id).ok_or_else(|| Rejection::Unknown(id.clone()))?;
            let beside = if item.kind == "reasoning" { Some(index + 1) } else { index.checked_sub(1) };
            if let Some(partner) = partner
                && beside.and_then(|index| items.get(index)?.id.as_ref()) != Some(partner)
            {
                return Err(Rejection::Parted(id.clone(), partner.clone()));
            }
        }
        Ok(())
    }
}

/// An output item as it begins and as it ends, and the events between: their kinds and members.
struct Output {
    id: String,
    added: Value,
    steps: Vec<(&'static str, String)>,
    done: Value,
}

impl Output {
    fn reasoning(id: String) -> Self {
        let item = json!({"id": id, "type": "reasoning", "summary": []});
        Self { added: item.clone(), steps: Vec::new(), done: item, id }
    }

    fn message(id: String, script: &Script) -> Self {
        let item = |status, content| json!({"id": id, "type": "message", "status": status, "role": "assistant", "content": content});
        let part = |text: &str| json!({"type": "output_text", "annotations": [], "logprobs": [], "text": text});
        let step = |kind, key, value: Value| (kind, format!(r#""content_index":0,"logprobs":[],"{key}":{value}"#));
        let mut steps = vec![step("content_part.added", "part", part(""))];
        steps.extend(script.words().map(|word| step("output_text.delta", "delta", word)));
        steps.push(step("output_text.done", "text", json!(script.text)));
        steps.push(step("content_part.done", "part", part(&script.text)));
        Self { added: item("in_progress", json!([])), steps, done: item("completed", json!([part(&script.text)])), id }
    }

    fn call(id: String, call_id: &str, call: &Call) -> Self {
        let item = |status, arguments: &str| json!({"id": id, "type": "function_call", "status": status, "call_id": call_id, "name": call.name, "arguments": arguments});
        let arguments = call.arguments.to_string();
        let deltas =
            call.fragments().into_iter().map(|part| ("function_call_arguments.delta", format!(r#""delta":{part}"#)));
        let done = ("function_call_arguments.done", format!(r#""arguments":{}"#, json!(arguments)));
        Self {
            added: item("in_progress", ""),
            steps: deltas.chain([done]).collect(),
            done: item("completed", &arguments),
            id,
        }
    }
}

fn response(id: &str, status: &str, outputs: &[Output]) -> Value {
    json!({
        "id": id, "object": "response", "created_at": 1_798_761_600, "status": status, "model": "scripted",
        "error": null, "incomplete_details": null, "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "output": Value::from_iter(outputs.iter().map(|output| output.done.clone())),
        "usage": {
            "input_tokens": 412, "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 57, "output_tokens_details": {"reasoning_tokens": 16}, "total_tokens": 469,
        },
    })
}

#[derive(Deserialize)]
struct Request {
    input: Value,
    previous_response_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    role: String,
    call_id: Option<String>,
}

impl Item {
    fn piece(self) -> (bool, Turn) {
        let ids = self.call_id.into_iter().collect();
        match self.kind.as_str() {
            "function_call" => (true, Turn { calls: ids, ..Turn::default() }),
            kind => (kind == "reasoning" || self.role == "assistant", Turn { results: ids, ..Turn::default() }),
        }
    }
}
