//! What holds for every stream, ordinary or damaged. Each play also checks that the budget returns to zero.

use std::ops::Range;

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::json;

use crate::{
    clients::readings,
    damage::{Damage, damaged},
    framing::Wire,
    late::{Pace, Traffic, assert_withholds, play_late},
    rig::{Call, Outcome, Rig, SECRET, call},
    streams::ordinary,
};

fn wires() -> impl Strategy<Value = Wire> {
    prop::sample::select(Wire::all())
}

/// Each call that the policy refuses has a secret of its own.
fn calls() -> impl Strategy<Value = Vec<Call>> {
    let one = (prop::sample::select(&["ls", "cat", "read_file"][..]), "[a-c \"\\\\{}\\]\né😀]{0,6}", any::<bool>());
    prop::collection::vec(one, 1..4).prop_map(|calls| {
        let file = |text, refused, nth| if refused { format!("{SECRET}{nth}") } else { text };
        let calls = calls.into_iter().enumerate();
        calls.map(|(nth, (name, text, refused))| call(name, json!({"f": file(text, refused, nth)}))).collect()
    })
}

fn damages(count: Range<usize>) -> impl Strategy<Value = Vec<Damage>> {
    prop::collection::vec(any::<[u8; 3]>().prop_map(Damage), count)
}

/// Plays a body in one chunk and in chunks of `size`, which must come to the same.
fn play(wire: Wire, body: &[u8], size: usize) -> Outcome {
    let (whole, split) = (Rig::of(wire).play([body]), Rig::of(wire).play(body.chunks(size)));
    assert!(
        whole == split,
        "{:?}\nwhole: {:?}\nsplit: {:?}",
        String::from_utf8_lossy(body),
        whole.text(),
        split.text()
    );
    whole
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, cases: 1024, ..Default::default() })]

    #[test]
    fn an_ordinary_stream_loses_only_its_refused_calls(wire in wires(), calls in calls(), size in 1..200usize) {
        let body = wire.frame(&ordinary(wire, &calls));
        let outcome = play(wire, &body, size);
        let allowed: Vec<_> = calls.iter().filter(|call| !call.1.to_string().contains(SECRET)).cloned().collect();
        outcome.delivers(wire, &allowed);
        prop_assert!(!outcome.shows(wire, SECRET));
        prop_assert_eq!(outcome.bytes == body, allowed == calls);
        prop_assert_eq!(outcome.shows(wire, "[remit] refused"), allowed != calls);
    }

    #[test]
    fn clients_of_a_damaged_stream_get_the_calls_that_were_allowed(
        wire in wires(), calls in calls(), damages in damages(1..4), size in 1..200usize,
    ) {
        let events = damaged(ordinary(wire, &calls), &damages);
        let outcome = play(wire, &wire.frame(&events), size);
        let (allowed, story) = (&outcome.policy.allowed, format!("{events:?}\n{:?}", outcome.text()));
        for (client, read) in readings(wire, &outcome.bytes) {
            // A call may be in the events of a Responses stream or in its snapshot alone.
            let fits = if wire == Wire::Responses { read.iter().all(|call| allowed.contains(call)) } else { read == *allowed };
            prop_assert!(fits, "read {client}: {read:?}, not {allowed:?}\n{story}");
        }
        for secret in outcome.policy.refused.iter().filter_map(|(_, arguments)| arguments["f"].as_str()) {
            prop_assert!(!outcome.shows(wire, secret), "{story}");
        }
    }

    #[test]
    fn damaged_bytes_come_to_the_same_at_any_split(
        wire in wires(),
        calls in calls(),
        edits in prop::collection::vec((any::<Index>(), 0..3usize, prop::sample::select(&b"\r\n\"\\{}[],: \0\xffa"[..])), 1..4),
        size in 1..200usize,
    ) {
        let mut body = wire.frame(&ordinary(wire, &calls));
        for (at, length, byte) in edits {
            let at = at.index(body.len() - length);
            body.splice(at..at + length, [byte]);
        }
        play(wire, &body, size);
    }

    #[test]
    fn late_verdicts_give_the_same_stream_as_prompt_ones(
        wire in wires(), calls in calls(), damages in damages(0..3), pace: [u8; 8],
    ) {
        let body = wire.frame(&damaged(ordinary(wire, &calls), &damages));
        assert_withholds(wire, &play_late(&Traffic::reply(wire.path(), &body), Pace(pace)));
    }

    #[test]
    fn late_verdicts_give_the_same_mcp_request_as_prompt_ones(calls in calls(), pace: [u8; 8]) {
        let batch = Traffic::batch(&calls);
        let played = play_late(&batch, Pace(pace));
        let is_allowed = played.policy.allowed.len() == calls.len();
        prop_assert_eq!(played.upstream, if is_allowed { batch.request } else { Vec::new() });
        prop_assert_eq!(played.client.is_empty(), is_allowed);
    }
}

/// The unfinished first call keeps the second from being judged until the stream ends.
#[test]
fn a_call_can_wait_in_a_stream_that_is_cut_inside_a_later_event() {
    let event = |step, index, arguments| {
        let item =
            json!({"type": "function_call", "call_id": format!("c{index}"), "name": "ls", "arguments": arguments});
        format!(
            "data: {}\n\n",
            json!({"type": format!("response.output_item.{step}"), "output_index": index, "item": item})
        )
    };
    let half = r#"data: {"type":"response.output_item.done","item":{"type":"function_call""#;
    let body = [event("added", 0, ""), event("added", 1, ""), event("done", 1, r#"{"f":"a"}"#), half.into()].concat();
    let played = play_late(&Traffic::reply("/v1/responses", body.as_bytes()), Pace([255, 255, 4, 3, 3, 3, 3, 3]));
    assert_eq!(played.policy.allowed, [call("ls", json!({"f": "a"}))]);
}
