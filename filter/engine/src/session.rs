//! The decayed total of a session's small drifts, kept in bounded shared memory.
//!
//! There are [`BUCKETS`] buckets of at most [`SLOTS`] 32-byte slots, 2 MiB in all. A slot holds its
//! session's 128-bit key, so sessions that share a bucket never add to each other.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use crate::Identity;

/// Bucket numbers are below this.
pub const BUCKETS: u32 = 4096;
/// The sessions that one bucket holds.
pub const SLOTS: usize = 16;

const HALF_LIFE_MS: f64 = 15.0 * 60.0 * 1000.0;
/// The total that notes a taint. It is far below any drift, so that a full bucket gives it up first.
const TAINT: f64 = 1.0 / 1024.0;
/// What is left of it after 32 half-lives.
const TAINT_FLOOR: f64 = TAINT / (1u64 << 32) as f64;
const ELEVATED: f64 = 1.25;
const LIFTED: f64 = 1.75;

/// Names a session.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Key([u8; 16]);

impl Key {
    /// The session of this agent, end user and conversation.
    pub fn new<'a>(
        identity: impl Into<Option<&'a Identity>>,
        end_user: Option<&[u8]>,
        first_user_turn: Option<&str>,
    ) -> Self {
        let identity = identity.into();
        let mut hash = Sha256::new();
        for part in [
            identity.map(|identity| identity.agent_type().as_bytes()),
            identity.map(|identity| identity.subject().as_bytes()),
            end_user,
            first_user_turn.map(str::as_bytes),
        ] {
            let length = part.map_or(u64::MAX, |part| part.len() as u64);
            hash.update(length.to_le_bytes());
            hash.update(part.unwrap_or_default());
        }
        Self(hash.finalize().first_chunk().copied().unwrap_or_default())
    }

    /// The key of the slot that says when this session last read a secret.
    fn of_taint(self) -> Self {
        Self(self.0.map(|byte| !byte))
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The bucket that holds this session.
    pub fn bucket(self) -> u32 {
        let [a, b, c, d, ..] = self.0;
        u32::from_le_bytes([a, b, c, d]) % BUCKETS
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

/// Storage that all workers share.
pub trait Ledger {
    /// Replaces a bucket's bytes atomically. `change` may be run again after a lost race, and is
    /// given an empty slice for a new bucket.
    fn update(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Vec<u8>) -> Result<(), LedgerError>;
}

/// A session's total could not be kept. The call is then denied.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[error("the session ledger could not be updated")]
pub struct LedgerError;

/// A ledger for one process.
#[derive(Debug, Default)]
pub struct Memory(BTreeMap<u32, Vec<u8>>);

impl Ledger for Memory {
    fn update(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Vec<u8>) -> Result<(), LedgerError> {
        let bytes = self.0.entry(bucket).or_default();
        *bytes = change(bytes);
        Ok(())
    }
}

/// A session's total, the latest drift included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Total(pub f64);

impl Total {
    /// Whether records are marked `elevated`.
    pub fn is_elevated(self) -> bool {
        self.0 >= ELEVATED
    }

    /// Whether the latest drift is lifted over the bar.
    pub fn lifts(self) -> bool {
        self.0 >= LIFTED
    }
}

/// Adds a drift's score to its session.
pub(crate) fn add(ledger: &mut dyn Ledger, key: Key, score: f64, now_ms: u64) -> Result<Total, LedgerError> {
    set_total(ledger, key, now_ms, ELEVATED, |total| total + score)
}

fn set_total(
    ledger: &mut dyn Ledger,
    key: Key,
    now_ms: u64,
    keeps: f64,
    next: impl Fn(f64) -> f64,
) -> Result<Total, LedgerError> {
    let mut total = None;
    ledger.update(key.bucket(), &mut |bytes| {
        let mut slots: Vec<Slot> = slots(bytes).collect();
        total = claim(&mut slots, key, now_ms, keeps).map(|slot| {
            slot.total = next(slot.total_at(now_ms));
            slot.updated_ms = slot.updated_ms.max(now_ms);
            Total(slot.total)
        });
        slots.iter().flat_map(Slot::bytes).collect()
    })?;
    total.ok_or(LedgerError)
}

/// Notes that a session has read a secret. A note that cannot be kept costs only a label.
pub(crate) fn taint(ledger: &mut dyn Ledger, key: Key, now_ms: u64) {
    let _ = set_total(ledger, key.of_taint(), now_ms, TAINT, |_| TAINT);
}

/// Whether it has, in the last eight hours.
pub(crate) fn is_tainted(ledger: &mut dyn Ledger, key: Key, now_ms: u64) -> bool {
    let (key, mut tainted) = (key.of_taint(), false);
    let _ = ledger.update(key.bucket(), &mut |bytes| {
        tainted = slots(bytes).any(|slot| slot.key == key && slot.total_at(now_ms) >= TAINT_FLOOR);
        bytes.to_vec()
    });
    tainted
}

fn slots(bytes: &[u8]) -> impl Iterator<Item = Slot> {
    bytes.as_chunks().0.iter().take(SLOTS).filter_map(Slot::read)
}

/// The session's slot. A full bucket gives up its lowest total, but never one of `keeps` or more, so
/// opening many sessions does not clear a bad record.
fn claim(slots: &mut Vec<Slot>, key: Key, now_ms: u64, keeps: f64) -> Option<&mut Slot> {
    if let Some(index) = slots.iter().position(|slot| slot.key == key) {
        return slots.get_mut(index);
    }
    if slots.len() == SLOTS {
        let totals = slots.iter().map(|slot| slot.total_at(now_ms)).enumerate();
        let (lowest, _) = totals.filter(|&(_, total)| total < keeps).min_by(|a, b| a.1.total_cmp(&b.1))?;
        slots.remove(lowest);
    }
    slots.push(Slot { key, updated_ms: now_ms, total: 0.0 });
    slots.last_mut()
}

struct Slot {
    key: Key,
    /// Never moves back, so a clock that steps back and forth decays no interval twice.
    updated_ms: u64,
    total: f64,
}

impl Slot {
    fn read(bytes: &[u8; 32]) -> Option<Self> {
        let (key, rest) = bytes.split_first_chunk()?;
        let slot = Self {
            key: Key(*key),
            updated_ms: u64::from_le_bytes(*rest.first_chunk()?),
            total: f64::from_le_bytes(*rest.last_chunk()?),
        };
        (slot.total.is_finite() && slot.total >= 0.0).then_some(slot)
    }

    fn bytes(&self) -> impl Iterator<Item = u8> {
        (self.key.0.into_iter()).chain(self.updated_ms.to_le_bytes()).chain(self.total.to_le_bytes())
    }

    fn total_at(&self, now_ms: u64) -> f64 {
        let elapsed = now_ms.saturating_sub(self.updated_ms) as f64;
        self.total * (-elapsed / HALF_LIFE_MS).exp2()
    }
}
