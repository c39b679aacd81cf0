//! Fingerprints, grants and tokens.

use ed25519_compact::{KeyPair, Seed};
use proptest::prelude::{any, prop_assert, proptest};
use remit_engine::action::{self, Knowledge};
use remit_engine::approval::{
    Approval, Channel, Cosigner, Envelope, Fingerprint, Footprint, Grant, GrantError, Holder, Invalid, Listing, Outcome,
};
use remit_engine::{Call, Identity, Verb};
use remit_json::Document;
use serde_json::{Value, json};

use crate::support::{Guard, agent, audit, seeded};

fn with_call<T>(name: &str, arguments: &str, question: impl Fn(&Call<'_>) -> T) -> T {
    question(&Call { name, arguments: Document::parse(arguments.as_bytes(), 128).unwrap().root() })
}

fn fingerprint(arguments: &str) -> Fingerprint {
    with_call("pay", arguments, Fingerprint::of)
}

fn footprint(name: &str, arguments: Value) -> Footprint {
    with_call(name, &arguments.to_string(), |call| Footprint::new(call, &action::classify(call, &Knowledge::default())))
}

fn grant(rules: Value) -> Grant {
    serde_json::from_value(rules).unwrap()
}

fn cosigner() -> KeyPair {
    KeyPair::from_seed(Seed::new([8; 32]))
}

#[test]
fn a_fingerprint_ignores_spelling_and_nothing_else() {
    assert_eq!(fingerprint(r#"{"to":"é","amount":50}"#), fingerprint(r#"{ "amount": 50.0, "t\u006f": "\u00e9" }"#));
    let distinct = [
        r#"{"a":5}"#,
        r#"{"a":50}"#,
        r#"{"a":"5"}"#,
        r#"{"a":5.01}"#,
        r#"{"A":5}"#,
        r#"{"a":[5]}"#,
        r#"{"a":[[5]]}"#,
        r#"{"a":[1,2]}"#,
        r#"{"a":[2,1]}"#,
        r#"{"a":["b","c"]}"#,
        r#"{"a":["bc"]}"#,
        r#"{"a":null}"#,
        "{}",
        r#"{"a":9007199254740992}"#,
        r#"{"a":9007199254740993}"#,
        r#"{"a":"\ud800"}"#,
        r#"{"a":"\ud801"}"#,
        r#"{"a":1.0e1}"#,
        r#"{"a":1.0e10}"#,
    ];
    assert_eq!(std::collections::HashSet::from(distinct.map(fingerprint)).len(), distinct.len());
}

#[test]
fn a_call_has_its_own_fingerprint_on_its_server() {
    let (own, on_server) = with_call("mcp__bank__pay", "{}", |it| (Fingerprint::of(it), Fingerprint::on_server(it)));
    assert_eq!((own == fingerprint("{}"), on_server == fingerprint("{}")), (false, true));
}

#[test]
fn a_did_key_is_read_and_written() {
    // The first Ed25519 example of the did:key method's specification.
    let did = "did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK";
    assert_eq!(format!(" {did}\r\n").parse::<Cosigner>().unwrap().to_string(), did);
    for bad in ["", "did:key:z6Mk", &format!("{did}1"), &did.replace("z6Mk", "z6LS")] {
        assert!(bad.parse::<Cosigner>().is_err(), "{bad}");
    }
}

#[test]
fn a_grant_covers_by_whole_segments_and_all_effects() {
    let grant = grant(json!({
        "/repo/**": ["read", "write"], "path:src/**": ["write"], "HOST:*.Example.com": ["network-egress"],
        "command:npm test*": ["execute"], "tool:send_email": ["write"], "recipient:*@acme.test": ["network-egress"],
    }));
    let write = |path| ("write_file", json!({"path": path, "content": "x"}));
    let shell = |command| ("bash", json!({"command": command}));
    let mail = |to| ("send_email", json!({"to": to, "body": "Hello"}));
    for ((name, arguments), covered) in [
        (write("/repo/a/b.rs"), true),
        (write("src/lib.rs"), true),
        (write("/repo-secrets/a"), false),
        (write("/repo/../etc/hosts"), false),
        (write("../src/lib.rs"), false),
        (("delete_file", json!({"path": "/repo/a"})), false),
        (shell("npm test -- --watch"), true),
        (shell("npm test; ./deploy"), false),
        (shell("npm test $EXTRA"), false),
        (shell("echo x > /repo/$NAME"), false),
        (shell("curl https://api.example.com/x"), true),
        (shell("curl https://api.example.com.evil.test/x"), false),
        (shell("curl https://api.example.com:8443/x"), false),
        (mail(json!("ops@acme.test")), true),
        (mail(json!(["ops@acme.test", "x@other.test"])), false),
    ] {
        let footprint = footprint(name, arguments.clone());
        assert_eq!(grant.covers(&footprint), covered, "{arguments} is {footprint:?}");
    }
}

#[test]
fn a_relative_pattern_stays_in_the_working_folder() {
    let here = grant(json!({"./**": ["read"]}));
    let covers = |path| here.covers(&footprint("read_file", json!({"path": path})));
    assert_eq!(
        [".", "a/b", "/etc/hosts", "~/x", "../x", r"C:\x"].map(covers),
        [true, true, false, false, false, false]
    );
}

#[test]
fn a_footprint_is_its_own_tightest_grant_unless_it_is_unresolved() {
    let known = footprint("bash", json!({"command": "cargo test > out.log"}));
    assert!(Grant::new(known.0.clone()).unwrap().covers(&known));
    let unknown = footprint("bash", json!({"command": "rm $FILE"}));
    assert_eq!(Grant::new(unknown.0.clone()), Err(GrantError::Unresolved));
    assert!(grant(json!({"**": ["delete"]})).covers(&unknown));
    assert_eq!(Grant::new([("example.com".into(), known.0.into_values().next().unwrap())]), Err(GrantError::Kind));
}

#[test]
fn one_kind_of_token_never_passes_for_another() {
    let (keys, holder, call) = (cosigner(), Holder::new(&agent(), None), fingerprint("{}"));
    let key = Cosigner(keys.pk);
    let approval = Approval { holder: &holder, call: &call, channel: Channel::Mcp, nonce: "n", enveloped: false };
    let envelope =
        Envelope { id: "n".into(), holder: holder.clone(), grant: grant(json!({"**": ["write"]})), expires: 9 };
    let listing = Listing { version: "v", nonce: "n" };
    let tokens = [approval.sign(9, &keys.sk), envelope.sign(&keys.sk), listing.sign(9, &keys.sk)];
    let accepted = tokens.each_ref().map(|token| {
        [
            approval.verify(token, &key, 8).is_ok(),
            Envelope::verify(token, &key).is_ok(),
            listing.verify(token, &key, 8).is_ok(),
        ]
    });
    assert_eq!(accepted, [[true, false, false], [false, true, false], [false, false, true]]);
    assert_eq!(Envelope::verify(&tokens[1], &key), Ok(envelope));
    assert_eq!(approval.verify(&tokens[0], &key, 9), Err(Invalid::Expired));
    assert_eq!(Approval { enveloped: true, ..approval }.verify(&tokens[0], &key, 8), Err(Invalid::OtherCall));
    assert_eq!(Listing { nonce: "m", ..listing }.verify(&tokens[2], &key, 8), Err(Invalid::Replayed));
}

#[test]
fn holders_differ_wherever_their_fields_do() {
    let holder = |kind, subject, user| Holder::new(&Identity::new(kind, subject), user);
    let all =
        [holder("ab", "c", None), holder("a", "bc", None), holder("a", "b", Some("c")), holder("ab", "c", Some(""))];
    assert_eq!(std::collections::HashSet::from(all).len(), 4);
}

#[test]
fn an_approval_lifts_only_an_ask() {
    let mut denied = Guard::new(audit()).judge("write_file", json!({"path": "a"}));
    denied.settle(Outcome::Approved, "id");
    assert_eq!((denied.verb, denied.approval), (Verb::Deny, None));
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_changed_token_does_not_verify(at in any::<usize>(), byte in b'!'..=b'~') {
        let (keys, holder, call) = (cosigner(), Holder::new(&agent(), None), fingerprint("{}"));
        let approval = Approval { holder: &holder, call: &call, channel: Channel::Reply, nonce: "n", enveloped: false };
        let mut token = approval.sign(9, &keys.sk).into_bytes();
        let at = at % token.len();
        let is_same = std::mem::replace(&mut token[at], byte) == byte;
        prop_assert!(approval.verify(str::from_utf8(&token).unwrap(), &Cosigner(keys.pk), 0).is_ok() == is_same);
    }
}
