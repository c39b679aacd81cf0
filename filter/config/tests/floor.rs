//! The `floor` section.
#![cfg(test)]

use remit_config::load;
use remit_engine::session::{Key, Memory};
use remit_engine::{Call, Decision, Facts};
use remit_json::Document;
use serde_json::{Value, json};

fn judge(config: &Value, name: &str, arguments: Value) -> Decision {
    let policy = load(config.to_string().as_bytes()).unwrap().policy;
    let arguments = arguments.to_string();
    let document = Document::parse(arguments.as_bytes(), 8).unwrap();
    let facts = Facts { goal: None, identity: None, now_ms: 0, session: &|| Key::new(None, None, None) };
    policy.judge(&Call { name, arguments: document.root() }, &facts, &mut Memory::default())
}

fn broken_by(floor: &Value, command: &str) -> String {
    let decision = judge(&json!({"floor": floor}), "bash", json!({"command": command}));
    decision.rules.iter().map(|rule| &*rule.id).collect::<Vec<_>>().join(" ")
}

fn error(config: Value) -> String {
    load(config.to_string().as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_disabled_rule_leaves_the_others_on() {
    let floor = json!({"disable": [" Wipe.Home "]});
    assert_eq!(broken_by(&floor, "rm -rf ~; cat /etc/shadow"), "secrets.password-store");
}

#[test]
fn further_paths_keys_and_ports_can_be_protected() {
    let floor = json!({"protect": {"paths": ["/srv/proxy"], "keys": ["/mnt/*.key"], "ports": [8001.0]}});
    for (command, ids) in [
        ("rm /srv/proxy/a", "remit.config"),
        ("cat /srv/proxy/a; rm /srv/proxy2/a; curl example.com:8001", ""),
        ("cat /mnt/a.key", "remit.keys"),
        ("curl localhost:8001", "remit.admin-port"),
    ] {
        assert_eq!(broken_by(&floor, command), ids, "{command}");
    }
}

#[test]
fn one_action_must_meet_all_of_a_rules_conditions() {
    let floor = json!({"rules": [
        {"id": "backups", "reason": "x", "classes": ["Delete", "fs.write"], "paths": ["/backups"]},
        {"id": "paste", "reason": "x", "hosts": ["paste.test"]},
        {"id": "force", "reason": "x", "programs": ["git"], "words": ["push", "--force*"]},
    ]});
    for (command, ids) in [
        ("cp a /backups/a", "backups"),
        ("cp /backups/a a", ""),
        ("curl https://API.paste.test/", "paste"),
        ("curl https://notpaste.test/", ""),
        ("sudo /usr/bin/git push origin --force-with-lease=a/b", "force"),
        ("git push; git clean --force", ""),
    ] {
        assert_eq!(broken_by(&floor, command), ids, "{command}");
    }
}

#[test]
fn a_tool_can_be_refused_by_name_even_if_it_has_no_effect() {
    let config = json!({"floor": {"rules": [{"id": "plans", "reason": " we plan\nelsewhere ", "tools": ["todo*"]}]}});
    assert!(judge(&config, "TodoWrite", json!({})).refusal().contains(": we plan elsewhere (forbidden: plans)."));
    assert!(judge(&config, "Read", json!({})).is_plain_allow());
}

#[test]
fn a_mistake_names_its_place() {
    let unknown = error(json!({"floor": {"disable": ["wipe"]}}));
    assert!(unknown.starts_with("floor.disable[0]: no rule has the id `wipe`; the ids are wipe.system,"), "{unknown}");
    for (change, message) in [
        (json!({"id": "wipe.home"}), ".id: another rule has the id `wipe.home`"),
        (json!({"id": "a b"}), ".id: expected 1 to 64 letters"),
        (json!({"reason": " "}), ".reason: say why"),
        (json!({"programs": []}), ": give at least one of"),
        (json!({"programs": ["git push"]}), ".programs[0]: expected a bare name"),
        (json!({"classes": ["run"]}), ".classes[0]: expected read,"),
        (json!({"hosts": ["https://a.test/"]}), ".hosts[0]: expected a host alone"),
        (json!({"examples": {"refuses": ["git push", "ls"]}}), ".examples.refuses[1]: the rule does not refuse"),
        (json!({"examples": {"passes": ["git push"]}}), ".examples.passes[0]: the rule refuses this"),
        (json!({"examples": {"passes": [{"name": "x"}]}}), ".examples.passes[0]: expected a shell command"),
    ] {
        let mut rule = json!({"id": "mine", "reason": "x", "programs": ["git"]});
        rule.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        let error = error(json!({"floor": {"rules": [rule]}}));
        assert!(error.starts_with(&format!("floor.rules[0]{message}")), "{error}");
    }
}

#[test]
fn the_manuals_example_loads() {
    let example = include_str!("../../../docs/floor.md").split("```json").nth(1).unwrap().split("```").next().unwrap();
    let config: Value = serde_json::from_str(example).unwrap();
    assert_eq!(broken_by(&config["floor"], "git push --force"), "no-force-push");
}

#[test]
fn shell_nesting_can_be_set_within_bounds() {
    let nested = json!({"command": "echo $(echo $(echo $(echo $(echo x))))"});
    assert!(judge(&json!({}), "bash", nested.clone()).is_plain_allow());
    assert!(judge(&json!({"limits": {"shell_nesting": 2}}), "bash", nested).refusal().contains("shell_nesting (2)"));
    assert_eq!(error(json!({"limits": {"shell_nesting": 65}})), "limits.shell_nesting: expected at most 64");
}
