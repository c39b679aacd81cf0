//! Cuts a reply into frames, and stops at one whose call waits.

use super::{body::Body, rewind::Rewind};
use crate::{
    Fault,
    dialect::Provider,
    fault::Stop,
    frame::{Cutter, Framing},
    gate::{Gate, Held},
    marker,
};

/// How long a client may hear nothing while the upstream is sending a call.
const KEEP_ALIVE_MS: u64 = 5_000;

pub(super) struct Reader {
    pub framing: Framing,
    cutter: Cutter,
    /// The start of a frame whose end has not come.
    partial: Vec<u8>,
    body: Body,
    /// In an array, whether an item has gone out, so that the next needs its comma.
    sent_item: bool,
    /// `None` if no call can wait.
    rewind: Option<Rewind>,
    /// Set while a call waits for its verdict.
    backlog: Option<Backlog>,
}

/// What has come since reading stopped.
struct Backlog {
    /// The frame to read again; `None` for the end of the stream.
    frame: Option<Vec<u8>>,
    rest: Vec<u8>,
}

impl Reader {
    /// `hold_bytes` is `None` if no call can wait.
    pub fn new(provider: &'static dyn Provider, framing: Framing, hold_bytes: Option<usize>) -> Self {
        let body = if framing == Framing::Whole { Body::Whole(provider) } else { Body::Stream(provider.stream()) };
        let rewind = hold_bytes.map(Rewind::new);
        Self { framing, cutter: framing.cutter(), partial: Vec::new(), body, sent_item: false, rewind, backlog: None }
    }

    pub fn size(&self) -> usize {
        let waiting = self.rewind.as_ref().map_or(0, Rewind::size) + self.backlog_size().unwrap_or(0);
        self.partial.capacity() + self.body.size() + waiting
    }

    /// `None` unless a call waits.
    pub fn backlog_size(&self) -> Option<usize> {
        self.backlog.as_ref().map(|backlog| backlog.frame.as_ref().map_or(0, Vec::len) + backlog.rest.len())
    }

    /// Whether it keeps no byte back.
    pub fn is_clear(&self) -> bool {
        self.partial.is_empty() && self.backlog.is_none()
    }

    /// Whether the start of a frame that has not ended could be part of a call.
    pub fn may_hold_call(&self) -> bool {
        match &self.body {
            Body::Stream(stream) => marker::find(&self.partial, stream.call_markers()).is_some(),
            Body::Whole(_) | Body::Sent => !self.partial.is_empty(),
        }
    }

    /// Reads on from where it stopped, now that the verdicts are in.
    pub fn resume(&mut self, end: bool, gate: &mut Gate) -> Result<(), Stop> {
        let Some(Backlog { frame, rest }) = self.backlog.take() else { return Ok(()) };
        if let Some(frame) = frame {
            self.attempt(Some(&frame), gate)?;
        }
        self.push(&rest, end, gate)
    }

    /// Blanks the comma before an array's first item, which has one if it was rewritten or the one before was dropped.
    pub fn mend(&mut self, gate: &mut Gate) {
        if self.framing == Framing::Array && !self.sent_item {
            let first = gate.out.iter_mut().find(|byte| **byte != b'[' && !crate::upload::is_lead(**byte));
            self.sent_item = first.is_some();
            if let Some(comma @ b',') = first {
                (*comma, gate.edited) = (b' ', true);
            }
        }
    }

    pub fn push(&mut self, mut rest: &[u8], end: bool, gate: &mut Gate) -> Result<(), Stop> {
        // How much of the chunk lies past the last marker search, so that no byte is searched twice.
        let mut unsearched = rest.len();
        gate.out.reserve(rest.len() + self.partial.len().min(rest.len()));
        while !rest.is_empty() && self.backlog.is_none() {
            if self.partial.is_empty() && rest.len() <= unsearched {
                (rest, unsearched) = self.skip_text(rest, gate);
            }
            let cut = self.cutter.cut(rest);
            let (bytes, after) = rest.split_at(cut.unwrap_or(rest.len()));
            rest = after;
            gate.judging.limits.check_body(self.partial.len() + bytes.len())?;
            if cut.is_some() && self.partial.is_empty() {
                self.attempt(Some(bytes), gate)?;
                continue;
            }
            self.partial.extend_from_slice(bytes);
            if cut.is_some() {
                self.flush(gate)?;
            }
        }
        match &mut self.backlog {
            Some(backlog) => backlog.rest.extend_from_slice(rest),
            None if end => self.finish(gate)?,
            None => {}
        }
        Ok(())
    }

    /// Passes, in one piece, the whole frames before the next marker. Returns the rest, and how much lies past the marker.
    fn skip_text<'a>(&mut self, bytes: &'a [u8], gate: &mut Gate) -> (&'a [u8], usize) {
        let Body::Stream(stream) = &self.body else { return (bytes, bytes.len()) };
        let is_legible = self.framing != Framing::WrappedEventStream;
        let Some(markers) = stream.markers().filter(|_| gate.held.is_empty() && is_legible) else {
            return (bytes, bytes.len());
        };
        let (clean, marked) = bytes.split_at(marker::find(bytes, markers).unwrap_or(bytes.len()));
        let (text, rest) = bytes.split_at(self.cutter.whole_frames(clean));
        gate.out.extend_from_slice(text);
        (rest, marked.len())
    }

    fn flush(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        let raw = std::mem::take(&mut self.partial);
        self.attempt(Some(&raw), gate)
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if !self.partial.is_empty() {
            match self.flush(gate) {
                // Half an event is what a cut looks like; the dialect refuses the call that it belonged to.
                Err(Stop::Fault(Fault::Json(remit_json::Error::CutOff) | Fault::CutOff)) if !gate.held.is_empty() => {
                    gate.discard()
                }
                other => other?,
            }
        }
        if self.backlog.is_none() { self.attempt(None, gate) } else { Ok(()) }
    }

    /// Reads a frame, or the end of the stream for `None`. If that meets a call that waits, it is as if it had not.
    fn attempt(&mut self, frame: Option<&[u8]>, gate: &mut Gate) -> Result<(), Stop> {
        let Some(rewind) = &mut self.rewind else { return self.body.read(frame, self.framing, gate) };
        rewind.prepare(&self.body, gate.held.is_empty(), frame.map_or(0, <[u8]>::len), gate.tape);
        let sent = gate.out.len();
        let read = self.body.read(frame, self.framing, gate);
        if !gate.tape.is_provisional() {
            // Half a frame at the end is passed over, and must not fail a second reading.
            frame.into_iter().filter(|_| read.is_ok()).for_each(|frame| rewind.add(frame));
            return read;
        }
        gate.tape.rewind();
        *gate.held = Held::default();
        gate.out.truncate(sent);
        self.body = rewind.start().ok_or(Fault::Unclear("the call could not be held"))?;
        let reread = rewind.frames().try_for_each(|frame| self.body.read(Some(frame), self.framing, gate));
        gate.out.truncate(sent);
        gate.edited = true;
        self.backlog = Some(Backlog { frame: frame.map(<[u8]>::to_vec), rest: Vec::new() });
        reread
    }

    /// Forgets that a whole reply has been written, so that [`Self::stop`] writes one.
    pub fn unsend(&mut self, provider: &'static dyn Provider) {
        if self.framing == Framing::Whole {
            self.body = Body::Whole(provider);
        }
    }

    pub fn stop(&self, stop: Stop, gate: &mut Gate) {
        *gate.held = Held::default();
        let text = match stop {
            Stop::Fault(fault) => gate.judging.judge.unreadable(None, None, &fault),
            Stop::Refused(text) => text,
        };
        match &self.body {
            Body::Stream(stream) => stream.fail(&text, gate),
            Body::Whole(provider) => gate.write(None, &provider.text_reply(&text)),
            Body::Sent => {}
        }
    }

    /// Returns the time from which the client has heard nothing because of a hold.
    pub fn keep_alive(&self, since_ms: Option<u64>, gate: &mut Gate) -> Option<u64> {
        let Body::Stream(stream) = &self.body else { return None };
        if gate.held.is_empty() && self.backlog.is_none() {
            return None;
        }
        let now_ms = gate.judging.judge.now_ms();
        match since_ms.filter(|_| gate.out.is_empty()) {
            Some(since_ms) if now_ms.abs_diff(since_ms) < KEEP_ALIVE_MS => return Some(since_ms),
            Some(_) => match stream.keep_alive().filter(|_| self.framing == Framing::Sse) {
                Some((name, data)) => self.framing.write(&mut gate.out, name, data),
                None => self.framing.write_filler(&mut gate.out),
            },
            None => {}
        }
        Some(now_ms)
    }
}
