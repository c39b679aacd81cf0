//! Drives an exchange under a policy that refuses the tool `rm` and any arguments that hold [`SECRET`].

use std::{collections::BTreeMap, rc::Rc};

use remit_wire::{Answer, Budget, Exchange, Fault, Flow, Head, Judge, Request, Settings, ToolCall, Verdict};
use serde_json::Value;

use crate::{
    clients,
    framing::{Event, Wire},
};

pub const SECRET: &str = "SECRET";

/// A tool's name and arguments.
pub type Call = (String, Value);

pub fn call(name: &str, arguments: Value) -> Call {
    (name.to_owned(), arguments)
}

#[derive(Debug, Default, PartialEq)]
pub struct Policy {
    pub allowed: Vec<Call>,
    pub refused: Vec<Call>,
    pub faults: Vec<String>,
    pub now_ms: u64,
    notes: BTreeMap<u32, Vec<u8>>,
}

impl Judge for Policy {
    fn judge(&mut self, found: &ToolCall, _: &Request) -> Verdict {
        let text = found.arguments.raw();
        let found = call(found.name, clients::arguments(text));
        if found.0 == "rm" || text.contains(SECRET) {
            self.refused.push(found);
            return Verdict::Deny("[remit] refused".into());
        }
        self.allowed.push(found);
        Verdict::Allow
    }

    fn unreadable(&mut self, _: Option<&str>, _: Option<&str>, fault: &Fault) -> String {
        self.faults.push(fault.to_string());
        "[remit] unreadable".into()
    }

    fn now_ms(&mut self) -> u64 {
        self.now_ms
    }

    fn update_notes(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        let notes = self.notes.entry(bucket).or_default();
        if let Some(changed) = change(notes) {
            *notes = changed;
        }
    }
}

pub struct Rig {
    pub exchange: Exchange,
    pub policy: Policy,
    pub budget: Budget,
}

/// What the client got, and what the policy saw.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub bytes: Vec<u8>,
    pub policy: Policy,
}

pub fn headers(pairs: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    pairs.iter().map(|(name, value)| (name.to_string(), value.as_bytes().to_vec())).collect()
}

impl Rig {
    /// `target` is a method, a space, a host and a path. `None` for traffic that is not read.
    pub fn open(settings: Settings, target: &str, more: &[(&str, &str)]) -> Option<Result<Self, Answer>> {
        let (method, url) = target.split_once(' ').unwrap();
        let (host, path) = url.split_at(url.find('/').unwrap());
        let head = headers(&[&[(":method", method), (":authority", host), (":path", path)], more].concat());
        let (budget, mut policy) = (Budget::default(), Policy::default());
        let mut exchange = Exchange::open(&Rc::new(settings), &budget, Head(&head))?;
        Some(exchange.request_head(Head(&head), &mut policy).map(|_| Self { exchange, policy, budget }))
    }

    /// An exchange that waits for its reply's body.
    pub fn awaiting(settings: Settings, path: &str, reply: &[(&str, &str)]) -> Self {
        let mut rig = Self::open(settings, &format!("POST service.test{path}"), &[]).unwrap().unwrap();
        assert_eq!(rig.send(r#"{"model":"m"}"#), Flow::Unchanged);
        let head = headers(&[&[(":status", "200")], reply].concat());
        rig.exchange.reply_head(Head(&head), &mut rig.policy).unwrap();
        rig
    }

    pub fn of(wire: Wire) -> Self {
        Self::awaiting(Settings::default(), wire.path(), &[])
    }

    pub fn send(&mut self, body: &str) -> Flow<'_> {
        self.exchange.request_body(body.into(), true, &mut self.policy)
    }

    /// Returns what the client gets for this chunk.
    pub fn push(&mut self, chunk: &[u8], end: bool) -> Vec<u8> {
        match self.exchange.reply_body(chunk, end, &mut self.policy) {
            Flow::Unchanged => chunk.to_vec(),
            Flow::Replace(bytes) => bytes.into_owned(),
            Flow::Answer(answer) => panic!("an answer after the reply's head has left: {answer:?}"),
            Flow::Hold(_) => panic!("no call can wait here"),
        }
    }

    /// Plays a whole body, and checks that the budget is given back.
    pub fn play<'a>(mut self, chunks: impl IntoIterator<Item = &'a [u8]>) -> Outcome {
        let (mut chunks, mut bytes) = (chunks.into_iter().peekable(), Vec::new());
        while let Some(chunk) = chunks.next() {
            bytes.extend(self.push(chunk, chunks.peek().is_none()));
        }
        drop(self.exchange);
        assert_eq!(self.budget.held(), 0);
        Outcome { bytes, policy: self.policy }
    }
}

impl Outcome {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    /// Asserts that these calls, and no others, were allowed and reach every client.
    #[track_caller]
    pub fn delivers(&self, wire: Wire, calls: &[Call]) {
        assert_eq!(self.policy.allowed, calls, "{wire:?} {:?}: {}", self.policy.faults, self.text());
        for (client, read) in clients::readings(wire, &self.bytes) {
            assert_eq!(read, calls, "{wire:?}, read {client}: {}", self.text());
        }
    }

    /// Whether any event holds this text, once it is out of its framing.
    pub fn shows(&self, wire: Wire, text: &str) -> bool {
        wire.unframe(&self.bytes).iter().any(|event| event.data.contains(text))
    }
}

/// Plays a body in one chunk and a byte at a time, which must come to the same.
#[track_caller]
pub fn play_bytes(wire: Wire, body: &[u8]) -> Outcome {
    let whole = Rig::of(wire).play([body]);
    assert_eq!(Rig::of(wire).play(body.chunks(1)), whole, "{wire:?}, a byte at a time");
    whole
}

#[track_caller]
pub fn play(wire: Wire, events: &[Event]) -> Outcome {
    play_bytes(wire, &wire.frame(events))
}

/// As [`play_bytes`], and in two chunks at every point.
#[track_caller]
pub fn play_every_split(wire: Wire, body: &[u8]) -> Outcome {
    let whole = play_bytes(wire, body);
    for at in 0..=body.len() {
        let (head, tail) = body.split_at(at);
        assert_eq!(Rig::of(wire).play([head, tail]), whole, "{wire:?}, split at {at}");
    }
    whole
}
