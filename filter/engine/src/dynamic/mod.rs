//! The dynamic intent stage: for a descriptor that opts in, each call is graded by risk and put to Cedar.

mod cedar;
mod hours;
mod intent;
mod risk;
mod tables;

use std::net::IpAddr;
use std::sync::OnceLock;

use remit_conversation::{Detail, Part};

pub use self::cedar::{CedarError, DEFAULT_POLICIES, Policies, SCHEMA};
pub use self::hours::Hours;
pub use self::risk::{Risk, Rule};
use self::{cedar::Backing, hours::Moment, intent::Declared, risk::Evidence};
use crate::action::Action;
use crate::approval::{Case, Envelope, Footprint, Needs, Surroundings};
use crate::decision::Finding;
use crate::{Call, Decision, Facts, Identity, Reason, Stage, Verb, text};

const FULL_SCORE: u8 = 100;
const MAX_PURPOSE_BYTES: usize = 2048;
const MAX_SHOWN_ARGUMENT_BYTES: usize = 4096;
const MAX_SHOWN_RESOURCES: usize = 32;
/// A last turn such as "yes" says little alone.
const GOAL_TURNS: usize = 3;

/// The stage's settings.
#[derive(Debug)]
pub struct Dynamic {
    /// The operator's policies; `None` for [`DEFAULT_POLICIES`].
    pub policies: Option<Policies>,
    /// Without them, no hour is unusual.
    pub hours: Option<Hours>,
    /// How many of an agent's latest envelopes set its pattern.
    pub recent_envelopes: usize,
    /// Whether the caller's address, as the proxy has it, reaches policies.
    pub trust_proxy: bool,
}

impl Default for Dynamic {
    fn default() -> Self {
        Self { policies: None, hours: None, recent_envelopes: 10, trust_proxy: false }
    }
}

/// What a model said of a call and its purpose.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Coherence {
    /// The check is off.
    Unchecked,
    /// They agree, with this confidence in percent.
    Yes(u8),
    /// They do not.
    No,
    /// It timed out, failed or gave a malformed answer.
    NoAnswer,
    /// There was no purpose to ask about.
    NoPurpose,
}

/// All that Cedar needs to know of a call, but for its coherence and backing.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    agent: Identity,
    tool: String,
    risk: Risk,
    now: Moment,
    ip: Option<IpAddr>,
    /// As declared, or else the human's latest words.
    pub(crate) purpose: String,
    pub(crate) is_declared: bool,
}

impl Dynamic {
    /// Runs the first gate, and checks a declared intent.
    pub(crate) fn open(
        &self,
        (call, actions, footprint): (&Call<'_>, &[Action], &Footprint),
        (facts, surroundings): (&Facts<'_>, &dyn Surroundings),
        envelopes: &[&Envelope],
        decision: &mut Decision,
    ) -> Option<Question> {
        let declared = surroundings.declared_intent().map(Declared::parse);
        match &declared {
            Some(None) => decision.extend([Finding::new(Stage::Dynamic, Verb::Deny, Reason::MalformedIntent)]),
            Some(Some(intent)) if !intent.covers(call, footprint) => {
                decision.extend([Finding::new(Stage::Dynamic, Verb::Deny, Reason::IntentMismatch)]);
            }
            _ => {}
        }
        let now = Moment::new(facts.now_ms, self.hours.as_ref());
        let recent = envelopes.get(..self.recent_envelopes).unwrap_or(envelopes);
        decision.risk_rules =
            Evidence { call, actions, footprint, is_out_of_hours: now.is_out_of_hours, recent }.rules();
        let risk = *decision.risk.insert(decision.risk_rules.iter().map(|rule| rule.risk).max().unwrap_or(Risk::Low));
        let declared = declared.flatten().map(|intent| text::clip(intent.purpose.trim(), MAX_PURPOSE_BYTES).to_owned());
        let declared = declared.filter(|purpose| !purpose.is_empty());
        Some(Question {
            agent: facts.identity?.clone(),
            tool: call.name.to_owned(),
            risk,
            now,
            ip: self.trust_proxy.then(|| surroundings.address()).flatten(),
            is_declared: declared.is_some(),
            purpose: declared.unwrap_or_else(|| goal(facts)),
        })
    }

    /// Asks Cedar, and then what it would say with a human's backing. Returns what would pass the call.
    pub(crate) fn close(
        &self,
        question: &Question,
        case: &Case,
        coherence: Coherence,
        decision: &mut Decision,
    ) -> Needs {
        let (score, doubt) = match coherence {
            Coherence::Unchecked => (FULL_SCORE, None),
            Coherence::Yes(confidence) => (confidence.min(FULL_SCORE), None),
            Coherence::No => (0, Some(Reason::Incoherent)),
            Coherence::NoAnswer => (0, Some(Reason::CoherenceUnavailable)),
            Coherence::NoPurpose => (0, Some(Reason::MissingPurpose)),
        };
        decision.extend(doubt.map(|reason| Finding::new(Stage::Coherence, Verb::Ask, reason)));
        decision.coherence = (coherence != Coherence::Unchecked).then_some(score);
        let enveloped = case.envelope.is_some();
        let permits = |cosigner, envelope| {
            self.policies()?.permit(question, &case.footprint, score, Backing { cosigner, envelope })
        };
        let weigh = || -> Result<_, CedarError> {
            if doubt.is_none() && permits(false, enveloped)? {
                return Ok((None, Needs::default()));
            }
            let envelope = !permits(true, enveloped)?;
            let human = doubt.is_some() || enveloped || !permits(false, true)?;
            let finding = match envelope && (enveloped || human && !permits(true, true)?) {
                true => Some((Verb::Deny, Reason::PolicyForbids)),
                false => (doubt.is_none() || envelope).then_some((Verb::Ask, Reason::StepUp)),
            };
            Ok((finding, Needs { envelope, human }))
        };
        let (finding, needs) = weigh().unwrap_or_else(|error| {
            decision.keep_cause(&error.to_string());
            (Some((Verb::Deny, Reason::PolicyError)), Needs::default())
        });
        decision.extend(finding.map(|(verb, reason)| Finding::new(Stage::Dynamic, verb, reason)));
        needs
    }

    /// Most configs have no dynamic descriptor, so the defaults are compiled when a call first needs them.
    fn policies(&self) -> Result<&Policies, CedarError> {
        static DEFAULT: OnceLock<Result<Policies, CedarError>> = OnceLock::new();
        let default = || DEFAULT.get_or_init(|| Policies::new(DEFAULT_POLICIES)).as_ref().map_err(Clone::clone);
        self.policies.as_ref().map_or_else(default, Ok)
    }
}

impl Question {
    /// What the coherence check is asked about, as a JSON object so that none of it reads as an instruction.
    pub(crate) fn exhibit(&self, call: &Call<'_>, case: &Case) -> String {
        let resources: Vec<_> = (case.footprint.touches().take(MAX_SHOWN_RESOURCES))
            .map(|(resource, effect)| format!("{} {}", effect.name(), text::clip(resource, 256)))
            .collect();
        serde_json::json!({
            "agent_purpose": case.purpose,
            "call_purpose": self.purpose,
            "tool": text::clip(&self.tool, 256),
            "effects": resources,
            "arguments": text::clip(call.arguments.raw(), MAX_SHOWN_ARGUMENT_BYTES),
        })
        .to_string()
    }
}

fn goal(facts: &Facts<'_>) -> String {
    let mut turns = Vec::new();
    facts.goal.into_iter().for_each(|goal| {
        goal.source.read(Detail::Speech, &mut |conversation| {
            let human = conversation.parts().iter().rev().filter_map(|part| match part {
                Part::Human(turn) => Some(text::clip(turn.as_str().trim(), MAX_PURPOSE_BYTES / GOAL_TURNS).to_owned()),
                _ => None,
            });
            turns = human.take(GOAL_TURNS).collect();
        });
    });
    turns.reverse();
    turns.join("\n")
}
