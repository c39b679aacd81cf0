use proptest::prelude::{prop_assert, prop_assert_eq, proptest};
use serde_json::{Value, json};

use crate::support::{Guard, audit, seeded, verdict};

fn permitting(arguments: Value) -> Guard {
    Guard::new(json!({"permits": [{"tool": "refund", "arguments": arguments}]}))
}

fn assert_limit(arguments: Value, inside: &[&str], outside: &[&str]) {
    let mut guard = permitting(arguments);
    for (calls, expected) in [(inside, "allow"), (outside, "deny outside_permit")] {
        for call in calls {
            assert_eq!(verdict(&guard.judge_text("refund", call)), expected, "{call}");
        }
    }
}

fn assert_values(limit: Value, inside: &[&str], outside: &[&str]) {
    let mut guard = permitting(json!({"x": limit}));
    for (values, expected) in [(inside, true), (outside, false)] {
        for value in values {
            assert_eq!(
                guard.judge_text("refund", &format!(r#"{{"x":{value}}}"#)).is_plain_allow(),
                expected,
                "{value}"
            );
        }
    }
}

#[test]
fn a_range_takes_only_numbers_and_includes_its_ends() {
    let outside = ["100.01", "-1", "1e3", "1e999", r#""50""#, "null", "true", "[5]"];
    assert_values(json!({"min": 0, "max": 100}), &["0", "100", "1e2", "99.5"], &outside);
}

#[test]
fn equality_is_by_value_and_type() {
    assert_values(json!({"equal": "a/b"}), &[r#""\u0061\/b""#], &[r#""A/b""#, r#""a/b ""#, r#"["a/b"]"#]);
    assert_values(json!({"one_of": [1, false]}), &["1", "1.0", "false"], &["0", r#""1""#, "true", "null"]);
    assert_values(json!({"equal": 9007199254740992_u64}), &["9007199254740992"], &["9007199254740993"]);
    assert_values(json!({"equal": {"a": [1]}}), &[r#"{"a":[1]}"#], &[r#"{"a":[1,2]}"#, r#"{"a":[1],"A":[2]}"#]);
}

#[test]
fn a_glob_keeps_values_inside_its_folder_host_or_domain() {
    let outside =
        [r#""docs/../a""#, r#""docs/a\\..\\..\\b""#, r#""docs/%2e%2e/a""#, r#""docs/.\t./a""#, r#""docs2/a""#, "1"];
    assert_values(json!({"glob": "docs/**"}), &[r#""docs/a/b..c.md""#], &outside);
    assert_values(json!({"glob": "*.md"}), &[r#""a.md""#], &[r#""/a.md""#, r#""\\b\\a.md""#]);
    let outside = [r#""https://evil.test#.a.test/""#, r#""https://evil.test/.a.test/""#];
    assert_values(json!({"glob": "https://*.a.test/**"}), &[r#""https://b.a.test/c?d""#], &outside);
    assert_values(json!({"glob": "*@a.test"}), &[r#""b@a.test""#], &[r#""b@evil.test,c@a.test""#]);
}

#[test]
fn every_spelling_of_an_argument_must_be_inside_and_one_must_be_there() {
    let outside = ["{}", r#""cost""#, "[1]", r#"{"cost":1,"COST":9}"#, r#"{"coſt":9,"cost":1}"#];
    assert_limit(json!({"cost": {"max": 5}}), &[r#"{"Cost":1}"#, r#"{"cost":1,"COST":2,"note":9}"#], &outside);
}

#[test]
fn paths_reach_nested_members_and_items() {
    let outside = [r#"{"a":{"b":9}}"#, r#"{"a":1}"#, r#"{"a":{"b":1},"A":{}}"#, r#"{"a":{"b":1},"a.b":9}"#];
    assert_limit(json!({"a.b": {"max": 5}}), &[r#"{"a":{"b":1}}"#, r#"{"a.b":1}"#], &outside);
    assert_limit(json!({"a.*": {"max": 5}}), &[r#"{"a":[1,2]}"#, r#"{"a":[]}"#], &[r#"{"a":[1,9]}"#, r#"{"a":1}"#]);
    assert_limit(json!({"a.0": {"max": 5}}), &[r#"{"a":[1,9]}"#], &[r#"{"a":[9,1]}"#, r#"{"a":[]}"#]);
}

#[test]
fn permits_for_one_tool_are_alternatives_and_each_must_hold_whole() {
    let permit = |unit, max| json!({"tool": "refund", "arguments": {"unit": {"equal": unit}, "amount": {"max": max}}});
    let mut guard = Guard::new(json!({"permits": [permit("EUR", 100), permit("JPY", 10_000)]}));
    for (unit, amount, allowed) in [("EUR", 100, true), ("JPY", 5000, true), ("EUR", 5000, false)] {
        let decision = guard.judge("mcp__shop__Refund", json!({"unit": unit, "amount": amount}));
        assert_eq!(decision.is_plain_allow(), allowed);
    }
}

#[test]
fn outside_its_permit_a_tool_also_answers_to_the_classes() {
    let decision = Guard::new(audit()).judge("create_issue", json!({"repo": "acme/other"}));
    assert_eq!(verdict(&decision), "deny outside_permit write_under_read_only undeclared_tool_class");
    assert_eq!(decision.score, 0.95);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_range_agrees_with_comparison(min in -5..5, width in 0..5, amount in -12.0..12.0) {
        let mut guard = permitting(json!({"amount": {"min": min, "max": min + width}}));
        let inside = f64::from(min) <= amount && amount <= f64::from(min + width);
        prop_assert_eq!(guard.judge("refund", json!({"amount": amount})).is_plain_allow(), inside);
    }

    #[test]
    fn a_permitted_path_resolves_inside_the_glob(tail in r"((a|\.|\.\.|)[/\\]){0,5}a") {
        let path = format!("docs/{tail}");
        let allowed = permitting(json!({"path": {"glob": "docs/**"}})).judge("refund", json!({"path": path}));
        let resolved = remit_engine::action::Path::new(&path).to_string();
        prop_assert!(!allowed.is_plain_allow() || resolved.starts_with("docs/"));
    }
}
