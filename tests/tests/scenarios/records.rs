//! Records, log lines and metrics.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use remit_tests::console::Console;
use remit_tests::dialect::{Call, FORMS};
use remit_tests::{Host, Setup, agent, stories};
use serde_json::{Value, json};

use crate::{call_tool, turn};

stories! {
    a_record_says_who_what_and_why_but_holds_no_arguments,
    all_but_plain_allows_are_logged,
    with_a_console_a_reply_and_its_mcp_call_share_hashes_but_no_values,
    a_tools_name_cannot_forge_a_log_line,
    decisions_are_counted_by_verb_stage_and_reason,
    gauges_show_the_bound_descriptors_and_the_nearest_expiry,
}

fn a_record_says_who_what_and_why_but_holds_no_arguments(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let expected = json!({
        // printf %s claude-code/usr/local/bin/claude | sha256sum
        "identity": {"id": "0936fa94a90eba46", "type": agent::TYPE, "subject": agent::SUBJECT},
        "descriptor": agent::DESCRIPTOR_ID,
        "tool": "write_file",
        "classes": ["write"],
        "reasons": ["write_under_read_only", "undeclared_tool_class"],
        "score": 0.9,
        "threshold": 0.85,
        "verb": "deny",
        "stage": "drift",
        "enforced": true,
    });
    let mut records = call_tool(&proxy, &agent::write())?.records;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::write()])?;
        assert_eq!(seen.recorded("call_id"), [agent::write().id]);
        records.extend(seen.records);
    }
    let vias: Vec<_> = records.iter().map(|record| &record["via"]).collect();
    assert_eq!(vias, [["mcp"].as_slice(), &FORMS.map(|form| form.via)].concat());
    for record in &records {
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&record[field], value, "{field}");
        }
        assert!(!record.to_string().contains(agent::MARK));
    }
    Ok(())
}

fn with_a_console_a_reply_and_its_mcp_call_share_hashes_but_no_values(host: &Host) -> Result<()> {
    let proxy =
        host.shared(&Setup::new(agent::config_with(json!({"console": Console::section()}))).with_console(host))?;
    let mut records = call_tool(&proxy, &agent::write())?.records;
    for form in FORMS {
        records.extend(turn(&proxy, form, &[agent::write()])?.records);
    }
    let distinct =
        |field: &str| BTreeSet::from_iter(records.iter().map(|it| it.pointer(field).unwrap().to_string())).len();
    assert_eq!(["/id", "/call", "/touches/0/hash"].map(distinct), [records.len(), 1, 1]);
    assert_ne!(records[0]["session"], records[1]["session"]);
    assert!(records.iter().all(|it| !it.to_string().contains(agent::MARK) && it.get("goal").is_none()));
    Ok(())
}

fn all_but_plain_allows_are_logged(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let seen = turn(&proxy, FORMS[0], &[agent::read(), agent::read_secret(), agent::write()])?;
    let logged = seen.log.iter().map(|line| serde_json::from_str(line.strip_prefix("remit decision ").unwrap()));
    assert_eq!(seen.recorded("verb"), ["allow", "allow", "deny"]);
    assert_eq!(logged.collect::<Result<Vec<Value>, _>>()?, seen.records[1..]);
    Ok(())
}

fn a_tools_name_cannot_forge_a_log_line(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let name = "write_file\nremit decision {}\u{1b}[2J";
    let seen = call_tool(&proxy, &Call::new(name, "{}"))?;
    assert_eq!(seen.recorded("tool"), [name]);
    assert_eq!(seen.log.len(), 1);
    assert!(seen.log[0].ends_with('}') && !seen.log[0].contains(char::is_control), "{:?}", seen.log);
    Ok(())
}

fn decisions_are_counted_by_verb_stage_and_reason(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let seen = turn(&proxy, FORMS[0], &[agent::read(), agent::look_up(), agent::fetch_elsewhere(), agent::write()])?;
    let expected = [
        ("remit.decisions.verb.allow.stage.none", 2),
        ("remit.decisions.verb.ask.stage.drift", 1),
        ("remit.decisions.verb.deny.stage.drift", 1),
        ("remit.reasons.reason.undeclared_egress_class", 1),
        ("remit.reasons.reason.undeclared_tool_class", 1),
        ("remit.reasons.reason.write_under_read_only", 1),
    ];
    assert_eq!(seen.counted, BTreeMap::from(expected.map(|(name, count)| (name.to_owned(), count))));
    Ok(())
}

fn gauges_show_the_bound_descriptors_and_the_nearest_expiry(host: &Host) -> Result<()> {
    let mut sooner = agent::claims_for("another-agent", "/usr/bin/agent");
    sooner.exp = agent::now() + 86_400;
    let config = agent::config_for(&[agent::claims(), sooner], json!({}));
    let metrics = host.start(&Setup { workers: 2, ..Setup::new(config) })?.metrics()?;
    assert_eq!(metrics["remit.descriptors_bound"], 2);
    assert!((86_000..=86_400).contains(&metrics["remit.descriptor_expiry_seconds"]), "{metrics:?}");
    Ok(())
}
