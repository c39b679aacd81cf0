//! What the wire hands to policy, and what it gets back.

use remit_json::Value;

use crate::{Carrier, Fault, Request, Waiter};

/// A call as every client will read it.
#[derive(Clone, Copy, Debug)]
pub struct ToolCall<'a> {
    pub id: Option<&'a str>,
    pub name: &'a str,
    /// An object, or a string for a tool that takes free text.
    pub arguments: Value<'a>,
    pub origin: Origin,
    /// The JSON in which an MCP client declared what the call is for.
    pub intent: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The client or an MCP server is about to run it.
    Call,
    /// The request offers the model a tool that the provider runs. The arguments are the limits set on that tool.
    Declaration,
}

/// A refusing verdict holds the text for the agent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Allow,
    Deny(String),
    Kill(String),
}

pub trait Judge {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict;

    /// Records something that could not be read, and returns the text for the agent.
    fn unreadable(&mut self, id: Option<&str>, name: Option<&str>, fault: &Fault) -> String;

    /// Wall time in milliseconds.
    fn now_ms(&mut self) -> u64;

    /// Shows `change` a bucket of storage that all workers share, and atomically stores what it returns, if anything.
    fn update_notes(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>);

    /// `None` if nothing will ask for a conversation, so that no summary of one need be kept.
    fn carrier(&mut self) -> Option<&mut dyn Carrier> {
        None
    }

    /// `None` if every verdict is final.
    fn waiter(&mut self) -> Option<&mut dyn Waiter> {
        None
    }
}
