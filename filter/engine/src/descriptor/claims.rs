//! What a descriptor says, as it is signed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Identity;

/// A descriptor's payload. An empty list leaves its axis unconstrained.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Claims {
    /// The format's version: [`Claims::VERSION`].
    pub v: u64,
    /// Names the descriptor in records.
    pub jti: String,
    /// The first second in which it is valid.
    pub nbf: u64,
    /// The first second in which it is no longer valid.
    pub exp: u64,
    /// The one identity that it binds.
    pub agent: Agent,
    /// What the agent is for, in words.
    pub purpose: String,
    /// Whether the agent may change anything.
    pub access_mode: AccessMode,
    /// The kinds of action that it may take.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_classes: Vec<String>,
    /// The classes of host that it may contact.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub egress_classes: Vec<String>,
    /// The classes of file that it may touch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub data_classes: Vec<String>,
    /// Globs over the names of the tools that it may call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<String>,
    /// Tools that it may call within limits, and only within them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub permits: Vec<Permit>,
    /// Whether it opts in to dynamic intent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dynamic: bool,
    /// Whose words the user turns are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user_turns: Option<UserTurns>,
}

impl Claims {
    /// The only version of the format.
    pub const VERSION: u64 = 1;
}

/// The identity in a descriptor.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    /// The kind of agent.
    #[serde(rename = "type")]
    pub agent_type: String,
    /// An executable's path or a SPIFFE id.
    pub subject: String,
}

impl Agent {
    /// The identity that this names.
    pub fn identity(&self) -> Identity {
        Identity::new(&self.agent_type, &self.subject)
    }
}

impl From<&Identity> for Agent {
    fn from(identity: &Identity) -> Self {
        Self { agent_type: identity.agent_type().to_owned(), subject: identity.subject().to_owned() }
    }
}

/// Whether an agent may write, delete and execute.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessMode {
    /// It may not.
    #[default]
    ReadOnly,
    /// It may.
    ReadWrite,
}

/// Whether user messages come from someone who may direct the agent.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UserTurns {
    /// They do, which is the default.
    Trusted,
    /// They come from the public.
    Untrusted,
}

/// A tool with limits on its arguments.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Permit {
    /// A glob over the tool's name.
    pub tool: String,
    /// Limits by argument path (`repo`, `payment.amount`, `to.*`). All must hold.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, Limit>,
}

/// What one argument may be. Every part that is given must hold.
#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    /// Exactly this value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub equal: Option<serde_json::Value>,
    /// One of these values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_of: Option<Vec<serde_json::Value>>,
    /// A string that matches this glob.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub glob: Option<String>,
    /// A number no less than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// A number no greater than this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
}
