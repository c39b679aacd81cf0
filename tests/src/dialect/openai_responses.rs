//! OpenAI Responses.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Call, Dialect, Draft, Event, SIGNATURE, Turn, items_at, number_at, openai_chat, text_at};

pub(super) const DIALECT: Dialect = Dialect {
    stops: ["completed"; 2],
    write_request: |prompt, stream| json!({"model": "test", "stream": stream, "input": [{"role": "user", "content": prompt}]}),
    write_events,
    write_whole: |draft| response(draft.stop, &items(draft)),
    read_events,
    read_whole,
    ..openai_chat::DIALECT
};

/// An item between its `added` and `done` events.
struct Open {
    added: Value,
    has_part: bool,
    deltas: String,
}

fn items(draft: &Draft) -> Vec<Value> {
    let reasoning = json!({"id": "rs_1", "type": "reasoning", "summary": [], "encrypted_content": SIGNATURE});
    let content = [part(draft.text)];
    let message =
        json!({"id": "msg_1", "type": "message", "status": "completed", "role": "assistant", "content": content});
    let calls = draft.calls.iter().enumerate().map(|(at, Call { id, name, arguments })| {
        let own_id = format!("fc_{at}");
        json!({"id": own_id, "type": "function_call", "status": "completed", "call_id": id, "name": name, "arguments": arguments})
    });
    draft.thinks.then_some(reasoning).into_iter().chain([message]).chain(calls).collect()
}

fn part(text: &str) -> Value {
    json!({"type": "output_text", "text": text, "annotations": []})
}

fn response(status: &str, items: &[Value]) -> String {
    format!(
        r#"{{"id": "resp_1","object": "response","model": "test","status": "{status}","output": {}}}"#,
        json!(items)
    )
}

fn write_events(draft: &Draft) -> Vec<Event> {
    let items = items(draft);
    let mut events = vec![("created", format!(r#""response":{}"#, response("in_progress", &[])))];
    for (index, item) in items.iter().enumerate() {
        let id = text_at(item, "/id").unwrap_or_default();
        let (blank, steps) = content_events(draft, item);
        let mut added = item.clone();
        json_patch::merge(&mut added, &blank);
        events.push(("output_item.added", format!(r#""output_index":{index},"item":{added}"#)));
        events.extend(
            steps.into_iter().map(|(name, rest)| (name, format!(r#""item_id":"{id}","output_index":{index},{rest}"#))),
        );
        events.push(("output_item.done", format!(r#""output_index":{index},"item":{item}"#)));
    }
    events.push(("completed", format!(r#""response":{}"#, response(draft.stop, &items))));
    let events = events.iter().enumerate().map(|(number, (name, members))| {
        let name = format!("response.{name}");
        Event::named(&name, format!(r#"{{"type":"{name}","sequence_number":{number},{members}}}"#))
    });
    events.collect()
}

/// How an item differs when it is added, and the events that fill it.
fn content_events(draft: &Draft, item: &Value) -> (Value, Vec<(&'static str, String)>) {
    if let Ok(arguments) = text_at(item, "/arguments") {
        let deltas = draft.fragments(arguments).map(|part| format!(r#""delta":{}"#, json!(part)));
        let done = ("function_call_arguments.done", format!(r#""arguments":{}"#, json!(arguments)));
        let steps = deltas.map(|delta| ("function_call_arguments.delta", delta)).chain([done]);
        return (json!({"status": "in_progress", "arguments": ""}), steps.collect());
    }
    let Ok(text) = text_at(item, "/content/0/text") else { return (json!({}), Vec::new()) };
    let steps = [
        ("content_part.added", "part", part("")),
        ("output_text.delta", "delta", json!(text)),
        ("output_text.done", "text", json!(text)),
        ("content_part.done", "part", part(text)),
    ];
    let steps = steps.map(|(name, key, value)| (name, format!(r#""content_index":0,"{key}":{value}"#)));
    (json!({"status": "in_progress", "content": []}), steps.to_vec())
}

/// Clients go by the deltas, the finished items or the snapshot, so all three must agree.
fn read_events(events: &[Event]) -> Result<Turn> {
    let (mut items, mut open, mut last_number) = (Vec::new(), None, None);
    let (mut error, mut ended) = (None, false);
    for event in events {
        let data: Value = serde_json::from_str(&event.data)?;
        let kind = text_at(&data, "/type")?;
        ensure!(event.name.as_deref() == Some(kind) && !ended, "{kind} is misnamed or follows the end");
        let number = Some(number_at(&data, "/sequence_number")?);
        ensure!(number > last_number, "the sequence number of {kind} does not rise");
        last_number = number;
        match kind {
            "error" => error = Some(text_at(&data, "/message")?.to_owned()),
            "response.failed" => ended = error.is_some(),
            "response.created" => ensure!(items_at(&data, "/response/output").is_empty(), "early output"),
            "response.completed" => {
                ensure!(open.is_none() && items_at(&data, "/response/output") == items, "the snapshot differs");
                ended = true;
            }
            _ => {
                ensure!(number_at(&data, "/output_index")? == items.len(), "{kind} is out of turn");
                items.extend(read_item_event(kind, &data, &mut open)?);
            }
        }
    }
    ensure!(ended, "the stream neither completes nor fails");
    let mut turn = read_items(items)?;
    match error {
        Some(_) => {
            turn.text.extend(open.map(|open| open.deltas));
            turn.error = error;
        }
        None => turn.finish(),
    }
    Ok(turn)
}

/// Returns the item that this event finishes.
fn read_item_event(kind: &str, data: &Value, slot: &mut Option<Open>) -> Result<Option<Value>> {
    let item = || data.get("item").cloned().context("no item");
    let Some(open) = slot else {
        ensure!(kind == "response.output_item.added", "{kind} has no item");
        *slot = Some(Open { added: item()?, has_part: false, deltas: String::new() });
        return Ok(None);
    };
    ensure!(data.get("item_id").or(data.pointer("/item/id")) == open.added.get("id"), "{kind} names another item");
    let repeats =
        |text: &str| (text == open.deltas).then_some(()).with_context(|| format!("{kind} differs from its deltas"));
    match (kind.trim_start_matches("response."), text_at(&open.added, "/type")?) {
        ("content_part.added", "message") => open.has_part = true,
        ("output_text.delta", _) if open.has_part => open.deltas += text_at(data, "/delta")?,
        ("function_call_arguments.delta", "function_call") => open.deltas += text_at(data, "/delta")?,
        ("output_text.done", "message") => repeats(text_at(data, "/text")?)?,
        ("content_part.done", "message") => repeats(text_at(data, "/part/text")?)?,
        ("function_call_arguments.done", "function_call") => repeats(text_at(data, "/arguments")?)?,
        ("output_item.done", _) => {
            let item = item()?;
            repeats(text_at(&item, "/arguments").or_else(|_| text_at(&item, "/content/0/text")).unwrap_or_default())?;
            let is_same = ["type", "name", "call_id"].iter().all(|key| item.get(key) == open.added.get(key));
            ensure!(is_same, "an item changes its identity");
            *slot = None;
            return Ok(Some(item));
        }
        _ => bail!("an unexpected {kind}"),
    }
    Ok(None)
}

fn read_whole(reply: &Value) -> Result<Turn> {
    ensure!(text_at(reply, "/object")? == "response", "not a response");
    DIALECT.stop(text_at(reply, "/status")?)?;
    let mut turn = read_items(items_at(reply, "/output").to_vec())?;
    turn.finish();
    Ok(turn)
}

fn read_items(items: Vec<Value>) -> Result<Turn> {
    let mut turn = Turn::default();
    for item in &items {
        ensure!(items.iter().filter(|other| other.get("id") == item.get("id")).count() == 1, "an id is repeated");
        match text_at(item, "/type")? {
            "reasoning" => turn.signature = Some(text_at(item, "/encrypted_content")?.to_owned()),
            "message" => turn.text += text_at(item, "/content/0/text")?,
            "function_call" => turn.calls.push(Call::read(item, ["/call_id", "/name", "/arguments"])?),
            kind => bail!("an unknown item {kind}"),
        }
    }
    Ok(Turn { items, ..turn })
}
