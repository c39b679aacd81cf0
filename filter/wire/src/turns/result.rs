//! The text in a tool's result, a document or a search result.

use base64::{Engine, prelude::BASE64_STANDARD};
use remit_conversation::Conversation;
use remit_json::{Kind, Value};

use super::{SILENT, first};
use crate::{Fault, json::Fields};

/// Types of part that only hold others.
const CONTAINERS: &[&str] = &["document", "search_result", "web_fetch_result", "content", "file", "input_file"];
/// The same for parts that are named by their key.
const KEYED_CONTAINERS: &[&str] =
    &["toolResult", "document", "searchResult", "citationsContent", "inlineData", "inline_data"];
/// Where a container keeps what it holds.
const CONTENTS: &[&str] = &["content", "output", "source", "file", "text", "context"];
/// Where a file's bytes stand, in base64 or as a data URL.
const ENCODED: &[&str] = &["data", "bytes", "file_data"];

/// Each text as it stands. What has no known shape goes as JSON text, so nothing that the model read is missed.
pub(super) fn read<'a>(result: Value<'a>, conversation: &mut Conversation<'a>) {
    // With each value, whether it is known to be a container.
    let mut stack = vec![(result, false)];
    while let Some((value, is_container)) = stack.pop() {
        let start = stack.len();
        if let Some(text) = value.as_str() {
            conversation.environment(text);
        } else if value.kind() == Kind::Array {
            stack.extend(value.items().map(|item| (item, false)));
        } else if open(value, is_container, &mut stack, conversation) != Ok(true) {
            conversation.environment(value.raw().into());
        }
        stack.split_at_mut(start).1.reverse();
    }
}

/// Returns whether the part has a known shape.
fn open<'a>(
    part: Value<'a>,
    is_container: bool,
    stack: &mut Vec<(Value<'a>, bool)>,
    conversation: &mut Conversation<'a>,
) -> Result<bool, Fault> {
    let kind = part.text("type")?;
    let only = part.members().next().filter(|_| part.entries().nth(1).is_none());
    let name = kind.as_deref().or(only.as_ref().map(|(key, _)| key.as_ref())).unwrap_or_default();
    let holds_parts = name.ends_with("tool_result") || name.ends_with("_output") || CONTAINERS.contains(&name);
    match (kind.as_deref(), &only) {
        _ if SILENT.contains(&name) => {}
        (Some("text" | "input_text" | "output_text"), _) | (None, Some(_)) if name.ends_with("text") => {
            stack.extend(first(part, &["text", "data"])?.map(|text| (text, false)));
            return Ok(first(part, &["text", "data"])?.is_some());
        }
        (None, Some((_, json))) if name == "json" => conversation.environment(json.raw().into()),
        (None, Some((_, inner))) if KEYED_CONTAINERS.contains(&name) => stack.push((*inner, true)),
        _ if is_container || holds_parts => {
            let mut is_known = false;
            for field in CONTENTS {
                let inner = part.field(field)?;
                is_known |= inner.is_some();
                stack.extend(inner.map(|inner| (inner, matches!(*field, "source" | "file"))));
            }
            let encoded = first(part, ENCODED)?;
            if let Some(text) = encoded.and_then(decode) {
                conversation.environment(text.into());
            }
            return Ok(is_known || encoded.is_some());
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// `None` for a file that is not text. Most show it in their first bytes, so the rest is not decoded.
fn decode(file: Value) -> Option<String> {
    let file = file.as_str()?;
    let encoded = file.strip_prefix("data:").and_then(|url| url.split_once(',')).map_or(&*file, |(_, data)| data);
    let start = BASE64_STANDARD.decode(encoded.get(..64).unwrap_or(encoded)).ok()?;
    if str::from_utf8(&start).is_err_and(|error| error.error_len().is_some()) || start.contains(&0) {
        return None;
    }
    Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(encoded).ok()?).into_owned())
}
