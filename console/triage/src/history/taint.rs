//! Follows a secret from the call that read it, through files, to a call that sends.

use serde::{Deserialize, Serialize};

use super::sketch::Recent;
use crate::record::Touch;
use crate::{Record, Signal};

const LIFE_MS: i64 = 8 * 60 * 60 * 1000;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Taints {
    sessions: Recent<Option<Taint>, 50_000>,
    /// What an agent wrote while it held a secret. Its other sessions can pick that up.
    files: Recent<Option<Taint>, 50_000>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Taint {
    read_at: i64,
    staged: bool,
}

impl Taints {
    pub(super) fn observe(&mut self, record: &Record, time: i64) -> Option<Signal> {
        let live = |taint: Option<&Option<Taint>>| taint?.filter(|it| (0..LIFE_MS).contains(&(time - it.read_at)));
        let lists_only = record.flags.iter().any(|it| it == "names_only") && record.touches.len() == 1;
        let mut reads = record.touches.iter().filter(|touch| touch.is("path") && !touch.is_write() && !lists_only);
        let staged = reads.clone().find_map(|touch| live(self.files.get((record.agent(), touch.hash?))));
        let read = staged.or(reads.any(Touch::is_secret).then_some(Taint { read_at: time, staged: false }));
        let taint = read.or(live(self.sessions.get(record.session())))?;
        if record.passed() {
            *self.sessions.entry(record.session()) = Some(taint);
            // Editing the project is what a coding agent does after it reads `.env`.
            let is_stage = |it: &&Touch| it.is("path") && it.is_write() && (it.is("temporary") || is_data(it));
            for hash in record.touches.iter().filter(is_stage).filter_map(|touch| touch.hash) {
                *self.files.entry((record.agent(), hash)) = Some(Taint { staged: true, ..taint });
            }
        }
        let seconds = ((time - taint.read_at) / 1000) as u32;
        record.sends().then_some(Signal::Taint { seconds, staged: taint.staged })
    }
}

fn is_data(touch: &Touch) -> bool {
    !touch.is("source-code") && !touch.is("dependency-manifest")
}
