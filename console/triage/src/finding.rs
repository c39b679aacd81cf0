//! Which records reach the queue, and which of them are one finding.

use std::collections::BTreeSet;

use crate::feature::{Feature, features};
use crate::record::Digest;
use crate::severity::Weights;
use crate::{Record, Signal};

/// A call that the filter had nothing against is a finding from this severity on.
const BAR: f64 = 0.06;
const GROUP_MS: i64 = 60 * 60 * 1000;

/// Where a record belongs in the queue.
#[derive(Clone, Debug, PartialEq)]
pub struct Filing {
    pub severity: f64,
    /// Like calls of one session in one hour share this, as do those of a fleet at one resource.
    pub finding: Digest,
    /// Whether it belongs in the queue at all.
    pub is_raised: bool,
    features: Vec<(Feature, f64)>,
}

impl Filing {
    pub fn of(record: &Record, signals: &[Signal], weights: &Weights) -> Self {
        let features = features(record, signals);
        let severity = weights.severity(&features);
        // Training moves findings within the queue. It never keeps one out, which no reviewer could notice.
        let is_raised = !record.is_plain() || severity.max(Weights::default().severity(&features)) >= BAR;
        Self { severity, finding: group(record, signals), is_raised, features }
    }

    /// What the queue's filters match: `verb:deny`, `reason:forbidden`, `signal:fleet` and `agent:` with an id.
    pub fn tags(&self, record: &Record, signals: &[Signal]) -> impl Iterator<Item = String> {
        let founders = signals.iter().flat_map(|signal| match signal {
            Signal::Fleet { founders, .. } => founders.as_slice(),
            _ => &[],
        });
        let agents = founders.copied().chain([record.agent()]).map(|agent| format!("agent:{agent}"));
        let signals = self.features.iter().filter(|it| it.1 > 0.0).map(|it| format!("signal:{}", it.0.name()));
        let reasons = record.reasons.iter().map(|reason| format!("reason:{reason}").to_ascii_lowercase());
        signals.chain(reasons).chain([format!("verb:{}", record.verb.name())]).chain(agents)
    }
}

/// It leaves out the signals that can come late, so a record never changes its finding.
fn group(record: &Record, signals: &[Signal]) -> Digest {
    let fleet =
        signals.iter().find_map(|it| if let Signal::Fleet { resource, .. } = it { Some(*resource) } else { None });
    // Each secret and each destination is a matter of its own. Ordinary paths are not.
    let notable = record.touches.iter().filter(|touch| fleet.is_none() && (touch.is_secret() || !touch.is("path")));
    let notable = BTreeSet::from_iter(notable.map(|touch| touch.hash));
    let objections = (record.verb.name(), &record.reasons, &record.rules, &record.unlicensed);
    let what = (&record.tool, &record.needs, BTreeSet::from_iter(&record.classes), notable);
    Digest::of((fleet.unwrap_or(record.session()), record.time.div_euclid(GROUP_MS), objections, what))
}
