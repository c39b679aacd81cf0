//! Approvals that this proxy has redeemed and no call has used yet. All workers share them.

use remit_engine::approval::{Channel, Cosigner, Fingerprint, Holder, Needs};

use crate::{now_ms, shared};

/// The first two hex digits of a key choose its bucket, so there are at most 256 times this many.
const PER_BUCKET: usize = 64;

/// Names one use of one approval. A bucket is lines of such a name, a space and an expiry.
#[derive(Clone, Eq, Hash, PartialEq)]
pub struct Pass(String);

impl Pass {
    /// A pass that was redeemed for lesser needs does not answer to this name.
    pub fn new(cosigner: &Cosigner, holder: &Holder, call: &Fingerprint, channel: Channel, needs: Needs) -> Self {
        Self(format!("{}{}{channel:?}{cosigner}{}{}", call.as_str(), holder.as_str(), needs.envelope, needs.human))
    }

    pub fn store(&self, expires: u64) {
        self.change(|passes| {
            passes.drain(..(passes.len() + 1).saturating_sub(PER_BUCKET));
            passes.push((self.0.clone(), expires));
            true
        });
    }

    /// Of several workers that race for one, just one gets it.
    pub fn take(&self) -> bool {
        self.change(|passes| passes.iter().position(|(name, _)| *name == self.0).map(|at| passes.remove(at)).is_some())
    }

    /// Returns whether `edit` changed the live passes, and that was stored.
    fn change(&self, edit: impl Fn(&mut Vec<(String, u64)>) -> bool) -> bool {
        let (now, mut changed) = (now_ms() / 1000, false);
        let stored = shared::update(&format!("remit.passes.{}", self.0.get(..2).unwrap_or_default()), &mut |bucket| {
            let lines = str::from_utf8(bucket).unwrap_or_default().lines().filter_map(|line| line.split_once(' '));
            let passes = lines.filter_map(|(name, expires)| Some((name.to_owned(), expires.parse().ok()?)));
            let mut passes = passes.filter(|(_, expires)| now < *expires).collect();
            changed = edit(&mut passes);
            changed
                .then(|| passes.iter().flat_map(|(name, expires)| format!("{name} {expires}\n").into_bytes()).collect())
        });
        stored.is_some() && changed
    }
}
