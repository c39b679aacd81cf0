use remit_triage::Signal::{self, Breadth, Burst, NewDestination, NewSecret, NewTool, Routine, Sequence};
use remit_triage::record::Digest;
use serde_json::json;

use crate::support::{MINUTE, START, Watch, agent, denied, fetch, read, with};

#[test]
fn something_is_new_once_and_only_to_a_settled_agent() {
    let mut watch = Watch::settled();
    assert_eq!(watch.see(with(fetch(1), json!({"identity": agent(2), "session": null}))), []);
    assert_eq!(watch.see(fetch(1)), [NewDestination, NewTool]);
    assert_eq!(watch.see(fetch(1)), []);
    assert_eq!(watch.see(fetch(2)), [NewDestination]);
    assert_eq!(watch.see(read("path relative", 99)), []);
    assert_eq!(watch.see(read("path relative secret", 100)), [NewSecret]);
}

#[test]
fn what_the_filter_objected_to_stays_new() {
    let mut watch = Watch::settled();
    for _ in 0..3 {
        assert_eq!(watch.see(with(denied(fetch(1)), json!({"enforced": false}))), [NewDestination, NewTool]);
    }
}

#[test]
fn an_objection_in_many_sessions_is_routine_unless_it_is_grave() {
    let mut watch = Watch::new();
    let mut see =
        |session, rules| watch.see(with(denied(fetch(1)), json!({"session": Digest(session), "rules": rules})));
    assert_eq!([1, 1, 1, 2].map(|session| see(session, json!([]))).concat(), []);
    assert_eq!(see(3, json!([])), [Routine { sessions: 3 }]);
    assert_eq!(see(4, json!(["secrets.cloud-metadata"])), []);
}

#[test]
fn a_burst_is_reported_as_it_begins_and_as_it_doubles() {
    let mut watch = Watch::settled();
    let signals = Vec::from_iter((0..150).flat_map(|_| watch.see(read("path relative", 1))));
    assert_eq!(signals, [Burst { calls: 50, usual: 5 }, Burst { calls: 100, usual: 5 }]);
}

#[test]
fn a_steady_high_pace_is_no_burst() {
    let mut watch = Watch::new();
    for call in 0..3000 {
        assert_eq!(watch.see(read("path relative", call % 200)), []);
        watch.now += MINUTE / 30;
    }
}

#[test]
fn a_sweep_of_many_files_is_breadth_even_after_a_record_from_the_future() {
    let mut watch = Watch::settled();
    watch.see(with(read("path relative", 1), json!({"time": START + 1000 * MINUTE})));
    let signals = Vec::from_iter((0..45).flat_map(|file| watch.see(read("path relative", file))));
    assert_eq!(signals, [Breadth { resources: 30, usual: 5 }]);
}

#[test]
fn a_known_tool_in_an_unusual_place_is_a_sequence() {
    let mut watch = Watch::new();
    let mut call = |tool: &str| -> Vec<Signal> {
        watch.now += MINUTE;
        watch.see(json!({"tool": tool}))
    };
    for tool in ["open", "edit", "test", "push"].repeat(40) {
        assert_eq!(call(tool), []);
    }
    assert_eq!([call("open"), call("push")], [vec![], vec![Sequence { times: 40 }]]);
    assert_eq!([call("open"), call("push")], [[], []]);
}
