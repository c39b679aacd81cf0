//! Finds the records in one line of a log.
//!
//! An access log also holds text that agents chose, such as a `User-Agent`. So only the line's first JSON value is
//! read, only if it stands outside quotes, and only the members named here.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::record::Fault;

/// What stands before a record in Envoy's own log.
pub const LOG_PREFIX: &str = "remit decision ";
/// A container runtime and a log shipper may each wrap a line.
const MAX_WRAPPINGS: usize = 3;

/// What a line holds.
#[derive(Debug, Default)]
pub struct Found<'a> {
    /// The proxy that wrote it, if it says.
    pub proxy: Option<String>,
    /// The JSON text of each record, not yet checked.
    pub records: Vec<Cow<'a, str>>,
    /// Why the rest of the line could not be read.
    pub fault: Option<Fault>,
}

#[derive(Deserialize)]
struct Entry<'a> {
    verb: Option<IgnoredAny>,
    stage: Option<IgnoredAny>,
    via: Option<IgnoredAny>,
    #[serde(borrow)]
    decisions: Option<&'a RawValue>,
    proxy: Option<&'a RawValue>,
    log: Option<&'a RawValue>,
    msg: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
}

/// Reads a record, an array of them, an access log's JSON with `decisions`, or a line of Envoy's log.
pub fn records(line: &str) -> Found<'_> {
    let mut found = Found::default();
    found.fault = read(line, MAX_WRAPPINGS, &mut found).err();
    found
}

fn read<'a>(line: &'a str, wrappings: usize, found: &mut Found<'a>) -> Result<(), Fault> {
    let Some((before, json)) = line.find(['{', '"']).and_then(|at| line.split_at_checked(at)) else { return Ok(()) };
    if json.starts_with('"') {
        return Ok(());
    }
    let is_ours = || before.ends_with(LOG_PREFIX) || ["\"via\"", "\"via\\\""].iter().any(|key| json.contains(key));
    if let Some(before) = before.trim_end().strip_suffix('[') {
        return if is_ours() { each(line.get(before.len()..).unwrap_or_default(), found) } else { Ok(()) };
    }
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<Entry>();
    let entry = match values.next().transpose() {
        Ok(Some(entry)) => entry,
        Err(fault) if is_ours() => return Err(fault.into()),
        _ => return Ok(()),
    };
    let text = |value: Option<&RawValue>| serde_json::from_str::<String>(value?.get()).ok();
    found.proxy = text(entry.proxy).filter(|name| name != "-").or(found.proxy.take());
    let is_record = [entry.verb, entry.stage, entry.via].iter().flatten().count() > 1 || before.ends_with(LOG_PREFIX);
    match (entry.decisions, text(entry.decisions)) {
        _ if is_record => found.records.extend(json.get(..values.byte_offset()).map(Cow::Borrowed)),
        // That is how a text format says that there are none.
        (_, Some(quoted)) if matches!(quoted.as_str(), "-" | "") => {}
        (_, Some(quoted)) => within(found, |inner| each(&quoted, inner))?,
        (Some(decisions), None) => each(decisions.get(), found)?,
        (None, _) => {
            if let Some((wrapped, left)) = text(entry.log.or(entry.msg).or(entry.message)).zip(wrappings.checked_sub(1))
            {
                within(found, |inner| read(&wrapped, left, inner))?;
            }
        }
    }
    Ok(())
}

/// The items of an array, as far as it is whole: a log may cut a long line short.
fn each<'a>(array: &'a str, found: &mut Found<'a>) -> Result<(), Fault> {
    let mut rest = array.trim_start().strip_prefix('[').ok_or(Fault::NoArray)?;
    while !rest.trim_start().starts_with(']') {
        let mut items = serde_json::Deserializer::from_str(rest).into_iter::<&RawValue>();
        found.records.push(items.next().ok_or(Fault::NoArray)??.get().into());
        rest = rest.get(items.byte_offset()..).unwrap_or_default().trim_start();
        rest = rest.strip_prefix(',').unwrap_or(rest);
    }
    Ok(())
}

/// Takes what `read` finds in text that will not outlive it.
fn within<'b>(found: &mut Found<'_>, read: impl FnOnce(&mut Found<'b>) -> Result<(), Fault>) -> Result<(), Fault> {
    let mut inner = Found::default();
    let outcome = read(&mut inner);
    found.proxy = inner.proxy.or(found.proxy.take());
    found.records.extend(inner.records.into_iter().map(|record| Cow::Owned(record.into_owned())));
    outcome
}
