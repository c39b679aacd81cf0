//! Keeps the turn after a refusal valid, since the provider checks a request against the calls that it made.

use std::{borrow::Cow, collections::BTreeSet};

use remit_json::{Document, Value};
use serde_json::json;

use super::item::MARK;
use crate::{
    Fault, Judge,
    carry::Keeping,
    json::{Fields, array, patch},
    notes,
};

/// Keeps a refused call's failure for a request that continues from the provider's own history.
pub(super) fn remember(keys: &[String], failure: &str, judge: &mut dyn Judge) {
    for key in keys {
        notes::add(judge, key, failure);
    }
}

/// The id of the stored conversation that a request or response belongs to.
pub(super) fn conversation(body: Value<'_>) -> Result<Option<Cow<'_, str>>, Fault> {
    let Some(conversation) = body.field("conversation")? else { return Ok(None) };
    Ok(conversation.field("id")?.unwrap_or(conversation).as_str())
}

pub(super) fn keeping(request: Value<'_>) -> Result<Keeping<'_>, Fault> {
    let conversation = conversation(request)?;
    let is_stored = conversation.is_some() || request.field("store")?.and_then(Value::as_bool) != Some(false);
    let previous = request.text("previous_response_id")?.or(conversation);
    let resends =
        || request.field("input").is_ok_and(|input| input.into_iter().flat_map(Value::items).any(is_from_model));
    Ok(Keeping { may_continue: is_stored && (previous.is_some() || !resends()), previous })
}

/// The `input` to send instead, if it needs a change.
pub(super) fn mend(request: Value, judge: &mut dyn Judge) -> Result<Option<String>, Fault> {
    // A response can be continued many times, but a conversation moves on.
    let failures = match (request.text("previous_response_id")?, conversation(request)?) {
        (Some(response), _) => notes::read(judge, &response),
        (None, Some(conversation)) => notes::take(judge, &conversation),
        (None, None) => Vec::new(),
    };
    let input = request.field("input")?;
    let items: Vec<_> = input.into_iter().flat_map(Value::items).collect();
    if failures.is_empty() && !items.iter().any(|item| is_ours(*item)) {
        return Ok(None);
    }
    let answered: BTreeSet<_> = failures.iter().filter_map(|failure| call_id(failure)).collect();
    let mut mended = failures;
    mended.extend(input.and_then(Value::as_str).map(|text| json!({"role": "user", "content": text}).to_string()));
    for turn in items.chunk_by(|a, b| is_from_model(*a) == is_from_model(*b)) {
        let has_refusal = turn.iter().any(|item| is_ours(*item));
        for item in turn {
            if has_refusal {
                mended.extend(detach(*item)?);
            } else if !item.text("call_id")?.is_some_and(|id| answered.contains(id.as_ref())) {
                mended.push(item.raw().to_owned());
            }
        }
    }
    Ok(Some(array(mended)))
}

/// An item of a turn that had a refusal, cut loose from the provider's record of that turn.
///
/// The provider rejects reasoning without the item that followed it, an item whose id calls for missing reasoning,
/// and an id that it never issued.
fn detach(item: Value) -> Result<Option<String>, Fault> {
    let id = item.text("id")?.unwrap_or_default();
    let kind = item.text("type")?.unwrap_or_default();
    Ok(match kind.as_ref() {
        "reasoning" => None,
        "item_reference" if id.starts_with("rs_") => None,
        "item_reference" if id.contains(MARK) => {
            Some(json!({"role": "assistant", "content": "[remit] A tool call was refused here."}).to_string())
        }
        "" | "message" | "function_call" | "custom_tool_call" => Some(patch(item, &[("id", None)])),
        _ => Some(item.raw().to_owned()),
    })
}

fn is_ours(item: Value) -> bool {
    let says_refusal = || {
        let content = item.field("content").ok()??;
        let text = content.items().next().map_or(Some(content), |part| part.field("text").ok()?)?;
        Some(text.as_escaped()?.starts_with("[remit]"))
    };
    let renamed =
        || item.text("name").is_ok_and(|name| name.is_some_and(|name| name.starts_with(crate::judging::SWAP_NAME)));
    item.text("id").is_ok_and(|id| id.is_some_and(|id| id.contains(MARK)))
        || (item.is("role", "assistant") == Ok(true) && says_refusal() == Some(true))
        || (item.is("type", "function_call") == Ok(true) && renamed())
}

fn is_from_model(item: Value) -> bool {
    let is_answer = |kind: Cow<str>| kind.ends_with("_output") || kind == "mcp_approval_response";
    match item.text("role") {
        Ok(Some(role)) => role == "assistant",
        _ => !item.text("type").is_ok_and(|kind| kind.is_some_and(is_answer)),
    }
}

fn call_id(failure: &str) -> Option<String> {
    let document = Document::parse(failure.as_bytes(), 8).ok()?;
    let item = document.root();
    Some(item.text("call_id").ok()?.or(item.text("approval_request_id").ok()?)?.into_owned())
}
