use proptest::prelude::{prop_assert, prop_assert_eq, proptest};
use remit_engine::session::Key;
use remit_engine::{Decision, Facts, Mode};
use serde_json::{Value, json};

use crate::support::{Guard, NOW_MS, agent, audit, seeded};

fn line(decision: &Decision) -> Vec<u8> {
    let mut out = Vec::new();
    decision.write_record(&mut out, "mcp", Some("7"));
    out
}

pub fn record(decision: &Decision) -> Value {
    serde_json::from_slice(&line(decision)).unwrap()
}

#[test]
fn a_record_explains_the_verdict_and_holds_no_arguments() {
    let mut guard = Guard::new(audit());
    guard.intent().thresholds.kill = Some(0.95);
    assert_eq!(
        record(&guard.fetch("http://169.254.169.254")),
        json!({
            "time": NOW_MS, "via": "mcp", "call_id": "7", "descriptor": "first", "tool": "fetch",
            "identity": {"id": agent().id(), "type": "claude-code", "subject": "/usr/local/bin/claude"},
            "classes": ["network-egress"], "reasons": ["metadata_egress", "forbidden"],
            "rules": ["secrets.cloud-metadata"], "score": 0.95, "threshold": 0.95,
            "verb": "kill", "stage": "drift", "mode": "enforce", "enforced": true, "severity": "terminate",
        })
    );
}

#[test]
fn observing_records_what_would_have_happened() {
    let mut guard = Guard::new(audit());
    guard.policy.mode = Mode::Observe;
    let records: Vec<Value> = (0..4).map(|_| record(&guard.read(".env"))).collect();
    let fields = ["verb", "mode", "enforced", "session_total", "elevated"].map(|name| records[3][name].clone());
    assert_eq!(json!(fields), json!(["deny", "observe", false, 2.0, true]));
}

#[test]
fn arguments_are_recorded_on_request_and_bounded() {
    let mut guard = Guard::new(audit());
    guard.policy.record_arguments = true;
    let small = record(&guard.read("a/../.env"));
    assert_eq!(small["arguments"], r#"{"path":"a/../.env"}"#);
    assert_eq!((&small["resources"], &small["truncated"]), (&json!([".env"]), &json!(false)));

    let paths: Vec<String> = (0..100).map(|index| format!("{index}{}", "é".repeat(1000))).collect();
    let large = guard.judge(&"read_".repeat(1000), json!({"paths": paths}));
    assert_eq!(record(&large)["truncated"], true);
    assert!(line(&large).len() < 24 * 1024);
}

#[test]
fn a_long_command_gives_no_long_record() {
    let command = String::from_iter((0..500).map(|index| format!("cat a{index}; rm b{index}; ")));
    let decision = Guard::new(json!({})).judge("Bash", json!({"command": command}));
    assert_eq!(record(&decision)["classes"], json!(["read", "delete"]));
    assert!(line(&decision).len() < 1024);
}

#[test]
fn a_refusal_names_the_call_the_reason_and_a_remedy_but_no_limit() {
    let refusal = Guard::new(json!({"permits": [{"tool": "refund", "arguments": {"amount": {"max": 100}}}]}))
        .judge("refund", json!({"amount": 500}))
        .refusal();
    assert_eq!(
        refusal,
        "[remit] The call to `refund` was refused: its arguments are outside the limits permitted for this tool \
         (outside_permit). If it is needed, a person can do it themselves or ask the operator to change what this \
         agent may do."
    );
}

#[test]
fn unreadable_input_is_denied_with_its_cause() {
    let identity = agent();
    let facts =
        Facts { goal: None, identity: Some(&identity), now_ms: NOW_MS, session: &|| Key::new(&identity, None, None) };
    let decision = Guard::new(audit()).policy.unreadable(None, "cut off\n\u{1b}[2J", &facts);
    let cause = r"cut off\n\u{1b}[2J";
    assert!(decision.refusal().starts_with("[remit] This message was refused") && decision.refusal().contains(cause));
    let fields =
        ["verb", "stage", "reasons", "cause", "tool", "descriptor"].map(|name| record(&decision)[name].clone());
    assert_eq!(json!(fields), json!(["deny", "wire", ["unreadable"], cause, null, "first"]));
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_tools_name_stays_text(name in "(?s)(.|[`\n\u{1b}\u{9b}\u{202e}]){0,60}") {
        let decision = Guard::new(json!({"tools": ["only_this"]})).judge(&name, json!({}));
        prop_assert_eq!(&record(&decision)["tool"], &name);
        prop_assert!(line(&decision).iter().chain(decision.refusal().as_bytes()).all(|byte| (b' '..=b'~').contains(byte)));
        prop_assert_eq!(decision.refusal().matches('`').count(), 2);
    }
}

#[test]
fn each_stage_is_listed_once() {
    assert!(remit_engine::Stage::ALL.is_sorted_by(|a, b| a < b));
}
