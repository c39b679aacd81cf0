//! The few ways in which recordings hold text, times and arguments.

use std::borrow::Cow;

use anyhow::{Context, Result};
use jiff::Timestamp;
use remit_json::{Kind, Value};

use crate::call::Call;

pub fn text<'a>(object: Value<'a>, name: &str) -> Result<Option<Cow<'a, str>>> {
    object.field(name)?.map(|it| it.as_str().with_context(|| format!("`{name}` must be a string"))).transpose()
}

pub fn required<'a>(object: Value<'a>, name: &str) -> Result<Value<'a>> {
    object.field(name)?.with_context(|| format!("`{name}` is missing"))
}

pub fn list<'a>(object: Value<'a>, name: &str) -> Result<Vec<Value<'a>>> {
    let Some(list) = object.field(name)? else { return Ok(Vec::new()) };
    (list.kind() == Kind::Array).then(|| list.items().collect()).with_context(|| format!("`{name}` must be a list"))
}

pub fn is_set(object: Value, name: &str) -> Result<bool> {
    Ok(object.field(name)?.and_then(Value::as_bool) == Some(true))
}

pub fn has_any(object: Value, names: &[&str]) -> bool {
    object.members().any(|(key, _)| names.contains(&&*key))
}

/// A string, the text of a list of blocks, or else the JSON itself.
pub fn prose(value: Option<Value>) -> String {
    let Some(value) = value else { return String::new() };
    let block = |block: Value| Some(block.as_str().or_else(|| block.field("text").ok()??.as_str())?.into_owned());
    match value.kind() {
        Kind::Array => value.items().filter_map(block).collect::<Vec<_>>().join("\n"),
        _ => block(value).unwrap_or_else(|| value.raw().into()),
    }
}

pub fn time_ms(entry: Value) -> Option<u64> {
    let time: Timestamp = entry.field("timestamp").ok()??.as_str()?.parse().ok()?;
    time.as_millisecond().try_into().ok()
}

pub fn tool_name(object: Value, name: &str) -> Result<String> {
    let tool = text(object, name)?.filter(|tool| !tool.trim().is_empty());
    Ok(tool.with_context(|| format!("a call has no `{name}`"))?.into())
}

/// Arguments given as a string are JSON text if they open as an object does, and otherwise free text.
pub fn call(tool: String, arguments: Option<Value>) -> Call {
    match arguments.and_then(Value::as_str) {
        Some(text) if text.trim_start().chars().next().is_none_or(|first| first == '{') => Call::new(tool, text.into()),
        Some(text) => Call::freeform(tool, &text),
        None => Call::new(tool, arguments.map(Value::raw).unwrap_or_default().into()),
    }
}
