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
    /// A model, also where its words come back as a user turn: a summary, or a sub-agent's prompt.
    Agent,
    /// The program that runs the agent.
    Harness,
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
