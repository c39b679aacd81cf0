//! What operators can set about traffic.

use serde::Deserialize;

const MIB: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    /// Tried before the built-in routes.
    pub routes: Vec<Route>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// One request body, and one reply that is not streamed.
    pub request_bytes: usize,
    /// The calls of one reply, and any one event of a stream.
    pub held_call_bytes: usize,
    /// Everything that one worker holds.
    pub held_bytes: usize,
    pub json_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { request_bytes: 32 * MIB, held_call_bytes: 8 * MIB, held_bytes: 256 * MIB, json_depth: 128 }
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Anthropic,
    OpenaiChat,
    Mcp,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenaiChat => "openai-chat",
            Self::Mcp => "mcp",
        }
    }
}
