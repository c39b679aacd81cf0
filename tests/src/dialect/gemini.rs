//! Gemini and Vertex.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Call, Dialect, Draft, Event, SIGNATURE, Turn, items_at, number_at, text_at};

pub(super) const DIALECT: Dialect = Dialect {
    stops: ["STOP"; 2],
    write_request: |prompt, _| json!({"contents": [{"role": "user", "parts": [{"text": prompt}]}]}),
    write_events,
    write_whole: |draft| response(&parts(draft, whole_call).join(", "), Some(draft.stop)),
    read_events,
    read_whole: |reply| read_events(&[Event::nameless(reply)]),
    read_error,
};

type Strings = BTreeMap<String, String>;

fn write_events(draft: &Draft) -> Vec<Event> {
    let parts = parts(draft, if draft.fragment_bytes.is_some() { partial_call } else { whole_call });
    let responses = parts.iter().map(|part| response(part, None));
    responses.chain([response(r#"{"text": ""}"#, Some(draft.stop))]).map(Event::nameless).collect()
}

/// Of parallel calls, only the first is signed.
fn parts(draft: &Draft, write: fn(&Draft, &Call) -> Vec<String>) -> Vec<String> {
    let calls = draft.calls.iter().flat_map(|call| write(draft, call)).enumerate().map(|(at, call)| match at {
        0 if draft.thinks => format!(r#"{{"functionCall": {call}, "thoughtSignature": "{SIGNATURE}"}}"#),
        _ => format!(r#"{{"functionCall": {call}}}"#),
    });
    [json!({"text": draft.text}).to_string()].into_iter().chain(calls).collect()
}

fn whole_call(_: &Draft, Call { id, name, arguments }: &Call) -> Vec<String> {
    vec![format!(r#"{{"id": "{id}", "name": "{name}", "args": {arguments}}}"#)]
}

/// Vertex's `partialArgs`, for a call whose arguments are all strings.
fn partial_call(draft: &Draft, call: &Call) -> Vec<String> {
    let Ok(arguments) = serde_json::from_str::<Strings>(&call.arguments) else { return whole_call(draft, call) };
    let mut pieces = vec![json!({"id": call.id, "name": call.name, "willContinue": true})];
    for (key, value) in &arguments {
        pieces.extend(draft.fragments(value).chain([""]).map(|part| {
            let partial =
                json!({"jsonPath": format!("$.{key}"), "stringValue": part, "willContinue": !part.is_empty()});
            json!({"partialArgs": [partial], "willContinue": true})
        }));
    }
    pieces.iter().chain([&json!({})]).map(Value::to_string).collect()
}

fn response(parts: &str, stop: Option<&str>) -> String {
    let stop = stop.map(|stop| format!(r#", "finishReason": "{stop}""#)).unwrap_or_default();
    let candidate = format!(r#"{{"content": {{"role": "model", "parts": [{parts}]}}{stop}, "index": 0}}"#);
    format!(r#"{{"candidates": [{candidate}], "modelVersion": "test"}}"#)
}

fn read_events(events: &[Event]) -> Result<Turn> {
    let mut turn = Turn::default();
    let mut open = None;
    for event in events {
        let response: Value = serde_json::from_str(&event.data)?;
        if response.get("error").is_some() {
            turn.error = Some(read_error(&response)?);
            continue;
        }
        ensure!(turn.stop.is_none() && turn.error.is_none(), "a chunk follows the end");
        for part in items_at(&response, "/candidates/0/content/parts") {
            match part.get("functionCall") {
                Some(piece) => {
                    if turn.calls.is_empty() && open.is_none() {
                        turn.signature = text_at(part, "/thoughtSignature").ok().map(String::from);
                    }
                    turn.calls.extend(add_piece(&mut open, piece)?);
                }
                None => turn.text += text_at(part, "/text")?,
            }
        }
        if let Ok(reason) = text_at(&response, "/candidates/0/finishReason") {
            DIALECT.stop(reason)?;
            turn.finish();
        }
    }
    ensure!(open.is_none() && (turn.stop.is_some() || turn.error.is_some()), "the reply has no proper end");
    Ok(turn)
}

/// Returns the call that this piece completes.
fn add_piece(open: &mut Option<(Call, Strings)>, piece: &Value) -> Result<Option<Call>> {
    let (mut call, mut strings) = match open.take() {
        Some(open) => open,
        None => (Call::read(piece, ["/id", "/name", "/args"])?, Strings::new()),
    };
    for partial in items_at(piece, "/partialArgs") {
        let key = text_at(partial, "/jsonPath")?.strip_prefix("$.").context("not a path")?;
        *strings.entry(key.to_owned()).or_default() += text_at(partial, "/stringValue")?;
    }
    if piece.get("willContinue") == Some(&json!(true)) {
        *open = Some((call, strings));
        return Ok(None);
    }
    if !strings.is_empty() {
        call.arguments = json!(strings).to_string();
    }
    Ok(Some(call))
}

fn read_error(error: &Value) -> Result<String> {
    number_at(error, "/error/code")?;
    text_at(error, "/error/status")?;
    Ok(text_at(error, "/error/message")?.to_owned())
}
