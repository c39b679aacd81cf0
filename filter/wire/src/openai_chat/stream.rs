//! The Chat Completions event stream.
//!
//! Pieces of a call count even after a finish reason, so calls are held until `[DONE]` or the end of the body.

use std::collections::BTreeMap;

use remit_json::Value;

use super::{
    HOLDERS, OpenaiChat,
    assembly::Assembly,
    awaits_results,
    entry::{Entry, Form},
    is_truncated, refusal_text,
};
use crate::{
    Fault,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Framing},
    gate::{Gate, Part},
    json::{Fields, array, is_blank, patch, quote, set, set_all},
    judging::{Outcome, Rulings},
    marker::Markers,
};

const CALL: &[u8] = b"_call";
const CHUNK: &str = "\"chat.completion.chunk\"";

#[derive(Clone, Default)]
pub(super) struct Chunks {
    /// The choices that have calls, by index.
    choices: BTreeMap<u64, Choice>,
    /// The first held chunk without its choices and closing brace, to wrap the chunks written here.
    envelope: String,
    /// That chunk's `object`. The Python SDK skips chunks by it, so all the pieces must agree.
    object: Option<String>,
    /// Text has gone out, so a refusal needs a paragraph break.
    spoke: bool,
    /// Text is waiting in the queue, so later text must wait behind it.
    text_waits: bool,
    /// The calls have left. Any further piece would change what was judged.
    settled: bool,
}

#[derive(Clone, Default)]
struct Choice {
    deltas: Assembly,
    /// The latest `message`, which counts only where no delta has a call.
    snapshot: Assembly,
    /// The size of the largest snapshot, which is what the gate has counted.
    snapshot_bytes: usize,
    finish: Finish,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Finish {
    #[default]
    NotYet,
    Complete,
    OutOfTokens,
}

/// What one chunk holds.
#[derive(Default)]
struct Contents {
    call: bool,
    text: bool,
    /// Text that is more than white space.
    words: bool,
    finish: bool,
    other: bool,
}

impl Stream for Chunks {
    fn markers(&self) -> Option<Markers> {
        Some(if self.spoke { &[CALL] } else { &[CALL, b"\"content\""] })
    }

    fn call_markers(&self) -> Markers {
        &[CALL]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(chunk) = event.json else {
            if event.frame.data.starts_with(b"[DONE]") {
                self.settle(None, gate)?;
            }
            return gate.pass(event);
        };
        let contents = self.read_chunk(chunk, gate)?;
        self.spoke |= contents.text;
        if !contents.call {
            if contents.words && !contents.finish && !self.text_waits {
                gate.overtake(event);
                return Ok(());
            }
            self.text_waits |= contents.text && !gate.held.is_empty();
            return gate.pass(event);
        }
        if self.settled {
            gate.discard();
            return Ok(());
        }
        self.text_waits |= contents.text;
        let object = chunk.field("object")?.map(Value::raw);
        let is_first = gate.held.is_empty();
        if is_first {
            self.envelope = patch(chunk, &[("choices", None), ("usage", None), ("object", Some(CHUNK))]);
            self.envelope.pop();
            self.object = object.map(str::to_owned);
        }
        gate.repair_if(
            object != self.object.as_deref() || event.frame.name.as_ref().is_some_and(|name| name != "message"),
        );
        let is_piece = !(is_first || contents.text || contents.finish || contents.other);
        gate.hold(event, if is_piece { Part::Piece } else { Part::Call })
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if self.settle(Some(Fault::Unfinished), gate)? && gate.framing == Framing::Sse {
            gate.write(None, "[DONE]");
        }
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        gate.write(None, &OpenaiChat.error(403, message));
    }
}

impl Chunks {
    fn read_chunk(&mut self, chunk: Value, gate: &mut Gate) -> Result<Contents, Stop> {
        let mut contents = Contents { other: chunk.field("error")?.is_some(), ..Contents::default() };
        let mut seen = Vec::new();
        for choice in chunk.list("choices")? {
            let index = index(choice)?;
            let (deltas, snapshot) = (Entry::all(choice.object("delta")?)?, Entry::all(choice.object("message")?)?);
            if !(deltas.is_empty() && snapshot.is_empty()) {
                contents.call = true;
                gate.repair_if(!snapshot.is_empty() || seen.last().is_some_and(|last| *last >= index));
                seen.push(index);
                if !self.settled {
                    self.choices.entry(index).or_default().add(&deltas, &snapshot, gate)?;
                }
            }
            for (key, value) in choice.object("delta")?.into_iter().flat_map(Value::members) {
                match key.as_ref() {
                    "tool_calls" | "function_call" | "role" | "index" => {}
                    _ if is_blank(value) => {}
                    "content" => {
                        contents.text = true;
                        contents.words |= value.as_str().is_none_or(|text| !text.trim().is_empty());
                    }
                    _ => contents.other = true,
                }
            }
            if choice.text("finish_reason")?.is_some() {
                contents.finish = true;
                if let Some(held) = self.choices.get_mut(&index).filter(|held| held.finish != Finish::OutOfTokens) {
                    held.finish = if is_truncated(choice)? { Finish::OutOfTokens } else { Finish::Complete };
                }
            }
        }
        Ok(contents)
    }

    /// `cut` is the fault of any choice without a finish reason. Returns whether the held chunks were rewritten.
    fn settle(&mut self, cut: Option<Fault>, gate: &mut Gate) -> Result<bool, Stop> {
        if self.choices.is_empty() {
            return Ok(false);
        }
        self.settled = true;
        let choices = std::mem::take(&mut self.choices);
        let mut calls = Vec::new();
        for choice in choices.values() {
            let Assembly { drafts, odd, .. } = choice.calls();
            gate.repair_if(*odd);
            calls.extend(drafts.iter().zip(1..).map(|(draft, nth)| {
                let fault = cut.clone().filter(|_| choice.finish == Finish::NotYet);
                draft.call(fault, choice.finish == Finish::OutOfTokens && nth == drafts.len())
            }));
        }
        let rulings = gate.judging.rule(&calls)?;
        let (chunks, emptied) = self.canonical(&choices, &rulings);
        let mut chunks = chunks.into_iter();
        let mut flush = |gate: &mut Gate| chunks.by_ref().for_each(|chunk| gate.write(None, &chunk));
        let rewritten = gate.settle(&rulings, |gate, event, part| {
            let Some(chunk) = event.json else { return gate.pass(event) };
            let finishes = chunk.list("choices")?.any(|choice| matches!(choice.text("finish_reason"), Ok(Some(_))));
            if finishes || chunk.field("error")?.is_some() {
                flush(gate);
            }
            if part == Part::Other && !finishes {
                return gate.pass(event);
            }
            let choices = chunk.list("choices")?.map(|choice| strip(choice, &emptied));
            gate.write(None, &set(chunk, "choices", &array(choices.collect::<Result<Vec<_>, _>>()?)));
            Ok(())
        })?;
        if rewritten {
            flush(gate);
        }
        Ok(rewritten)
    }

    /// One chunk for each call and refusal, and the choices that are left without a call.
    fn canonical(&self, choices: &BTreeMap<u64, Choice>, rulings: &Rulings) -> (Vec<String>, Vec<u64>) {
        let (mut chunks, mut emptied) = (Vec::new(), Vec::new());
        let mut outcomes = rulings.iter();
        for (index, choice) in choices {
            let mut write = |delta: &str, finish: &str| {
                let choice = format!(r#"{{"index":{index},"delta":{{{delta}}},"finish_reason":{finish}}}"#);
                chunks.push(format!(r#"{},"choices":[{choice}]}}"#, self.envelope));
            };
            let ruled: Vec<_> = choice.calls().drafts.iter().zip(&mut outcomes).collect();
            if let Some(text) = refusal_text(ruled.iter().map(|(_, outcome)| *outcome)) {
                write(
                    &format!(r#""content":{}"#, quote(&if self.spoke { format!("\n\n{text}") } else { text })),
                    "null",
                );
            }
            let mut position = 0;
            for (draft, outcome) in ruled.iter().filter(|(_, outcome)| outcome.is_call()) {
                write(&draft.member(position, outcome, choice.calls().drafts.first().unwrap_or(draft)), "null");
                position += usize::from(draft.form != Form::Legacy);
            }
            let has_call = ruled.iter().map(|(_, outcome)| *outcome).any(Outcome::is_call);
            if choice.finish == Finish::NotYet {
                write("", if has_call { "\"tool_calls\"" } else { "\"stop\"" });
            }
            emptied.extend((!has_call).then_some(*index));
        }
        (chunks, emptied)
    }
}

impl Choice {
    fn add(&mut self, deltas: &[Entry], snapshot: &[Entry], gate: &mut Gate) -> Result<(), Stop> {
        // Two entries for one call in a chunk are two calls to the Python SDK.
        gate.repair_if(deltas.windows(2).any(|pair| matches!(pair, [a, b] if a.index >= b.index)));
        gate.count(deltas.iter().map(|entry| self.deltas.add(entry)).sum())?;
        if !snapshot.is_empty() {
            self.snapshot = Assembly::default();
            let kept: usize = snapshot.iter().map(|entry| self.snapshot.add(entry)).sum();
            gate.count(kept.saturating_sub(self.snapshot_bytes))?;
            self.snapshot_bytes = self.snapshot_bytes.max(kept);
        }
        Ok(())
    }

    fn calls(&self) -> &Assembly {
        if self.deltas.drafts.is_empty() { &self.snapshot } else { &self.deltas }
    }
}

/// A held choice without its calls, and with a finish reason that fits what is left.
fn strip(choice: Value, emptied: &[u64]) -> Result<String, Fault> {
    let mut changes = Vec::new();
    for holder in HOLDERS {
        let stripped = choice.object(holder)?.map(|held| patch(held, &[("tool_calls", None), ("function_call", None)]));
        changes.extend(stripped.map(|stripped| (holder, stripped)));
    }
    if emptied.binary_search(&index(choice)?).is_ok() && awaits_results(choice)? {
        changes.push(("finish_reason", quote("stop")));
    }
    Ok(set_all(choice, &changes))
}

fn index(choice: Value) -> Result<u64, Fault> {
    match choice.field("index")? {
        Some(index) => index.as_u64().ok_or(Fault::Shape { field: "index", expected: "a whole number" }),
        None => Ok(0),
    }
}
