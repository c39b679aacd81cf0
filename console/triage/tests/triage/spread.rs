//! Signals that join several calls: taint, the fleet, and intent against truth.

use remit_triage::Signal::{self, Fleet, Taint, Unproposed};
use remit_triage::history::GRACE_MS;
use remit_triage::record::Digest;
use serde_json::{Value, json};

use crate::support::{MINUTE, Watch, agent, denied, fetch, read, touch, with};

fn in_session(number: i64, record: Value) -> Value {
    with(record, json!({"session": Digest(number)}))
}

#[test]
fn sending_after_a_secret_is_tainted_in_that_session_for_eight_hours() {
    let mut watch = Watch::new();
    watch.see(denied(read("path relative secret", 1)));
    assert_eq!(watch.see(fetch(2)), []);
    watch.see(read("path relative secret", 1));
    watch.now += MINUTE;
    assert_eq!(watch.see(fetch(2)), [Taint { seconds: 60, staged: false }]);
    assert_eq!(watch.see(touch("network-egress", "host loopback", 3)), []);
    assert_eq!(watch.see(in_session(2, fetch(2))), []);
    watch.now += 8 * 60 * MINUTE;
    assert_eq!(watch.see(fetch(2)), []);
}

#[test]
fn a_staged_file_carries_the_taint_to_another_session() {
    let mut watch = Watch::new();
    watch.see(read("path home credential_store", 1));
    watch.see(touch("write", "path temporary", 2));
    watch.see(touch("write", "path relative source-code", 3));
    watch.see(in_session(2, read("path relative source-code", 3)));
    assert_eq!(watch.see(in_session(2, fetch(4))), []);
    watch.see(in_session(2, read("path temporary", 2)));
    assert_eq!(watch.see(in_session(2, fetch(4))), [Taint { seconds: 0, staged: true }]);
}

/// How many agents the signal counts, if there is one.
fn visit(watch: &mut Watch, machine: i64, record: &Value) -> u32 {
    watch.source = machine.to_string();
    let agents = |signal: &Signal| if let Fleet { agents, .. } = signal { Some(*agents) } else { None };
    watch.see(record.clone()).iter().find_map(agents).unwrap_or_default()
}

#[test]
fn two_agents_at_one_secret_within_ten_minutes_are_a_fleet() {
    let (mut watch, secret) = (Watch::new(), read("path home credential_store", 1));
    assert_eq!([1, 1, 2, 3].map(|machine| visit(&mut watch, machine, &secret)), [0, 0, 2, 3]);
    assert_eq!(visit(&mut watch, 4, &read("path home credential_store", 2)), 0);
    watch.now += 11 * MINUTE;
    assert_eq!(visit(&mut watch, 4, &secret), 0);
    let late = with(secret, json!({"time": watch.now - 30 * MINUTE}));
    assert_eq!(visit(&mut watch, 5, &late), 0);
}

#[test]
fn a_crowd_at_an_ordinary_path_is_news_only_at_first() {
    let (mut watch, readme) = (Watch::new(), read("path relative", 1));
    assert_eq!([1, 2, 3, 4, 5, 6].map(|machine| visit(&mut watch, machine, &readme)), [0, 0, 0, 0, 5, 6]);
    watch.now += 90 * MINUTE;
    assert_eq!([1, 2, 3, 4, 5, 6].map(|machine| visit(&mut watch, machine, &readme)), [0; 6]);
}

#[test]
fn an_mcp_call_is_matched_with_what_a_reply_proposed() {
    let call = |via: &str, tool: &str, call: i64| json!({"via": via, "tool": tool, "call": Digest(call)});
    let (unproposed, altered) = (Some(Unproposed { altered: false }), Some(Unproposed { altered: true }));
    for (proposal, signal) in [
        (call("anthropic", "mcp__gh__create_issue", 1), None),
        (call("gemini", "gh_createIssue", 1), None),
        (with(call("anthropic", "use_mcp_tool", 1), json!({"flags": ["forwarded"]})), None),
        (with(denied(call("anthropic", "create_issue", 1)), json!({"enforced": false})), None),
        // Nothing shows that this agent's replies pass a proxy.
        (with(call("anthropic", "list_issues", 2), json!({"identity": agent(2)})), None),
        (denied(call("anthropic", "create_issue", 1)), unproposed.clone()),
        (call("anthropic", "close_issue", 1), unproposed.clone()),
        (call("anthropic", "create_issue", 2), altered),
    ] {
        let mut records = [proposal, call("mcp", "create_issue", 1)];
        for _ in 0..2 {
            let mut watch = Watch::new();
            records.iter().for_each(|record| drop(watch.see(record.clone())));
            assert_eq!(watch.history.due(watch.now + GRACE_MS - 1), []);
            assert_eq!(watch.history.due(watch.now + GRACE_MS).pop().map(|late| late.signal), signal, "{records:?}");
            records.reverse();
        }
    }
}
