//! Each dialect's events, and the ordinary stream that they make.

use serde_json::{Value, json};

use crate::{
    framing::{Event, Wire},
    rig::Call,
};

pub const TEXT: &str = "Looking.";

/// Some text, then the calls. Arguments are objects of strings, and stream in two pieces.
pub fn ordinary(wire: Wire, calls: &[Call]) -> Vec<Event> {
    let mut events = opening(wire);
    events.extend(calls.iter().enumerate().flat_map(|(nth, call)| one_call(wire, nth, call)));
    events.extend(closing(wire, calls));
    events
}

pub fn opening(wire: Wire) -> Vec<Event> {
    match wire {
        Wire::Anthropic | Wire::InvokeAnthropic => vec![
            typed("message_start", json!({"message": {"content": []}})),
            block_start(0, json!({"type": "text", "text": ""})),
            typed("content_block_delta", json!({"index": 0, "delta": {"type": "text_delta", "text": TEXT}})),
            block_stop(wire, 0),
        ],
        Wire::Converse | Wire::InvokeNova => vec![
            Event::new("messageStart", json!({"role": "assistant"})),
            Event::new("contentBlockDelta", json!({"contentBlockIndex": 0, "delta": {"text": TEXT}})),
            block_stop(wire, 0),
        ],
        Wire::Chat | Wire::InvokeChat => vec![chunk(json!({"delta": {"role": "assistant", "content": TEXT}}))],
        Wire::Responses => vec![item("added", 0, said()), item("done", 0, said())],
        Wire::Ollama => vec![Event::new("", json!({"message": {"content": TEXT}, "done": false}))],
        _ => vec![parts(json!([{"text": TEXT}]))],
    }
}

/// The events of the `nth` call after the opening.
pub fn one_call(wire: Wire, nth: usize, (name, arguments): &Call) -> Vec<Event> {
    let (text, at) = (arguments.to_string(), nth + 1);
    let (head, tail) = text.split_at(1);
    match wire {
        Wire::Anthropic | Wire::InvokeAnthropic | Wire::Converse | Wire::InvokeNova => {
            vec![tool_start(wire, at, name), piece(wire, at, head), piece(wire, at, tail), block_stop(wire, at)]
        }
        Wire::Chat | Wire::InvokeChat => vec![
            entry(json!({
                "index": nth, "id": format!("c{nth}"), "type": "function", "function": {"name": name, "arguments": head},
            })),
            entry(json!({"index": nth, "function": {"arguments": tail}})),
        ],
        Wire::Responses => vec![
            item("added", at, function(at, name, "")),
            piece(wire, at, head),
            piece(wire, at, tail),
            item("done", at, function(at, name, &text)),
        ],
        Wire::Ollama => {
            let calls = json!([{"function": {"name": name, "arguments": arguments}}]);
            vec![Event::new("", json!({"message": {"content": "", "tool_calls": calls}, "done": false}))]
        }
        Wire::Vertex => {
            let values = arguments.as_object().unwrap().iter();
            let values =
                values.map(|(key, value)| partial(json!({"jsonPath": format!("$.{key}"), "stringValue": value})));
            let start = function_call(json!({"name": name, "willContinue": true}));
            [start].into_iter().chain(values).chain([function_call(json!({}))]).collect()
        }
        _ => vec![function_call(json!({"name": name, "args": arguments}))],
    }
}

pub fn closing(wire: Wire, calls: &[Call]) -> Vec<Event> {
    match wire {
        Wire::Anthropic | Wire::InvokeAnthropic => vec![
            typed("message_delta", json!({"delta": {"stop_reason": "tool_use"}})),
            typed("message_stop", json!({})),
        ],
        Wire::Converse | Wire::InvokeNova => vec![Event::new("messageStop", json!({"stopReason": "tool_use"}))],
        Wire::Chat | Wire::InvokeChat => vec![finish("tool_calls"), Event::new("", "[DONE]")],
        Wire::Responses => {
            let calls = calls.iter().zip(1..).map(|((name, arguments), at)| function(at, name, &arguments.to_string()));
            let output: Vec<_> = [said()].into_iter().chain(calls).collect();
            vec![typed("response.completed", json!({"response": {"id": "resp_1", "output": output}}))]
        }
        Wire::Ollama => vec![Event::new("", json!({"message": {"content": ""}, "done": true}))],
        _ => vec![Event::new("", json!({"candidates": [{"finishReason": "STOP"}]}))],
    }
}

/// The opening, these events, and a closing that adds no call.
pub fn around(wire: Wire, events: impl IntoIterator<Item = Event>) -> Vec<Event> {
    let closing = if wire == Wire::Responses { Vec::new() } else { closing(wire, &[]) };
    opening(wire).into_iter().chain(events).chain(closing).collect()
}

/// Replaces the index by which an event names its call, or removes it for null.
pub fn reindexed(event: &Event, index: &Value) -> Event {
    let mut json = event.json();
    let pointer = if json.get("choices").is_some() { "/choices/0/delta/tool_calls/0" } else { "" };
    let Some(holder) = json.pointer_mut(pointer).and_then(Value::as_object_mut) else { return event.clone() };
    for key in ["index", "output_index", "contentBlockIndex"] {
        if holder.remove(key).is_some() && !index.is_null() {
            holder.insert(key.into(), index.clone());
        }
    }
    Event::new(&event.name, json)
}

pub fn typed(kind: &str, mut body: Value) -> Event {
    body["type"] = kind.into();
    Event::new(kind, body)
}

pub fn block_start(index: usize, block: Value) -> Event {
    typed("content_block_start", json!({"index": index, "content_block": block}))
}

pub fn tool_start(wire: Wire, index: usize, name: &str) -> Event {
    let id = format!("c{index}");
    if matches!(wire, Wire::Converse | Wire::InvokeNova) {
        let start = json!({"toolUse": {"toolUseId": id, "name": name}});
        return Event::new("contentBlockStart", json!({"contentBlockIndex": index, "start": start}));
    }
    block_start(index, json!({"type": "tool_use", "id": id, "name": name, "input": {}}))
}

/// Argument text for the block or item at `index`.
pub fn piece(wire: Wire, index: usize, text: &str) -> Event {
    match wire {
        Wire::Converse | Wire::InvokeNova => {
            Event::new("contentBlockDelta", json!({"contentBlockIndex": index, "delta": {"toolUse": {"input": text}}}))
        }
        Wire::Responses => {
            typed("response.function_call_arguments.delta", json!({"output_index": index, "delta": text}))
        }
        _ => {
            let delta = json!({"type": "input_json_delta", "partial_json": text});
            typed("content_block_delta", json!({"index": index, "delta": delta}))
        }
    }
}

pub fn block_stop(wire: Wire, index: usize) -> Event {
    match wire {
        Wire::Converse | Wire::InvokeNova => Event::new("contentBlockStop", json!({"contentBlockIndex": index})),
        _ => typed("content_block_stop", json!({"index": index})),
    }
}

pub fn chunk(mut choice: Value) -> Event {
    choice["index"] = 0.into();
    Event::new("", json!({"object": "chat.completion.chunk", "choices": [choice]}))
}

pub fn entry(entry: Value) -> Event {
    chunk(json!({"delta": {"tool_calls": [entry]}}))
}

pub fn finish(reason: &str) -> Event {
    chunk(json!({"delta": {}, "finish_reason": reason}))
}

pub fn item(stage: &str, index: usize, item: Value) -> Event {
    typed(&format!("response.output_item.{stage}"), json!({"output_index": index, "item": item}))
}

pub fn function(index: usize, name: &str, arguments: &str) -> Value {
    json!({"type": "function_call", "call_id": format!("c{index}"), "name": name, "arguments": arguments})
}

pub fn said() -> Value {
    json!({"type": "message", "content": [{"type": "output_text", "text": TEXT}]})
}

pub fn parts(parts: Value) -> Event {
    Event::new("", json!({"candidates": [{"content": {"parts": parts}}]}))
}

pub fn function_call(call: Value) -> Event {
    parts(json!([{"functionCall": call}]))
}

pub fn partial(value: Value) -> Event {
    function_call(json!({"partialArgs": [value], "willContinue": true}))
}
