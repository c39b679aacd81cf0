//! Whatever a stream makes the crate keep counts against a limit.

use remit_wire::{Limits, Settings};
use serde_json::{Value, json};

use crate::{
    framing::{Event, Wire},
    rig::{Rig, call},
    streams::{entry, function, item, one_call, opening},
};

const KIB: usize = 1024;

/// Sends about eight times what the worker may hold, with a call left open, and expects a limit to end the stream.
#[track_caller]
fn meets_a_limit(wire: Wire, events: impl Fn(usize, &str) -> Vec<Event>) {
    let limits = Limits { held_call_bytes: 16 * KIB, held_bytes: 64 * KIB, ..Limits::default() };
    let mut rig = Rig::awaiting(Settings { limits, ..Settings::default() }, wire.path(), &[]);
    rig.push(&wire.frame(&opening(wire)), false);
    rig.push(&wire.frame(&one_call(wire, 0, &call("cat", json!({})))[..1]), false);
    for nth in 1..=64 {
        rig.push(&wire.frame(&events(nth, &format!("{nth:x>8192}"))), false);
        assert!(rig.budget.held() <= limits.held_bytes);
    }
    let faults = &rig.policy.faults;
    assert!(matches!(&faults[..], [fault] if fault.contains("`limits.held_")), "{wire:?}: {faults:?}");
}

#[test]
fn arguments_count() {
    for wire in [Wire::Anthropic, Wire::Chat, Wire::Responses].into_iter().chain(Wire::BEDROCK) {
        meets_a_limit(wire, |nth, text| one_call(wire, nth, &call("cat", json!({"f": text}))));
    }
}

#[test]
fn the_ids_of_chat_calls_count() {
    meets_a_limit(Wire::Chat, |nth, id| vec![entry(json!({"index": nth, "id": id, "function": {"name": "ls"}}))]);
}

#[test]
fn the_messages_of_all_chat_choices_count_together() {
    meets_a_limit(Wire::Chat, |nth, text| {
        let calls: Value = json!([{"id": "a", "function": {"name": "cat", "arguments": text}}]);
        vec![Event::new("", json!({"choices": [{"index": nth, "message": {"tool_calls": calls}}]}))]
    });
}

#[test]
fn finished_items_behind_an_open_one_count() {
    meets_a_limit(Wire::Responses, |nth, text| {
        vec![
            item("added", nth + 1, function(nth + 1, "cat", "")),
            item("done", nth + 1, function(nth + 1, "cat", text)),
        ]
    });
}
