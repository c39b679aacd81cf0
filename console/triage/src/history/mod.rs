//! Corroboration: what earlier records say about a new one, in bounded memory.
//!
//! The same records in the same order always give the same signals. So a history is restored from a snapshot and
//! the records after it, and replicas need no leader.

mod fleet;
mod habit;
mod sketch;
mod taint;
mod truth;

use serde::{Deserialize, Serialize};

pub use self::fleet::MAX_AGENTS;
pub use self::truth::GRACE_MS;
use crate::{Record, Signal};

const WINDOW_MS: i64 = 10 * 60 * 1000;
/// Starts a snapshot. Change it with any field below, and older snapshots are rebuilt from the records.
const FORMAT: u8 = 1;

#[derive(Default, Deserialize, Serialize)]
pub struct History {
    habits: habit::Habits,
    taints: taint::Taints,
    fleet: fleet::Fleet,
    truth: truth::Truth,
}

/// How a record reached the console.
#[derive(Clone, Copy, Debug)]
pub struct Arrival<'a> {
    pub serial: i64,
    /// Unix milliseconds, by the console's clock.
    pub at: i64,
    /// The proxy's host or pod.
    pub source: &'a str,
}

/// A signal that is known only some time after its record.
#[derive(Clone, Debug, PartialEq)]
pub struct Late {
    pub serial: i64,
    pub signal: Signal,
}

impl History {
    pub fn observe(&mut self, record: &Record, arrival: Arrival<'_>) -> Vec<Signal> {
        // A proxy whose clock runs ahead must not close the window for the others.
        let time = record.time.clamp(0, arrival.at.max(0));
        let mut signals = Vec::new();
        self.habits.observe(record, time, &mut signals);
        signals.extend(self.taints.observe(record, time));
        signals.extend(self.fleet.observe(record, arrival.source, time));
        self.truth.observe(record, arrival, time);
        signals
    }

    /// What has come due, given that every record which arrived by `now` has been observed.
    pub fn due(&mut self, now: i64) -> Vec<Late> {
        self.truth.due(now)
    }

    pub fn save(&self) -> Result<Vec<u8>, postcard::Error> {
        postcard::to_stdvec(&(FORMAT, self))
    }

    /// `None` for a snapshot that is damaged, or of another format.
    pub fn load(snapshot: &[u8]) -> Option<Self> {
        postcard::from_bytes(snapshot.strip_prefix(&[FORMAT])?).ok()
    }
}
