//! Notices many agents doing the same to one resource. It compares keyed hashes, and knows no name.

use serde::{Deserialize, Serialize};

use super::WINDOW_MS;
use super::sketch::{Recent, Seen};
use crate::record::{Digest, Verb};
use crate::{Record, Signal};

/// Counting stops here.
pub const MAX_AGENTS: usize = 64;
/// How many make a crowd: at a secret or in a call that the filter objected to, and elsewhere.
const GRAVE_CROWD: usize = 2;
const ORDINARY_CROWD: usize = 5;
/// For this long after an ordinary resource first drew a crowd, that is news. After that it is routine.
const NEWS_MS: i64 = 6 * WINDOW_MS;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Fleet {
    /// Apart, so that a flood of ordinary paths does not push them out.
    grave: Recent<Crowd, 20_000>,
    ordinary: Recent<Crowd, 20_000>,
    crowded: Seen,
}

#[derive(Default, Deserialize, Serialize)]
struct Crowd {
    /// Each agent's latest visit, the oldest first.
    visits: Vec<Visit>,
    first_formed: Option<i64>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
struct Visit {
    identity: Digest,
    source: Digest,
    time: i64,
}

impl Fleet {
    /// An agent here is an identity on one source, as the same program on two machines has one identity.
    pub(super) fn observe(&mut self, record: &Record, source: &str, time: i64) -> Option<Signal> {
        let visit = Visit { identity: record.agent(), source: Digest::of(source), time };
        let crowds = record.touches.iter().enumerate().filter(|it| !it.1.is("loopback") && !it.1.is("unresolved"));
        let crowds = crowds.filter_map(|(index, touch)| {
            let resource = Digest::of((touch.hash?, &touch.class));
            if touch.is_secret() || record.verb != Verb::Allow {
                let crowd = self.grave.entry(resource);
                let (agents, founders) = Some(crowd.join(visit)).filter(|it| it.0 >= GRAVE_CROWD)?;
                return Some((touch.is_secret(), agents, index, resource, founders));
            }
            let crowd = self.ordinary.entry(resource);
            let (agents, founders) = Some(crowd.join(visit)).filter(|it| it.0 >= ORDINARY_CROWD)?;
            if !self.crowded.contains(resource) {
                crowd.first_formed = Some(time);
            }
            self.crowded.insert(resource);
            (time - crowd.first_formed? < NEWS_MS).then_some((false, agents, index, resource, founders))
        });
        let (_, agents, touch, resource, founders) = crowds.max()?;
        Some(Signal::Fleet { agents: agents as u32, touch, resource, founders })
    }
}

impl Crowd {
    /// Returns the most agents that any ten minutes around this visit hold, and their identities if they are few.
    fn join(&mut self, visit: Visit) -> (usize, Vec<Digest>) {
        let Visit { identity, source, time } = visit;
        self.visits.retain(|it| (it.identity, it.source) != (identity, source) && it.time > time - WINDOW_MS);
        if self.visits.len() >= MAX_AGENTS {
            self.visits.remove(0);
        }
        let last_start = self.visits.partition_point(|it| it.time <= time);
        self.visits.insert(last_start, visit);
        let window = |(start, first): (usize, &Visit)| {
            self.visits.get(start..self.visits.partition_point(|it| it.time < first.time + WINDOW_MS))
        };
        let windows = self.visits.iter().take(last_start + 1).enumerate().filter_map(window);
        let crowd = windows.max_by_key(|crowd| crowd.len()).unwrap_or_default();
        (crowd.len(), crowd.iter().filter(|_| crowd.len() <= ORDINARY_CROWD).map(|it| it.identity).collect())
    }
}
