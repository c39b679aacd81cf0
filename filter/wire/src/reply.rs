//! Takes a provider's reply chunk by chunk, and gives back the bytes that may go to the client.

use remit_json::{Document, Kind};

use crate::{
    Fault, Flow, Judge, Request, Settings,
    budget::Lease,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Cutter, Event, Form, Framing, sse},
    gate::{Gate, Held},
    judging::Judging,
    marker,
};

/// How long a client may hear nothing while the upstream is sending a call.
const KEEP_ALIVE_MS: u64 = 5_000;

pub(crate) struct Reply {
    provider: &'static dyn Provider,
    /// What the content type says. It counts only if the first bytes cannot be had.
    declared: Framing,
    state: State,
    held: Held,
    lease: Lease,
    /// When the present hold began, or the last keep-alive left.
    silent_since_ms: Option<u64>,
}

enum State {
    /// Only white space or a byte order mark so far. `mid_line` if the last of it was no line break.
    Opening {
        mid_line: bool,
    },
    Reading(Reader),
    /// The client has had its last byte.
    Ended,
}

struct Reader {
    framing: Framing,
    cutter: Cutter,
    /// The start of a frame whose end has not come.
    partial: Vec<u8>,
    body: Body,
    /// In an array, whether an item has gone out, so that the next needs its comma.
    sent_item: bool,
}

enum Body {
    Stream(Box<dyn Stream>),
    Whole(&'static dyn Provider),
    /// A whole reply has left; only white space may follow.
    Sent,
}

impl Reply {
    pub fn new(provider: &'static dyn Provider, declared: Framing, lease: Lease) -> Self {
        let state = State::Opening { mid_line: false };
        Self { provider, declared, state, held: Held::default(), lease, silent_since_ms: None }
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
        let mut out = Vec::new();
        let (chunk, prefixed) = match chunk {
            Ok(chunk) => {
                let (rest, prefixed) = self.open(chunk, request, &mut out);
                (Ok(rest), prefixed)
            }
            Err(fault) => {
                if matches!(self.state, State::Opening { .. }) {
                    out.extend((self.declared == Framing::Array).then_some(b'['));
                    self.state = State::Reading(Reader::new(self.provider, self.declared));
                }
                (Err(fault), true)
            }
        };
        let reader = match &mut self.state {
            State::Reading(reader) => reader,
            State::Opening { .. } => return Flow::Unchanged,
            State::Ended => return Flow::Replace(Vec::new().into()),
        };
        let judging = Judging::new(judge, request, settings, reader.framing != Framing::Whole);
        let mut gate = Gate { judging, framing: reader.framing, held: &mut self.held, out, edited: prefixed };
        let read = chunk.map_err(Stop::from).and_then(|chunk| {
            reader.push(chunk, end, &mut gate)?;
            Ok(self.lease.resize(reader.size() + gate.held.size())?)
        });
        if let Err(stop) = read {
            reader.stop(stop, &mut gate);
            let out = reader.output(gate.out);
            self.state = State::Ended;
            self.lease.release();
            return Flow::Replace(out.into());
        }
        self.silent_since_ms = reader.keep_alive(self.silent_since_ms, &mut gate);
        let (out, edited) = (reader.output(gate.out), gate.edited);
        if was_clear && !edited && self.is_clear() { Flow::Unchanged } else { Flow::Replace(out.into()) }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, State::Ended)
    }

    /// Whether any of the bytes that have not gone on could be part of a call.
    pub fn may_hold_call(&self) -> bool {
        let State::Reading(Reader { partial, body, .. }) = &self.state else { return false };
        match body {
            Body::Stream(stream) => !self.held.is_empty() || marker::find(partial, stream.call_markers()).is_some(),
            Body::Whole(_) | Body::Sent => !partial.is_empty(),
        }
    }

    /// Whether every byte so far has gone on.
    fn is_clear(&self) -> bool {
        self.held.is_empty() && !matches!(&self.state, State::Reading(reader) if !reader.partial.is_empty())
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
        self.state = State::Reading(Reader::new(self.provider, framing));
        (rest, breaks_line)
    }
}

impl Reader {
    fn new(provider: &'static dyn Provider, framing: Framing) -> Self {
        let body = if framing == Framing::Whole { Body::Whole(provider) } else { Body::Stream(provider.stream()) };
        Self { framing, cutter: framing.cutter(), partial: Vec::new(), body, sent_item: false }
    }

    fn size(&self) -> usize {
        self.partial.capacity() + if let Body::Stream(stream) = &self.body { stream.size() } else { 0 }
    }

    /// Blanks the comma before an array's first item, which has one if it was rewritten or the one before was dropped.
    fn output(&mut self, mut out: Vec<u8>) -> Vec<u8> {
        if self.framing == Framing::Array && !self.sent_item {
            let first = out.iter_mut().find(|byte| matches!(byte, b',' | b'{'));
            self.sent_item = first.is_some();
            first.filter(|byte| **byte == b',').into_iter().for_each(|comma| *comma = b' ');
        }
        out
    }

    fn push(&mut self, mut rest: &[u8], end: bool, gate: &mut Gate) -> Result<(), Stop> {
        // How much of the chunk lies past the last marker search, so that no byte is searched twice.
        let mut unsearched = rest.len();
        while !rest.is_empty() {
            if self.partial.is_empty() && rest.len() <= unsearched {
                (rest, unsearched) = self.skip_text(rest, gate);
            }
            let cut = self.cutter.cut(rest);
            let (bytes, after) = rest.split_at(cut.unwrap_or(rest.len()));
            rest = after;
            gate.judging.limits.check_body(self.partial.len() + bytes.len())?;
            if cut.is_some() && self.partial.is_empty() {
                self.frame(bytes, gate)?;
                continue;
            }
            self.partial.extend_from_slice(bytes);
            if cut.is_some() {
                self.flush(gate)?;
            }
        }
        if end {
            self.finish(gate)?;
        }
        Ok(())
    }

    /// Passes, in one piece, the whole frames before the next marker. Returns the rest, and how much lies past the marker.
    fn skip_text<'a>(&self, bytes: &'a [u8], gate: &mut Gate) -> (&'a [u8], usize) {
        let Body::Stream(stream) = &self.body else { return (bytes, bytes.len()) };
        let Some(markers) = stream.markers().filter(|_| gate.held.is_empty() && self.framing == Framing::Sse) else {
            return (bytes, bytes.len());
        };
        let (clean, marked) = bytes.split_at(marker::find(bytes, markers).unwrap_or(bytes.len()));
        let (text, rest) = bytes.split_at(sse::whole_frames(clean));
        gate.out.extend_from_slice(text);
        (rest, marked.len())
    }

    fn flush(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        let raw = std::mem::take(&mut self.partial);
        self.frame(&raw, gate)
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
        match &mut self.body {
            Body::Stream(stream) => stream.finish(gate),
            Body::Whole(_) | Body::Sent => Ok(()),
        }
    }

    fn frame(&mut self, raw: &[u8], gate: &mut Gate) -> Result<(), Stop> {
        let depth = gate.judging.limits.json_depth;
        match &mut self.body {
            Body::Stream(stream) => {
                let wrapped =
                    (self.framing == Framing::WrappedEventStream).then(|| self.framing.open(raw)).transpose()?;
                let text = wrapped.as_ref().map_or(raw, |frame| &frame.data);
                if gate.held.is_empty() && stream.markers().is_some_and(|words| marker::find(text, words).is_none()) {
                    gate.out.extend_from_slice(raw);
                    return Ok(());
                }
                let frame = wrapped.map_or_else(|| self.framing.open(raw), Ok)?;
                if frame.form == Form::Last {
                    stream.finish(gate)?;
                }
                let document = match Document::parse(&frame.data, depth) {
                    Ok(document) => Some(document),
                    Err(_) if marker::find(&frame.data, stream.call_markers()).is_none() => None,
                    Err(error) => return Err(error.into()),
                };
                let json = document.as_ref().map(Document::root);
                if json.is_some_and(|json| json.kind() == Kind::Array)
                    && marker::find(&frame.data, stream.call_markers()).is_some()
                {
                    return Err(Fault::Shape { field: "data", expected: "an object" }.into());
                }
                stream.read(Event { frame: &frame, json }, gate)
            }
            Body::Whole(provider) => {
                let document = Document::parse(raw, depth)?;
                let rewritten = match document.root().kind() {
                    Kind::Object => provider.whole(document.root(), &mut gate.judging),
                    _ => Err(Fault::Unclear("the reply is not a JSON object").into()),
                };
                // JSON of another shape that holds no call is some other service's.
                let is_foreign = matches!(rewritten, Err(Stop::Fault(_)))
                    && marker::find(raw, provider.stream().call_markers()).is_none();
                match if is_foreign { None } else { rewritten? } {
                    Some(reply) => gate.write(None, &reply),
                    None => gate.out.extend_from_slice(raw),
                }
                self.body = Body::Sent;
                Ok(())
            }
            Body::Sent if raw.trim_ascii().is_empty() => {
                gate.out.extend_from_slice(raw);
                Ok(())
            }
            Body::Sent => Err(Fault::Unclear("more data follows the reply").into()),
        }
    }

    fn stop(&self, stop: Stop, gate: &mut Gate) {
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
    fn keep_alive(&self, since_ms: Option<u64>, gate: &mut Gate) -> Option<u64> {
        let Body::Stream(stream) = &self.body else { return None };
        if gate.held.is_empty() {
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
