//! The filter's decision records, with what `replay` and `suggest` need of them.

use std::borrow::Cow;

use anyhow::{Context, Result};
use remit_engine::Identity;
use remit_json::{Document, Value};
use remit_triage::lines;
use serde::Deserialize;

use super::fields;
use super::lines::MAX_DEPTH;
use crate::call::Call;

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
    let (array, mut found) = (first_array(text), lines::records(text));
    if let (Some(array), [], None) = (&array, found.records.as_slice(), &found.fault) {
        found = lines::records(array);
    }
    found.fault.map_or(Ok(()), Err)?;
    let logged = text.contains(lines::LOG_PREFIX);
    let read = |json: &Cow<str>| serde_json::from_str(json).map(|record| Record { line, logged, ..record });
    found.records.iter().map(read).collect::<Result<_, _>>().context("a decision record cannot be read")
}

/// For an access log in a format of the operator's own. In one with `decisions`, any other array is an agent's text.
fn first_array(text: &str) -> Option<Cow<'_, str>> {
    let start = text.find("[{").filter(|_| !text.contains("\"decisions"))?;
    let array = text.get(start..)?;
    if !array.starts_with("[{\\") {
        return Some(array.into());
    }
    let quoted = text.get(start.checked_sub(1)?..)?;
    serde_json::Deserializer::from_str(quoted).into_iter().next()?.ok()
}
