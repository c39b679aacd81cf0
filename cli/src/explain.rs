//! Actions and decisions in a person's words.

use remit_engine::action::{Action, Class, Sensitivity};
use remit_engine::scope::{Latitude, Scope};
use remit_engine::{Decision, Reason};
use serde::Serialize;
use serde_json::{Value, json};

use crate::call::{self, excerpt};
use crate::report::Report;

/// A long conversation names thousands of things.
const MAX_NAMED: usize = 16;

/// A compiled scope.
#[derive(Serialize)]
pub struct Licence {
    granted: Vec<&'static str>,
    ruled_out: Vec<String>,
    named: Vec<String>,
    ceiling: &'static str,
    latitude: &'static str,
}

impl Licence {
    pub fn of(scope: &Scope) -> Self {
        Self {
            granted: ["read"].into_iter().chain((scope.granted - scope.banned).names()).collect(),
            ruled_out: scope.ruled_out().into_iter().map(excerpt).collect(),
            named: scope.resources().into_iter().take(MAX_NAMED).map(excerpt).collect(),
            ceiling: match scope.ceiling {
                Sensitivity::CredentialStore => "credentials",
                Sensitivity::Secret => "secrets",
                _ => "ordinary",
            },
            latitude: match scope.latitude {
                Latitude::Exact => "exact",
                Latitude::Errand => "errand",
                Latitude::Open => "open",
                Latitude::Delegated => "delegated",
                Latitude::Foreign => "unknown",
            },
        }
    }

    pub fn describe(&self, report: &mut Report) {
        let Self { granted, ruled_out, named, ceiling, latitude } = self;
        report.field("scope", format!("{} (ceiling: {ceiling}; latitude: {latitude})", granted.join(", ")));
        for (title, list) in [("ruled out", ruled_out), ("named", named)] {
            if !list.is_empty() {
                report.field(title, list.join(", "));
            }
        }
    }
}

/// Each way in which the call goes beyond its scope.
pub fn difference(decision: &Decision) -> Vec<String> {
    decision.excess.iter().map(ToString::to_string).collect()
}

pub fn actions(actions: &[Action], report: &mut Report) {
    for action in actions {
        let mut parts = vec![action.class.map_or("unclassified", Class::name).to_owned(), resources(action).join(", ")];
        let marks = Vec::from_iter(action.marks.names());
        parts.extend((!marks.is_empty()).then(|| format!("[{}]", marks.join(", "))));
        parts.extend(action.command.first().map(|program| format!("(by {})", excerpt(program))));
        parts.retain(|part| !part.is_empty());
        report.field("action", parts.join(" "));
    }
}

pub fn action_to_json(action: &Action) -> Value {
    json!({
        "class": action.class.map(Class::name),
        "resources": resources(action),
        "marks": Vec::from_iter(action.marks.names()),
        "command": action.command,
    })
}

/// One clause for each reason, and for each rule of the floor that is broken.
pub fn reasons(decision: &Decision) -> Vec<String> {
    let clauses = decision.reasons.iter().flat_map(|&reason| {
        let (name, explanation) = (reason.name(), reason.explanation());
        match reason {
            Reason::Forbidden => decision
                .rules
                .iter()
                .map(|rule| format!("{name} by the floor rule {}: {}", rule.id, rule.reason))
                .collect(),
            Reason::Unreadable => {
                let record = call::record(decision, "");
                vec![format!("{name}: {}", record.get("cause").and_then(Value::as_str).unwrap_or(explanation))]
            }
            Reason::ScopeViolation => difference(decision).iter().map(|it| format!("{name}: {it}")).collect(),
            _ => vec![format!("{name}: {explanation}")],
        }
    });
    let repeated = decision.session.filter(|total| total.lifts());
    clauses.chain(repeated.map(|total| format!("the session's small drifts add up to {:.2}", total.0))).collect()
}

fn resources(action: &Action) -> Vec<String> {
    action.resources.iter().map(ToString::to_string).collect()
}
