//! Plays an exchange as the filter would, once with late verdicts and once with the same verdicts given at once.

use std::rc::Rc;

use remit_wire::{Budget, Exchange, Flow, Head, Settings, Side, Verdict};
use serde_json::{Value, json};

use crate::{
    clients::readings,
    framing::Wire,
    rig::{Call, Policy, SECRET, headers},
    slow_judge::SlowJudge,
};

pub struct Traffic {
    pub request_head: Vec<(String, Vec<u8>)>,
    pub request: Vec<u8>,
    pub reply_head: Vec<(String, Vec<u8>)>,
    pub reply: Vec<u8>,
    pub settings: Settings,
}

/// The sizes of two chunks that alternate, `hold_bytes`, and the delays of five verdicts. Any bytes will do.
#[derive(Clone, Copy, Debug)]
pub struct Pace(pub [u8; 8]);

/// What each end got, and what was judged.
pub struct Played {
    pub upstream: Vec<u8>,
    pub client: Vec<u8>,
    pub policy: Policy,
}

impl Traffic {
    pub fn reply(path: &str, body: &[u8]) -> Self {
        Self::post(path, r#"{"model":"m","input":"Hi","messages":[{"role":"user","content":"Hi"}]}"#, body)
    }

    pub fn batch(calls: &[Call]) -> Self {
        let message = |(id, (name, arguments)): (usize, &Call)| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        Self::post("/mcp", &calls.iter().enumerate().map(message).collect::<Value>().to_string(), b"")
    }

    fn post(path: &str, request: &str, reply: &[u8]) -> Self {
        Self {
            request_head: headers(&[(":method", "POST"), (":authority", "service.test"), (":path", path)]),
            request: request.into(),
            reply_head: headers(&[(":status", "200")]),
            reply: reply.into(),
            settings: Settings::default(),
        }
    }
}

impl Pace {
    /// The last chunk is empty half the time, as it often is in Envoy.
    fn chunks(self, mut body: &[u8]) -> Vec<&[u8]> {
        let [first, second, hold, ..] = self.0;
        let sizes = [first, second].map(|size| if size > 200 { usize::MAX } else { usize::from(size) + 1 });
        let mut chunks: Vec<_> =
            sizes.iter().cycle().map_while(|size| body.split_off(..body.len().min(*size).max(1))).collect();
        chunks.extend((hold % 2 == 0 || chunks.is_empty()).then_some(&[][..]));
        chunks
    }

    /// The smaller holds leave no room, or little, beside a refusal.
    fn judge(self) -> SlowJudge {
        let [_, _, hold, delays @ ..] = self.0;
        let hold_bytes = [0, 4_400, 4_800, 5_600, 32 << 10, 32 << 10, 1 << 20][usize::from(hold) % 7];
        let delays = delays.map(|delay| [0, 0, 1, 2, 3, 9, 40, 255][usize::from(delay) % 8]).into();
        SlowJudge { delays, hold_bytes, ..SlowJudge::default() }
    }
}

/// Asserts that waiting changes no byte, that each call is judged once, and that no body outgrows its placeholder.
pub fn play_late(traffic: &Traffic, pace: Pace) -> Played {
    let mut slow = pace.judge();
    let late = run(traffic, pace, &mut slow);
    let mut prompt = SlowJudge { script: slow.rulings.clone(), ..SlowJudge::default() };
    let at_once = run(traffic, pace, &mut prompt);
    if slow
        .policy
        .faults
        .iter()
        .any(|fault| fault.contains("the rest of the reply is larger than `console.hold_bytes`"))
    {
        assert!(at_once[1].len() > slow.hold_bytes.min(16 << 10), "a reply that fits was cut off");
    } else {
        let show = |ends: &[Vec<u8>; 2]| ends.each_ref().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        assert!(late == at_once, "late: {:?}\nat once: {:?}", show(&late), show(&at_once));
        // A provisional refusal lets the reading go on to calls that a kill or a fault then makes moot.
        let is_cut_short = prompt.rulings.iter().any(|(_, verdict)| matches!(verdict, Verdict::Kill(_)))
            || !prompt.policy.faults.is_empty();
        let judged_again = |(call, _): &(String, _)| prompt.rulings.iter().any(|(other, _)| other == call);
        assert!(prompt.script.iter().all(|extra| is_cut_short && !judged_again(extra)), "twice: {:?}", prompt.script);
        assert_eq!(slow.rulings.len(), prompt.rulings.len() + prompt.script.len(), "a call was not judged");
        assert_eq!(slow.summaries, prompt.summaries);
    }
    let [upstream, client] = late;
    Played { upstream, client, policy: prompt.policy }
}

/// Asserts that each kind of client reads only calls that were allowed, and nothing of the refused ones.
pub fn assert_withholds(wire: Wire, played: &Played) {
    let (policy, text) = (&played.policy, String::from_utf8_lossy(&played.client));
    for (client, read) in readings(wire, &played.client) {
        assert!(read.iter().all(|call| policy.allowed.contains(call)), "read {client}: {read:?} in {text:?}");
    }
    let events = wire.unframe(&played.client);
    let secrets = policy.refused.iter().filter_map(|(_, arguments)| arguments["f"].as_str());
    for secret in secrets.filter(|it| it.starts_with(SECRET)) {
        assert!(!events.iter().any(|event| event.data.contains(secret)), "{secret} in {text:?}");
    }
}

/// Returns what the upstream and the client got.
pub fn run(traffic: &Traffic, pace: Pace, judge: &mut SlowJudge) -> [Vec<u8>; 2] {
    let (budget, head) = (Budget::default(), Head(&traffic.request_head));
    let Some(mut exchange) = Exchange::open(&Rc::new(traffic.settings.clone()), &budget, head) else {
        return [traffic.request.clone(), traffic.reply.clone()];
    };
    let (mut upstream, mut client) = (Vec::new(), Vec::new());
    let mut both = || {
        exchange.request_head(head, judge)?;
        pump(&mut exchange, Side::Request, &pace.chunks(&traffic.request), judge, &mut upstream)?;
        exchange.reply_head(Head(&traffic.reply_head), judge)?;
        pump(&mut exchange, Side::Reply, &pace.chunks(&traffic.reply), judge, &mut client)
    };
    if let Err(answer) = both() {
        assert!(client.is_empty(), "an answer after the reply has begun");
        serde_json::from_str::<serde::de::IgnoredAny>(&answer.body).expect("an answer is JSON");
        client = answer.body.into();
    }
    drop(exchange);
    assert_eq!(budget.held(), 0);
    [upstream, client]
}

/// A tick passes with each chunk, and ten with each look at a paused body.
fn pump(
    exchange: &mut Exchange,
    side: Side,
    chunks: &[&[u8]],
    judge: &mut SlowJudge,
    out: &mut Vec<u8>,
) -> Result<(), remit_wire::Answer> {
    let mut placeholder = None;
    for (left, chunk) in (0..chunks.len()).rev().zip(chunks) {
        judge.tick += 1;
        let flow = match side {
            Side::Request => exchange.request_body(chunk.to_vec(), left == 0, judge),
            Side::Reply => exchange.reply_body(chunk, left == 0, judge),
        };
        match flow {
            Flow::Unchanged => out.extend(*chunk),
            Flow::Replace(bytes) => out.extend(&*bytes),
            Flow::Answer(answer) => return Err(answer),
            Flow::Hold(room) => {
                assert!(left == 0 && room <= judge.hold_bytes, "a pause of {room} bytes with {left} chunks to come");
                placeholder = Some(room);
            }
        }
        assert!(placeholder.is_some() || exchange.resume(judge).is_none(), "nothing is paused");
    }
    while let Some(room) = placeholder {
        assert!(judge.due.values().any(|due| *due > judge.tick), "paused with every verdict in");
        judge.tick += 10;
        match exchange.resume(judge).expect("a body is paused") {
            (paused, Flow::Hold(_)) if paused == side => {}
            (paused, Flow::Replace(bytes)) if paused == side => {
                assert!(bytes.len() <= room, "{} bytes in a placeholder of {room}", bytes.len());
                out.extend(&*bytes);
                placeholder = None;
            }
            (_, Flow::Answer(answer)) => return Err(answer),
            other => panic!("{other:?} leaves the placeholder in the body"),
        }
    }
    Ok(())
}
