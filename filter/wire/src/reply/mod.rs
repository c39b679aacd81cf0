//! Takes a provider's reply chunk by chunk, and gives back the bytes that may go to the client.

mod body;
mod reader;
mod rewind;

use self::reader::Reader;
use crate::{
    Fault, Flow, Judge, Request, Settings, Verdict,
    budget::Lease,
    dialect::Provider,
    fault::Stop,
    frame::Framing,
    gate::{Gate, Held},
    judging::Judging,
    wait::{self, Tape, Taped},
};

pub(crate) struct Reply {
    provider: &'static dyn Provider,
    /// What the content type says. It counts only if the first bytes cannot be had.
    declared: Framing,
    state: State,
    held: Held,
    lease: Lease,
    /// When the present hold began, or the last keep-alive left.
    silent_since_ms: Option<u64>,
    tape: Tape,
    hold_bytes: Option<usize>,
    paused: Option<Paused>,
}

/// The upstream has ended while a call waits.
struct Paused {
    /// The size of the placeholder in the proxy's buffer, which nothing may outgrow.
    room: usize,
    /// Bytes that are ready to go, but can only leave with the rest.
    unsent: Vec<u8>,
}

#[expect(clippy::large_enum_variant, reason = "a reply is boxed already, and nearly always reading")]
enum State {
    /// Only white space or a byte order mark so far. `mid_line` if the last of it was no line break.
    Opening {
        mid_line: bool,
    },
    Reading(Reader),
    /// The client has had its last byte.
    Ended,
}

impl Reply {
    pub fn new(provider: &'static dyn Provider, declared: Framing, lease: Lease, hold_bytes: Option<usize>) -> Self {
        let (state, held, tape) = (State::Opening { mid_line: false }, Held::default(), Tape::default());
        Self { provider, declared, state, held, lease, silent_since_ms: None, tape, hold_bytes, paused: None }
    }

    /// `chunk` is an error where the bytes could not be had.
    pub fn push(
        &mut self,
        chunk: Result<&[u8], Fault>,
        end: bool,
        request: &Request,
        settings: &Settings,
        judge: &mut dyn Judge,
    ) -> Flow<'static> {
        let was_clear = self.is_clear();
        let room = self.paused.as_ref().map(|paused| paused.room);
        let mut out = self.paused.take().map(|paused| paused.unsent).unwrap_or_default();
        let was_ready = out.len();
        let (chunk, prefixed) = match chunk {
            Ok(chunk) => {
                let (rest, prefixed) = self.open(chunk, request, &mut out);
                (Ok(rest), prefixed)
            }
            Err(fault) => {
                if matches!(self.state, State::Opening { .. }) {
                    out.extend((self.declared == Framing::Array).then_some(b'['));
                    self.state = State::Reading(Reader::new(self.provider, self.declared, None));
                }
                (Err(fault), true)
            }
        };
        let reader = match &mut self.state {
            State::Reading(reader) => reader,
            State::Opening { .. } => return Flow::Unchanged,
            State::Ended => return Flow::Replace(Vec::new().into()),
        };
        let mut judge = Taped { judge, tape: &self.tape };
        let judging = Judging::new(&mut judge, request, settings, reader.framing != Framing::Whole);
        let (framing, held, tape) = (reader.framing, &mut self.held, &self.tape);
        let mut gate = Gate { judging, framing, held, tape, out, edited: prefixed };
        let limit = room.or(self.hold_bytes).unwrap_or(0);
        let read = chunk.map_err(Stop::from).and_then(|chunk| {
            reader.push(chunk, end, &mut gate)?;
            let waiting = settle(reader, end, limit, &mut gate)?;
            self.lease.resize(reader.size() + gate.held.size() + waiting.map_or(0, |_| gate.out.len()))?;
            Ok(waiting)
        });
        let read = if room.is_some_and(|room| gate.out.len() > room) {
            gate.out.truncate(was_ready);
            reader.unsend(self.provider);
            Err(Fault::Unclear("the rest of the reply is larger than `console.hold_bytes`").into())
        } else {
            read
        };
        if let Ok(Some(size)) = read
            && end
        {
            let room = room.unwrap_or(wait::room(size, limit));
            self.paused = Some(Paused { room, unsent: gate.out });
            return Flow::Hold(room);
        }
        if let Err(stop) = read {
            reader.stop(stop, &mut gate);
            reader.mend(&mut gate);
            let out = gate.out;
            self.state = State::Ended;
            self.lease.release();
            return Flow::Replace(out.into());
        }
        self.silent_since_ms = reader.keep_alive(self.silent_since_ms, &mut gate);
        reader.mend(&mut gate);
        let Gate { out, edited, .. } = gate;
        if was_clear && !edited && self.is_clear() { Flow::Unchanged } else { Flow::Replace(out.into()) }
    }

    pub fn is_paused(&self) -> bool {
        self.paused.is_some()
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    /// Whether any of the bytes that have not gone on could be part of a call.
    pub fn may_hold_call(&self) -> bool {
        // A call that waits has a record of its own.
        matches!(&self.state, State::Reading(reader)
            if reader.backlog_size().is_none() && (!self.held.is_empty() || reader.may_hold_call()))
    }

    /// Whether every byte so far has gone on.
    fn is_clear(&self) -> bool {
        self.held.is_empty() && !matches!(&self.state, State::Reading(reader) if !reader.is_clear())
    }

    /// Picks the framing by the first byte that matters, since clients ignore the content type and some providers
    /// omit it. Returns the rest of the chunk, and whether `out` got a byte of ours.
    fn open<'a>(&mut self, chunk: &'a [u8], request: &Request, out: &mut Vec<u8>) -> (&'a [u8], bool) {
        let State::Opening { mid_line } = &mut self.state else { return (chunk, false) };
        let lead = chunk.iter().take_while(|byte| crate::upload::is_lead(**byte)).count();
        let (lead, rest) = chunk.split_at(lead);
        out.extend_from_slice(lead);
        *mid_line = lead.last().map_or(*mid_line, |byte| !matches!(byte, b'\n' | b'\r'));
        let framing = match rest.first() {
            None => return (rest, false),
            Some(first) => self.provider.framing(*first, request),
        };
        // Some clients would take the lead for part of the first field's name.
        let breaks_line = *mid_line && framing == Framing::Sse;
        out.extend(breaks_line.then_some(b'\n'));
        self.state = State::Reading(Reader::new(self.provider, framing, self.hold_bytes));
        (rest, breaks_line)
    }
}

/// Reads on past each call whose verdict is in, or that cannot be held within `limit`. Returns the bytes that still wait.
fn settle(reader: &mut Reader, end: bool, limit: usize, gate: &mut Gate) -> Result<Option<usize>, Stop> {
    while let Some(backlog) = reader.backlog_size() {
        let size = backlog + gate.held.output_size() + if end { gate.out.len() } else { 0 };
        let can_hold = wait::fits(size, limit) && !gate.tape.has(|verdict| matches!(verdict, Verdict::Kill(_)));
        if !gate.tape.settle(gate.judging.judge, can_hold) {
            return Ok(Some(size));
        }
        reader.resume(end, gate)?;
    }
    Ok(None)
}
