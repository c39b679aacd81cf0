//! Routes, headers, request bodies, the conversations in them, and MCP.
//!
//! An input is a pace, then `method host path`, headers, a blank line, the body, a form feed, and the reply.
#![no_main]

use remit_fuzz::late::{Pace, Traffic, play_late, run};
use remit_fuzz::{lines, slow_judge::SlowJudge, sow};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(init: sow(seeds()), |input: &[u8]| {
    let Some((pace, rest)) = input.split_first_chunk() else { return };
    let traffic = traffic(rest);
    let [upstream, _] = run(&traffic, Pace(*pace), &mut SlowJudge::default());
    let is = |at: usize, value: &str| traffic.request_head.get(at).is_some_and(|it| it.1 == value.as_bytes());
    if is(0, "POST") && is(1, "mcp.test") && is(2, "/mcp") && traffic.request_head.len() == 3 {
        // A server that reads the first value and ignores the rest.
        let sent = serde_json::Deserializer::from_slice(&upstream).into_iter::<Value>().next().and_then(Result::ok);
        for message in sent.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)) {
            assert!(message["method"] != "tools/call" || message["params"]["name"] != "rm", "{message} went upstream");
        }
    }
    // In one chunk: a body that goes on after its JSON has been sent by then, unless a call waits.
    let mut pace = *pace;
    pace[0] = u8::MAX;
    play_late(&traffic, Pace(pace));
});

fn traffic(input: &[u8]) -> Traffic {
    let (head, rest) = input.split_at(input.windows(2).position(|it| it == b"\n\n").unwrap_or(input.len()));
    let mut bodies = rest.get(2..).unwrap_or_default().splitn(2, |byte| *byte == b'\x0c');
    let mut head = head.split(|byte| *byte == b'\n');
    let start = head.next().unwrap_or_default().splitn(3, |byte| *byte == b' ').map(<[u8]>::to_vec);
    let fields = head.map(|line| {
        let (name, value) = line.split_at(line.iter().position(|byte| *byte == b':').unwrap_or(line.len()));
        (String::from_utf8_lossy(name).to_lowercase(), value.get(1..).unwrap_or_default().to_vec())
    });
    let request_head = [":method", ":authority", ":path"].map(String::from).into_iter().zip(start).chain(fields);
    let request = bodies.next().unwrap_or_default().to_vec();
    let mut traffic = Traffic::reply("", bodies.next().unwrap_or_default());
    if traffic.reply.starts_with(b"event") {
        traffic.reply_head.push(("content-type".into(), "text/event-stream".into()));
    }
    Traffic { request_head: request_head.collect(), request, ..traffic }
}

/// Each request comes with each whole reply, so that some call makes the judge read its conversation.
fn seeds() -> Vec<Vec<u8>> {
    let replies = || lines(include_str!("../seeds/replies.txt"));
    let seed = |request: &str, reply| format!("\x20\x7f\x04\x07\0\x03\x05\0{request}\x0c{reply}").into();
    let requests = lines(include_str!("../seeds/requests.txt"));
    requests.flat_map(|request| replies().map(move |reply| seed(&request, reply))).collect()
}
