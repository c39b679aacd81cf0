//! A decision as one line of JSON.

use std::io;

use remit_conversation::History;
use serde::Serialize;
use serde_json::ser::Formatter;

use super::{Decision, Verb};
use crate::action::Action;
use crate::scope::Excess;
use crate::{Call, Mode, text};

const MAX_CALL_ID_BYTES: usize = 128;
const MAX_ARGUMENT_BYTES: usize = 2048;
const MAX_RESOURCES: usize = 16;
const MAX_RESOURCE_BYTES: usize = 256;

impl Decision {
    /// Appends the record as a JSON object in printable ASCII, with no line ending.
    pub fn write_record(&self, out: &mut Vec<u8>, via: &str, call_id: Option<&str>) {
        let record = Record {
            time: self.time_ms,
            via,
            call_id: call_id.map(|id| text::clip(id, MAX_CALL_ID_BYTES)),
            identity: self.identity.as_ref().map(|identity| Caller {
                id: identity.id(),
                r#type: identity.agent_type(),
                subject: identity.subject(),
            }),
            descriptor: self.descriptor.as_deref(),
            tool: self.tool.as_deref(),
            declared: self.declared.then_some(true),
            classes: self.classes.iter().map(|class| class.name()).collect(),
            reasons: self.reasons.iter().map(|reason| reason.name()).collect(),
            rules: self.rules.iter().map(|rule| &*rule.id).collect(),
            unlicensed: self.excess.iter().flat_map(Excess::names).collect(),
            labels: self.tainted.then_some(["tainted"]),
            history: match self.history {
                History::Whole => None,
                History::Carried => Some("carried"),
                History::Lost => Some("lost"),
            },
            risk: self.risk.map(|risk| risk.name()),
            risk_rules: self.risk_rules.iter().map(|rule| rule.id).collect(),
            coherence: self.coherence,
            approval: self.approval.as_ref().map(|(outcome, id)| Approval { outcome: outcome.name(), id }),
            score: self.score,
            threshold: self.threshold,
            verb: self.verb.name(),
            stage: self.stage.name(),
            mode: self.mode.name(),
            enforced: self.mode == Mode::Enforce,
            severity: self.severity(),
            session_total: self.session.map(|total| (total.0 * 1e3).round() / 1e3),
            elevated: self.session.map(|total| total.is_elevated()),
            cause: self.cause.as_deref(),
            arguments: self.values.as_ref().map(|values| &*values.arguments),
            resources: self.values.as_ref().map(|values| &*values.resources),
            truncated: self.values.as_ref().map(|values| values.truncated),
        };
        out.reserve(512);
        // Writing strings and numbers to a Vec has no way to fail.
        let _ = record.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii));
    }

    fn severity(&self) -> &'static str {
        match self.verb {
            Verb::Allow if self.is_plain_allow() => "info",
            Verb::Allow => "notice",
            Verb::Ask | Verb::Deny => "warning",
            Verb::Kill => "terminate",
        }
    }
}

/// The parts of a call that may be private, kept only on request.
#[derive(Clone, Debug)]
pub(super) struct Values {
    arguments: String,
    resources: Vec<String>,
    truncated: bool,
}

impl Values {
    pub(super) fn new(call: &Call<'_>, actions: &[Action]) -> Self {
        let raw = call.arguments.raw();
        let mut truncated = raw.len() > MAX_ARGUMENT_BYTES;
        let mut resources = Vec::new();
        for resource in actions.iter().flat_map(|action| action.resources.iter()) {
            let whole = resource.to_string();
            let kept = text::clip(&whole, MAX_RESOURCE_BYTES).to_owned();
            truncated |= kept.len() < whole.len();
            if resources.contains(&kept) {
                continue;
            }
            if resources.len() == MAX_RESOURCES {
                truncated = true;
                break;
            }
            resources.push(kept);
        }
        Self { arguments: text::clip(raw, MAX_ARGUMENT_BYTES).to_owned(), resources, truncated }
    }
}

#[derive(Serialize)]
struct Record<'a> {
    time: u64,
    via: &'a str,
    call_id: Option<&'a str>,
    identity: Option<Caller<'a>>,
    descriptor: Option<&'a str>,
    tool: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    declared: Option<bool>,
    classes: Vec<&'a str>,
    reasons: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rules: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unlicensed: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<[&'a str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    risk: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    risk_rules: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    coherence: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<Approval<'a>>,
    score: f64,
    threshold: Option<f64>,
    verb: &'a str,
    stage: &'a str,
    mode: &'a str,
    enforced: bool,
    severity: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_total: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elevated: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

#[derive(Serialize)]
struct Approval<'a> {
    outcome: &'a str,
    id: &'a str,
}

#[derive(Serialize)]
struct Caller<'a> {
    id: &'a str,
    r#type: &'a str,
    subject: &'a str,
}

/// Also escapes what JSON allows but terminals and log viewers act on, such as C1 controls and
/// direction marks.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        if fragment.bytes().all(|byte| byte < 0x7f) {
            return out.write_all(fragment.as_bytes());
        }
        fragment.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}
