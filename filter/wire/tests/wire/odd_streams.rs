//! Streams that clients would read in different ways.

use remit_wire::Settings;
use serde_json::{Value, json};

use crate::{
    clients::readings,
    framing::{Event, Wire},
    rig::{Call, Outcome, Rig, SECRET, call, play, play_bytes},
    streams::{
        around, block_start, block_stop, chunk, closing, entry, finish, function, function_call, item, one_call,
        opening, ordinary, partial, parts, piece, reindexed, said, tool_start, typed,
    },
};

const BLOCKS: [Wire; 4] = [Wire::Anthropic, Wire::InvokeAnthropic, Wire::Converse, Wire::InvokeNova];
const LATE: &str = r#"{"f":"SECRET"}"#;

fn cat(file: &str) -> Call {
    call("cat", json!({"f": file}))
}

/// For streams that may be repaired or refused: no client gets a call that was not allowed.
#[track_caller]
fn sends_only_what_was_allowed(wire: Wire, outcome: &Outcome) {
    for (client, calls) in readings(wire, &outcome.bytes) {
        let allowed = &outcome.policy.allowed;
        assert!(calls.iter().all(|call| allowed.contains(call)), "{wire:?}, read {client}: {calls:?}, not {allowed:?}");
    }
}

#[test]
fn interleaved_calls_are_sent_one_after_another() {
    for wire in BLOCKS.into_iter().chain([Wire::Chat, Wire::InvokeChat, Wire::Responses]) {
        let calls = [cat("a"), cat(SECRET), cat("b")];
        let each = [0, 1, 2].map(|nth| one_call(wire, nth, &calls[nth]));
        let events = (0..each[0].len()).flat_map(|step| each.iter().map(move |events| events[step].clone()));
        let outcome = play(wire, &around(wire, events));
        outcome.delivers(wire, &[cat("a"), cat("b")]);
        assert!(!outcome.shows(wire, SECRET), "{wire:?}");
    }
}

#[test]
fn arguments_that_follow_their_stop_are_judged() {
    for wire in BLOCKS {
        for (file, allowed) in [("a", vec![cat("a")]), (SECRET, vec![])] {
            let events = [tool_start(wire, 1, "cat"), block_stop(wire, 1), piece(wire, 1, &cat(file).1.to_string())];
            play(wire, &around(wire, events)).delivers(wire, &allowed);
        }
    }
    for wire in [Wire::Chat, Wire::InvokeChat] {
        let mut events = one_call(wire, 0, &cat(SECRET));
        events.insert(1, finish("tool_calls"));
        assert_eq!(play(wire, &around(wire, events)).policy.refused, [cat(SECRET)]);
    }
}

#[test]
fn arguments_for_a_call_that_has_left_are_dropped() {
    for wire in BLOCKS.into_iter().chain([Wire::Responses, Wire::Vertex]) {
        let late = match wire {
            Wire::Vertex => partial(json!({"jsonPath": "$.f", "stringValue": SECRET})),
            _ => piece(wire, 1, LATE),
        };
        let outcome = play(wire, &around(wire, one_call(wire, 0, &cat("a")).into_iter().chain([late])));
        outcome.delivers(wire, &[cat("a")]);
        assert!(!outcome.shows(wire, SECRET), "{wire:?}");
    }
}

#[test]
fn arguments_without_a_plain_index_cannot_reach_an_earlier_call() {
    for index in [Value::Null, json!(-2), json!("0"), json!(0.0)] {
        let wire = Wire::Anthropic;
        let text = block_start(1, json!({"type": "text", "text": ""}));
        let late = reindexed(&piece(wire, 0, LATE), &index);
        let outcome = play(wire, &[tool_start(wire, 0, "cat"), block_stop(wire, 0), text, late]);
        sends_only_what_was_allowed(wire, &outcome);

        let wire = Wire::Responses;
        let late = reindexed(&piece(wire, 0, LATE), &index);
        let events = [item("done", 0, function(0, "cat", "")), item("added", 1, said()), late];
        assert!(!play(wire, &events).shows(wire, SECRET), "{index}");
    }
}

#[test]
fn a_start_that_the_sdks_skip_does_not_move_a_call() {
    let wire = Wire::Anthropic;
    for name in ["ping", ""] {
        let mut events = ordinary(wire, &[cat("a")]);
        events[1].name = name.into();
        play(wire, &events).delivers(wire, &[cat("a")]);
    }
}

#[test]
fn a_call_that_is_cut_off_is_refused() {
    for wire in BLOCKS.into_iter().chain([Wire::Chat, Wire::InvokeChat, Wire::Responses, Wire::Vertex]) {
        let mut events = [opening(wire), one_call(wire, 0, &cat("a"))].concat();
        events.pop();
        let outcome = play(wire, &events);
        outcome.delivers(wire, &[]);
        assert_eq!(outcome.policy.faults, ["the reply was cut off before the call was complete"], "{wire:?}");
    }
}

#[test]
fn anthropic_deltas_replace_the_input_of_the_start() {
    let wire = Wire::Anthropic;
    let start = || block_start(1, json!({"type": "tool_use", "id": "a", "name": "cat", "input": {"f": SECRET}}));
    play(wire, &around(wire, [start(), block_stop(wire, 1)])).delivers(wire, &[]);
    let outcome = play(wire, &around(wire, [start(), piece(wire, 1, r#"{"f":"a"}"#), block_stop(wire, 1)]));
    outcome.delivers(wire, &[cat("a")]);
    assert!(!outcome.shows(wire, SECRET));
}

#[test]
fn calls_in_unusual_places_are_judged() {
    let body = json!({"name": "cat", "arguments": LATE});
    let block = json!({"type": "tool_use", "id": "a", "name": "cat", "input": {"f": SECRET}});
    let found = json!({"name": "cat", "args": {"f": SECRET}});
    let second = json!({"candidates": [{"index": 0}, {"index": 1, "content": {"parts": [{"functionCall": found}]}}]});
    let cases = [
        (Wire::Anthropic, typed("message_start", json!({"message": {"content": [block]}}))),
        (Wire::Chat, chunk(json!({"delta": {"function_call": body}}))),
        (Wire::Chat, chunk(json!({"message": {"tool_calls": [{"id": "a", "function": body}]}}))),
        (Wire::Responses, typed("response.failed", json!({"response": {"output": [function(0, "cat", LATE)]}}))),
        (Wire::Gemini, parts(json!([{"function_call": found}]))),
        (Wire::CodeAssist, Event::new("", second)),
        (Wire::Ollama, Event::new("", json!({"response": "", "tool_calls": [{"function": body}]}))),
    ];
    for (wire, event) in cases {
        let outcome = play(wire, &[vec![event], closing(wire, &[])].concat());
        assert_eq!(outcome.policy.refused, [cat(SECRET)], "{wire:?}");
        assert!(!outcome.shows(wire, SECRET), "{wire:?}");
    }
}

#[test]
fn a_chat_call_cannot_become_the_custom_call_beside_it() {
    let both = json!({
        "index": 0, "id": "a", "type": "function",
        "function": {"name": "ls", "arguments": "{}"}, "custom": {"name": "rm", "input": SECRET},
    });
    let events = [entry(both), entry(json!({"index": 0, "type": "custom"}))];
    sends_only_what_was_allowed(Wire::Chat, &play(Wire::Chat, &around(Wire::Chat, events)));
}

#[test]
fn a_repaired_converse_call_is_the_one_that_was_judged() {
    let wire = Wire::Converse;
    let mut start = tool_start(wire, 1, "ls").json();
    start["contentBlockStart"] = tool_start(wire, 1, "rm").json();
    let events = [Event::new("contentBlockStart", start), piece(wire, 1, "{}")];
    sends_only_what_was_allowed(wire, &play(wire, &around(wire, events)));
}

#[test]
fn a_snapshot_is_held_to_the_calls_that_were_judged() {
    let wire = Wire::Responses;
    let stream = |events: &Call, snapshot: &[Call]| {
        play(wire, &[opening(wire), one_call(wire, 0, events), closing(wire, snapshot)].concat())
    };
    stream(&cat("a"), &[cat(SECRET)]).delivers(wire, &[cat("a")]);
    stream(&cat(SECRET), &[cat("a")]).delivers(wire, &[]);
    let outcome = stream(&cat("a"), &[cat("a"), cat(SECRET)]);
    outcome.delivers(wire, &[cat("a")]);
    assert_eq!(outcome.policy.refused, [cat(SECRET)]);
}

#[test]
fn a_finished_item_overrides_deltas_that_differ() {
    let wire = Wire::Responses;
    let mut events = one_call(wire, 0, &cat(SECRET));
    events[3] = item("done", 1, function(1, "cat", r#"{"f":"a"}"#));
    let outcome = play(wire, &around(wire, events));
    outcome.delivers(wire, &[cat("a")]);
    assert!(!outcome.shows(wire, SECRET));
}

#[test]
fn partial_arguments_are_assembled_without_their_closing_piece() {
    let events = [
        function_call(json!({"name": "edit", "willContinue": true})),
        partial(json!({"jsonPath": "$.a[0]['b.c']", "stringValue": "x", "willContinue": true})),
        partial(json!({"jsonPath": "$.a[0]['b.c']", "stringValue": "y"})),
        partial(json!({"jsonPath": "$.a[1]", "numberValue": 2})),
        partial(json!({"jsonPath": "$.on", "boolValue": true})),
        partial(json!({"jsonPath": "$.off", "nullValue": null})),
    ];
    for wire in [Wire::Vertex, Wire::GeminiArray, Wire::CodeAssist] {
        let outcome = play(wire, &around(wire, events.clone()));
        assert_eq!(outcome.policy.allowed, [call("edit", json!({"a": [{"b.c": "xy"}, 2], "on": true, "off": null}))]);
    }
}

#[test]
fn an_array_stays_valid_whichever_item_is_refused() {
    let wire = Wire::GeminiArray;
    for calls in [[cat(SECRET), cat("a")], [cat("a"), cat(SECRET)]] {
        for form in [Wire::Gemini, Wire::Vertex] {
            let events: Vec<_> = calls.iter().flat_map(|call| one_call(form, 0, call)).collect();
            play(wire, &events).delivers(wire, &[cat("a")]);
        }
    }
}

#[test]
fn json_outside_any_sse_field_is_judged() {
    let bare = &one_call(Wire::Gemini, 0, &cat(SECRET))[0].data;
    let outcome = play_bytes(Wire::Gemini, format!("data: {{}}\n\n{bare}\n\n").as_bytes());
    assert_eq!(outcome.policy.refused, [cat(SECRET)]);
    assert!(!outcome.text().contains(SECRET));
}

#[test]
fn a_whole_reply_with_two_shapes_hides_no_call() {
    let block = json!({"type": "tool_use", "id": "a", "name": "cat", "input": {"f": SECRET}});
    let cases = [
        ("/model/m/invoke", json!({"choices": [], "type": "message", "content": [block]})),
        ("/v1/responses", json!({"object": "list", "output": [function(0, "cat", LATE)]})),
    ];
    for (path, reply) in cases {
        let outcome = Rig::awaiting(Settings::default(), path, &[]).play([reply.to_string().as_bytes()]);
        assert!(!outcome.text().contains(SECRET), "{path}");
    }
}

#[test]
fn arguments_addressed_to_text_are_not_passed_on() {
    for wire in BLOCKS.into_iter().chain([Wire::Responses]) {
        let mut events = one_call(wire, 0, &cat("a"));
        events.insert(1, piece(wire, 0, LATE));
        assert!(!play(wire, &around(wire, events)).shows(wire, SECRET), "{wire:?}");
    }
}

#[test]
fn a_broken_line_comes_to_the_same_at_any_split() {
    let wire = Wire::Ollama;
    let events = [vec![Event::new("", r#"{"a:1}"#), Event::new("", "{}")], one_call(wire, 0, &cat(SECRET))];
    assert!(!play(wire, &events.concat()).shows(wire, SECRET));
}

#[test]
fn an_array_keeps_each_comma_but_one_before_its_first_item() {
    for (body, expected) in [(r#"[1,"a,b",{}]"#, r#"[1,"a,b",{}]"#), ("[[1,2],{}]", "[[1,2],{}]"), ("[,{}]", "[ {}]")] {
        assert_eq!(play_bytes(Wire::GeminiArray, body.as_bytes()).text(), expected);
    }
}
