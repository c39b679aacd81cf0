//! Configs as operators write them, and as Istio rewrites them.
#![cfg(test)]

use ed25519_compact::{KeyPair, Seed};
use remit_config::{Config, load};
use remit_engine::descriptor::{self, Agent, Claims};
use remit_engine::drift::{Fallback, Thresholds};
use remit_engine::identity::Source;
use remit_engine::{Identity, Mode};
use serde_json::{Value, json};

const NOW_MS: u64 = 5000;

fn config() -> Value {
    let issuer = KeyPair::from_seed(Seed::new([7; 32]));
    let claims = Claims {
        v: 1,
        jti: "first".into(),
        nbf: 1,
        exp: 10,
        agent: Agent::from(&Identity::new("bot", "/bin/bot")),
        purpose: "Read the wiki".into(),
        egress_classes: vec!["wiki".into()],
        ..Claims::default()
    };
    let key: String = issuer.pk.iter().map(|byte| format!("{byte:02x}")).collect();
    json!({
        "identity": {"source": "static", "agent_type": "bot", "subject": "/bin/bot"},
        "intent_descriptor": {
            "enabled": true, "trusted_pubkey": key, "descriptors": [descriptor::sign(&claims, &issuer.sk)],
        },
        "classes": {"egress": {"wiki": ["wiki.test"]}},
    })
}

fn loaded(config: &Value) -> Config {
    load(config.to_string().as_bytes()).unwrap()
}

fn with_intent(name: &str, value: Value) -> Config {
    let mut config = config();
    config["intent_descriptor"][name] = value;
    loaded(&config)
}

#[test]
fn the_defaults_enforce_and_keep_arguments_out_of_records() {
    let config = loaded(&config());
    assert_eq!(config.policy.health(NOW_MS).bound, 1);
    assert_eq!((config.policy.mode(), config.policy.record_arguments), (Mode::Enforce, false));
    let intent = config.policy.intent.unwrap();
    assert_eq!((intent.on_no_descriptor, intent.on_unclassified), (Fallback::Deny, Fallback::Ask));
    assert_eq!(config.warnings, [""; 0]);
}

#[test]
fn without_descriptors_the_stage_is_off_and_needs_no_identity() {
    for config in [json!({}), json!({"intent_descriptor": {"enabled": false}, "goal_scope": {"mode": "off"}})] {
        let config = loaded(&config);
        assert!(config.policy.intent.is_none() && config.identity.is_none());
    }
}

#[test]
fn identity_sources_load() {
    let workload = |name: &str| Source::Workload { trust_domain: name.into() };
    for (identity, expected) in [
        (json!({"source": "peer"}), Source::Peer),
        (json!({"source": "workload"}), workload("cluster.local")),
        (json!({"source": "workload", "trust_domain": " Mesh.Test"}), workload("mesh.test")),
    ] {
        assert_eq!(loaded(&json!({"identity": identity})).identity, Some(expected));
    }
}

#[test]
fn a_config_as_people_save_it_loads_like_a_clean_one() {
    let mut config = config();
    let intent = &mut config["intent_descriptor"];
    intent["trusted_pubkey"] = format!(" {}\n", intent["trusted_pubkey"].as_str().unwrap().to_uppercase()).into();
    intent["descriptors"][0] = format!("\t{}\r\n", intent["descriptors"][0].as_str().unwrap()).into();
    config["mode"] = "Observe ".into();
    config["identity"] = json!({"source": "STATIC", "agent_type": " bot", "subject": "/bin/bot "});
    config["classes"] = json!({"egress": {" Wiki": [" WIKI.test. "]}});
    config["sessions"] = json!({"end_user_header": " X-End-User"});
    config["limits"] = json!({"json_depth": 64.0, "request_bytes": 1e6});
    config["routes"] = json!([{"path_suffix": "/llm", "dialect": "OpenAI-Chat"}]);

    let config = load(format!("\u{feff}{config:#}\n").replace('\n', "\r\n").as_bytes()).unwrap();
    assert_eq!((config.policy.health(NOW_MS).bound, config.policy.mode()), (1, Mode::Observe));
    assert_eq!(config.identity, Some(Source::Static(Identity::new("bot", "/bin/bot"))));
    assert_eq!(config.end_user_header.as_deref(), Some("x-end-user"));
    assert_eq!((config.wire.limits.json_depth, config.wire.limits.request_bytes), (64, 1_000_000));
    assert_eq!(config.wire.routes[0].dialect, remit_wire::Dialect::OpenaiChat);
}

#[test]
fn a_mistake_is_an_error_that_names_its_place() {
    for (config, expected) in [
        ("\u{feff} \r\n", "the config is empty"),
        ("{\n\"mode\": }", "not valid JSON: expected value at line 2 column 9"),
        ("[]", "the top level: expected an object"),
        (r#"{"mod": 1}"#, "mod: unknown field `mod`"),
        (r#"{"mode": "audit"}"#, "mode: `audit` is not one of `enforce`, `observe`"),
        (r#"{"mode": "observe", "mode": "enforce"}"#, "the top level: the key `mode` is repeated"),
        (r#"{"goal_scope": {"mode": false}}"#, "goal_scope.mode: `false` is not one of `enforce`, `observe`, `off`"),
        (r#"{"records": [true]}"#, "records: expected an object"),
        (r#"{"limits": {"json_depth": 1.5}}"#, "limits.json_depth: invalid type: floating point `1.5`"),
        (r#"{"limits": {"json_depth": -1}}"#, "limits.json_depth: invalid value"),
        (r#"{"limits": {"held_bytes": 0}}"#, "limits.held_bytes: 0 would refuse every call"),
        (r#"{"routes": [{"dialect": "mcp"}]}"#, "routes[0]: missing field `path_suffix`"),
        (r#"{"routes": [{"dialect": "mcp", "path_suffix": "/a/*"}]}"#, "routes[0].path_suffix: expected the literal"),
        (r#"{"intent_descriptor": {"descriptors": [1]}}"#, "intent_descriptor.descriptors[0]: invalid type"),
        (r#"{"intent_descriptor": {"on_intent_drift": {"ask": "1"}}}"#, "intent_descriptor.on_intent_drift.ask: "),
        (r#"{"intent_descriptor": {"descriptors": ["a"]}}"#, "intent_descriptor.enabled: descriptors are given"),
        (r#"{"intent_descriptor": {"enabled": true}}"#, "identity: descriptors bind to an identity"),
        (r#"{"identity": {"source": "static", "agent_type": "a"}}"#, "identity.subject: the source `static` needs"),
        (r#"{"identity": {"source": "peer", "subject": "a"}}"#, "identity.subject: only the source `static`"),
        (r#"{"identity": {"source": "workload", "trust_domain": "spiffe://a"}}"#, "identity.trust_domain: expected"),
        (r#"{"classes": {"egress": {"a": [], "a": []}}}"#, "classes.egress: the key `a` is repeated"),
        (r#"{"classes": {"egress": {"a": ["https://a.test"]}}}"#, "classes.egress.a: `https://a.test` is not a domain"),
        (r#"{"classes": {"data": {"none": []}}}"#, "classes.data.none: a class needs a name, and `none` is reserved"),
        (r#"{"classes": {"data": {"a": [" "]}}}"#, "classes.data.a: a path glob must not be empty"),
        (r#"{"sessions": {"end_user_header": "a b"}}"#, "sessions.end_user_header: expected the name of a header"),
    ] {
        let error = load(config.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
    assert_eq!(load(b"\xff\xfe{\0}\0").unwrap_err().to_string(), "the config is UTF-16; save it as UTF-8");
}

#[test]
fn a_bad_key_is_a_warning_and_nothing_binds() {
    for key in [Value::Null, json!("abc"), json!("zz".repeat(32)), json!("00".repeat(32))] {
        let config = with_intent("trusted_pubkey", key);
        assert_eq!(config.policy.health(NOW_MS).bound, 0);
        assert!(config.warnings[0].starts_with("intent_descriptor.trusted_pubkey: "), "{:?}", config.warnings);
    }
}

#[test]
fn a_bad_descriptor_is_a_warning_and_the_others_bind() {
    let config = with_intent("descriptors", json!(["junk", config()["intent_descriptor"]["descriptors"][0]]));
    assert_eq!((config.policy.health(NOW_MS).bound, config.warnings.len()), (1, 1));
    assert!(config.warnings[0].starts_with("intent_descriptor.descriptors[0] does not bind: it is not a compact JWS"));
}

#[test]
fn a_threshold_outside_the_range_is_dropped_with_a_warning() {
    let config = with_intent("on_intent_drift", json!({"ask": -0.1, "deny": 85, "kill": 1}));
    assert_eq!(config.policy.intent.unwrap().thresholds, Thresholds { ask: None, deny: None, kill: Some(1.0) });
    assert_eq!(config.warnings[1], "intent_descriptor.on_intent_drift.deny: 85 is outside [0, 1] and is dropped");
}
