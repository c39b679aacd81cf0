//! The descriptor drift stage: is this call what its agent was declared to be for?

mod axes;
mod score;

use serde::Deserialize;

pub use score::{BAR, Thresholds};

use crate::action::{Action, ToolName};
use crate::classes::Classes;
use crate::decision::Finding;
use crate::descriptor::{Binding, Store, Terms};
use crate::session::{self, Ledger};
use crate::{Call, Facts, Reason, Stage, Verb};

/// The stage's settings.
#[derive(Debug, Default)]
pub struct Intent {
    /// The descriptors.
    pub store: Store,
    /// The classes that the descriptors were loaded with.
    pub classes: Classes,
    /// The operator's thresholds.
    pub thresholds: Thresholds,
    /// For a known caller for whom no descriptor has begun.
    pub on_no_descriptor: Fallback,
    /// For a tool of unknown effect, when the descriptor limits effects.
    pub on_unclassified: Fallback,
}

impl Intent {
    pub(crate) fn bind(&self, facts: &Facts<'_>) -> Binding<'_> {
        let unknown = Binding { jti: None, terms: Err(Reason::NoIdentity) };
        facts.identity.map_or(unknown, |identity| self.store.bind(identity, facts.now_ms))
    }

    pub(crate) fn judge(
        &self,
        terms: Result<&Terms, Reason>,
        call: &Call<'_>,
        actions: &[Action],
        facts: &Facts<'_>,
        ledger: &mut dyn Ledger,
    ) -> Outcome {
        let mut outcome = Outcome::default();
        match terms {
            Ok(terms) => {
                let drifts = self.compare(terms, call, actions, &mut outcome);
                self.weigh(&drifts, facts, ledger, &mut outcome);
            }
            Err(reason @ (Reason::NoDescriptor | Reason::DescriptorNotBegun)) => {
                outcome.find(Stage::Descriptor, self.on_no_descriptor.verb(), reason);
            }
            Err(reason) => outcome.find(Stage::Descriptor, Verb::Deny, reason),
        }
        outcome
    }

    /// The call's distinct drifts, strongest first.
    fn compare(&self, terms: &Terms, call: &Call<'_>, actions: &[Action], outcome: &mut Outcome) -> Vec<Reason> {
        let tool = ToolName::new(call.name);
        let mut drifts = match terms.permits(&tool, call.arguments) {
            Some(true) => return Vec::new(),
            Some(false) => vec![Reason::OutsidePermit],
            None => Vec::new(),
        };
        if !terms.lists(&tool) {
            drifts.push(Reason::UndeclaredTool);
        }
        for action in actions {
            drifts.extend(axes::drifts(terms, &self.classes, action));
            if action.class.is_none() && axes::limits_effects(terms) {
                let verb = self.on_unclassified.verb();
                outcome.find(Stage::Drift, verb, Reason::UnclassifiedTool);
            }
        }
        drifts.sort_unstable();
        drifts.dedup();
        drifts
    }

    fn weigh(&self, drifts: &[Reason], facts: &Facts<'_>, ledger: &mut dyn Ledger, outcome: &mut Outcome) {
        if drifts.is_empty() {
            return;
        }
        outcome.score = score::of(drifts);
        if outcome.score < score::BAR {
            outcome.session = session::add(ledger, (facts.session)(), outcome.score, facts.now_ms).ok();
            match outcome.session {
                Some(total) if total.lifts() => outcome.score = score::LIFTED,
                Some(_) => {}
                None => outcome.find(Stage::Drift, Verb::Deny, Reason::SessionUnavailable),
            }
        }
        let (verb, threshold) = self.thresholds.resolve(outcome.score);
        outcome.threshold = threshold;
        for &reason in drifts {
            outcome.find(Stage::Drift, verb, reason);
        }
    }
}

/// What to do when there is nothing to compare.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Fallback {
    /// Refuse the call.
    #[default]
    Deny,
    /// Ask a human.
    Ask,
    /// Record it, and leave the call to the other stages.
    Abstain,
}

impl Fallback {
    fn verb(self) -> Verb {
        match self {
            Self::Deny => Verb::Deny,
            Self::Ask => Verb::Ask,
            Self::Abstain => Verb::Allow,
        }
    }
}

/// The stage's findings, and the figures behind them.
#[derive(Default)]
pub(crate) struct Outcome {
    pub(crate) findings: Vec<Finding>,

    pub(crate) score: f64,
    pub(crate) threshold: Option<f64>,
    pub(crate) session: Option<session::Total>,
}

impl Outcome {
    fn find(&mut self, stage: Stage, verb: Verb, reason: Reason) {
        self.findings.push(Finding::new(stage, verb, reason));
    }
}
