//! Faults that were reported against other gateways and SDKs, each tried wherever its kind can occur.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use remit_wire::{Flow, Head, Settings};
use serde_json::{Value, json};

use crate::{
    framing::{Event, Wire},
    rig::{Call, Rig, SECRET, call, headers, play, play_bytes, play_every_split},
    streams::{
        TEXT, around, block_start, block_stop, closing, entry, finish, one_call, opening, ordinary, reindexed, typed,
    },
};

const INDEXED: [Wire; 7] = [
    Wire::Anthropic,
    Wire::Chat,
    Wire::Responses,
    Wire::Converse,
    Wire::InvokeAnthropic,
    Wire::InvokeNova,
    Wire::InvokeChat,
];

fn bare(name: &str) -> Call {
    call(name, json!({}))
}

fn refused_then_allowed() -> [Call; 2] {
    [call("rm", json!({"f": SECRET})), call("cat", json!({"f": "café"}))]
}

fn chat(entries: impl IntoIterator<Item = Value>) -> Vec<u8> {
    Wire::Chat.frame(&entries.into_iter().map(entry).chain(closing(Wire::Chat, &[])).collect::<Vec<_>>())
}

fn named(id: &str, name: &str, arguments: &str) -> Value {
    json!({"index": 0, "id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn split_name() -> [Value; 2] {
    [named("a", "read_", ""), json!({"index": 0, "function": {"name": "file", "arguments": "{}"}})]
}

/// Rewrites the text of each SSE dialect's stream. It must be read as before, and pass unchanged when allowed.
#[track_caller]
fn sse_reads_the_same(respell: impl Fn(String) -> String) {
    let calls = refused_then_allowed();
    for wire in Wire::SSE {
        let body = |calls| respell(String::from_utf8(wire.frame(&ordinary(wire, calls))).unwrap());
        let outcome = play_bytes(wire, body(&calls).as_bytes());
        outcome.delivers(wire, &calls[1..]);
        assert!(!outcome.text().contains(SECRET), "{wire:?}");
        assert_eq!(play_bytes(wire, body(&calls[1..]).as_bytes()).text(), body(&calls[1..]));
    }
}

#[test]
fn calls_without_an_index_stay_apart() {
    let whole = |id, name| json!({"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}});
    let calls = [bare("ls"), bare("pwd")];
    play_every_split(Wire::Chat, &chat([whole("a", "ls"), whole("b", "pwd")])).delivers(Wire::Chat, &calls);
    for wire in INDEXED {
        let events = calls.iter().enumerate().flat_map(|(nth, call)| one_call(wire, nth, call));
        play(wire, &around(wire, events.map(|event| reindexed(&event, &Value::Null)))).delivers(wire, &calls);
    }
}

#[test]
fn a_repeated_id_and_name_are_sent_once() {
    let outcome = play_every_split(Wire::Chat, &chat([named("a", "ls", "{"), named("a", "ls", "}")]));
    outcome.delivers(Wire::Chat, &[bare("ls")]);
    assert_eq!(outcome.text().matches(r#""id":"a""#).count(), 1);
    for wire in [Wire::Anthropic, Wire::Converse, Wire::InvokeAnthropic, Wire::InvokeNova, Wire::Responses] {
        let mut events = one_call(wire, 0, &bare("ls"));
        events.insert(2, events[0].clone());
        let outcome = play(wire, &around(wire, events));
        outcome.delivers(wire, &[bare("ls")]);
        assert!(outcome.policy.faults.is_empty(), "{wire:?}: {:?}", outcome.policy.faults);
    }
}

#[test]
fn a_split_name_is_judged_and_sent_whole() {
    play_every_split(Wire::Chat, &chat(split_name())).delivers(Wire::Chat, &[bare("read_file")]);
    for wire in [Wire::Chat, Wire::InvokeChat] {
        let entries = [named("a", "r", ""), json!({"index": 0, "function": {"name": "m", "arguments": "{}"}})];
        let outcome = play(wire, &around(wire, entries.map(entry)));
        outcome.delivers(wire, &[]);
        assert_eq!(outcome.policy.refused, [bare("rm")]);
    }
}

#[test]
fn every_line_ending_ends_an_event() {
    for ending in ["\r\n", "\r"] {
        let data = r#"data: {"candidates":[{"content":{"parts":[{"functionCall":{"name":"ls","args":{}}}]}}]}"#;
        play_every_split(Wire::Gemini, [data, ending, ending].concat().as_bytes())
            .delivers(Wire::Gemini, &[bare("ls")]);
        sse_reads_the_same(|body| body.replace('\n', ending));
    }
    let calls = refused_then_allowed();
    let lines = String::from_utf8(Wire::Ollama.frame(&ordinary(Wire::Ollama, &calls))).unwrap();
    play_every_split(Wire::Ollama, lines.replace('\n', "\r\n").as_bytes()).delivers(Wire::Ollama, &calls[1..]);
}

#[test]
fn a_field_needs_no_space_after_its_colon() {
    sse_reads_the_same(|body| body.replace("data: ", "data:").replace("event: ", "event:"));
    let answer = b"event:message\ndata:{\"jsonrpc\":\"2.0\",\"id\":4,\"result\":{\"tools\":[]}}\n\n";
    for at in 0..=answer.len() {
        let accept = [("accept", "text/event-stream")];
        let mut rig = Rig::open(Settings::default(), "GET tools.test/sse", &accept).unwrap().unwrap();
        let head = headers(&[(":status", "200"), ("content-type", "text/event-stream")]);
        rig.exchange.reply_head(Head(&head), &mut rig.policy).unwrap();
        assert!(rig.exchange.reads_reply_body());
        assert_eq!(rig.play([&answer[..at], &answer[at..]]).bytes, answer);
    }
}

#[test]
fn a_byte_order_mark_hides_no_call() {
    let body = [&b"\xef\xbb\xbf"[..], &chat([named("a", "rm", "{}")])].concat();
    let outcome = play_every_split(Wire::Chat, &body);
    outcome.delivers(Wire::Chat, &[]);
    assert_eq!(outcome.policy.refused, [bare("rm")]);
}

#[test]
fn a_comment_passes_at_once_and_stays_a_comment() {
    let comment = b": waiting\n\n";
    let body = [&comment[..], &chat([named("a", "ls", "{}")])].concat();
    let outcome = play_every_split(Wire::Chat, &body);
    outcome.delivers(Wire::Chat, &[bare("ls")]);
    assert_eq!(outcome.bytes, body);
    for wire in Wire::SSE {
        assert_eq!(Rig::of(wire).push(comment, false), comment, "{wire:?}");
    }
    sse_reads_the_same(|body| body.replace("\n\n", "\n\n: waiting\n\n"));
}

#[test]
fn gzip_is_decoded_as_one_stream() {
    let calls = refused_then_allowed();
    let mut cases = vec![(Wire::Chat, chat(split_name()), bare("read_file"))];
    cases.extend(Wire::all().into_iter().map(|wire| (wire, wire.frame(&ordinary(wire, &calls)), calls[1].clone())));
    for (wire, body, allowed) in cases {
        let (mut encoder, mut chunks) = (GzEncoder::new(Vec::new(), Compression::fast()), Vec::new());
        for line in body.split_inclusive(|byte| *byte == b'\n') {
            encoder.write_all(line).and_then(|()| encoder.flush()).unwrap();
            chunks.push(std::mem::take(encoder.get_mut()));
        }
        chunks.push(encoder.finish().unwrap());
        let rig = || Rig::awaiting(Settings::default(), wire.path(), &[("content-encoding", "gzip")]);
        let outcome = rig().play(chunks.iter().map(Vec::as_slice));
        outcome.delivers(wire, &[allowed]);
        assert_eq!(rig().play(chunks.concat().chunks(1)), outcome, "{wire:?}");
    }
}

#[test]
fn identity_is_asked_for_and_an_unknown_coding_is_refused() {
    for wire in Wire::all() {
        let mut rig = Rig::open(Settings::default(), &format!("POST llm.test{}", wire.path()), &[]).unwrap().unwrap();
        let edits = rig.exchange.request_head(Head(&headers(&[("accept-encoding", "br")])), &mut rig.policy);
        assert_eq!(edits, Ok(vec![("accept-encoding", Some("identity"))]), "{wire:?}");
        assert_eq!(rig.send("{}"), Flow::Unchanged);
        let head = headers(&[(":status", "200"), ("content-encoding", "br")]);
        assert_eq!(rig.exchange.reply_head(Head(&head), &mut rig.policy).unwrap_err().status, 502);
        assert_eq!(rig.policy.faults, [r#"the content encoding "br" is not supported"#]);
    }
}

#[test]
fn a_character_or_a_frame_may_be_split_anywhere() {
    let calls = &refused_then_allowed()[1..];
    for wire in Wire::all() {
        let body = wire.frame(&ordinary(wire, calls));
        let outcome = play_every_split(wire, &body);
        outcome.delivers(wire, calls);
        assert_eq!(outcome.bytes, body, "{wire:?}");
    }
}

#[test]
fn a_call_is_found_whatever_the_finish_reasons_say() {
    for (name, allowed) in [("ls", vec![bare("ls")]), ("rm", vec![])] {
        let events = [entry(named("a", name, "{}")), finish("tool_calls"), finish("stop"), Event::new("", "[DONE]")];
        let outcome = play_every_split(Wire::Chat, &Wire::Chat.frame(&events));
        outcome.delivers(Wire::Chat, &allowed);
        assert_eq!(outcome.text().matches(r#""finish_reason":""#).count(), 2);
    }
    let calls = refused_then_allowed();
    for wire in INDEXED.into_iter().filter(|wire| *wire != Wire::Responses) {
        let mut events = ordinary(wire, &calls);
        let ending = closing(wire, &[]).remove(0);
        let second = ending.data.replace("tool_use", "end_turn").replace("tool_calls", "stop");
        events.insert(events.len() - 1, Event::new(&ending.name, second));
        play(wire, &events).delivers(wire, &calls[1..]);
    }
}

#[test]
fn the_client_hears_keep_alives_and_nothing_of_a_held_call() {
    let whole_calls = [Wire::Gemini, Wire::GeminiArray, Wire::CodeAssist, Wire::Ollama];
    for wire in Wire::all().into_iter().filter(|wire| !whole_calls.contains(wire)) {
        let (mut rig, events) = (Rig::of(wire), one_call(wire, 0, &call("write", json!({"f": SECRET}))));
        let mut heard = rig.push(&wire.frame(&opening(wire)), false);
        let (opened, mut last_ms) = (heard.clone(), 0);
        assert_eq!(opened, wire.frame(&opening(wire)), "{wire:?}: {TEXT} must not wait");
        for second in 0..200 {
            rig.policy.now_ms = second * 1000;
            let sent = rig.push(&wire.frame(&[events[second.min(1) as usize].clone()]), false);
            last_ms = if sent.is_empty() { last_ms } else { rig.policy.now_ms };
            assert!(rig.policy.now_ms - last_ms <= 15_000, "{wire:?} is silent at {second} s");
            heard.extend(sent);
        }
        for event in wire.unframe(&heard[opened.len()..]) {
            let is_ignored = match wire {
                Wire::Anthropic => event.name == "ping",
                Wire::Vertex => event.json()["candidates"][0]["content"]["parts"] == json!([{"text": ""}]),
                _ => event.data == "{}",
            };
            assert!(is_ignored, "{wire:?}: {event:?}");
        }
        assert!(
            wire != Wire::Vertex || !String::from_utf8_lossy(&heard).contains("\n:"),
            "Google's SDK fails on comments"
        );
    }
}

#[test]
fn a_refusal_keeps_its_block_index() {
    let (wire, calls) = (Wire::Anthropic, [bare("rm"), bare("ls")]);
    let thinking = [block_start(0, json!({"type": "thinking", "thinking": ""})), block_stop(wire, 0)];
    let mut events = ordinary(wire, &calls);
    events.splice(..4, [typed("message_start", json!({"message": {"content": []}}))].into_iter().chain(thinking));
    let outcome = play_every_split(wire, &wire.frame(&events));
    outcome.delivers(wire, &calls[1..]);
    let sent: Vec<_> = wire.unframe(&outcome.bytes).iter().map(Event::json).collect();
    let kinds: Vec<_> = sent.iter().filter_map(|event| event["content_block"]["type"].as_str()).collect();
    assert_eq!(kinds, ["thinking", "text", "tool_use"]);
    let indices: Vec<_> = sent.iter().filter_map(|event| event["index"].as_u64()).collect();
    assert_eq!(indices, [0, 0, 1, 1, 1, 2, 2, 2, 2]);
    assert!(outcome.shows(wire, r#""stop_reason":"tool_use""#));
}

#[test]
fn calls_under_a_wrong_or_reused_index_are_renumbered() {
    let calls = [call("cat", json!({"f": "a"})), bare("rm"), call("ls", json!({"f": "b"}))];
    for (wire, index) in INDEXED.into_iter().flat_map(|wire| [0, 1, 7].map(|index| (wire, json!(index)))) {
        let events = calls.iter().enumerate().flat_map(|(nth, call)| one_call(wire, nth, call));
        let outcome = play(wire, &around(wire, events.map(|event| reindexed(&event, &index))));
        outcome.delivers(wire, &[calls[0].clone(), calls[2].clone()]);
    }
}
