//! Signs descriptors and judges calls.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ed25519_compact::{KeyPair, Seed};
use proptest::test_runner::{Config, RngSeed};
use remit_engine::classes::Classes;
use remit_engine::descriptor::Store;
use remit_engine::drift::{Fallback, Intent};
use remit_engine::session::{Key, Ledger, Memory};
use remit_engine::{Call, Decision, Facts, Identity, Policy};
use remit_json::Document;
use serde_json::{Value, json};

pub const NBF: u64 = 1_000_000;
pub const EXP: u64 = 2_000_000;
pub const NOW_MS: u64 = 1_500_000_000;
pub const HEADER: &str = r#"{"alg":"EdDSA","typ":"remit-descriptor+jwt"}"#;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn issuer() -> KeyPair {
    KeyPair::from_seed(Seed::new([7; 32]))
}

pub fn agent() -> Identity {
    Identity::new("claude-code", "/usr/local/bin/claude")
}

/// A `read_write` descriptor with no lists, and these claims on top.
pub fn claims(changes: Value) -> Value {
    let mut claims = json!({
        "v": 1, "jti": "first", "nbf": NBF, "exp": EXP, "purpose": "Audit dependencies", "access_mode": "read_write",
        "agent": {"type": agent().agent_type(), "subject": agent().subject()},
    });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims
}

pub fn audit() -> Value {
    json!({
        "access_mode": "read_only", "tool_classes": ["fs.read", "http.get"], "egress_classes": ["vuln-db"],
        "data_classes": ["dependency-manifest"],
        "permits": [{"tool": "create_issue", "arguments": {"repo": {"equal": "acme/app"}}}],
    })
}

pub fn encode(text: &str) -> String {
    BASE64.encode(text)
}

pub fn sign_raw(header: &str, payload: &str) -> String {
    let signed = format!("{}.{}", encode(header), encode(payload));
    format!("{signed}.{}", BASE64.encode(issuer().sk.sign(&signed, None)))
}

pub fn token(changes: Value) -> String {
    sign_raw(HEADER, &claims(changes).to_string())
}

/// A policy, and the circumstances of the next call.
pub struct Guard {
    pub policy: Policy,
    pub identity: Option<Identity>,
    pub now_ms: u64,
    pub conversation: String,
    pub ledger: Box<dyn Ledger>,
}

impl Guard {
    pub fn new(changes: Value) -> Self {
        Self::with(&[token(changes)], Classes::default())
    }

    pub fn with(tokens: &[String], classes: Classes) -> Self {
        let store = Store::load(tokens, &[issuer().pk], &classes);
        let intent = Intent { store, classes, on_unclassified: Fallback::Ask, ..Intent::default() };
        Self {
            policy: Policy { intent: Some(intent), ..Policy::default() },
            identity: Some(agent()),
            now_ms: NOW_MS,
            conversation: String::new(),
            ledger: Box::new(Memory::default()),
        }
    }

    pub fn intent(&mut self) -> &mut Intent {
        self.policy.intent.as_mut().unwrap()
    }

    pub fn judge(&mut self, name: &str, arguments: Value) -> Decision {
        self.judge_text(name, &arguments.to_string())
    }

    pub fn judge_text(&mut self, name: &str, arguments: &str) -> Decision {
        let document = Document::parse(arguments.as_bytes(), 100_000).unwrap();
        let session = || Key::new(self.identity.as_ref(), None, Some(&self.conversation));
        let facts = Facts { goal: None, identity: self.identity.as_ref(), now_ms: self.now_ms, session: &session };
        self.policy.judge(&Call { name, arguments: document.root() }, &facts, &mut *self.ledger)
    }

    pub fn read(&mut self, path: &str) -> Decision {
        self.judge("read_file", json!({"path": path}))
    }

    pub fn fetch(&mut self, url: &str) -> Decision {
        self.judge("fetch", json!({"url": url}))
    }

    /// Each descriptor's status as `name: words`.
    pub fn statuses(&self) -> Vec<String> {
        let reports = self.policy.descriptors().unwrap().report(self.now_ms);
        reports.iter().map(|report| format!("{}: {}", report.status.name(), report.status)).collect()
    }
}

/// The verb and the reasons, as `deny a b`.
pub fn verdict(decision: &Decision) -> String {
    let reasons = decision.reasons.iter().map(|reason| reason.name());
    [decision.verb.name()].into_iter().chain(reasons).collect::<Vec<_>>().join(" ")
}
