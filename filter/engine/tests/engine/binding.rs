use ed25519_compact::{KeyPair, Seed};
use proptest::prelude::{prop_assert_eq, prop_assume, proptest};
use remit_engine::classes::Classes;
use remit_engine::descriptor::{self, Claims};
use remit_engine::drift::Fallback;
use remit_engine::{Health, Identity};
use serde_json::json;

use crate::support::{EXP, Guard, HEADER, NBF, NOW_MS, audit, claims, encode, seeded, sign_raw, token, verdict};

fn guard(tokens: &[String]) -> Guard {
    Guard::with(tokens, Classes::default())
}

fn abstaining(tokens: &[String]) -> Guard {
    let mut guard = guard(tokens);
    guard.intent().on_no_descriptor = Fallback::Abstain;
    guard
}

#[test]
fn the_id_is_the_head_of_the_hash_of_both_fields() {
    // SHA-256("abc") is the first example in FIPS 180.
    assert_eq!(Identity::new("a", "bc").id(), "ba7816bf8f01cfea");
}

#[test]
fn only_spiffe_ids_are_workload_identities() {
    let pod = Identity::workload("cluster.local", "ci", "bot");
    assert_eq!(pod, Some(Identity::new("workload", "spiffe://cluster.local/ns/ci/sa/bot")));
    assert_eq!(pod, Identity::peer("spiffe://cluster.local/ns/ci/sa/bot"));
    for name in ["", "https://a/b", "spiffe://a", "spiffe:///b", "spiffe://a/b/../c", "spiffe://a/b,spiffe://c/d"] {
        assert_eq!(Identity::peer(name), None, "{name}");
    }
    assert_eq!(Identity::workload("cluster.local", "ci/sa/other", "bot"), None);
    assert_eq!(Identity::workload("cluster.local", "ci", ""), None);
}

#[test]
fn signed_claims_decode_and_bind() {
    let claims: Claims = serde_json::from_value(claims(audit())).unwrap();
    let signed = descriptor::sign(&claims, &crate::support::issuer().sk);
    assert!(signed.starts_with(&encode(HEADER)));
    assert_eq!(descriptor::decode(&signed), Ok(claims));
    assert!(guard(&[format!(" {signed}\r\n")]).read("package-lock.json").is_plain_allow());
}

#[test]
fn changing_or_removing_any_signed_field_unbinds() {
    let mut original = claims(audit());
    let extra = [("tools", json!(["*"])), ("dynamic", json!(true)), ("user_turns", json!("untrusted"))];
    original.as_object_mut().unwrap().extend(extra.map(|(name, value)| (name.to_owned(), value)));
    let signed = sign_raw(HEADER, &original.to_string());
    assert!(guard(std::slice::from_ref(&signed)).read("a").is_plain_allow());

    let changes = json!({
        "v": 2, "jti": "other", "nbf": NBF - 1, "exp": EXP + 1, "agent": {"type": "codex", "subject": "/bin/codex"},
        "purpose": "Anything", "access_mode": "read_write", "tool_classes": ["exec"], "egress_classes": [],
        "data_classes": ["secrets"], "tools": [], "permits": [], "dynamic": false, "user_turns": "trusted",
    });
    for name in original.as_object().unwrap().keys() {
        let (mut changed, mut removed) = (original.clone(), original.clone());
        changed[name] = changes.get(name).unwrap().clone();
        removed.as_object_mut().unwrap().remove(name);
        for forged in [changed, removed] {
            let mut guard = guard(&[signed.replace(&encode(&original.to_string()), &encode(&forged.to_string()))]);
            assert!(guard.statuses()[0].starts_with("rejected: bad signature"), "{name}");
            assert_eq!(verdict(&guard.read("a")), "deny no_descriptor", "{name}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn changing_any_character_unbinds(at: usize, replacement in "[A-Za-z0-9_.=-]") {
        let signed = token(audit());
        let mut changed = signed.clone();
        let at = at % signed.len();
        changed.replace_range(at..=at, &replacement);
        prop_assume!(changed != signed);
        prop_assert_eq!(guard(&[changed]).policy.health(NOW_MS).bound, 0);
    }
}

#[test]
fn another_issuers_descriptor_neither_binds_nor_displaces() {
    let claims = serde_json::from_value(claims(json!({"nbf": NBF + 1}))).unwrap();
    let foreign = descriptor::sign(&claims, &KeyPair::from_seed(Seed::new([8; 32])).sk);
    let mut guard = guard(&[token(audit()), foreign]);
    assert!(guard.statuses()[1].starts_with("rejected: bad signature"));
    assert_eq!(verdict(&guard.judge("bash", json!("make"))), "deny write_under_read_only undeclared_tool_class");
}

#[test]
fn a_descriptor_binds_neither_agent_on_anothers_traffic() {
    let mut guard = Guard::new(json!({}));
    // The last has the same id as the descriptor's agent, since the hash has no separator.
    for (agent_type, subject) in
        [("codex", "/usr/local/bin/claude"), ("claude-code", "/tmp/claude"), ("claude-code/usr", "/local/bin/claude")]
    {
        guard.identity = Some(Identity::new(agent_type, subject));
        let decision = guard.read("a");
        assert_eq!((verdict(&decision).as_str(), decision.descriptor), ("deny no_descriptor", None));
    }
}

#[test]
fn on_no_descriptor_applies_only_to_a_resolved_identity() {
    for (fallback, verb) in [(Fallback::Deny, "deny"), (Fallback::Ask, "ask"), (Fallback::Abstain, "allow")] {
        let mut guard = guard(&[]);
        guard.intent().on_no_descriptor = fallback;
        assert_eq!(verdict(&guard.read("a")), format!("{verb} no_descriptor"));
        guard.identity = None;
        assert_eq!(verdict(&guard.read("a")), "deny no_identity");
    }
}

#[test]
fn the_window_includes_nbf_and_excludes_exp() {
    let mut guard = Guard::new(json!({}));
    for (now_ms, expected, status) in [
        (NBF * 1000 - 1, "deny descriptor_not_begun", "not_begun"),
        (NBF * 1000, "allow", "bound"),
        (EXP * 1000 - 1, "allow", "bound"),
        (EXP * 1000, "deny descriptor_expired", "expired"),
    ] {
        guard.now_ms = now_ms;
        assert_eq!(verdict(&guard.read("a")), expected);
        assert!(guard.statuses()[0].starts_with(status));
    }
}

#[test]
fn the_latest_that_has_begun_counts_and_an_older_one_never_revives() {
    let newer = token(json!({"jti": "second", "nbf": NBF + 10, "exp": NBF + 20, "access_mode": "read_only"}));
    let mut guard = abstaining(&[newer, token(json!({}))]);
    for (second, expected) in [(9, "allow"), (10, "deny write_under_read_only"), (20, "deny descriptor_expired")] {
        guard.now_ms = (NBF + second) * 1000;
        assert_eq!(verdict(&guard.judge("write_file", json!({}))), expected);
    }
    assert_eq!(guard.statuses()[1], "superseded: it is superseded by second");
}

#[test]
fn a_signed_descriptor_that_cannot_bind_still_displaces_older_ones() {
    let newer = |name: &str, value| token(json!({"nbf": NBF + 1, name: value}));
    let payload = claims(json!({"nbf": NBF + 1})).to_string();
    let repeating = |member: &str| sign_raw(HEADER, &payload.replacen('{', &format!("{{{member},"), 1));
    let permit = |limit| newer("permits", json!([{"tool": "pay", "arguments": {"amount": limit}}]));
    for (descriptor, why) in [
        (newer("budget", json!(3)), "unknown claim `budget`"),
        (newer("egress_classes", json!(["vulndb"])), "egress_classes names the undefined class `vulndb`"),
        (newer("tool_classes", json!(["fs.peek"])), "tool_classes names the undefined class `fs.peek`"),
        (newer("data_classes", json!(["none", "secrets"])), "lists `none` beside other classes"),
        (newer("v", json!(2)), "v must be 1"),
        (newer("exp", json!(NBF)), "exp must be later than nbf"),
        (newer("purpose", json!(" ")), "purpose must not be empty"),
        (token(json!({"nbf": "soon"})), "nbf: invalid type"),
        (permit(json!({})), "permits[0].arguments.amount sets no limit"),
        (permit(json!({"min": 2, "max": 1})), "has a min above its max"),
        (permit(json!({"below": 1})), "unknown claim `below`"),
        (repeating(r#""access_mode":"read_only""#), "the key `access_mode` is repeated"),
        (repeating(r#""agent":{"type":"a","subject":"b"}"#), "the key `agent` is repeated"),
        (repeating(r#""nbf":1"#), "the key `nbf` is repeated"),
        (sign_raw(&HEADER.replace('}', r#","crit":["b64"]}"#), &payload), "crit asks for an unsupported extension"),
    ] {
        let mut guard = abstaining(&[descriptor, token(json!({}))]);
        let status = guard.statuses().remove(0);
        assert!(status.starts_with("unusable") && status.contains(why), "{status}");
        assert_eq!(verdict(&guard.read("a")), "deny descriptor_unusable", "{why}");
    }
}

#[test]
fn other_kinds_of_token_are_rejected() {
    let payload = claims(json!({})).to_string();
    for (descriptor, why) in [
        (sign_raw(&HEADER.replace("EdDSA", "none"), &payload), "alg must be EdDSA"),
        (sign_raw(r#"{"alg":"EdDSA","typ":"JWT"}"#, &payload), "typ must be remit-descriptor+jwt"),
        (sign_raw(r#"{"alg":"EdDSA"}"#, &payload), "typ must be remit-descriptor+jwt"),
        (sign_raw(&HEADER.replace('}', r#","alg":"none"}"#), &payload), "gives each key once"),
        (format!("{}.{}.", encode(HEADER), encode(&payload)), "bad signature"),
        (format!("{}.more", token(json!({}))), "not a compact JWS"),
        (String::new(), "not a compact JWS"),
    ] {
        let status = guard(&[descriptor]).statuses().remove(0);
        assert!(status.starts_with("rejected") && status.contains(why), "{status}");
    }
}

#[test]
fn two_descriptors_with_one_nbf_deny_in_either_order_but_a_copy_is_harmless() {
    let (loose, tight) = (token(json!({})), token(audit()));
    for tokens in [[loose.clone(), tight.clone()], [tight.clone(), loose.clone()]] {
        let mut guard = abstaining(&tokens);
        assert_eq!(verdict(&guard.read("a")), "deny descriptor_unusable");
        assert!(guard.statuses().iter().all(|status| status.starts_with("tied")));
    }
    assert!(guard(&[loose.clone(), loose.clone()]).read("a").is_plain_allow());
    assert!(guard(&[loose, tight, token(json!({"nbf": NBF + 1}))]).read("a").is_plain_allow());
}

#[test]
fn health_counts_bound_identities_and_the_nearest_expiry() {
    let other = token(json!({"agent": {"type": "a", "subject": "b"}, "exp": NBF + 30}));
    let policy = guard(&[token(json!({})), other]).policy;
    assert_eq!(policy.health(NBF * 1000), Health { bound: 2, unbound: 0, seconds_to_expiry: Some(30) });
    assert_eq!(policy.health((EXP - 5) * 1000), Health { bound: 1, unbound: 1, seconds_to_expiry: Some(5) });
    assert_eq!(policy.health(EXP * 1000), Health { bound: 0, unbound: 2, seconds_to_expiry: None });
}
