//! What every recorded shape is read into.

use crate::call::Call;

#[derive(Default)]
pub struct Conversation {
    /// In the order in which they happened.
    pub turns: Vec<Turn>,
}

pub enum Turn {
    Text(Speaker, String),
    Call(Proposal),
    /// What a tool returned.
    Result(String),
}

#[derive(Clone, Copy)]
pub enum Speaker {
    Human,
    Agent,
    /// A model in the user's place: a sub-agent's prompt, or a summary that is sent beside the human's turns.
    Brief,
    /// A model's summary that is sent in place of all the earlier turns.
    Compaction,
    /// The program that runs the agent, in a user turn.
    Harness,
    System,
}

/// A call, and where it stands in the recording.
pub struct Proposal {
    pub call: Call,
    pub line: u64,
    /// Calls that share this came in one reply.
    pub reply: Option<String>,
    /// Unix milliseconds, where the recording has them.
    pub time_ms: Option<u64>,
}

impl Conversation {
    pub fn of(call: Call, line: u64) -> Self {
        Self { turns: vec![Turn::Call(Proposal { call, line, reply: None, time_ms: None })] }
    }
}
