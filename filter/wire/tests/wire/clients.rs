//! Models of the ways in which clients put a stream's calls together. None of them repairs anything.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    framing::{Event, Wire},
    rig::{Call, call},
};

/// How a client finds the call that a piece belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Address {
    /// In a map, under the index that the start claimed.
    Index,
    /// In a list of every start. As in JavaScript, no index means the first, and a negative one counts from the end.
    Position,
    Latest,
}

/// A block that is no call has no name.
#[derive(Default)]
struct Draft {
    index: Value,
    name: String,
    initial: String,
    text: String,
}

/// The calls that each kind of client reads.
pub fn readings(wire: Wire, bytes: &[u8]) -> Vec<(&'static str, Vec<Call>)> {
    let events = &wire.unframe(bytes);
    match wire {
        Wire::Anthropic | Wire::InvokeAnthropic => vec![
            ("by index", blocks(events, Address::Index)),
            ("by position", blocks(events, Address::Position)),
            ("into the latest block", blocks(events, Address::Latest)),
        ],
        Wire::Converse | Wire::InvokeNova => {
            vec![
                ("by index", blocks(events, Address::Index)),
                ("into the latest block", blocks(events, Address::Latest)),
            ]
        }
        Wire::Chat | Wire::InvokeChat => {
            vec![("joining names", chat(events, true)), ("by last name", chat(events, false))]
        }
        Wire::Responses => {
            let done = events.iter().filter(|event| event.name == "response.output_item.done");
            let done = done.filter_map(|event| item(&event.json()["item"])).collect();
            let last = events.iter().rfind(|event| event.name == "response.completed").map(Event::json);
            let last =
                last.map(|last| ("from the snapshot", list(&last["response"]["output"]).filter_map(item).collect()));
            [("from finished items", done), ("from deltas", blocks(events, Address::Index))]
                .into_iter()
                .chain(last)
                .collect()
        }
        Wire::Ollama => {
            let lines: Vec<_> = events.iter().map(Event::json).collect();
            let calls = lines.iter().flat_map(|line| list(&line["message"]["tool_calls"])).map(|it| &it["function"]);
            vec![("by line", calls.map(|it| call(text(&it["name"]), it["arguments"].clone())).collect())]
        }
        _ => vec![("by part", gemini(events))],
    }
}

/// Text that is not JSON stays text, so that it equals no judged call.
pub fn arguments(text: &str) -> Value {
    if text.is_empty() { json!({}) } else { serde_json::from_str(text).unwrap_or_else(|_| text.into()) }
}

fn blocks(events: &[Event], address: Address) -> Vec<Call> {
    let mut drafts: Vec<Draft> = Vec::new();
    // Anthropic's SDKs skip events without a name.
    for event in events.iter().filter(|event| !event.name.is_empty()) {
        let json = event.json();
        let first = |pointers: &[&str]| pointers.iter().find_map(|pointer| json.pointer(pointer));
        let index = first(&["/index", "/contentBlockIndex", "/output_index"]).cloned().unwrap_or_default();
        let start = first(&["/content_block", "/start/toolUse", "/item"]).filter(|_| !event.name.ends_with(".done"));
        let piece = first(&["/delta/partial_json", "/delta/toolUse/input"]);
        if let Some(start) = start {
            let initial = start.get("input").map(Value::to_string).unwrap_or_default();
            drafts.push(Draft {
                index,
                name: text(&start["name"]).into(),
                initial,
                text: text(&start["arguments"]).into(),
            });
        } else if event.name == "response.output_item.done" {
            // Some providers send no deltas at all.
            if let Some(draft) = drafts.iter_mut().rfind(|draft| draft.index == index) {
                draft.initial = text(&json["item"]["arguments"]).into();
            }
        } else if let Some(piece) = piece.or(json.get("delta").filter(|_| event.name.ends_with("arguments.delta"))) {
            let at = match (address, index.as_i64().unwrap_or(0)) {
                (Address::Index, _) => drafts.iter().rposition(|draft| draft.index == index),
                (Address::Position, back @ ..0) => drafts.len().checked_add_signed(back as isize),
                (Address::Position, at) => Some(at as usize),
                (Address::Latest, _) => drafts.len().checked_sub(1),
            };
            if let Some(draft) = at.and_then(|at| drafts.get_mut(at)) {
                draft.text.push_str(text(piece));
            }
        }
    }
    drafts.iter().filter(|draft| !draft.name.is_empty()).map(Draft::call).collect()
}

/// It reads on after `[DONE]`, so it sees all that any client could.
fn chat(events: &[Event], joins_names: bool) -> Vec<Call> {
    let mut entries: Vec<(String, BTreeMap<&str, Draft>)> = Vec::new();
    for chunk in events.iter().map(Event::json) {
        for entry in list(&chunk["choices"][0]["delta"]["tool_calls"]) {
            let at = entry["index"].as_u64().expect("the SDKs need an index") as usize;
            assert!(at <= entries.len(), "the SDKs fail on a gap before index {at}");
            entries.resize_with(entries.len().max(at + 1), Default::default);
            let (kind, bodies) = &mut entries[at];
            if let Some(latest) = entry["type"].as_str() {
                *kind = latest.into();
            }
            for (body, field) in [("function", "arguments"), ("custom", "input")] {
                let (draft, name) = (bodies.entry(body).or_default(), text(&entry[body]["name"]));
                if !joins_names && !name.is_empty() {
                    draft.name.clear();
                }
                draft.name.push_str(name);
                draft.text.push_str(text(&entry[body][field]));
            }
        }
    }
    entries.iter().map(|(kind, bodies)| bodies[if kind == "custom" { "custom" } else { "function" }].call()).collect()
}

/// Of `partialArgs`, it knows strings at the top level.
fn gemini(events: &[Event]) -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for chunk in events.iter().map(Event::json) {
        for part in list(&chunk["candidates"][0]["content"]["parts"]) {
            let found = part.get("functionCall").unwrap_or(&part["function_call"]);
            if let Some(name) = found["name"].as_str() {
                calls.push(call(name, found.get("args").cloned().unwrap_or(json!({}))));
            }
            let Some((_, arguments)) = calls.last_mut() else { continue };
            for piece in list(&found["partialArgs"]) {
                let slot = &mut arguments[text(&piece["jsonPath"]).trim_start_matches("$.")];
                *slot = [text(slot), text(&piece["stringValue"])].concat().into();
            }
        }
    }
    calls
}

impl Draft {
    fn call(&self) -> Call {
        call(&self.name, arguments(if self.text.is_empty() { &self.initial } else { &self.text }))
    }
}

fn item(item: &Value) -> Option<Call> {
    (item["type"] == "function_call").then(|| call(text(&item["name"]), arguments(text(&item["arguments"]))))
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
