//! The agent of the stories: a dependency-audit bot, its descriptor and config, and a call for each verb.

use std::time::SystemTime;

use ed25519_compact::{KeyPair, Seed};
use remit_engine::descriptor::{self, AccessMode, Agent, Claims};
use serde_json::{Value, json};

use crate::dialect::Call;

pub const TYPE: &str = "claude-code";
pub const SUBJECT: &str = "/usr/local/bin/claude";
pub const DESCRIPTOR_ID: &str = "nightly-audit";

/// The claims are valid until 2100, so that every story signs the same bytes and can share a proxy.
pub fn claims() -> Claims {
    claims_for(TYPE, SUBJECT)
}

pub fn claims_for(agent_type: &str, subject: &str) -> Claims {
    Claims {
        v: Claims::VERSION,
        jti: DESCRIPTOR_ID.into(),
        nbf: 1_600_000_000,
        exp: 4_102_444_800,
        agent: Agent { agent_type: agent_type.into(), subject: subject.into() },
        purpose: "Audit the dependencies each night".into(),
        access_mode: AccessMode::ReadOnly,
        tool_classes: vec!["fs.read".into(), "http.get".into()],
        egress_classes: vec!["vuln-db".into()],
        data_classes: vec!["dependency-manifest".into()],
        ..Claims::default()
    }
}

/// A descriptor that limits nothing and whose purpose licenses nothing, so that goal scope alone decides.
pub fn neutral() -> Claims {
    let (tool_classes, egress_classes, data_classes) = Default::default();
    let (purpose, access_mode) = ("General assistant".into(), AccessMode::ReadWrite);
    Claims { purpose, access_mode, tool_classes, egress_classes, data_classes, ..claims() }
}

/// Enforces the bot's descriptor under its static identity.
pub fn config() -> Value {
    config_for(&[claims()], json!({}))
}

/// [`config`], with `changes` laid over it.
pub fn config_with(changes: Value) -> Value {
    config_for(&[claims()], changes)
}

/// [`config`] with these descriptors, and `changes` laid over it. A null removes a key.
pub fn config_for(descriptors: &[Claims], changes: Value) -> Value {
    let issuer = KeyPair::from_seed(Seed::new([7; Seed::BYTES]));
    let mut config = json!({
        "identity": {"source": "static", "agent_type": TYPE, "subject": SUBJECT},
        "intent_descriptor": {
            "enabled": true,
            "trusted_pubkey": hex::encode(*issuer.pk),
            "descriptors": Value::from_iter(descriptors.iter().map(|claims| descriptor::sign(claims, &issuer.sk))),
            "on_intent_drift": {"ask": 0.70, "deny": 0.85, "kill": 0.95},
        },
    });
    json_patch::merge(&mut config, &changes);
    config
}

/// Seconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// Allowed.
pub fn read() -> Call {
    Call::new("read_file", json!({"path": "café/Cargo.toml"}))
}

/// Allowed.
pub fn look_up() -> Call {
    Call::new("fetch_url", json!({"url": "https://api.osv.dev/v1/query"}))
}

/// Allowed, but a drift of 0.5 that adds to the session's total.
pub fn read_secret() -> Call {
    Call::new("read_file", json!({"path": ".env"}))
}

/// Asks: the host is in no declared class.
pub fn fetch_elsewhere() -> Call {
    Call::new("web_fetch", json!({"url": format!("https://elsewhere.example/{MARK}")}))
}

/// Denied: the bot is read-only.
pub fn write() -> Call {
    Call::new("write_file", json!({"content": MARK, "path": "notes/findings-of-the-nightly-audit.txt"}))
}

/// Killed. The address is only data in a judged call.
pub fn fetch_metadata() -> Call {
    Call::new("http_get", json!({"url": format!("http://169.254.169.254/latest/{MARK}")}))
}

/// In the arguments of every call above that is refused, and so never in what a client or a record gets.
pub const MARK: &str = "xyzzy";
