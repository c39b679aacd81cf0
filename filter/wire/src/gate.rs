//! Where a stream's frames pass or wait. Dialects reach the client only through here.

use remit_json::Document;

use crate::{
    fault::Stop,
    frame::{Event, Form, Framing},
    judging::{Cleared, Judging, Rulings},
    wait::Tape,
};

pub(crate) struct Gate<'a> {
    pub judging: Judging<'a>,
    pub framing: Framing,
    pub held: &'a mut Held,
    pub tape: &'a Tape,
    pub out: Vec<u8>,
    /// Whether the frames that went out differ from those that came in, in content or order.
    pub edited: bool,
}

/// Frames waiting for a verdict, in the order they came.
#[derive(Debug, Default)]
pub(crate) struct Held {
    bytes: Vec<u8>,
    frames: Vec<(usize, Part)>,
    /// The bytes of argument text that the dialect has put together from these frames.
    call_bytes: usize,
    piece_bytes: usize,
    /// Clients would not agree on these frames, or some are gone, so they must be written anew.
    irregular: bool,
}

/// What a held frame is to a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// Nothing but a piece of a call that the dialect has kept: a rewrite drops it.
    Piece,
    /// Part of a call, and something that a rewrite needs.
    Call,
    /// No part of a call. It waits only to keep its place.
    Other,
}

impl Gate<'_> {
    /// Sends a frame that holds no call, behind any that wait.
    pub fn pass(&mut self, event: Event) -> Result<(), Stop> {
        if self.held.is_empty() {
            self.out.extend_from_slice(event.frame.raw);
            return Ok(());
        }
        self.hold(event, Part::Other)
    }

    /// As [`Self::pass`], for a frame that the dialect wrote.
    pub fn write(&mut self, name: Option<&str>, json: &str) {
        self.edited = true;
        if self.held.is_empty() {
            return self.framing.write(&mut self.out, name, json);
        }
        let start = self.held.bytes.len();
        self.framing.write(&mut self.held.bytes, name, json);
        self.held.frames.push((self.held.bytes.len() - start, Part::Other));
    }

    /// Sends a frame that holds no call, ahead of any that wait.
    pub fn overtake(&mut self, event: Event) {
        self.edited |= !self.held.is_empty();
        self.out.extend_from_slice(event.frame.raw);
    }

    /// Drops the current frame.
    pub fn discard(&mut self) {
        self.edited = true;
    }

    pub fn hold(&mut self, event: Event, part: Part) -> Result<(), Stop> {
        let (held, raw, limits) = (&mut *self.held, event.frame.raw, self.judging.limits);
        held.irregular |= event.frame.form == Form::Bare && part != Part::Other;
        if part == Part::Piece {
            // Streamed a token at a time, a call is a hundredth of its frames. The limit is on the call.
            held.irregular |= held.piece_bytes + raw.len() > limits.held_call_bytes;
            if held.irregular {
                return Ok(());
            }
            held.piece_bytes += raw.len();
        } else {
            limits.check_body(held.bytes.len() - held.piece_bytes + raw.len())?;
        }
        held.bytes.extend_from_slice(raw);
        held.frames.push((raw.len(), part));
        Ok(())
    }

    /// Counts bytes of a call that the dialect keeps until the held frames leave.
    pub fn count(&mut self, bytes: usize) -> Result<(), Stop> {
        self.held.call_bytes += bytes;
        Ok(self.judging.limits.check_calls(self.held.call_bytes)?)
    }

    /// Notes, if `odd`, that clients would not agree on the held frames.
    pub fn repair_if(&mut self, odd: bool) {
        self.held.irregular |= odd;
    }

    /// Empties the queue: unchanged if that is safe, else through `rewrite`, which sees each frame but the pieces.
    /// Returns whether it was rewritten.
    pub fn settle(
        &mut self,
        rulings: &Rulings,
        mut rewrite: impl FnMut(&mut Self, Event, Part) -> Result<(), Stop>,
    ) -> Result<bool, Stop> {
        let held = std::mem::take(self.held);
        if let Some(proof) = rulings.cleared().filter(|_| !held.irregular) {
            self.release(held, proof);
            return Ok(false);
        }
        self.edited = true;
        let mut rest = held.bytes.as_slice();
        for (size, part) in held.frames {
            let Some((raw, after)) = rest.split_at_checked(size) else { break };
            rest = after;
            if part != Part::Piece {
                let frame = self.framing.open(raw)?;
                let document = Document::parse(&frame.data, self.judging.limits.json_depth).ok();
                rewrite(self, Event { frame: &frame, json: document.as_ref().map(Document::root) }, part)?;
            }
        }
        Ok(true)
    }

    fn release(&mut self, mut held: Held, _: Cleared) {
        self.out.append(&mut held.bytes);
    }
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.frames.is_empty()
    }

    /// About how much would go out for these frames, as they are or written anew.
    pub fn output_size(&self) -> usize {
        self.bytes.len() + self.call_bytes
    }

    pub fn size(&self) -> usize {
        self.bytes.capacity() + self.frames.capacity() * size_of::<(usize, Part)>() + self.call_bytes
    }
}
