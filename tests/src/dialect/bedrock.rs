//! Bedrock Converse, and InvokeModel with an Anthropic model.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::eventstream::EXCEPTION;
use super::{Call, Dialect, Draft, Event, SIGNATURE, Turn, anthropic, items_at, number_at, text_at};

pub(super) const CONVERSE: Dialect = Dialect {
    stops: ["end_turn", "tool_use"],
    write_request: |prompt, _| json!({"messages": [{"role": "user", "content": [{"text": prompt}]}]}),
    write_events,
    write_whole,
    read_events,
    read_whole,
    read_error,
};

pub(super) const INVOKE: Dialect = Dialect {
    write_request: |prompt, _| {
        let messages = json!([{"role": "user", "content": prompt}]);
        json!({"anthropic_version": "bedrock-2023-05-31", "max_tokens": 1024, "messages": messages})
    },
    read_error,
    ..anthropic::DIALECT
};

const CALL: [&str; 3] = ["/toolUseId", "/name", "/input"];
const TOTALS: &str =
    r#""usage": {"inputTokens": 5, "outputTokens": 9, "totalTokens": 14}, "metrics": {"latencyMs": 1}"#;

fn write_events(draft: &Draft) -> Vec<Event> {
    let thought = [json!({"text": "Hm."}), json!({"signature": SIGNATURE})].map(|it| json!({"reasoningContent": it}));
    // Only a call's block has a start.
    let mut blocks = Vec::from_iter(draft.thinks.then(|| (None, thought.to_vec())));
    blocks.push((None, vec![json!({"text": draft.text})]));
    blocks.extend(draft.calls.iter().map(|call| {
        let deltas = draft.fragments(&call.arguments).map(|part| json!({"toolUse": {"input": part}}));
        (Some(json!({"toolUse": {"toolUseId": call.id, "name": call.name}})), deltas.collect())
    }));
    let mut events = vec![Event::named("messageStart", json!({"role": "assistant"}))];
    for (index, (start, deltas)) in blocks.into_iter().enumerate() {
        let event = |name, members| Event::named(name, format!(r#"{{"contentBlockIndex":{index},{members}"p":"ab"}}"#));
        events.extend(start.map(|start| event("contentBlockStart", format!(r#""start":{start},"#))));
        events.extend(deltas.iter().map(|delta| event("contentBlockDelta", format!(r#""delta":{delta},"#))));
        events.push(event("contentBlockStop", String::new()));
    }
    events.push(Event::named("messageStop", json!({"stopReason": draft.stop})));
    events.push(Event::named("metadata", format!("{{{TOTALS}}}")));
    events
}

fn write_whole(draft: &Draft) -> String {
    let thought = json!({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": SIGNATURE}}});
    let mut blocks = Vec::from_iter(draft.thinks.then(|| thought.to_string()));
    blocks.push(json!({"text": draft.text}).to_string());
    blocks.extend(draft.calls.iter().map(|Call { id, name, arguments }| {
        format!(r#"{{"toolUse": {{"toolUseId": "{id}", "name": "{name}", "input": {arguments}}}}}"#)
    }));
    let message = format!(r#"{{"role": "assistant", "content": [{}]}}"#, blocks.join(", "));
    format!(r#"{{"output": {{"message": {message}}}, "stopReason": "{}", {TOTALS}}}"#, draft.stop)
}

fn read_events(events: &[Event]) -> Result<Turn> {
    let mut turn = Turn::default();
    let (mut stopped_blocks, mut call) = (0, None);
    for event in events {
        ensure!(turn.error.is_none(), "an event follows the exception");
        let (name, data) = (event.name.as_deref().unwrap_or_default(), serde_json::from_str(&event.data)?);
        if name.starts_with("contentBlock") {
            ensure!(number_at(&data, "/contentBlockIndex")? == stopped_blocks, "{name} is out of turn");
            ensure!(turn.stop.is_none(), "{name} follows messageStop");
        }
        match (name, &mut call) {
            ("messageStart" | "metadata", None) => {}
            ("contentBlockStart", None) => {
                call = Some(Call::read(data.pointer("/start/toolUse").context("no toolUse")?, CALL)?);
            }
            ("contentBlockDelta", Some(call)) => call.arguments += text_at(&data, "/delta/toolUse/input")?,
            ("contentBlockDelta", None) => match data.pointer("/delta/reasoningContent") {
                Some(thought) => turn.signature = text_at(thought, "/signature").ok().map(String::from),
                None => turn.text += text_at(&data, "/delta/text")?,
            },
            ("contentBlockStop", _) => {
                turn.calls.extend(call.take());
                stopped_blocks += 1;
            }
            ("messageStop", None) => turn.stop = Some(CONVERSE.stop(text_at(&data, "/stopReason")?)?),
            (EXCEPTION, None) => turn.error = Some(read_error(&data)?),
            _ => bail!("an unexpected {name}"),
        }
    }
    ensure!(turn.error.is_some() || turn.stop.is_some(), "the stream has no proper end");
    Ok(turn)
}

fn read_whole(reply: &Value) -> Result<Turn> {
    ensure!(text_at(reply, "/output/message/role")? == "assistant" && reply.get("usage").is_some(), "not a message");
    let mut turn = Turn { stop: Some(CONVERSE.stop(text_at(reply, "/stopReason")?)?), ..Turn::default() };
    for block in items_at(reply, "/output/message/content") {
        ensure!(block.as_object().is_some_and(|union| union.len() == 1), "a block must have one member");
        if let Some(call) = block.get("toolUse") {
            turn.calls.push(Call::read(call, CALL)?);
        } else if let Ok(signature) = text_at(block, "/reasoningContent/reasoningText/signature") {
            turn.signature = Some(signature.to_owned());
        } else {
            turn.text += text_at(block, "/text")?;
        }
    }
    Ok(turn)
}

pub(super) fn read_error(error: &Value) -> Result<String> {
    Ok(text_at(error, "/message")?.to_owned())
}
