//! Ollama's own chat API.

use std::slice;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Call, Dialect, Draft, Event, Turn, items_at, messages_request, text_at};

pub(super) const DIALECT: Dialect = Dialect {
    stops: ["stop"; 2],
    write_request: messages_request,
    write_events,
    write_whole: |draft| line(draft.text, draft.calls, Some(draft.stop)),
    read_events,
    read_whole: |reply| read_events(&[Event::nameless(reply)]),
    read_error,
};

fn write_events(draft: &Draft) -> Vec<Event> {
    let calls = draft.calls.iter().map(|call| line("", slice::from_ref(call), None));
    let lines = [line(draft.text, &[], None)].into_iter().chain(calls).chain([line("", &[], Some(draft.stop))]);
    lines.map(Event::nameless).collect()
}

fn line(text: &str, calls: &[Call], stop: Option<&str>) -> String {
    let calls = Vec::from_iter(calls.iter().map(|Call { id, name, arguments }| {
        format!(r#"{{"id": "{id}", "function": {{"name": "{name}", "arguments": {arguments}}}}}"#)
    }));
    let calls = if calls.is_empty() { String::new() } else { format!(r#", "tool_calls": [{}]"#, calls.join(", ")) };
    let done = stop.map_or("false".to_owned(), |stop| format!(r#"true, "done_reason": "{stop}""#));
    let message = format!(r#"{{"role": "assistant", "content": {}{calls}}}"#, json!(text));
    format!(r#"{{"model": "test", "message": {message}, "done": {done}}}"#)
}

fn read_events(events: &[Event]) -> Result<Turn> {
    let mut turn = Turn::default();
    for event in events {
        ensure!(turn.stop.is_none() && turn.error.is_none(), "a line follows the end");
        let line: Value = serde_json::from_str(&event.data)?;
        if line.get("error").is_some() {
            turn.error = Some(read_error(&line)?);
            continue;
        }
        ensure!(text_at(&line, "/message/role")? == "assistant", "not the assistant's message");
        turn.text += text_at(&line, "/message/content")?;
        for call in items_at(&line, "/message/tool_calls") {
            ensure!(call.pointer("/function/arguments").is_some_and(Value::is_object), "arguments must be an object");
            turn.calls.push(Call::read(call, ["/id", "/function/name", "/function/arguments"])?);
        }
        if line.get("done") == Some(&json!(true)) {
            turn.finish();
        }
    }
    ensure!(turn.stop.is_some() || turn.error.is_some(), "the reply is never done");
    Ok(turn)
}

fn read_error(error: &Value) -> Result<String> {
    Ok(text_at(error, "/error")?.to_owned())
}
