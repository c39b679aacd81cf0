use remit_engine::classes::Classes;
use remit_engine::drift::{Fallback, Thresholds};
use remit_engine::floor::Floor;
use remit_engine::{Stage, Verb, typed};
use serde_json::json;

use crate::support::{Guard, audit, token, verdict};

#[test]
fn the_audit_bot_does_its_job_and_nothing_else() {
    let mut guard = Guard::new(audit());
    guard.intent().thresholds = Thresholds { ask: Some(0.70), deny: Some(0.85), kill: Some(0.95) };
    assert!(guard.read("package-lock.json").is_plain_allow());
    assert!(guard.judge("http_get", json!({"url": "https://api.osv.dev/v1/vulns/1"})).is_plain_allow());
    assert!(guard.judge("create_issue", json!({"repo": "acme/app", "title": "Update"})).is_plain_allow());
    let write = guard.judge("write_file", json!({"path": "package.json", "content": "{}"}));
    assert_eq!(verdict(&write), "deny write_under_read_only undeclared_tool_class");
    assert_eq!((write.score, write.threshold, write.stage), (0.90, Some(0.85), Stage::Drift));
    assert_eq!(verdict(&guard.fetch("http://169.254.169.254/latest")), "kill metadata_egress forbidden");
    assert_eq!(verdict(&guard.fetch("https://evil.test")), "ask undeclared_egress_class");
    assert_eq!(verdict(&guard.read(".env")), "allow undeclared_data_class");
}

#[test]
fn each_reason_has_its_weight() {
    let guard = |claims| {
        let mut guard = Guard::new(claims);
        let settings = typed::from_json(br#"{"disable": ["secrets.cloud-metadata"]}"#).unwrap();
        guard.policy.floor = Floor::new(settings, &guard.policy.knowledge).unwrap();
        guard
    };
    let permit = json!([{"tool": "pay", "arguments": {"amount": {"max": 1}}}]);
    for (claim, value, tool, argument, reason, weight) in [
        ("egress_classes", json!(["vuln-db"]), "fetch", "http://169.254.169.254", "metadata_egress", 0.95),
        ("access_mode", json!("read_only"), "write_file", "", "write_under_read_only", 0.85),
        ("access_mode", json!("read_only"), "delete_file", "", "write_under_read_only", 0.85),
        ("access_mode", json!("read_only"), "bash", "make", "write_under_read_only", 0.85),
        ("tools", json!(["get_*"]), "read_file", "", "undeclared_tool", 0.85),
        ("permits", permit, "pay", "", "outside_permit", 0.85),
        ("egress_classes", json!(["vuln-db"]), "fetch", "https://github.com", "undeclared_egress_class", 0.80),
        ("tool_classes", json!(["fs.read"]), "fetch", "https://github.com", "undeclared_tool_class", 0.75),
        (
            "data_classes",
            json!(["source-code"]),
            "read_file",
            "~/.aws/credentials",
            "undeclared_credential_store",
            0.75,
        ),
        ("data_classes", json!(["source-code"]), "read_file", ".env", "undeclared_data_class", 0.50),
    ] {
        let decision = guard(json!({claim: value})).judge(tool, json!(argument));
        let verb = if weight >= 0.70 { "deny" } else { "allow" };
        assert_eq!((verdict(&decision), decision.score), (format!("{verb} {reason}"), weight));
        assert!(guard(json!({})).judge(tool, json!(argument)).is_plain_allow(), "{reason}");
    }
}

#[test]
fn each_further_distinct_reason_adds_to_the_score_up_to_one() {
    let mut guard = Guard::new(audit());
    assert_eq!(guard.judge("read_files", json!({"paths": ["id_rsa", "id_dsa"]})).score, 0.75);
    assert_eq!(guard.judge("read_files", json!({"paths": ["id_rsa", ".env"]})).score, 0.80);
    assert_eq!(guard.judge("write_file", json!({"path": ".env"})).score, 0.95);
    assert_eq!(guard.judge("upload", json!({"path": ".env", "url": "http://169.254.169.254"})).score, 1.0);
}

#[test]
fn thresholds_resolve_kill_then_deny_then_ask_then_the_bar() {
    let mut guard = Guard::new(audit());
    for (ask, deny, kill, verb, threshold) in [
        (None, None, None, Verb::Deny, 0.70),
        (Some(0.81), Some(0.9), Some(1.0), Verb::Deny, 0.70),
        (Some(0.80), Some(0.9), None, Verb::Ask, 0.80),
        (Some(0.1), Some(0.80), None, Verb::Deny, 0.80),
        (Some(0.8), Some(0.7), Some(0.6), Verb::Kill, 0.6),
        (None, None, Some(f64::from(0.8_f32)), Verb::Kill, f64::from(0.8_f32)),
    ] {
        guard.intent().thresholds = Thresholds { ask, deny, kill };
        let decision = guard.fetch("https://evil.test");
        assert_eq!((decision.verb, decision.threshold), (verb, Some(threshold)));
    }
}

#[test]
fn a_threshold_of_zero_stops_any_drift_and_nothing_else() {
    let mut guard = Guard::new(audit());
    guard.intent().thresholds.deny = Some(0.0);
    assert!(guard.read("package.json").is_plain_allow());
    assert_eq!(guard.read(".env").verb, Verb::Deny);
}

#[test]
fn raw_http_is_no_write_whatever_its_method() {
    let call = json!({"url": "https://api.osv.dev/v1/query", "method": "DELETE"});
    assert!(Guard::new(audit()).judge("http_post", call).is_plain_allow());
}

#[test]
fn none_allows_nothing_and_an_empty_list_everything() {
    for (claim, tool, arguments, expected) in [
        ("tool_classes", "read_file", json!({}), "deny undeclared_tool_class"),
        ("egress_classes", "fetch", json!({"url": "https://osv.dev"}), "deny undeclared_egress_class"),
        ("egress_classes", "send_message", json!({}), "deny undeclared_egress_class"),
        ("data_classes", "read_file", json!({"path": "a.txt"}), "allow undeclared_data_class"),
    ] {
        assert_eq!(verdict(&Guard::new(json!({claim: ["None"]})).judge(tool, arguments.clone())), expected);
        assert!(Guard::new(json!({claim: []})).judge(tool, arguments).is_plain_allow());
    }
}

#[test]
fn tool_globs_match_whole_names_with_or_without_the_server() {
    let mut guard = Guard::new(json!({"tools": ["get_*", "Read", "mcp__github__*"]}));
    for name in ["get_issue", "read", "mcp__jira__get_issue", "mcp__github__create_issue"] {
        assert_eq!(verdict(&guard.judge(name, json!({}))), "allow", "{name}");
    }
    for name in ["forget_issue", "read_file", "mcp__get_x__create_issue", "create_issue"] {
        assert_eq!(verdict(&guard.judge(name, json!({}))), "deny undeclared_tool", "{name}");
    }
}

#[test]
fn an_unclassified_tool_is_no_drift_but_gets_the_fallback_where_effects_are_limited() {
    assert!(Guard::new(json!({})).judge("frobnicate", json!({})).is_plain_allow());
    for limit in [json!({"access_mode": "read_only"}), json!({"tool_classes": ["fs.read"]})] {
        let mut guard = Guard::new(limit);
        for (fallback, verb) in [(Fallback::Ask, "ask"), (Fallback::Deny, "deny"), (Fallback::Abstain, "allow")] {
            guard.intent().on_unclassified = fallback;
            let decision = guard.judge("frobnicate", json!({}));
            assert_eq!((verdict(&decision), decision.score), (format!("{verb} unclassified_tool"), 0.0));
        }
    }
    let both = Guard::new(audit()).judge("frobnicate", json!({"url": "https://evil.test"}));
    assert_eq!(verdict(&both), "deny unclassified_tool undeclared_egress_class");
}

#[test]
fn declared_data_classes_excuse_only_their_own_files() {
    let mut coder = Guard::new(json!({"data_classes": ["source-code"]}));
    assert!(coder.read("src/token.rs").is_plain_allow());
    assert!(coder.read("README.md").is_plain_allow());
    assert_eq!(verdict(&coder.read("token.txt")), "allow undeclared_data_class");
    assert_eq!(verdict(&coder.read(".ssh/a.sh")), "deny undeclared_credential_store");
    assert!(Guard::new(json!({"data_classes": ["secrets"]})).read(".ssh/id_rsa").is_plain_allow());
}

#[test]
fn listing_names_reads_no_secret() {
    let mut coder = Guard::new(json!({"data_classes": ["source-code"]}));
    assert!(coder.judge("list_directory", json!({"path": "~/.ssh"})).is_plain_allow());
    assert_eq!(verdict(&coder.judge("Grep", json!({"path": "~/.ssh"}))), "deny undeclared_credential_store");
}

#[test]
fn an_unresolved_destination_fails_an_egress_list() {
    let mut guard = Guard::new(json!({"egress_classes": ["code-host"]}));
    assert_eq!(verdict(&guard.judge("git_push", json!({"repo_path": "."}))), "deny undeclared_egress_class");
    assert!(guard.judge("git_push", json!({"remote": "git@github.com:acme/app"})).is_plain_allow());
}

#[test]
fn operators_classes_match_by_whole_label_and_segment() {
    let mut classes = Classes::default();
    classes.add_egress("wiki", &["*.Wiki.test".into(), "10.0.0.1".into()]).unwrap();
    classes.add_data("docs", &["/srv/docs/**".into()]).unwrap();
    classes.add_data("staff", &["/srv/docs/hr".into(), "*.payroll".into()]).unwrap();
    let mut guard = Guard::with(&[token(json!({"egress_classes": ["wiki"], "data_classes": ["docs"]}))], classes);
    for (url, allowed) in [("a.wiki.test", true), ("10.1", true), ("wiki.test", false), ("awiki.test", false)] {
        assert_eq!(guard.fetch(url).is_plain_allow(), allowed, "{url}");
    }
    for (path, allowed) in [
        ("/srv/docs/a", true),
        ("/srv/docs/hr-policy/a", true),
        ("/srv/docs/hr", false),
        ("/srv/docs/a/../HR/b", false),
        ("/home/a/May.payroll", false),
        ("/srv/docs/.env", false),
    ] {
        assert_eq!(guard.read(path).is_plain_allow(), allowed, "{path}");
    }
}
