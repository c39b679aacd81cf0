//! Anthropic's event stream.

use std::collections::BTreeSet;

use remit_json::{Kind, Value};
use serde_json::json;

use super::{Anthropic, is_call, is_truncated, judge_message, thread};
use crate::{
    Fault,
    blocks::{End, OpenCall, OpenCalls, Positions},
    carry,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::Event,
    gate::Gate,
    json::{Fields, quote, set, set_all},
    judging::Outcome,
    marker::Markers,
};

const START: &str = "content_block_start";
const DELTA: &str = "content_block_delta";
const STOP: &str = "content_block_stop";

#[derive(Clone, Default)]
pub(super) struct Events {
    message_id: Option<String>,
    positions: Positions,
    calls: OpenCalls,
    /// The positions of the provider's own tools, the only other blocks that take arguments.
    hosted: BTreeSet<usize>,
    /// What the agent has said, where a thread's next request will need it.
    said: Option<String>,
}

impl Stream for Events {
    fn markers(&self) -> Option<Markers> {
        (!self.positions.renumbers() && !self.calls.all_refused() && self.said.is_none()).then_some(&[
            b"_start",
            b"tool_u",
            b"partial_j",
        ])
    }

    fn call_markers(&self) -> Markers {
        &[b"tool_u", b"partial_j"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(json) = event.json else { return gate.pass(event) };
        let kind = json.text("type")?;
        let kind = kind.as_deref().or(event.frame.name.as_deref()).unwrap_or_default();
        let read = match kind {
            "message_start" => self.start_message(event, json, gate),
            START => self.start(event, json, gate),
            DELTA => self.continue_block(DELTA, event, json, gate),
            STOP => self.continue_block(STOP, event, json, gate),
            "message_delta" => self.end_message(event, json, gate),
            "message_stop" => self.calls.settle(End::Complete, gate, write_call).and_then(|()| gate.pass(event)),
            "error" => self.calls.settle(End::CutOff, gate, write_call).and_then(|()| gate.pass(event)),
            _ if json.descendants().any(|value| is_call(value) == Ok(true) || has_piece(value)) => {
                Err(Fault::Unclear("an event of an unknown type holds a call").into())
            }
            _ => gate.pass(event),
        };
        self.remember_refusals(gate);
        self.carry(kind, json, gate);
        read
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if self.calls.is_empty() {
            return Ok(());
        }
        self.calls.settle(End::CutOff, gate, write_call)?;
        self.remember_refusals(gate);
        let reason = if self.calls.all_refused() { "end_turn" } else { "tool_use" };
        let delta = json!({"stop_reason": reason, "stop_sequence": null});
        let end = json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 0}});
        gate.write(Some("message_delta"), &end.to_string());
        gate.write(Some("message_stop"), r#"{"type":"message_stop"}"#);
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        gate.write(Some("error"), &Anthropic.error(403, message));
    }

    fn keep_alive(&self) -> Option<(Option<&'static str>, &'static str)> {
        Some((Some("ping"), r#"{"type": "ping"}"#))
    }

    fn size(&self) -> usize {
        self.said.as_ref().map_or(0, String::capacity)
    }
}

impl Events {
    fn remember_refusals(&mut self, gate: &mut Gate) {
        for (id, text) in self.calls.take_refusals() {
            thread::remember(self.message_id.as_deref(), id.as_deref(), &text, gate.judging.judge);
            self.said.iter_mut().for_each(|said| said.extend([" ", &text]));
        }
    }

    /// Leaves the summary as soon as the message has an id, and again once its text is known.
    fn carry(&mut self, kind: &str, json: Value, gate: &mut Gate) {
        let Some(said) = &mut self.said else { return };
        let text = || json.object("delta").ok()??.text("text").ok()?;
        said.extend(text());
        if matches!(kind, "message_start" | "message_delta") {
            carry::leave(self.message_id.as_slice(), || said.clone(), &mut gate.judging);
        }
    }

    fn start_message(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let Some(message) = json.object("message")? else { return gate.pass(event) };
        if self.positions.count() > 0 && message.list("content")?.next().is_some() {
            return Err(Fault::Unclear("a second message starts inside the first").into());
        }
        self.message_id = message.text("id")?.map(String::from);
        self.said = gate.judging.request.is_carried_on().then(String::new);
        for block in message.list("content")? {
            self.positions.add(Some(self.positions.count() as u64), is_call(block)?)?;
        }
        let judged = judge_message(message, &mut gate.judging)?;
        if judged.has_call || judged.rewritten.is_some() {
            self.calls.note(judged.has_call);
        }
        match judged.rewritten {
            Some(message) => gate.write(Some("message_start"), &set(json, "message", &message)),
            None => gate.pass(event)?,
        }
        Ok(())
    }

    fn start(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let block = json.object("content_block")?.ok_or(Fault::Unclear("a block starts without its content"))?;
        let (is_call, id) = (is_call(block)?, block.text("id")?);
        if is_call && self.calls.repeats(id.as_deref()) {
            gate.repair_if(true);
            return Ok(());
        }
        self.calls.make_way(gate, write_call)?;
        let position = self.positions.add(json.whole_number("index")?, is_call)?;
        if !is_call {
            self.hosted.extend(block.text("type")?.filter(|kind| kind.ends_with("tool_use")).map(|_| position));
            return self.forward(START, position, event, json, gate);
        }
        gate.repair_if(!is_in_place(START, position, event, json)?);
        self.calls.start(position, OpenCall::new(id, block.text("name")?, block.field("input")?), event, gate)
    }

    fn continue_block(&mut self, kind: &str, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let delta = json.object("delta")?;
        let piece = delta.map(|delta| delta.typed("partial_json", Kind::String)).transpose()?.flatten();
        let Some(block) = self.positions.find(json.whole_number("index")?) else {
            return match piece {
                Some(_) => Err(Fault::Unclear("arguments arrive for a block that has not started").into()),
                None => gate.pass(event),
            };
        };
        if !block.is_call && (piece.is_none() || self.hosted.contains(&block.position)) {
            return self.forward(kind, block.position, event, json, gate);
        }
        if !self.calls.holds(block.position) {
            // The call has left, or there is none here. What was judged is what runs.
            if piece.is_none() && self.markers().is_some() {
                return gate.pass(event);
            }
            gate.discard();
            return Ok(());
        }
        gate.repair_if(!is_in_place(kind, block.position, event, json)?);
        if kind == STOP {
            gate.repair_if(piece.is_some());
            return self.calls.stop(block.position, event, gate, write_call);
        }
        gate.repair_if(delta.is_none_or(|delta| delta.is("type", "input_json_delta") != Ok(true)));
        self.calls.add(block.position, piece, event, gate)
    }

    fn end_message(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let Some(delta) = json.object("delta")? else { return gate.pass(event) };
        self.calls.settle(if is_truncated(delta)? { End::OutOfTokens } else { End::Complete }, gate, write_call)?;
        if self.calls.all_refused() && delta.is("stop_reason", "tool_use")? {
            gate.write(Some("message_delta"), &set(json, "delta", &set(delta, "stop_reason", r#""end_turn""#)));
            return Ok(());
        }
        gate.pass(event)
    }

    /// Sends an event of a block that is no call.
    fn forward(&self, kind: &str, position: usize, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        // A start that the SDK skipped would move every later block.
        let is_skipped = kind == START && !event.frame.is_named(START);
        // Arguments without a plain index could be added to a call that has left.
        let could_stray = self.positions.has_call() && json.object("delta")?.is_some_and(has_piece);
        if !(is_skipped || could_stray || self.positions.renumbers()) || is_in_place(kind, position, event, json)? {
            return gate.pass(event);
        }
        gate.write(Some(kind), &set_all(json, &[("type", quote(kind)), ("index", position.to_string())]));
        Ok(())
    }
}

/// Writes a call, or its refusal, as one start, one delta and one stop.
fn write_call(index: usize, start: Value, call: &OpenCall, outcome: &Outcome, gate: &mut Gate) -> Result<(), Fault> {
    let block = start.object("content_block")?.unwrap_or(start);
    let input = |text: &str| json!({"type": "input_json_delta", "partial_json": text});
    let (block, delta) = match outcome {
        Outcome::Allowed => (set(block, "input", "{}"), input(&call.arguments())),
        Outcome::Swapped(swap) => {
            (set_all(block, &[("name", quote(&swap.name)), ("input", "{}".into())]), input(&swap.arguments))
        }
        Outcome::Text(text) => (r#"{"type":"text","text":""}"#.into(), json!({"type": "text_delta", "text": text})),
    };
    gate.write(Some(START), &format!(r#"{{"type":"{START}","index":{index},"content_block":{block}}}"#));
    gate.write(Some(DELTA), &format!(r#"{{"type":"{DELTA}","index":{index},"delta":{delta}}}"#));
    gate.write(Some(STOP), &format!(r#"{{"type":"{STOP}","index":{index}}}"#));
    Ok(())
}

/// Whether every client reads the event as this kind, for this block. The SDKs skip events without a name.
fn is_in_place(kind: &str, position: usize, event: Event, json: Value) -> Result<bool, Fault> {
    Ok(json.whole_number("index")? == Some(position as u64) && event.frame.is_named(kind) && json.is("type", kind)?)
}

fn has_piece(delta: Value) -> bool {
    !matches!(delta.field("partial_json"), Ok(None))
}
