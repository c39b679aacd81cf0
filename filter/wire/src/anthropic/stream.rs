//! Anthropic's event stream.
//!
//! The SDKs append each block that starts and then address it by position, whatever index it claimed. So this reader
//! numbers the blocks itself and sends every event under that number.

use std::collections::BTreeMap;

use remit_json::{Kind, Value};
use serde_json::json;

use super::{Anthropic, is_call, is_truncated, judge_message};
use crate::{
    Fault,
    arguments::Pieces,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::Event,
    gate::{Gate, Part},
    json::{Fields, is_blank, patch, set},
    judging::{Arguments, Call, Outcome},
    marker::Markers,
};

const START: &str = "content_block_start";
const DELTA: &str = "content_block_delta";
const STOP: &str = "content_block_stop";
const MAX_BLOCKS: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Blocks {
    /// The latest block to claim each index.
    by_index: BTreeMap<u64, Block>,
    latest: Option<Block>,
    /// The position that the next block gets.
    count: usize,
    /// Some block is not where its index says, so every event needs reading.
    renumbered: bool,
    /// Held calls by position.
    pending: BTreeMap<usize, Pending>,
    calls: Calls,
}

#[derive(Clone, Copy)]
struct Block {
    position: usize,
    is_call: bool,
}

struct Pending {
    id: Option<String>,
    name: Option<String>,
    /// The start event's own input, which any piece replaces.
    input: String,
    pieces: Pieces,
    stopped: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Calls {
    #[default]
    None,
    AllRefused,
    SomeSent,
}

/// Why the held calls are being settled.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Complete,
    OutOfTokens,
    CutOff,
}

impl Stream for Blocks {
    fn markers(&self) -> Option<Markers> {
        (!self.renumbered && self.calls != Calls::AllRefused).then_some(&[b"_start", b"tool_u", b"partial_j"])
    }

    fn call_markers(&self) -> Markers {
        &[b"tool_u", b"partial_j"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(json) = event.json else { return gate.pass(event) };
        let kind = json.text("type")?;
        match kind.as_deref().or(event.frame.name.as_deref()).unwrap_or_default() {
            "message_start" => self.start_message(event, json, gate),
            START => self.start(event, json, gate),
            DELTA => self.continue_block(DELTA, event, json, gate),
            STOP => self.continue_block(STOP, event, json, gate),
            "message_delta" => self.end_message(event, json, gate),
            "message_stop" => self.settle(End::Complete, gate).and_then(|()| gate.pass(event)),
            "error" => self.settle(End::CutOff, gate).and_then(|()| gate.pass(event)),
            _ if json.descendants().any(|value| is_call(value) == Ok(true) || has_piece(value)) => {
                Err(Fault::Unclear("an event of an unknown type holds a call").into())
            }
            _ => gate.pass(event),
        }
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if self.pending.is_empty() {
            return Ok(());
        }
        self.settle(End::CutOff, gate)?;
        let reason = if self.calls == Calls::SomeSent { "tool_use" } else { "end_turn" };
        let delta = json!({"stop_reason": reason, "stop_sequence": null});
        let end = json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 0}});
        gate.write(Some("message_delta"), &end.to_string());
        gate.write(Some("message_stop"), r#"{"type":"message_stop"}"#);
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        gate.write(Some("error"), &Anthropic.error(403, message));
    }

    fn keep_alive(&self, gate: &mut Gate) {
        gate.framing.write(&mut gate.out, Some("ping"), r#"{"type": "ping"}"#);
    }
}

impl Blocks {
    fn start_message(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let Some(message) = json.object("message")? else { return gate.pass(event) };
        if self.count > 0 {
            return Err(Fault::Unclear("a second message starts inside the first").into());
        }
        for block in message.list("content")? {
            self.add(Some(self.count as u64), is_call(block)?)?;
        }
        let judged = judge_message(message, &mut gate.judging)?;
        if judged.has_call || judged.rewritten.is_some() {
            self.note(judged.has_call);
        }
        match judged.rewritten {
            Some(message) => gate.write(Some("message_start"), &set(json, "message", &message)),
            None => gate.pass(event)?,
        }
        Ok(())
    }

    fn start(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let block = json.object("content_block")?.ok_or(Fault::Unclear("a block starts without its content"))?;
        let (index, is_call) = (index(json)?, is_call(block)?);
        let id = block.text("id")?.map(String::from);
        let is_alone = self.pending.len() == 1;
        let open = self.latest.and_then(|latest| self.pending.get_mut(&latest.position));
        if open.as_ref().is_some_and(|open| is_call && id.is_some() && open.id == id && !open.stopped) {
            // A repeat of the open call's own start.
            gate.repair_if(true);
            return Ok(());
        }
        if is_alone && open.is_some_and(|open| open.pieces.is_closed() || open.is_empty_and_stopped()) {
            self.settle(End::Complete, gate)?;
        }
        let position = self.add(index, is_call)?;
        if !is_call {
            return forward(START, position, event, json, gate);
        }
        let name = block.text("name")?.map(String::from);
        let input = block.field("input")?.filter(|input| !is_blank(*input)).map_or("", Value::raw).to_owned();
        gate.count(input.len())?;
        gate.repair_if(!is_in_place(START, position, event, json)?);
        self.pending.insert(position, Pending { id, name, input, pieces: Pieces::default(), stopped: false });
        gate.hold(event, Part::Call)
    }

    fn continue_block(&mut self, kind: &str, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let piece = json.object("delta")?.map(|delta| delta.typed("partial_json", Kind::String)).transpose()?.flatten();
        let block = match index(json)? {
            Some(index) => self.by_index.get(&index).copied(),
            None => self.latest,
        };
        let Some(block) = block else {
            return match piece {
                Some(_) => Err(Fault::Unclear("arguments arrive for a block that has not started").into()),
                None => gate.pass(event),
            };
        };
        let Some(call) = self.pending.get_mut(&block.position) else {
            if block.is_call && (piece.is_some() || self.markers().is_none()) {
                // The call has left, and what was judged is what runs.
                gate.discard();
                return Ok(());
            }
            return forward(kind, block.position, event, json, gate);
        };
        let is_arguments = json.object("delta")?.map(|delta| delta.is("type", "input_json_delta")).transpose()?;
        gate.repair_if(call.stopped || is_arguments == Some(false) || !is_in_place(kind, block.position, event, json)?);
        if let Some(piece) = piece.and_then(Value::as_escaped).filter(|_| kind == DELTA) {
            gate.count(piece.len())?;
            call.pieces.push(piece);
        }
        call.stopped |= kind == STOP;
        let complete = call.stopped && call.pieces.is_closed();
        gate.hold(event, Part::Piece)?;
        if complete && self.pending.len() == 1 { self.settle(End::Complete, gate) } else { Ok(()) }
    }

    fn end_message(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let Some(delta) = json.object("delta")? else { return gate.pass(event) };
        self.settle(if is_truncated(delta)? { End::OutOfTokens } else { End::Complete }, gate)?;
        if self.calls == Calls::AllRefused && delta.is("stop_reason", "tool_use")? {
            gate.write(Some("message_delta"), &set(json, "delta", &set(delta, "stop_reason", r#""end_turn""#)));
            return Ok(());
        }
        gate.pass(event)
    }

    fn settle(&mut self, end: End, gate: &mut Gate) -> Result<(), Stop> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let pending = std::mem::take(&mut self.pending);
        let calls: Vec<_> = pending.values().map(|call| call.read(end)).collect();
        gate.repair_if(
            pending.values().any(|call| !call.stopped || !(call.input.is_empty() || call.pieces.is_empty())),
        );
        let rulings = gate.judging.rule(&calls)?;
        self.note(rulings.iter().any(Outcome::is_call));
        let mut settled = pending.iter().zip(rulings.iter());
        gate.settle(&rulings, |gate, event, part| {
            if part == Part::Other {
                return gate.pass(event);
            }
            let block = event.json.map(|json| json.object("content_block")).transpose()?.flatten();
            if let (Some(block), Some(((position, call), outcome))) = (block, settled.next()) {
                write_block(*position, block, call, outcome, gate);
            }
            Ok(())
        })?;
        Ok(())
    }

    fn add(&mut self, index: Option<u64>, is_call: bool) -> Result<usize, Fault> {
        if self.count >= MAX_BLOCKS {
            return Err(Fault::Unclear("the reply has more than 65,536 content blocks"));
        }
        let block = Block { position: self.count, is_call };
        self.count += 1;
        self.renumbered |= index != Some(block.position as u64);
        self.by_index.insert(index.unwrap_or(block.position as u64), block);
        self.latest = Some(block);
        Ok(block.position)
    }

    fn note(&mut self, sent_call: bool) {
        self.calls = self.calls.max(if sent_call { Calls::SomeSent } else { Calls::AllRefused });
    }
}

impl Pending {
    fn is_empty_and_stopped(&self) -> bool {
        self.stopped && self.pieces.is_empty()
    }

    fn read(&self, end: End) -> Call<'_> {
        let arguments = if end == End::CutOff && !self.stopped {
            Arguments::Unreadable(Fault::Unfinished)
        } else {
            Arguments::Text(self.arguments()).unless_truncated(end != End::Complete)
        };
        Call { id: self.id.as_deref().map(Into::into), name: self.name.as_deref().map(Into::into), arguments }
    }

    fn arguments(&self) -> std::borrow::Cow<'_, str> {
        if self.pieces.is_empty() { self.input.as_str().into() } else { self.pieces.text() }
    }
}

/// Writes a call, or its refusal, as one start, one delta and one stop.
fn write_block(index: usize, block: Value, call: &Pending, outcome: &Outcome, gate: &mut Gate) {
    let (block, delta) = match outcome {
        Outcome::Allowed => {
            (set(block, "input", "{}"), json!({"type": "input_json_delta", "partial_json": call.arguments()}))
        }
        Outcome::Text(text) => (r#"{"type":"text","text":""}"#.to_owned(), json!({"type": "text_delta", "text": text})),
    };
    gate.write(Some(START), &format!(r#"{{"type":"{START}","index":{index},"content_block":{block}}}"#));
    gate.write(Some(DELTA), &format!(r#"{{"type":"{DELTA}","index":{index},"delta":{delta}}}"#));
    gate.write(Some(STOP), &format!(r#"{{"type":"{STOP}","index":{index}}}"#));
}

/// Sends an event of a block that is no call.
fn forward(kind: &str, position: usize, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
    // Only starts and arguments could misplace a call, and only they are always read.
    let must_be_named = kind == START || json.object("delta")?.is_some_and(has_piece);
    if index(json)? == Some(position as u64) && (!must_be_named || is_in_place(kind, position, event, json)?) {
        return gate.pass(event);
    }
    let changes = [("type", format!("\"{kind}\"")), ("index", position.to_string())];
    gate.write(Some(kind), &patch(json, &changes.each_ref().map(|(name, value)| (*name, Some(value.as_str())))));
    Ok(())
}

/// Whether every client reads the event as this kind, for this block. The SDKs skip events without a name.
fn is_in_place(kind: &str, position: usize, event: Event, json: Value) -> Result<bool, Fault> {
    Ok(index(json)? == Some(position as u64) && event.frame.name.as_deref() == Some(kind) && json.is("type", kind)?)
}

fn has_piece(delta: Value) -> bool {
    !matches!(delta.field("partial_json"), Ok(None))
}

fn index(event: Value) -> Result<Option<u64>, Fault> {
    Ok(event.field("index")?.and_then(Value::as_u64))
}
