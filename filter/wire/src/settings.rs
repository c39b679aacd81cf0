//! What operators can set about traffic.

use serde::Deserialize;

use crate::{Dialect, Fault};

const MIB: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// Tried before the built-in routes.
    pub routes: Vec<Route>,
    /// Guarded as the known providers are.
    pub guarded_hosts: Vec<String>,
    pub unchecked_routes: Vec<UncheckedRoute>,
    /// Without it, text, except where the request forces a call.
    pub refusal: Option<Refusal>,
}

/// What a refused call becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    Text,
    /// A call to a tool that does not exist, which the agent's harness answers with an error.
    ToolError,
}

/// Paths that pass unread although they would be refused as unknown, as tunnels or as gRPC.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UncheckedRoute {
    /// Without it, any host.
    pub host: Option<String>,
    /// Whole segments.
    pub path_prefix: String,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// One request body, one whole reply, or one event of a stream.
    pub request_bytes: usize,
    /// The arguments of one reply's calls.
    pub held_call_bytes: usize,
    /// Everything that one worker holds.
    pub held_bytes: usize,
    pub json_depth: usize,
    /// Commands within commands, in one call.
    pub shell_nesting: usize,
    /// How long a call is held for a human.
    pub approval_wait_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            request_bytes: 32 * MIB,
            held_call_bytes: 8 * MIB,
            held_bytes: 256 * MIB,
            json_depth: 128,
            shell_nesting: 32,
            approval_wait_seconds: 60,
        }
    }
}

/// An endpoint that the built-in routes do not know.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// Without it, any host.
    pub host: Option<String>,
    /// How the path ends, without the query.
    pub path_suffix: String,
    pub dialect: Dialect,
}

impl Limits {
    pub(crate) fn check_body(&self, size: usize) -> Result<(), Fault> {
        check(size, "request_bytes", self.request_bytes)
    }

    pub fn check_calls(&self, size: usize) -> Result<(), Fault> {
        check(size, "held_call_bytes", self.held_call_bytes)
    }
}

fn check(size: usize, name: &'static str, bytes: usize) -> Result<(), Fault> {
    if size > bytes { Err(Fault::TooLarge { name, bytes }) } else { Ok(()) }
}
