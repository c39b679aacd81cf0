//! No spelling of a key hides a call.

use std::collections::BTreeSet;

use serde_json::json;

use crate::{
    framing::{Event, Wire},
    rig::{Rig, SECRET, call, play},
    streams::{around, entry, ordinary},
};

/// Respells each key of a refused call's stream in turn. `respell` gets the key, and returns what precedes its value.
#[track_caller]
fn hides_nothing(must_be_read: bool, respell: impl Fn(&str) -> String) {
    let calls = [call("cat", json!({"f": SECRET}))];
    for wire in Wire::all() {
        let events = ordinary(wire, &calls);
        let keys = events.iter().flat_map(|event| event.data.split("\":")).filter_map(|text| text.rsplit_once('"'));
        let keys: BTreeSet<_> = keys.map(|(_, key)| key).filter(|key| key.starts_with(char::is_alphabetic)).collect();
        for key in keys.into_iter().filter(|key| key.len() > 2) {
            let respelt =
                |event: &Event| Event::new(&event.name, event.data.replace(&format!("\"{key}\":"), &respell(key)));
            let outcome = Rig::of(wire).play([&wire.frame(&events.iter().map(respelt).collect::<Vec<_>>())[..]]);
            assert!(!outcome.shows(wire, SECRET), "{wire:?}, {}: {}", respell(key), outcome.text());
            assert!(!must_be_read || outcome.policy.refused == calls, "{wire:?}, {}", respell(key));
        }
    }
}

#[test]
fn an_escaped_key_is_read_like_a_plain_one() {
    let escape = |letter: char| format!("\\u{:04x}", u32::from(letter));
    hides_nothing(true, |key| format!("\"{}\":", key.chars().map(escape).collect::<String>()));
}

#[test]
fn a_key_in_another_case_hides_no_call() {
    hides_nothing(false, |key| format!("\"{}\":", key.to_uppercase()));
    hides_nothing(false, |key| format!("\"{}\":", key.replace('s', "\u{17f}").replace('k', "\u{212a}")));
}

#[test]
fn a_repeated_key_hides_no_call() {
    for decoy in ["null", "[]", "{}", "\"text\""] {
        hides_nothing(false, |key| format!("\"{key}\":{decoy},\"{key}\":"));
        hides_nothing(false, |key| format!("\"{key}\":{decoy},\"{}\":", key.to_uppercase()));
    }
}

#[test]
fn arguments_with_two_spellings_of_a_key_are_refused() {
    for arguments in [r#"{"f":"a","f":"b"}"#, r#"{"f":"a","\u0066":"b"}"#, r#"{"f":"a","F":"b"}"#] {
        let found = entry(json!({"index": 0, "id": "a", "function": {"name": "cat", "arguments": arguments}}));
        let outcome = play(Wire::Chat, &around(Wire::Chat, [found]));
        outcome.delivers(Wire::Chat, &[]);
        assert_eq!(outcome.policy.faults.len(), 1, "{arguments}");
    }
}
