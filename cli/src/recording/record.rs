//! The filter's decision records, wherever in a line of a log they stand.

use anyhow::{Context, Result, ensure};
use remit_engine::Identity;
use remit_json::{Document, Value};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fields;
use super::lines::MAX_DEPTH;
use crate::call::Call;

const LOG_PREFIX: &str = "remit decision ";
/// An access log quotes the records, and a container runtime and a log shipper may each quote that.
const MAX_QUOTINGS: usize = 3;

#[derive(Deserialize)]
pub struct Record {
    #[serde(skip)]
    pub line: u64,
    /// Whether it comes from the proxy's own log, which leaves plain allows out.
    #[serde(skip)]
    pub logged: bool,
    identity: Option<Caller>,
    pub descriptor: Option<String>,
    pub tool: Option<String>,
    /// Whether it is about the offer of a provider-run tool.
    #[serde(default)]
    pub declared: bool,
    pub classes: Vec<String>,
    pub reasons: Vec<String>,
    arguments: Option<String>,
    pub resources: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Caller {
    r#type: String,
    subject: String,
}

impl Record {
    pub fn identity(&self) -> Option<Identity> {
        self.identity.as_ref().map(|it| Identity::new(&it.r#type, &it.subject))
    }

    /// The call, if the record holds all of it.
    pub fn call(&self) -> Option<Call> {
        let arguments = self.arguments.as_ref().filter(|it| Document::parse(it.as_bytes(), MAX_DEPTH).is_ok())?;
        Some(Call::recorded(self.tool.clone()?, arguments.clone(), self.declared))
    }
}

pub fn is_record(value: Value) -> bool {
    fields::has_any(value, &["verb"]) && fields::has_any(value, &["stage"])
}

/// The records in a line of a log, be it text or JSON.
pub fn find(text: &str, line: u64) -> Result<Vec<Record>> {
    let mut found = Vec::new();
    in_text(text, MAX_QUOTINGS, &mut found)?;
    let logged = text.contains(LOG_PREFIX);
    Ok(found.into_iter().map(|record| Record { line, logged, ..record }).collect())
}

fn in_text(text: &str, quotings: usize, found: &mut Vec<Record>) -> Result<()> {
    let mut rest = text;
    while let Some((_, from)) = rest.find('{').and_then(|start| rest.split_at_checked(start)) {
        let mut values = serde_json::Deserializer::from_str(from).into_iter::<IgnoredAny>();
        let whole = values.next().and_then(Result::ok).and_then(|_| from.split_at_checked(values.byte_offset()));
        let Some((json, after)) = whole else {
            let is_ours = rest.contains(LOG_PREFIX) || from.contains("\"via\\\"") || from.contains("\"via\"");
            ensure!(!is_ours, "a decision record is cut off or malformed");
            break;
        };
        in_json(Document::parse(json.as_bytes(), MAX_DEPTH)?.root(), quotings, found)?;
        rest = after;
    }
    Ok(())
}

/// Never looks inside a record, whose arguments could imitate another.
fn in_json(root: Value, quotings: usize, found: &mut Vec<Record>) -> Result<()> {
    let mut read_up_to = 0;
    for value in root.descendants() {
        if value.span().start < read_up_to {
            continue;
        }
        if is_record(value) {
            found.push(serde_json::from_str(value.raw()).context("a decision record cannot be read")?);
            read_up_to = value.span().end;
        } else if let Some((text, quotings)) = value.as_str().zip(quotings.checked_sub(1)) {
            in_text(&text, quotings, found)?;
        }
    }
    Ok(())
}
