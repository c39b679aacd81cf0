//! Actions and decisions in a person's words.

use remit_engine::action::{Action, Class};
use remit_engine::{Decision, Reason};
use serde_json::{Value, json};

use crate::call::{self, excerpt};
use crate::report::Report;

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
            _ => vec![format!("{name}: {explanation}")],
        }
    });
    let repeated = decision.session.filter(|total| total.lifts());
    clauses.chain(repeated.map(|total| format!("the session's small drifts add up to {:.2}", total.0))).collect()
}

fn resources(action: &Action) -> Vec<String> {
    action.resources.iter().map(ToString::to_string).collect()
}
