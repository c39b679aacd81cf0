//! What `remit verify` and the console say about a descriptor.

use remit_config::Config;
use remit_engine::descriptor::{Report as Standing, Status};
use remit_engine::identity::Source;
use serde::Serialize;
use serde_json::Value;

use crate::agent;

/// One descriptor's standing, given also whom the proxy can resolve.
#[derive(Serialize)]
pub struct Row {
    pub status: &'static str,
    pub reason: String,
    pub position: usize,
    pub jti: Option<String>,
    pub identity: Option<Value>,
    pub nbf: Option<u64>,
    pub exp: Option<u64>,
    pub binds: bool,
    #[serde(skip)]
    pub agent: Option<String>,
    /// Whether it needs no attention.
    #[serde(skip)]
    pub is_sound: bool,
}

impl Row {
    /// In the config's order. `at` is in seconds since the Unix epoch.
    pub fn all(config: &Config, at: u64) -> Vec<Self> {
        let standings = config.policy.descriptors().into_iter().flat_map(|store| store.report(at.saturating_mul(1000)));
        standings.enumerate().map(|(position, standing)| Self::new(position, standing, config)).collect()
    }

    /// Whether descriptors are off, or one binds or is revoked and none needs attention.
    pub fn are_sound(rows: &[Self], config: &Config) -> bool {
        // A revocation of the last descriptor must still be fit to deploy.
        let is_meant = rows.iter().any(|row| row.binds || row.status == Status::Revoked.name());
        config.policy.descriptors().is_none() || is_meant && rows.iter().all(|row| row.is_sound)
    }

    pub fn new(position: usize, standing: Standing, config: &Config) -> Self {
        let Standing { jti, identity, nbf, exp, status } = standing;
        let is_live = matches!(status, Status::Bound | Status::NotBegun);
        let mismatch = identity.as_ref().filter(|_| is_live);
        let mismatch = mismatch.and_then(|identity| agent::mismatch(config.identity.as_ref(), identity));
        // `remit run` resolves each command itself, so one config serves several local agents.
        let is_for_run = matches!(config.identity, Some(Source::Static(_)))
            && identity.as_ref().is_some_and(|identity| !agent::resolves(&Source::Peer, identity));
        Self {
            binds: mismatch.is_none() && status == Status::Bound,
            is_sound: (mismatch.is_none() || is_for_run)
                && (is_live || matches!(status, Status::Superseded { .. } | Status::Revoked)),
            status: if mismatch.is_some() { "identity_mismatch" } else { status.name() },
            reason: mismatch.unwrap_or_else(|| status.to_string()),
            agent: identity.as_ref().map(agent::display),
            identity: identity.as_ref().map(agent::to_json),
            position,
            jti,
            nbf,
            exp,
        }
    }
}
