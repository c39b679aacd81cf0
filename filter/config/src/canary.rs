//! A request that the filter always refuses, and what it says of itself in doing so.

use remit_engine::{Identity, Mode, Policy};
use serde::{Deserialize, Serialize};

use crate::Digest;

/// Any request with this header is the canary.
pub const HEADER: &str = "x-remit-canary";
/// The status of the refusal.
pub const STATUS: u16 = 403;

/// The body of the refusal. Anyone who reaches the proxy can ask for it, so it holds no rule and no claim.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Answer {
    /// The module's version.
    pub remit: String,
    pub digest: String,
    pub enforcing: bool,
    /// How a request to the same URL is read: a dialect, `http` if refused as unknown, or `None` if it passes.
    pub via: Option<String>,
    /// The caller's type and subject.
    pub identity: Option<(String, String)>,
    /// `bound`, `off`, or the reason that the caller's calls would get.
    pub descriptor: String,
}

impl Answer {
    pub fn new(policy: &Policy, digest: Digest, caller: Option<&Identity>, via: Option<&str>, now_ms: u64) -> Self {
        let descriptor = match (policy.descriptors(), caller) {
            (None, _) => "off",
            (Some(_), None) => "no_identity",
            (Some(store), Some(caller)) => store.obstacle(caller, now_ms).map_or("bound", |reason| reason.name()),
        };
        Self {
            remit: env!("CARGO_PKG_VERSION").into(),
            digest: digest.to_string(),
            enforcing: policy.mode() == Mode::Enforce,
            via: via.map(str::to_owned),
            identity: caller.map(|caller| (caller.agent_type().into(), caller.subject().into())),
            descriptor: descriptor.into(),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}
