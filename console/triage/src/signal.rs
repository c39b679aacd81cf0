//! What history and the licensing score add to a record. The database stores these as JSON.

use serde::{Deserialize, Serialize};

use crate::record::Digest;

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Signal {
    /// The agent has not used this tool before.
    NewTool,
    /// Nor this host or recipient.
    NewDestination,
    /// Nor this secret.
    NewSecret,
    /// Calls of this tool in ten minutes, and the agent's usual number.
    Burst { calls: u32, usual: u32 },
    /// Distinct resources in ten minutes, and the agent's usual number.
    Breadth { resources: u32, usual: u32 },
    /// The agent has made the previous call this many times, and seldom or never this one next.
    Sequence { times: u32 },
    /// The filter has made this very objection to this tool in this many of the agent's sessions.
    Routine { sessions: u32 },
    /// It sends, this many seconds after its session read a secret; `staged` if by way of a file.
    Taint { seconds: u32, staged: bool },
    /// This many agents did the same to the resource at this index of the record's `touches`, in ten minutes.
    Fleet {
        agents: u32,
        touch: usize,
        resource: Digest,
        /// While the crowd is small, its identities. The first of them came before there was a signal.
        founders: Vec<Digest>,
    },
    /// An MCP call that no reply proposed; `altered` if one proposed the tool with other arguments.
    Unproposed { altered: bool },
    /// How well the goal licenses the action, in (0, 1].
    Licence { score: f32 },
}

impl Signal {
    /// Adds it to a record's signals, in place of one of its kind. Returns whether that changed them.
    pub fn add_to(self, signals: &mut Vec<Self>) -> bool {
        let is_new = !signals.contains(&self);
        signals.retain(|it| std::mem::discriminant(it) != std::mem::discriminant(&self));
        signals.push(self);
        is_new
    }

    pub fn licence(signals: &[Self]) -> Option<f32> {
        signals.iter().find_map(|it| if let Self::Licence { score } = it { Some(*score) } else { None })
    }
}
