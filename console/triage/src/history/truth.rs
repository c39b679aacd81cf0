//! Intent against truth: each call that reaches an MCP server should have been proposed in a model's reply.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::sketch::Recent;
use super::{Arrival, Late};
use crate::record::Digest;
use crate::{Record, Signal};

/// A reply's records are logged when it ends, perhaps by another proxy, and a harness runs a call before that.
pub const GRACE_MS: i64 = 2 * 60 * 1000;
/// How far apart a proposal and its call can be. The longest wait for a human is as long.
const REACH_MS: u64 = 60 * 60 * 1000;
const MAX_WAITING: usize = 100_000;
const MAX_NAME_BYTES: usize = 40;

#[derive(Default, Deserialize, Serialize)]
pub(super) struct Truth {
    /// By agent and arguments.
    proposals: Recent<Tools<4>, 100_000>,
    /// By agent. One whose replies do not pass a proxy is not here, and nothing is said of its calls.
    replies: Recent<(i64, Tools<32>), 10_000>,
    /// In the order of arrival.
    waiting: VecDeque<Sighting>,
}

/// The latest tools and their times. The wrapper of a forwarded call has no name.
#[derive(Default, Deserialize, Serialize)]
struct Tools<const N: usize>(Vec<(Option<String>, i64)>);

#[derive(Deserialize, Serialize)]
struct Sighting {
    serial: i64,
    due: i64,
    time: i64,
    agent: Digest,
    call: Digest,
    tool: String,
}

impl Truth {
    pub(super) fn observe(&mut self, record: &Record, arrival: Arrival<'_>, time: i64) {
        let (Some(call), Some(tool), false) = (record.call, &record.tool, record.declared) else { return };
        let (agent, tool) = (record.agent(), bare(tool));
        if record.is_mcp() {
            let sighting = Sighting { serial: arrival.serial, due: arrival.at + GRACE_MS, time, agent, call, tool };
            if !self.was_proposed(&sighting) && self.waiting.len() < MAX_WAITING {
                self.waiting.push_back(sighting);
            }
            return;
        }
        let (latest, tools) = self.replies.entry(agent);
        *latest = time.max(*latest);
        // A call that was taken out of the reply should never reach a server.
        if record.passed() {
            let is_wrapper = record.flags.iter().any(|flag| flag == "forwarded");
            tools.note(Some(tool.clone()), time);
            self.proposals.entry((agent, call)).note(Some(tool).filter(|_| !is_wrapper), time);
        }
    }

    pub(super) fn due(&mut self, now: i64) -> Vec<Late> {
        let mut late = Vec::new();
        while let Some(sighting) = self.waiting.pop_front_if(|it| it.due <= now) {
            let Some((latest, tools)) = self.replies.get(sighting.agent) else { continue };
            // A day without a reply means that the agent's model is reached some other way now.
            if sighting.time - latest < 24 * REACH_MS as i64 && !self.was_proposed(&sighting) {
                late.push(Late {
                    serial: sighting.serial,
                    signal: Signal::Unproposed { altered: tools.has(&sighting) },
                });
            }
        }
        late
    }

    fn was_proposed(&self, sighting: &Sighting) -> bool {
        self.proposals.get((sighting.agent, sighting.call)).is_some_and(|tools| tools.has(sighting))
    }
}

impl<const N: usize> Tools<N> {
    fn note(&mut self, tool: Option<String>, time: i64) {
        self.0.retain(|it| it.0 != tool);
        self.0.truncate(N - 1);
        self.0.insert(0, (tool, time));
    }

    /// A harness puts the server's name before the tool's, each in a way of its own.
    fn has(&self, sighting: &Sighting) -> bool {
        let mut near = self.0.iter().filter(|it| it.1.abs_diff(sighting.time) <= REACH_MS);
        near.any(|(tool, _)| tool.as_ref().is_none_or(|tool| tool.ends_with(&sighting.tool)))
    }
}

/// The end of a name, without the case and the punctuation that harnesses change.
fn bare(tool: &str) -> String {
    let name = String::from_iter(tool.chars().filter(char::is_ascii_alphanumeric)).to_ascii_lowercase();
    name.get(name.len().saturating_sub(MAX_NAME_BYTES)..).unwrap_or_default().to_owned()
}
