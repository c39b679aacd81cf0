//! No refused call survives in the output, however the stream is damaged and whenever the verdicts come.
//!
//! An input is the wire, four calls, a pace, and damage.
#![no_main]

use remit_fuzz::damage::{Damage, damaged};
use remit_fuzz::late::{Pace, Traffic, assert_withholds, play_late};
use remit_fuzz::rig::{Call, SECRET, call};
use remit_fuzz::{framing::Wire, sow, streams::ordinary};
use serde_json::json;

libfuzzer_sys::fuzz_target!(init: sow((0..13).map(|wire| [wire, 1, 2, 9, 0, 20, 90, 4, 7, 0, 3, 5, 0])), |input: &[u8]| {
    let Some(([wire, a, b, c, d, pace @ ..], damages)) = input.split_first_chunk::<13>() else { return };
    let calls: Vec<_> = [a, b, c, d].into_iter().enumerate().filter_map(|(nth, byte)| one_call(nth, *byte)).collect();
    let Some(&wire) = Wire::all().get(usize::from(*wire) % 13) else {
        let batch = Traffic::batch(&calls);
        let played = play_late(&batch, Pace(*pace));
        return assert_eq!(played.upstream.is_empty(), played.policy.allowed.len() < calls.len());
    };
    let damages: Vec<_> = damages.as_chunks().0.iter().copied().map(Damage).take(12).collect();
    let body = wire.frame(&damaged(ordinary(wire, &calls), &damages));
    assert_withholds(wire, &play_late(&Traffic::reply(wire.path(), &body), Pace(*pace)));
});

fn one_call(nth: usize, byte: u8) -> Option<Call> {
    let text = ["a", "\"}\\", "é😀\n", &"long ".repeat(150)][usize::from(byte / 8) % 4].to_owned();
    Some(match byte % 8 {
        0 => return None,
        2 | 3 => call("cat", json!({"f": format!("{SECRET}{nth}")})),
        4 => call("rm", json!({"f": text})),
        5 => call("kill", json!({"f": text})),
        _ => call("ls", json!({"f": text})),
    })
}
