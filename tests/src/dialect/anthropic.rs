//! Anthropic Messages.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::eventstream::EXCEPTION;
use super::{Call, Dialect, Draft, Event, SIGNATURE, Turn, bedrock, index, items_at, messages_request, text_at};

pub(super) const DIALECT: Dialect = Dialect {
    stops: ["end_turn", "tool_use"],
    write_request: messages_request,
    write_events,
    write_whole,
    read_events,
    read_whole,
    read_error,
};

fn write_events(draft @ Draft { text, calls, stop, .. }: &Draft) -> Vec<Event> {
    let mut events = vec![("message_start", format!(r#","message":{}"#, message("", Value::Null)))];
    let signature = json!({"type": "signature_delta", "signature": SIGNATURE});
    let thought = draft.thinks.then(|| (json!({"type": "thinking", "thinking": "Hm."}), vec![signature]));
    let text = (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})]);
    let calls = calls.iter().map(|call| {
        let deltas =
            draft.fragments(&call.arguments).map(|part| json!({"type": "input_json_delta", "partial_json": part}));
        (json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}), deltas.collect())
    });
    for (index, (block, deltas)) in thought.into_iter().chain([text]).chain(calls).enumerate() {
        events.push(("content_block_start", format!(r#","index":{index},"content_block":{block}"#)));
        events
            .extend(deltas.iter().map(|delta| ("content_block_delta", format!(r#","index":{index},"delta":{delta}"#))));
        events.push(("content_block_stop", format!(r#","index":{index}"#)));
    }
    events.push(("message_delta", format!(r#","delta":{{"stop_reason":"{stop}"}},"usage":{{"output_tokens":9}}"#)));
    events.push(("message_stop", String::new()));
    events.iter().map(|(name, fields)| Event::named(name, format!(r#"{{"type":"{name}"{fields}}}"#))).collect()
}

fn write_whole(&Draft { text, calls, stop, thinks, .. }: &Draft) -> String {
    let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE});
    let mut blocks = Vec::from_iter(thinks.then(|| thought.to_string()));
    blocks.push(json!({"type": "text", "text": text}).to_string());
    blocks.extend(calls.iter().map(|Call { id, name, arguments }| {
        format!(r#"{{"type": "tool_use", "id": {}, "name": {}, "input": {arguments}}}"#, json!(id), json!(name))
    }));
    message(&blocks.join(", "), stop.into())
}

fn message(blocks: &str, stop: Value) -> String {
    format!(
        r#"{{"id": "msg_1", "type": "message", "role": "assistant", "model": "test", "content": [{blocks}], "stop_reason": {stop}, "usage": {{"input_tokens": 5, "output_tokens": 1}}}}"#
    )
}

fn read_events(events: &[Event]) -> Result<Turn> {
    let mut turn = Turn::default();
    // Each block's start, and its deltas joined.
    let mut blocks: Vec<(Value, String)> = Vec::new();
    let mut open = None;
    let mut ended = false;
    for event in events {
        let data: Value = serde_json::from_str(&event.data)?;
        if event.name.as_deref() == Some(EXCEPTION) {
            (turn.error, ended) = (Some(bedrock::read_error(&data)?), true);
            continue;
        }
        let kind = text_at(&data, "/type")?;
        ensure!(event.name.as_deref() == Some(kind) && !ended, "{kind} is misnamed or follows the end");
        match kind {
            "message_start" | "ping" => {}
            "content_block_start" => {
                ensure!(index(&data)? == blocks.len() && open.is_none(), "a block starts out of turn");
                open = Some(blocks.len());
                blocks.push((data.get("content_block").context("no content_block")?.clone(), String::new()));
            }
            "content_block_delta" => {
                ensure!(open == Some(index(&data)?), "a delta misses the open block");
                let (start, joined) = blocks.last_mut().context("no block")?;
                let field = match text_at(start, "/type")? {
                    "text" => "/delta/text",
                    "thinking" => "/delta/signature",
                    _ => "/delta/partial_json",
                };
                *joined += text_at(&data, field)?;
            }
            "content_block_stop" => ensure!(open.take() == Some(index(&data)?), "a stop misses the open block"),
            "message_delta" => {
                ensure!(open.is_none() && data.get("usage").is_some(), "message_delta is early or lacks usage");
                turn.stop = Some(DIALECT.stop(text_at(&data, "/delta/stop_reason")?)?);
            }
            "message_stop" => ended = true,
            "error" => (turn.error, ended) = (Some(read_error(&data)?), true),
            _ => bail!("unknown event {kind}"),
        }
    }
    ensure!(ended, "the stream has neither message_stop nor an error");
    blocks.iter().try_for_each(|(start, joined)| add_block(&mut turn, start, joined))?;
    Ok(turn)
}

fn read_whole(message: &Value) -> Result<Turn> {
    ensure!(text_at(message, "/type")? == "message" && text_at(message, "/role")? == "assistant", "not a message");
    let mut turn = Turn { stop: Some(DIALECT.stop(text_at(message, "/stop_reason")?)?), ..Turn::default() };
    items_at(message, "/content").iter().try_for_each(|block| add_block(&mut turn, block, ""))?;
    Ok(turn)
}

fn add_block(turn: &mut Turn, block: &Value, deltas: &str) -> Result<()> {
    match text_at(block, "/type")? {
        "text" => turn.text.extend([text_at(block, "/text")?, deltas]),
        "thinking" => turn.signature = Some(text_at(block, "/signature").unwrap_or(deltas).to_owned()),
        _ => {
            ensure!(block.get("input").is_some_and(Value::is_object), "the input must be an object");
            let call = Call::read(block, ["/id", "/name", "/input"])?;
            turn.calls.push(if deltas.is_empty() { call } else { Call { arguments: deltas.to_owned(), ..call } });
        }
    }
    Ok(())
}

fn read_error(error: &Value) -> Result<String> {
    ensure!(text_at(error, "/type")? == "error", "not an error: {error}");
    text_at(error, "/error/type")?;
    Ok(text_at(error, "/error/message")?.to_owned())
}
