//! A conversation cut down to a fixed size, for a later request whose history the provider keeps.
//!
//! The bytes are one of flags, then parts: a kind, a two-byte length and the text.

use std::{borrow::Cow, collections::BTreeMap};

use crate::{Conversation, History, HumanText, Part};

/// No summary is longer, the reply's narration included.
pub const SUMMARY_BYTES: usize = 1 + SPEECH_BYTES + RESULTS_BYTES + HEADER_BYTES + NARRATION_BYTES;

const SPEECH_BYTES: usize = 10 * 1024;
const TURN_BYTES: usize = 4 * 1024;
const NARRATION_BYTES: usize = 1024;
const RESULTS_BYTES: usize = 5 * 1024;
const RESULT_BYTES: usize = 2 * 1024;
/// With less room than this, no further result is read.
const LEAST_RESULT_BYTES: usize = 128;
const HEADER_BYTES: usize = 3;
/// Stands where text was left out, and ends a sentence on both sides.
const GAP: &str = "\n\n";

const SENTENCE_ENDS: [&str; 9] = [". ", ".\n", "? ", "?\n", "! ", "!\n", "\n\n", "\n\r\n", "。"];
const REFUSAL: &str = "[remit]";

const IS_DELEGATED: u8 = 1;
const IS_LOST: u8 = 2;

const HUMAN: u8 = b'h';
const NARRATION: u8 = b'n';
const BRIEF: u8 = b'b';
const ENVIRONMENT: u8 = b'e';

/// What [`Conversation::resume`] reads.
#[derive(Clone, Debug)]
pub struct Summary(Vec<u8>);

/// Parts by their place in the conversation.
#[derive(Default)]
struct Kept<'a> {
    parts: BTreeMap<usize, (u8, Cow<'a, str>)>,
    room: usize,
}

impl<'a> Conversation<'a> {
    /// `essentials` cuts a result down to about the given number of bytes, or finds nothing in it to keep.
    pub fn summary(&self, essentials: &dyn Fn(&str, usize) -> Option<String>) -> Summary {
        let mut kept = Kept { room: SPEECH_BYTES, ..Kept::default() };
        kept.speech(&self.parts);
        kept.room = RESULTS_BYTES;
        for (at, part) in self.parts.iter().enumerate().rev() {
            match part {
                _ if kept.room < LEAST_RESULT_BYTES => break,
                Part::Environment(text) if at < self.resumed => kept.add(at, ENVIRONMENT, text.as_ref().into()),
                Part::Environment(text) => {
                    // Half the room, since the limit does not count JSON's escapes.
                    if let Some(text) = essentials(text, RESULT_BYTES.min(kept.room / 2)) {
                        kept.add(at, ENVIRONMENT, text.into());
                    }
                }
                _ => {}
            }
        }
        let flags = u8::from(self.is_delegated) * IS_DELEGATED + u8::from(self.history == History::Lost) * IS_LOST;
        let mut summary = Summary(vec![flags]);
        kept.parts.values().for_each(|(kind, text)| summary.push(*kind, text));
        summary
    }

    /// A conversation that begins with a [`Summary`]'s parts. Anything else gives one whose history is lost.
    pub fn resume(summary: &'a [u8]) -> Self {
        Self::decode(summary).unwrap_or(Self { history: History::Lost, ..Self::default() })
    }

    fn decode(summary: &'a [u8]) -> Option<Self> {
        let (flags, mut rest) = summary.split_first().filter(|(flags, _)| **flags <= IS_DELEGATED + IS_LOST)?;
        let mut parts = Vec::new();
        while !rest.is_empty() {
            let ([kind, length @ ..], after) = rest.split_first_chunk::<HEADER_BYTES>()?;
            let (text, after) = after.split_at_checked(u16::from_le_bytes(*length).into())?;
            let text = Cow::Borrowed(str::from_utf8(text).ok()?);
            parts.push(match *kind {
                HUMAN => Part::Human(HumanText(text)),
                NARRATION => Part::Narration(text),
                BRIEF => Part::Brief(text),
                ENVIRONMENT => Part::Environment(text),
                _ => return None,
            });
            rest = after;
        }
        let history = if flags & IS_LOST == 0 { History::Carried } else { History::Lost };
        Some(Self { resumed: parts.len(), parts, is_delegated: flags & IS_DELEGATED != 0, history })
    }
}

impl Summary {
    /// The bytes to store, ending with what the agent said in reply.
    pub fn with_reply(&self, narration: &str) -> Vec<u8> {
        let mut summary = self.clone();
        if !narration.is_empty() {
            summary.push(NARRATION, &ending(narration));
        }
        summary.0
    }

    fn push(&mut self, kind: u8, text: &str) {
        if let Ok(length) = u16::try_from(text.len()) {
            self.0.push(kind);
            self.0.extend(length.to_le_bytes());
            self.0.extend(text.as_bytes());
        }
    }
}

impl<'a> Kept<'a> {
    /// The first turn, then the others from the latest back. The narration that a turn answers takes what room is left.
    fn speech(&mut self, parts: &'a [Part<'_>]) {
        let (mut turns, mut narration) = (Vec::new(), None);
        for (at, part) in parts.iter().enumerate() {
            match part {
                Part::Human(text) => turns.push((at, HUMAN, text.as_str(), narration.take())),
                Part::Brief(text) => turns.push((at, BRIEF, text, None)),
                Part::Narration(text) => narration = Some((at, text.as_ref())),
                Part::Call { .. } | Part::Environment(_) => {}
            }
        }
        let mut rest = turns.iter();
        let first_human = turns.iter().find(|turn| turn.1 == HUMAN);
        let last_human = turns.iter().rfind(|turn| turn.1 == HUMAN);
        for (at, kind, text, _) in [first_human, last_human, rest.next()].into_iter().flatten() {
            self.add(*at, *kind, shorten(*kind, text));
        }
        if let Some((at, text)) = narration.or(last_human.and_then(|turn| turn.3)) {
            self.add(at, NARRATION, ending(text));
        }
        // Stopping at the first that does not fit, so that no turn outlives a later one that took it back.
        for (at, kind, text, _) in rest.rev() {
            self.add(*at, *kind, shorten(*kind, text));
            if !self.parts.contains_key(at) {
                break;
            }
        }
        for (turn, _, _, proposal) in turns.iter().rev() {
            if let Some((at, text)) = proposal.filter(|_| self.parts.contains_key(turn)) {
                self.add(at, NARRATION, ending(text));
            }
        }
    }

    fn add(&mut self, at: usize, kind: u8, text: Cow<'a, str>) {
        if let Some(room) = self.room.checked_sub(HEADER_BYTES + text.len()).filter(|_| !self.parts.contains_key(&at)) {
            self.room = room;
            self.parts.insert(at, (kind, text));
        }
    }
}

fn shorten(kind: u8, text: &str) -> Cow<'_, str> {
    abridge(text, if kind == HUMAN { TURN_BYTES } else { NARRATION_BYTES })
}

/// What a "yes" answers. A refusal must still read as one, since agreeing with it grants nothing.
fn ending(narration: &str) -> Cow<'_, str> {
    match narration.find(REFUSAL).filter(|_| narration.len() > NARRATION_BYTES) {
        Some(at) => abridge(narration.split_at(at).1, NARRATION_BYTES),
        None => tail(narration, NARRATION_BYTES).into(),
    }
}

/// The start and the end of a long text.
fn abridge(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let half = (limit - GAP.len()) / 2;
    let (head, _) = text.split_at(text.floor_char_boundary(half));
    let end = SENTENCE_ENDS.iter().filter_map(|end| Some(head.rfind(end)? + end.len())).max();
    let (head, _) = head.split_at(end.or_else(|| head.rfind(char::is_whitespace)).unwrap_or(0));
    [head, GAP, tail(text, half)].concat().into()
}

/// Whole sentences only: the end of "don't push" would ask for a push.
fn tail(text: &str, limit: usize) -> &str {
    let Some(start) = text.len().checked_sub(limit).filter(|start| *start > 0) else { return text };
    let (_, tail) = text.split_at(text.ceil_char_boundary(start));
    let start = SENTENCE_ENDS.iter().filter_map(|end| Some(tail.find(end)? + end.len())).min();
    tail.split_at(start.unwrap_or(tail.len())).1
}
