//! What the streams made of numbered blocks share: where each block stands, and the calls that are still arriving.

use std::{borrow::Cow, collections::BTreeMap};

use remit_json::Value;

use crate::{
    Fault,
    arguments::Pieces,
    fault::Stop,
    frame::Event,
    gate::{Gate, Part},
    judging::{Arguments, Call, Outcome},
};

const MAX_BLOCKS: usize = 1 << 16;

/// The SDKs append each block that starts and then address it by position, whatever index it claimed. So blocks are
/// numbered here, and once a call has been seen, events go out under those numbers.
#[derive(Clone, Default)]
pub(crate) struct Positions {
    /// The latest block to claim each index.
    by_index: BTreeMap<u64, Block>,
    latest: Option<Block>,
    count: usize,
    has_call: bool,
    misplaced: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub position: usize,
    pub is_call: bool,
}

impl Positions {
    /// Gives the next position to a block that claims `index`.
    pub fn add(&mut self, index: Option<u64>, is_call: bool) -> Result<usize, Fault> {
        if self.count >= MAX_BLOCKS {
            return Err(Fault::Unclear("the reply has more than 65,536 blocks"));
        }
        let block = Block { position: self.count, is_call };
        self.count += 1;
        self.has_call |= is_call;
        self.misplaced |= index != Some(block.position as u64);
        self.by_index.insert(index.unwrap_or(block.position as u64), block);
        self.latest = Some(block);
        Ok(block.position)
    }

    /// Leaves room for blocks that did not announce themselves.
    pub fn skip_to(&mut self, index: Option<u64>) {
        self.count = self.count.max(index.and_then(|index| usize::try_from(index).ok()).unwrap_or(0));
    }

    /// The block that an event is for. One without an index is for the latest.
    pub fn find(&self, index: Option<u64>) -> Option<Block> {
        index.map_or(self.latest, |index| self.by_index.get(&index).copied())
    }

    pub fn has_call(&self) -> bool {
        self.has_call
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether every event now needs its index checked.
    pub fn renumbers(&self) -> bool {
        self.has_call && self.misplaced
    }
}

/// The held calls of a stream in which each call is a start, pieces of argument text, and a stop.
#[derive(Clone, Default)]
pub(crate) struct OpenCalls {
    /// By position.
    open: BTreeMap<usize, OpenCall>,
    sent: Sent,
    /// The ids of the calls that the latest settling turned into text, each with that text.
    refusals: Vec<(Option<String>, String)>,
}

#[derive(Clone)]
pub(crate) struct OpenCall {
    id: Option<String>,
    name: Option<String>,
    /// The start event's own input, which any piece replaces.
    input: String,
    pieces: Pieces,
    stopped: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Sent {
    #[default]
    Nothing,
    OnlyRefusals,
    SomeCall,
}

/// Why the held calls are being settled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Complete,
    OutOfTokens,
    CutOff,
}

/// Writes a call or its refusal anew, given its position and its start event.
pub(crate) type Write = fn(usize, Value, &OpenCall, &Outcome, &mut Gate) -> Result<(), Fault>;

impl OpenCalls {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn holds(&self, position: usize) -> bool {
        self.open.contains_key(&position)
    }

    /// Whether calls were refused and none is left, so that the reply must not stop for tool use.
    pub fn all_refused(&self) -> bool {
        self.sent == Sent::OnlyRefusals
    }

    pub fn take_refusals(&mut self) -> Vec<(Option<String>, String)> {
        std::mem::take(&mut self.refusals)
    }

    pub fn note(&mut self, sent_call: bool) {
        self.sent = self.sent.max(if sent_call { Sent::SomeCall } else { Sent::OnlyRefusals });
    }

    /// Whether a start with this id only repeats that of the open call.
    pub fn repeats(&self, id: Option<&str>) -> bool {
        self.open.last_key_value().is_some_and(|(_, call)| id.is_some() && call.id.as_deref() == id && !call.stopped)
    }

    /// Settles the held call before another block starts, unless more of it may come.
    pub fn make_way(&mut self, gate: &mut Gate, write: Write) -> Result<(), Stop> {
        let is_alone = self.open.len() == 1;
        let is_whole = |call: &mut OpenCall| call.pieces.is_closed() || (call.stopped && call.pieces.is_empty());
        if is_alone && self.open.values_mut().all(is_whole) {
            return self.settle(End::Complete, gate, write);
        }
        // Some clients add every piece to the latest block.
        gate.repair_if(!self.is_empty());
        Ok(())
    }

    pub fn start(&mut self, position: usize, call: OpenCall, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        gate.count(call.input.len())?;
        self.open.insert(position, call);
        gate.hold(event, Part::Call)
    }

    /// Holds a delta of an open call. `piece` is its argument text, a JSON string.
    pub fn add(&mut self, position: usize, piece: Option<Value>, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        if let Some(call) = self.open.get_mut(&position) {
            let piece = piece.and_then(Value::as_escaped).unwrap_or_default();
            gate.repair_if(call.stopped);
            gate.count(piece.len())?;
            call.pieces.push(piece);
        }
        gate.hold(event, Part::Piece)
    }

    pub fn stop(&mut self, position: usize, event: Event, gate: &mut Gate, write: Write) -> Result<(), Stop> {
        let is_alone = self.open.len() == 1;
        let Some(call) = self.open.get_mut(&position) else { return Ok(()) };
        gate.repair_if(std::mem::replace(&mut call.stopped, true));
        gate.hold(event, Part::Piece)?;
        if is_alone && call.pieces.is_closed() { self.settle(End::Complete, gate, write) } else { Ok(()) }
    }

    pub fn settle(&mut self, end: End, gate: &mut Gate, write: Write) -> Result<(), Stop> {
        if self.is_empty() {
            return Ok(());
        }
        let open = std::mem::take(&mut self.open);
        let calls: Vec<_> = open.values().map(|call| call.read(end)).collect();
        gate.repair_if(open.values().any(|call| !call.stopped || !(call.input.is_empty() || call.pieces.is_empty())));
        let rulings = gate.judging.rule(&calls)?;
        self.note(rulings.iter().any(Outcome::is_call));
        let texts = open.values().zip(rulings.iter()).filter(|(_, outcome)| !outcome.is_call());
        self.refusals =
            texts.filter_map(|(call, outcome)| Some((call.id.clone(), outcome.refusal()?.to_owned()))).collect();
        let mut settled = open.iter().zip(rulings.iter());
        gate.settle(&rulings, |gate, event, part| match (part, event.json) {
            (Part::Call, Some(start)) => {
                let Some(((position, call), outcome)) = settled.next() else { return Ok(()) };
                Ok(write(*position, start, call, outcome, gate)?)
            }
            _ => gate.pass(event),
        })?;
        Ok(())
    }
}

impl OpenCall {
    pub fn new(id: Option<Cow<str>>, name: Option<Cow<str>>, input: Option<Value>) -> Self {
        let input = input.filter(|input| !crate::json::is_blank(*input)).map_or("", Value::raw).to_owned();
        let (id, name) = (id.map(String::from), name.map(String::from));
        Self { id, name, input, pieces: Pieces::default(), stopped: false }
    }

    pub fn arguments(&self) -> Cow<'_, str> {
        if self.pieces.is_empty() { self.input.as_str().into() } else { self.pieces.text() }
    }

    fn read(&self, end: End) -> Call<'_> {
        let arguments = if end == End::CutOff && !self.stopped {
            Arguments::Unreadable(Fault::Unfinished)
        } else {
            Arguments::Text(self.arguments()).unless_truncated(end != End::Complete)
        };
        Call { id: self.id.as_deref().map(Into::into), name: self.name.as_deref().map(Into::into), arguments }
    }
}
