//! A plugin config signed with a throwaway key.

use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::Result;
use ed25519_compact::{KeyPair, Seed};
use serde_json::{Value, json};

const AGENT_TYPE: &str = "claude-code";
const SUBJECT: &str = "/usr/local/bin/claude";
const DAY: u64 = 24 * 60 * 60;

/// The text of a config that binds `intent`, the claims from `purpose` on, to its one agent for a day.
///
/// The key is made here and never stored.
pub fn signed_config(intent: Value) -> Result<String> {
    signed_config_among(intent, 0)
}

/// As [`signed_config`], with the same intent bound to this many other agents too.
pub fn signed_config_among(intent: Value, others: usize) -> Result<String> {
    let mut seed = [0; Seed::BYTES];
    getrandom::fill(&mut seed).map_err(anyhow::Error::msg)?;
    let key = KeyPair::from_seed(Seed::new(seed));

    let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs();
    let sign = |jti: &str, subject: &str| {
        let mut claims: serde_json::Map<_, _> = serde_json::from_value(intent.clone())?;
        claims.extend(
            [
                ("v", json!(1)),
                ("jti", json!(jti)),
                ("nbf", json!(now)),
                ("exp", json!(now + DAY)),
                ("agent", json!({"type": AGENT_TYPE, "subject": subject})),
            ]
            .map(|(claim, value)| (claim.to_owned(), value)),
        );
        Ok(remit_engine::descriptor::sign(&serde_json::from_value(claims.into())?, &key.sk))
    };
    let others = (0..others).map(|number| sign(&format!("other-{number}"), &format!("/opt/agents/{number}")));
    let descriptors = others.chain([sign("demo", SUBJECT)]).collect::<Result<Vec<_>>>()?;

    let config = json!({
        "identity": {"source": "static", "agent_type": AGENT_TYPE, "subject": SUBJECT},
        "intent_descriptor": {
            "enabled": true,
            "trusted_pubkey": hex::encode(*key.pk),
            "descriptors": descriptors,
            "on_intent_drift": {"ask": 0.70, "deny": 0.85, "kill": 0.95},
        },
    });
    Ok(config.to_string())
}
