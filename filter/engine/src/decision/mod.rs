//! The outcome of judging, and its two renderings: the refusal and the record.

mod line;
mod reason;
mod record;
mod refusal;

use std::sync::Arc;

use remit_conversation::History;
use serde::{Deserialize, Serialize};

pub use reason::Reason;

use crate::action::{Action, Class};
use crate::approval::{Inquiry, Outcome, Petition};
use crate::dynamic::{Risk, Rule};
use crate::floor::Breach;
use crate::scope::Excess;
use crate::trace::Trace;
use crate::{Call, Facts, Identity, Mode, session, text};

const MAX_TOOL_BYTES: usize = 256;
const MAX_CAUSE_BYTES: usize = 300;

/// What is to happen to one call, and why.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The strictest verb of any stage. In observe mode, what would have happened.
    pub verb: Verb,
    /// The first stage that asked for that verb.
    pub stage: Stage,
    /// All that any stage found, each once.
    pub reasons: Vec<Reason>,
    /// The rules of the floor that the call breaks.
    pub rules: Vec<Breach>,
    /// How it goes beyond what the human licensed.
    pub excess: Vec<Excess>,
    /// It sends something, and its session has read a secret. This blocks nothing.
    pub tainted: bool,
    /// Where the turns were that its scope was compiled from.
    pub history: History,
    /// `Observe` if the verb is only recorded.
    pub mode: Mode,
    /// What the call does. Each is here once, so that no command can make its record too long to be kept.
    pub classes: Vec<Class>,
    /// The drift score, from 0 to 1.
    pub score: f64,
    /// The threshold that the score crossed: the operator's, or the bar.
    pub threshold: Option<f64>,
    /// The session's total, when this call added to it.
    pub session: Option<session::Total>,
    /// The `jti` of the descriptor that counts for the caller.
    pub descriptor: Option<Arc<str>>,
    /// Whether it is about a request's offer of a provider-run tool, not about a call.
    pub declared: bool,
    /// The call's grade, under a dynamic descriptor.
    pub risk: Option<Risk>,
    /// The grounds for that grade.
    pub risk_rules: Vec<&'static Rule>,
    /// From 0 to 100, if the coherence check ran.
    pub coherence: Option<u8>,
    /// Set when the coherence check is yet to answer. Until [`crate::Policy::conclude`], the verb is ask.
    pub inquiry: Option<Box<Inquiry>>,
    /// Set while the verb is ask and a human could lift it.
    pub petition: Option<Box<Petition>>,
    /// What became of the ask, and the id of its request or envelope.
    pub approval: Option<(Outcome, String)>,
    identity: Option<Identity>,
    tool: Option<String>,
    time_ms: u64,
    cause: Option<String>,
    values: Option<record::Values>,
    pub(crate) trace: Option<Box<Trace>>,
}

impl Decision {
    /// Whether the call passes with nothing found against it.
    pub fn is_plain_allow(&self) -> bool {
        self.verb == Verb::Allow && self.reasons.is_empty() && !self.tainted
    }

    /// Ends an ask. No outcome changes any other verb.
    pub fn settle(&mut self, outcome: Outcome, id: &str) {
        self.petition = None;
        if self.verb == Verb::Ask {
            self.approval = Some((outcome, id.to_owned()));
            if matches!(outcome, Outcome::Approved | Outcome::Enveloped) {
                self.verb = Verb::Allow;
            }
        }
    }

    pub(crate) fn new(tool: Option<&str>, facts: &Facts<'_>, mode: Mode) -> Self {
        Self {
            verb: Verb::Allow,
            stage: Stage::None,
            reasons: Vec::new(),
            rules: Vec::new(),
            excess: Vec::new(),
            tainted: false,
            history: History::Whole,
            classes: Vec::new(),
            score: 0.0,
            threshold: None,
            session: None,
            descriptor: None,
            declared: false,
            risk: None,
            risk_rules: Vec::new(),
            coherence: None,
            inquiry: None,
            petition: None,
            approval: None,
            identity: facts.identity.cloned(),
            tool: tool.map(|tool| text::clip(tool, MAX_TOOL_BYTES).to_owned()),
            time_ms: facts.now_ms,
            mode,
            cause: None,
            values: None,
            trace: None,
        }
    }

    /// Takes in a stage's findings. They can only make the verb stricter.
    pub(crate) fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            if finding.verb > self.verb || self.stage == Stage::None {
                self.verb = finding.verb;
                self.stage = finding.stage;
            }
            if !self.reasons.contains(&finding.reason) {
                self.reasons.push(finding.reason);
            }
        }
    }

    pub(crate) fn keep_cause(&mut self, cause: &str) {
        self.cause = Some(text::printable(cause, MAX_CAUSE_BYTES));
    }

    pub(crate) fn keep_arguments(&mut self, call: &Call<'_>, actions: &[Action]) {
        self.values = Some(record::Values::new(call, actions));
    }
}

/// What happens to a call, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// It passes.
    #[default]
    Allow,
    /// It needs a human's approval.
    Ask,
    /// It is refused.
    Deny,
    /// It is refused, and so is every further call of the same reply.
    Kill,
}

impl Verb {
    /// The word used in records and metric names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
            Self::Kill => "kill",
        }
    }
}

/// Where a decision was made.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Stage {
    /// No stage found anything.
    None,
    /// The input could not be read.
    Wire,
    /// The caller has no bound descriptor.
    Descriptor,
    /// The call was compared with the caller's descriptor.
    Drift,
    /// The call breaks a rule that holds for every agent.
    Floor,
    /// The call was compared with what the human asked for.
    Scope,
    /// The call was graded and put to the Cedar policies.
    Dynamic,
    /// A model compared the call with its purpose.
    Coherence,
}

impl Stage {
    /// All stages.
    pub const ALL: &[Self] = &[
        Self::None,
        Self::Wire,
        Self::Descriptor,
        Self::Drift,
        Self::Floor,
        Self::Scope,
        Self::Dynamic,
        Self::Coherence,
    ];

    /// The word used in records and metric names.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Wire => "wire",
            Self::Descriptor => "descriptor",
            Self::Drift => "drift",
            Self::Floor => "floor",
            Self::Scope => "scope",
            Self::Dynamic => "dynamic",
            Self::Coherence => "coherence",
        }
    }
}

/// One thing that a stage holds against a call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Finding {
    stage: Stage,
    verb: Verb,
    reason: Reason,
}

impl Finding {
    pub(crate) fn new(stage: Stage, verb: Verb, reason: Reason) -> Self {
        Self { stage, verb, reason }
    }
}
