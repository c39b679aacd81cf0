//! The operator's tool map.
#![cfg(test)]

use remit_config::load;
use remit_engine::Call;
use remit_engine::action::{Class, classify};
use serde_json::json;

#[test]
fn a_mapped_tool_gets_its_classes() {
    let config = load(br#"{"tools": {"frob*": {"classes": ["fs.write"]}}}"#).unwrap();
    let arguments = remit_json::Document::parse(b"{}", 1).unwrap();
    let actions = classify(&Call { name: "frobnicate", arguments: arguments.root() }, &config.policy.knowledge);
    assert_eq!(actions.iter().map(|it| it.class).collect::<Vec<_>>(), [Some(Class::Write)]);
}

#[test]
fn a_bad_entry_is_named_with_its_fix() {
    for (entry, problem) in [
        (json!({}), "give `classes`, or the arguments that hold `paths`, `hosts`, `recipients` or `commands`"),
        (json!({"classes": []}), "`classes` is empty; write [\"none\"] for a tool that has no effect"),
        (
            json!({"classes": ["read", "none"]}),
            "`none` is not a class; use read, write, delete, execute or network-egress, or none alone",
        ),
        (
            json!({"paths": ["a.b"]}),
            "`a.b` is not an argument's name; give the last key alone, which is found at any depth",
        ),
        (json!({"paths": ["a"], "ignore": ["A"]}), "the argument `A` is in two lists; keep one"),
    ] {
        let error = load(json!({"tools": {"frob": entry}}).to_string().as_bytes()).unwrap_err();
        assert_eq!(error.to_string(), format!("tools.frob: {problem}"));
    }
}
