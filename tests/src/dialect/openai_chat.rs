//! OpenAI Chat Completions.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Call, Dialect, Draft, Event, Turn, index, items_at, messages_request, text_at};

const CHUNK: &str = "chat.completion.chunk";
const WHOLE: &str = "chat.completion";
const DONE: &str = "[DONE]";

pub(super) const DIALECT: Dialect = Dialect {
    stops: ["stop", "tool_calls"],
    write_request: messages_request,
    write_events,
    write_whole,
    read_events,
    read_whole,
    read_error,
};

fn write_events(draft @ Draft { text, calls, stop, .. }: &Draft) -> Vec<Event> {
    let mut deltas = vec![json!({"role": "assistant", "content": ""}), json!({"content": text})];
    for (index, call) in calls.iter().enumerate() {
        let function = json!({"name": call.name, "arguments": ""});
        deltas.push(json!({"tool_calls": [{"index": index, "id": call.id, "type": "function", "function": function}]}));
        deltas.extend(
            draft
                .fragments(&call.arguments)
                .map(|part| json!({"tool_calls": [{"index": index, "function": {"arguments": part}}]})),
        );
    }
    let choices = deltas.iter().map(|delta| json!({"index": 0, "delta": delta, "finish_reason": null}));
    let choices = choices.chain([json!({"index": 0, "delta": {}, "finish_reason": stop})]);
    let data = choices.map(|choice| completion(CHUNK, &choice)).chain([DONE.to_owned()]);
    data.map(Event::nameless).collect()
}

fn write_whole(Draft { text, calls, stop, .. }: &Draft) -> String {
    let calls = calls.iter().map(|Call { id, name, arguments }| {
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
    });
    let message = json!({"role": "assistant", "content": text, "tool_calls": Value::from_iter(calls)});
    completion(WHOLE, &json!({"index": 0, "message": message, "finish_reason": stop}))
}

/// Spaced as no serialiser would, so that a reply that was parsed and written again shows.
fn completion(object: &str, choice: &Value) -> String {
    format!(r#"{{"id": "chatcmpl-1","object": "{object}","created": 1,"model": "test","choices": [ {choice} ]}}"#)
}

fn read_events(events: &[Event]) -> Result<Turn> {
    let mut turn = Turn::default();
    let mut done = false;
    for event in events {
        ensure!(!done, "an event follows {DONE}");
        done = event.data == DONE;
        if done {
            continue;
        }
        ensure!(turn.error.is_none(), "an event follows the error");
        let chunk: Value = serde_json::from_str(&event.data)?;
        if chunk.get("error").is_some() {
            turn.error = Some(read_error(&chunk)?);
            continue;
        }
        ensure!(text_at(&chunk, "/object")? == CHUNK, "clients skip {chunk}");
        for choice in items_at(&chunk, "/choices") {
            turn.text += text_at(choice, "/delta/content").unwrap_or_default();
            items_at(choice, "/delta/tool_calls")
                .iter()
                .try_for_each(|part| add_fragment(&mut turn, index(part)?, part))?;
            if let Ok(reason) = text_at(choice, "/finish_reason") {
                ensure!(turn.stop.replace(DIALECT.stop(reason)?).is_none(), "a second finish_reason");
            }
        }
    }
    ensure!(turn.error.is_some() || (done && turn.stop.is_some()), "the stream has no proper end");
    Ok(turn)
}

fn read_whole(reply: &Value) -> Result<Turn> {
    ensure!(
        text_at(reply, "/object")? == WHOLE && text_at(reply, "/choices/0/message/role")? == "assistant",
        "not a completion"
    );
    let mut turn = Turn {
        text: text_at(reply, "/choices/0/message/content").unwrap_or_default().to_owned(),
        stop: Some(DIALECT.stop(text_at(reply, "/choices/0/finish_reason")?)?),
        ..Turn::default()
    };
    for (index, call) in items_at(reply, "/choices/0/message/tool_calls").iter().enumerate() {
        add_fragment(&mut turn, index, call)?;
    }
    Ok(turn)
}

/// Joins every string, as the Python SDK does.
fn add_fragment(turn: &mut Turn, index: usize, fragment: &Value) -> Result<()> {
    if index == turn.calls.len() {
        ensure!(text_at(fragment, "/type")? == "function", "not a function call");
        turn.calls.push(Call { id: String::new(), name: String::new(), arguments: String::new() });
    }
    let call = turn.calls.get_mut(index).context("the calls' indices have a gap")?;
    for (field, pointer) in
        [(&mut call.id, "/id"), (&mut call.name, "/function/name"), (&mut call.arguments, "/function/arguments")]
    {
        *field += text_at(fragment, pointer).unwrap_or_default();
    }
    Ok(())
}

fn read_error(error: &Value) -> Result<String> {
    text_at(error, "/error/type")?;
    Ok(text_at(error, "/error/message")?.to_owned())
}
