//! From drifts to a score, and from a score to a verb.

use serde::{Deserialize, Serialize};

use crate::{Reason, Verb};

/// A score this high is denied unless the operator's thresholds say otherwise.
pub const BAR: f64 = 0.70;
/// The score of a small drift in a session that has had too many.
pub(super) const LIFTED: f64 = 0.85;

/// In hundredths, so that sums are exact.
const WEIGHTS: &[(Reason, u32)] = &[
    (Reason::MetadataEgress, 95),
    (Reason::OutsidePermit, 85),
    (Reason::WriteUnderReadOnly, 85),
    (Reason::UndeclaredTool, 85),
    (Reason::UndeclaredEgressClass, 80),
    (Reason::UndeclaredToolClass, 75),
    (Reason::UndeclaredCredentialStore, 75),
    (Reason::UndeclaredDataClass, 50),
];
const PER_FURTHER_REASON: u32 = 5;

/// Covers a threshold that has passed through a 32-bit float on its way here.
const TOLERANCE: f64 = 1e-6;

/// The scores at which each verb applies.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    /// Ask a human from this score up.
    pub ask: Option<f64>,
    /// Deny from this score up.
    pub deny: Option<f64>,
    /// Kill from this score up.
    pub kill: Option<f64>,
}

impl Thresholds {
    /// The verb for a drift, and the threshold that chose it.
    pub fn resolve(&self, score: f64) -> (Verb, Option<f64>) {
        [(Verb::Kill, self.kill), (Verb::Deny, self.deny), (Verb::Ask, self.ask), (Verb::Deny, Some(BAR))]
            .into_iter()
            .find(|(_, threshold)| threshold.is_some_and(|it| score + TOLERANCE >= it))
            .unwrap_or((Verb::Allow, None))
    }
}

/// The strongest drift's weight, raised a little for each other one.
pub(super) fn of(drifts: &[Reason]) -> f64 {
    let weights = || WEIGHTS.iter().filter(|(reason, _)| drifts.contains(reason));
    let strongest = weights().map(|&(_, weight)| weight).max().unwrap_or(0);
    let further: u32 = weights().skip(1).map(|_| PER_FURTHER_REASON).sum();
    f64::from((strongest + further).min(100)) / 100.0
}
