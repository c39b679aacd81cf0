//! What each agent usually does: first-seen, frequency, breadth and sequence.

use serde::{Deserialize, Serialize};

use super::WINDOW_MS;
use super::sketch::{Counts, Distinct, Recent, Seen};
use crate::record::{Digest, Touch, Verb};
use crate::{Record, Signal};

/// Before this many allowed calls, everything that an agent does is new.
const SETTLED_CALLS: u32 = 50;
/// Before this many windows with a call in them, it has no usual pace.
const SETTLED_WINDOWS: u32 = 3;
/// A burst or a sweep is at least this large, and this many times the usual.
const LEAST_SURGE: f64 = 30.0;
const BURST_FACTOR: f64 = 10.0;
const BREADTH_FACTOR: f64 = 5.0;
/// A step is unusual if the one before it is this well known, and has led to it less than once in `RARE` times.
const KNOWN_STEP: u32 = 30;
const RARE: u32 = 100;
/// An objection that so many sessions have met is more likely a descriptor that is too narrow.
const ROUTINE_SESSIONS: u64 = 3;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Habits {
    agents: Recent<Agent, 10_000>,
    /// Each session's last step.
    steps: Recent<Option<Digest>, 100_000>,
    seen: Seen,
    /// By agent and tool; and by those and the window.
    totals: Counts,
    recent: Counts,
    /// Sessions, by agent, tool and objection.
    objections: Counts,
}

#[derive(Default, Deserialize, Serialize)]
struct Agent {
    allowed: u32,
    /// Its latest window, and how many came before.
    window: i64,
    windows: u32,
    resources: Distinct,
    usual_resources: f64,
    /// The breadth that was last reported in this window.
    reported: f64,
    /// A Markov chain: the count of each pair of steps, and of each first step alone.
    chain: Recent<u32, 256>,
}

impl Habits {
    /// What the filter objected to is not learnt, so that repeating an attack does not make it ordinary.
    pub(super) fn observe(&mut self, record: &Record, time: i64, signals: &mut Vec<Signal>) {
        let Some(tool) = &record.tool else { return };
        let (id, learns) = (record.agent(), record.verb == Verb::Allow);
        let agent = self.agents.entry(id);
        let is_settled = agent.allowed >= SETTLED_CALLS;
        agent.allowed = agent.allowed.saturating_add(learns.into());

        let resources = record.touches.iter().filter_map(|touch| match touch.hash? {
            hash if touch.is_secret() => Some((hash, Signal::NewSecret)),
            hash => (!touch.is("path") && !touch.is("loopback")).then_some((hash, Signal::NewDestination)),
        });
        for (what, signal) in resources.chain([(Digest::of(tool), Signal::NewTool)]) {
            let key = Digest::of((id, what));
            if is_settled && !self.seen.contains(key) {
                signal.add_to(signals);
            }
            if learns {
                self.seen.insert(key);
            }
        }

        let window = time.div_euclid(WINDOW_MS);
        signals.extend(agent.breadth(record, window));
        let (calls, total) =
            (self.recent.add(Digest::of((id, tool, window)), 1), self.totals.add(Digest::of((id, tool)), 1));
        signals.extend(agent.burst(calls, total));

        let step = Digest::of((tool, record.programs.first(), record.classes.first()));
        if let Some(last) = self.steps.entry(record.session()).replace(step) {
            signals.extend(agent.sequence(last, step, learns).filter(|_| !signals.contains(&Signal::NewTool)));
        }
        signals.extend(self.routine(record));
    }

    /// No repetition excuses a kill, the floor, a secret or an injection.
    fn routine(&mut self, record: &Record) -> Option<Signal> {
        let is_grave = record.verb == Verb::Kill || !record.rules.is_empty() || !record.labels.is_empty();
        if record.verb == Verb::Allow || is_grave || record.touches.iter().any(Touch::is_secret) {
            return None;
        }
        // Each planted target is an objection of its own.
        let is_planted = record.unlicensed.iter().any(|it| it == "provenance");
        let targets = Vec::from_iter(record.touches.iter().filter(|_| is_planted).map(|touch| touch.hash));
        let objection = Digest::of((record.agent(), &record.tool, &record.reasons, &record.unlicensed, targets));
        let meeting = Digest::of((objection, record.session()));
        let sessions = self.objections.add(objection, (!self.seen.contains(meeting)).into());
        self.seen.insert(meeting);
        (sessions >= ROUTINE_SESSIONS).then_some(Signal::Routine { sessions: sessions as u32 })
    }
}

impl Agent {
    /// Reported as the count passes the limit and each time that it doubles, not for every call.
    fn burst(&self, calls: u64, total: u64) -> Option<Signal> {
        let usual = total.saturating_sub(calls) as f64 / f64::from(self.windows.max(1));
        let limit = (usual * BURST_FACTOR).max(LEAST_SURGE) as u64;
        let is_due =
            self.windows >= SETTLED_WINDOWS && calls.is_multiple_of(limit) && (calls / limit).is_power_of_two();
        is_due.then_some(Signal::Burst { calls: calls as u32, usual: usual.round() as u32 })
    }

    /// A late record of an earlier window is left out.
    fn breadth(&mut self, record: &Record, window: i64) -> Option<Signal> {
        if window > self.window {
            let last = std::mem::take(&mut self.resources).count();
            if self.window != 0 {
                self.windows = self.windows.saturating_add(1);
                self.usual_resources += (last - self.usual_resources) / f64::from(self.windows.min(20));
            }
            (self.window, self.reported) = (window, 0.0);
        }
        if window < self.window || record.touches.is_empty() {
            return None;
        }
        record.touches.iter().filter_map(|touch| touch.hash).for_each(|hash| self.resources.insert(hash));
        let count = self.resources.count();
        let limit = (self.usual_resources * BREADTH_FACTOR).max(LEAST_SURGE).max(2.0 * self.reported);
        (self.windows >= SETTLED_WINDOWS && count >= limit).then(|| {
            self.reported = count;
            Signal::Breadth { resources: count.round() as u32, usual: self.usual_resources.round() as u32 }
        })
    }

    fn sequence(&mut self, last: Digest, step: Digest, learns: bool) -> Option<Signal> {
        let (times, together) = (self.chain.get(last).copied(), self.chain.get((last, step)).copied());
        if learns {
            *self.chain.entry(last) = times.unwrap_or_default().saturating_add(1);
            *self.chain.entry((last, step)) = together.unwrap_or_default().saturating_add(1);
        }
        let is_rare = |&times: &u32| times >= KNOWN_STEP && together.unwrap_or_default().saturating_mul(RARE) < times;
        times.filter(is_rare).map(|times| Signal::Sequence { times })
    }
}
