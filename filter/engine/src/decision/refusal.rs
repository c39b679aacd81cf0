//! What the agent and its user are told.

use super::{Decision, Reason, Stage, Verb};
use crate::approval::Outcome;
use crate::session::Total;

const MAX_NAME_CHARS: usize = 64;

impl Decision {
    /// Says which call was stopped, why, and what a human can do.
    ///
    /// The model reads this too, so it gives no limit, score or threshold, and no argument but an unlicensed one.
    pub fn refusal(&self) -> String {
        let subject = match &self.tool {
            Some(tool) if self.declared => format!("The provider-run tool `{}`", inert(tool)),
            Some(tool) => format!("The call to `{}`", inert(tool)),
            None => "This message".to_owned(),
        };
        let outcome = match self.verb {
            Verb::Ask => "needs a human's approval and was not run",
            Verb::Kill => "was refused, along with any further call sent with it",
            Verb::Allow | Verb::Deny => "was refused",
        };
        let remedy = match self.stage {
            _ if !self.rules.is_empty() => {
                "No descriptor allows this. If it is needed, a person can do it themselves or ask the operator."
            }
            Stage::Scope => "If it is wanted, the user can license it by naming it in their next message.",
            Stage::Wire => "If this happens again, an operator can find it in the proxy's log.",
            Stage::Descriptor => "An operator can check this agent's identity and descriptor with `remit verify`.",
            Stage::Drift | Stage::Floor | Stage::Dynamic | Stage::Coherence | Stage::None => {
                "If it is needed, a person can do it themselves or ask the operator to change \
                 what this agent may do."
            }
        };
        let remedy = match &self.approval {
            None => remedy.to_owned(),
            Some((outcome @ (Outcome::Rejected | Outcome::Unredeemed), id)) => progress(*outcome, id),
            Some((outcome, id)) if self.stage == Stage::Scope => format!("{} {remedy}", progress(*outcome, id)),
            Some((outcome, id)) => progress(*outcome, id),
        };
        format!("[remit] {subject} {outcome}: {}. {remedy}", self.why().join("; "))
    }

    /// What is held against the call, a clause each.
    pub fn why(&self) -> Vec<String> {
        let mut why: Vec<String> = self.reasons.iter().map(|&it| self.explain(it)).collect();
        if self.session.is_some_and(Total::lifts) {
            why.push("this session has drifted repeatedly".to_owned());
        }
        why
    }

    fn explain(&self, reason: Reason) -> String {
        let (explanation, name) = (reason.explanation(), reason.name());
        match (reason, &self.cause) {
            (Reason::Unreadable, Some(cause)) => format!("{explanation} ({name}: {cause})"),
            (Reason::ScopeViolation, _) => {
                let clauses: Vec<_> = self.excess.iter().map(ToString::to_string).collect();
                format!("{} ({name})", clauses.join(", and "))
            }
            (Reason::StepUp, _) if !self.risk_rules.is_empty() => {
                let grounds: Vec<_> = self.risk_rules.iter().map(|rule| rule.explanation).collect();
                format!("{}, so {explanation} ({name})", grounds.join(", and "))
            }
            (Reason::Forbidden, _) => {
                let rules = self.rules.iter().map(|rule| format!("{} ({name}: {})", rule.reason, rule.id));
                rules.collect::<Vec<_>>().join("; ")
            }
            _ => format!("{explanation} ({name})"),
        }
    }
}

/// The id names the request in the console. It is no key to anything.
fn progress(outcome: Outcome, id: &str) -> String {
    match outcome {
        Outcome::Rejected => format!("A human rejected it (request {id})."),
        Outcome::Flooded => format!("Request {id} was not filed, since too many others await a decision."),
        Outcome::Unavailable => format!("Request {id} could not be put to a human; an operator can check the console."),
        Outcome::Unredeemed => format!("The approval of request {id} was already used or is not valid."),
        _ => format!("Once a human approves request {id}, exactly the same call will pass if it is made again."),
    }
}

/// A tool's name without anything that could end a quotation, form a link or start a sentence.
fn inert(name: &str) -> String {
    let harmless = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c) || c == '/' && !name.contains('.');
    (name.chars().take(MAX_NAME_CHARS)).map(|c| if harmless(c) { c } else { '?' }).collect()
}
