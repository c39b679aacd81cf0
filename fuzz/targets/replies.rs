//! Every framing and dialect reader, on any bytes in any chunks.
//!
//! An input is the wire, the form, a pace, and the body.
#![no_main]

use std::io::Read;

use flate2::{Compression, read::GzEncoder};
use remit_fuzz::framing::{Event, Wire};
use remit_fuzz::late::{Pace, Traffic, play_late, run};
use remit_fuzz::rig::{call, headers};
use remit_fuzz::{lines, slow_judge::SlowJudge, sow, streams::ordinary};
use remit_wire::Refusal;
use serde_json::json;

/// The body is lines of `name<tab>data` to be framed, which gets a fuzzer past checksums and base64.
const EVENTS: u8 = 1;
const TOOL_ERROR: u8 = 2;
const GZIP: u8 = 4;
const WHOLE_PATHS: [&str; 3] = ["/model/m/converse", "/model/m/invoke", "/v1beta/models/m:generateContent"];
const PACE: [u8; 8] = [6, 90, 4, 7, 0, 3, 5, 0];

libfuzzer_sys::fuzz_target!(init: sow(seeds()), |input: &[u8]| {
    let Some(([route, form, pace @ ..], body)) = input.split_first_chunk::<10>() else { return };
    let (wires, route) = (Wire::all(), usize::from(*route));
    let wire = wires[route % wires.len()];
    let path = WHOLE_PATHS.get(route.wrapping_sub(wires.len())).copied().unwrap_or(wire.path());
    let mut traffic = Traffic::reply(path, &if form & EVENTS == 0 { body.to_vec() } else { wire.frame(&events(body)) });
    traffic.settings.refusal = (form & TOOL_ERROR != 0).then_some(Refusal::ToolError);

    let [_, whole] = run(&traffic, Pace([255; 8]), &mut SlowJudge::default());
    play_late(&traffic, Pace(*pace));
    if form & GZIP != 0 {
        let plain = std::mem::take(&mut traffic.reply);
        GzEncoder::new(&plain[..], Compression::none()).read_to_end(&mut traffic.reply).unwrap();
        traffic.reply_head.extend(headers(&[("content-encoding", "gzip")]));
    }
    let [_, split] = run(&traffic, Pace(*pace), &mut SlowJudge::default());
    assert!(whole == split, "whole: {}\nsplit: {}", whole.escape_ascii(), split.escape_ascii());
});

fn events(body: &[u8]) -> Vec<Event> {
    let event = |line: &str| {
        let (name, data) = line.split_once('\t').filter(|(name, _)| name.len() < 256).unwrap_or(("", line));
        Event::new(name, data)
    };
    String::from_utf8_lossy(body).lines().map(event).collect()
}

fn seeds() -> Vec<Vec<u8>> {
    let calls = [call("ls", json!({"f": "a"})), call("rm", json!({"f": "b"})), call("kill", json!({}))];
    let seed = |route: u8, form, body: &[u8]| [&[route, form][..], &PACE, body].concat();
    let mut seeds = Vec::new();
    for (route, wire) in (0..).zip(Wire::all()) {
        for calls in [&calls[..1], &calls[..2], &calls[1..]] {
            let events = ordinary(wire, calls);
            let listed: String = events.iter().map(|event| format!("{}\t{}\n", event.name, event.data)).collect();
            seeds.extend([seed(route, 0, &wire.frame(&events)), seed(route, EVENTS, listed.as_bytes())]);
        }
    }
    for whole in lines(include_str!("../seeds/replies.txt")) {
        seeds.extend((0..15).map(|route| seed(route, 0, whole.as_bytes())));
    }
    seeds
}
