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
    /// Each one's latest visit.
    agents: Vec<(Digest, i64)>,
    first_formed: Option<i64>,
}

impl Fleet {
    /// An agent here is an identity on one source, as the same program on two machines has one identity.
    pub(super) fn observe(&mut self, record: &Record, source: &str, time: i64) -> Option<Signal> {
        let agent = Digest::of((record.agent(), source));
        let crowds = record.touches.iter().enumerate().filter(|it| !it.1.is("loopback") && !it.1.is("unresolved"));
        let crowds = crowds.filter_map(|(index, touch)| {
            let resource = Digest::of((touch.hash?, &touch.class));
            if touch.is_secret() || record.verb != Verb::Allow {
                let agents = self.grave.entry(resource).join(agent, time);
                return (agents >= GRAVE_CROWD).then_some((touch.is_secret(), agents, index, resource));
            }
            let crowd = self.ordinary.entry(resource);
            let agents = Some(crowd.join(agent, time)).filter(|agents| *agents >= ORDINARY_CROWD)?;
            if !self.crowded.contains(resource) {
                crowd.first_formed = Some(time);
            }
            self.crowded.insert(resource);
            (time - crowd.first_formed? < NEWS_MS).then_some((false, agents, index, resource))
        });
        crowds.max().map(|(_, agents, touch, resource)| Signal::Fleet { agents: agents as u32, touch, resource })
    }
}

impl Crowd {
    /// Returns the most agents that any ten minutes around this visit hold.
    fn join(&mut self, agent: Digest, time: i64) -> usize {
        self.agents.retain(|&(other, then)| other != agent && then > time - WINDOW_MS);
        if self.agents.len() >= MAX_AGENTS {
            self.agents.remove(0);
        }
        self.agents.insert(self.agents.partition_point(|it| it.1 <= time), (agent, time));
        let before = |end: i64| self.agents.partition_point(|it| it.1 < end);
        (0..)
            .zip(&self.agents)
            .filter(|it| it.1.1 <= time)
            .map(|(at, it)| before(it.1 + WINDOW_MS) - at)
            .max()
            .unwrap_or(1)
    }
}
