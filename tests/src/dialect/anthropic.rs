//! Anthropic Messages.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::{Call, Dialect, Event, Turn, index, items_at, text_at};

pub(super) static DIALECT: Dialect = Dialect {
    name: "anthropic",
    path: "/v1/messages",
    stops: ["end_turn", "tool_use"],
    write_events,
    write_whole,
    read_events,
    read_whole,
    read_error,
};

fn write_events(text: &str, calls: &[Call], stop: &str) -> Vec<String> {
    let mut events = vec![("message_start", format!(r#","message":{}"#, message("", Value::Null)))];
    let text = (json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": text})]);
    let calls = calls.iter().map(|call| {
        let deltas = call.fragments().map(|part| json!({"type": "input_json_delta", "partial_json": part}));
        (json!({"type": "tool_use", "id": call.id, "name": call.name, "input": {}}), deltas.to_vec())
    });
    for (index, (block, deltas)) in [text].into_iter().chain(calls).enumerate() {
        events.push(("content_block_start", format!(r#","index":{index},"content_block":{block}"#)));
        events
            .extend(deltas.iter().map(|delta| ("content_block_delta", format!(r#","index":{index},"delta":{delta}"#))));
        events.push(("content_block_stop", format!(r#","index":{index}"#)));
    }
    events.push(("message_delta", format!(r#","delta":{{"stop_reason":"{stop}"}},"usage":{{"output_tokens":9}}"#)));
    events.push(("message_stop", String::new()));
    events.iter().map(|(name, fields)| format!("event: {name}\ndata: {{\"type\":\"{name}\"{fields}}}\n\n")).collect()
}

fn write_whole(text: &str, calls: &[Call], stop: &str) -> String {
    let mut blocks = vec![json!({"type": "text", "text": text}).to_string()];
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
        let kind = text_at(&data, "/type")?;
        ensure!(event.name == Some(kind) && !ended, "{kind} is misnamed or follows the end");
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
                let field = if text_at(start, "/type")? == "text" { "/delta/text" } else { "/delta/partial_json" };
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
    if text_at(block, "/type")? == "text" {
        turn.text.extend([text_at(block, "/text")?, deltas]);
        return Ok(());
    }
    let arguments =
        if deltas.is_empty() { block.get("input").context("no input")?.to_string() } else { deltas.to_owned() };
    turn.calls.push(Call {
        id: text_at(block, "/id")?.to_owned(),
        name: text_at(block, "/name")?.to_owned(),
        arguments,
    });
    Ok(())
}

fn read_error(error: &Value) -> Result<String> {
    ensure!(text_at(error, "/type")? == "error", "not an error: {error}");
    text_at(error, "/error/type")?;
    Ok(text_at(error, "/error/message")?.to_owned())
}
