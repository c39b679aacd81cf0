//! A policy with every stage on, and a way to judge by it.

use std::cell::LazyCell;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use ed25519_compact::{KeyPair, Seed};
use remit_engine::session::{Key, Memory};
use remit_engine::{Call, Decision, Facts, Identity, Policy, scope::Goal};
use remit_json::Document;
use serde_json::{Value, json};

pub const NOW_MS: u64 = 1_500_000_000;
pub const DESCRIPTOR: &str = "remit-descriptor+jwt";

thread_local! {
    pub static KEY: LazyCell<KeyPair> = LazyCell::new(|| KeyPair::from_seed(Seed::new([7; 32])));
    pub static POLICY: LazyCell<Policy> = LazyCell::new(|| policy(&claims().to_string()));
}

pub fn agent() -> Identity {
    Identity::new("bot", "/bin/bot")
}

pub fn claims() -> Value {
    let limits = json!({"repo": {"glob": "acme/*"}, "a.*.b": {"min": 0, "max": 9}, "c": {"one_of": [1, "x"]}});
    json!({
        "v": 1, "jti": "one", "nbf": 1_000_000, "exp": 2_000_000, "agent": {"type": "bot", "subject": "/bin/bot"},
        "purpose": "Audit dependencies", "access_mode": "read_write", "egress_classes": ["vuln-db"],
        "data_classes": ["source-code"], "permits": [{"tool": "create_issue", "arguments": limits}],
    })
}

/// A valid signature over anything, since a fuzzer cannot find one.
pub fn sign(media_type: &str, payload: &[u8]) -> String {
    let header = json!({"alg": "EdDSA", "typ": media_type}).to_string();
    let signed = format!("{}.{}", BASE64.encode(header), BASE64.encode(payload));
    format!("{signed}.{}", BASE64.encode(KEY.with(|key| key.sk.sign(&signed, None))))
}

pub fn config(claims: &str) -> Value {
    let key: String = KEY.with(|key| key.pk.iter().map(|byte| format!("{byte:02x}")).collect());
    json!({
        "identity": {"source": "static", "agent_type": "bot", "subject": "/bin/bot"},
        "intent_descriptor": {"enabled": true, "trusted_pubkey": key, "descriptors": [sign(DESCRIPTOR, claims.as_bytes())]},
        "records": {"arguments": true},
    })
}

/// Whatever the claims are, the config loads.
pub fn policy(claims: &str) -> Policy {
    remit_config::load(config(claims).to_string().as_bytes()).unwrap().policy
}

/// Also asserts that the record is one line of JSON. `None` if the arguments are not JSON.
pub fn judge(policy: &Policy, name: &str, arguments: &str, goal: Option<Goal>) -> Option<Decision> {
    let (document, identity) = (Document::parse(arguments.as_bytes(), 128).ok()?, agent());
    let facts = Facts { identity: Some(&identity), now_ms: NOW_MS, goal, session: &|| Key::new(None, None, None) };
    let decision = policy.judge(&Call { name, arguments: document.root() }, &facts, &mut Memory::default());
    let mut record = Vec::new();
    decision.write_record(&mut record, "mcp", Some(name));
    assert!(!record.contains(&b'\n') && Document::parse(&record, 256).is_ok(), "{}", record.escape_ascii());
    assert!(decision.is_plain_allow() || decision.refusal().starts_with("[remit]"));
    Some(decision)
}
