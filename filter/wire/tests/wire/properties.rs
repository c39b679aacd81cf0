//! What holds for every stream, ordinary or damaged. Each play also checks that the budget returns to zero.

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{
    clients::readings,
    framing::{Event, Wire},
    rig::{Call, Outcome, Rig, SECRET, call},
    streams::{ordinary, reindexed},
};

#[derive(Clone, Debug)]
enum Damage {
    Drop,
    Repeat(Index),
    Move(Index),
    Reindex(Value),
    Cut,
}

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

fn damages() -> impl Strategy<Value = Vec<(Index, Damage)>> {
    let damage = prop_oneof![
        2 => Just(Damage::Drop),
        2 => any::<Index>().prop_map(Damage::Repeat),
        2 => any::<Index>().prop_map(Damage::Move),
        2 => prop::option::of(0..5u8).prop_map(|index| Damage::Reindex(json!(index))),
        1 => Just(Damage::Cut),
    ];
    prop::collection::vec((any::<Index>(), damage), 1..4)
}

fn damaged(mut events: Vec<Event>, damages: &[(Index, Damage)]) -> Vec<Event> {
    for (at, damage) in damages {
        let (count, at) = (events.len(), at.index(events.len()));
        match damage {
            Damage::Drop if count == 1 => {}
            Damage::Drop => drop(events.remove(at)),
            Damage::Repeat(to) => events.insert(to.index(count + 1), events[at].clone()),
            Damage::Move(to) => {
                let event = events.remove(at);
                events.insert(to.index(count), event);
            }
            Damage::Reindex(index) => events[at] = reindexed(&events[at], index),
            Damage::Cut => events.truncate(at + 1),
        }
    }
    events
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
        wire in wires(), calls in calls(), damages in damages(), size in 1..200usize,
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
}
