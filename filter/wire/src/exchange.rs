//! One request and its reply.

use std::{borrow::Cow, rc::Rc};

use crate::{
    Budget, Dialect, Fault, Head, Judge, Request, Settings, Verdict,
    dialect::Provider,
    encoding::{Coding, Decoder},
    fault::Stop,
    mcp::relay::Relay,
    openai_chat::OpenaiChat,
    outbound::{Departure, Outbound},
    reply::Reply,
    route::{self, Fit, Route},
    upload::is_not_json,
    wait::{self, Tape, Taped},
};

pub struct Exchange {
    settings: Rc<Settings>,
    budget: Budget,
    route: Route,
    request: Request,
    sending: Sending,
    receiving: Receiving,
    /// Gemini streams one JSON array unless it is asked for SSE.
    asks_for_array: bool,
}

enum Sending {
    /// The body is not read.
    Unread,
    Collecting(Outbound),
    /// A call in it waits for its verdict. `paused` once the request's stream has ended.
    Waiting {
        outbound: Outbound,
        tape: Tape,
        paused: bool,
    },
    /// Its lease pays for the kept request.
    Sent(#[expect(dead_code, reason = "held for its drop")] Outbound),
    Answered,
}

enum Receiving {
    Unread,
    Awaited(&'static dyn Provider),
    Replaced(Answer),
    Reading(Box<Reply>, Option<Decoder>),
}

/// What to do with a body chunk.
#[derive(Debug, PartialEq, Eq)]
pub enum Flow<'a> {
    Unchanged,
    /// Send these bytes in its place, which may be none.
    Replace(Cow<'a, [u8]>),
    /// Answer the client from the proxy; the upstream gets no more.
    Answer(Answer),
    /// The body has ended, but a call waits. Put a placeholder of this size in its place and pause; nothing that
    /// [`Exchange::resume`] gives will be larger.
    Hold(usize),
}

/// One of an exchange's two bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Request,
    Reply,
}

/// A JSON reply from the proxy itself.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

/// A header to set, or to remove for `None`.
pub type HeaderEdit = (&'static str, Option<&'static str>);

const NOTHING: Flow = Flow::Replace(Cow::Borrowed(&[]));

impl Exchange {
    /// `None` for traffic that is not Remit's to read.
    pub fn open(settings: &Rc<Settings>, budget: &Budget, head: Head) -> Option<Self> {
        let route = route::recognise(settings, head)?;
        let provider = if let Route::Read(dialect, _) = route { dialect.provider() } else { None };
        let receiving = match route {
            Route::McpAnswers => Receiving::Awaited(&Relay),
            _ => provider.map_or(Receiving::Unread, Receiving::Awaited),
        };
        let mut request = Request::new(provider, settings.limits.json_depth);
        request.opens_conversation = matches!(route, Route::Read(Dialect::OpenaiResponses, _))
            && head.text(":method") == "POST"
            && head.text(":path").split('?').next().is_some_and(|path| path.ends_with("/conversations"));
        Some(Self {
            settings: Rc::clone(settings),
            budget: budget.clone(),
            request,
            sending: Sending::Unread,
            asks_for_array: matches!(route, Route::Read(Dialect::Gemini, _))
                && head.mentions(":path", "streamGenerateContent"),
            route,
            receiving,
        })
    }

    /// The dialect's name for records, or `http` for a request that is refused as unknown.
    pub fn via(&self) -> &'static str {
        match self.route {
            Route::Read(dialect, _) => dialect.name(),
            Route::McpAnswers => Dialect::Mcp.name(),
            Route::Refuse(_) => "http",
        }
    }

    /// Returns the edits that the request's headers need, or refuses it by them.
    pub fn request_head(&mut self, head: Head, judge: &mut dyn Judge) -> Result<Vec<HeaderEdit>, Answer> {
        let limits = &self.settings.limits;
        let opened = match &self.route {
            Route::Refuse(fault) => Err(fault.clone()),
            Route::McpAnswers => return Ok(Vec::new()),
            Route::Read(dialect, fit) => {
                let length = head.length().filter(|_| *fit != Fit::Likely).unwrap_or(0);
                let lease = self.budget.lease(limits.held_bytes);
                limits.check_body(length).and_then(|()| Outbound::new(*dialect, *fit, head, lease, judge))
            }
        };
        let (outbound, edits) = opened.map_err(|fault| self.refuse(fault.into(), judge))?;
        self.sending = Sending::Collecting(outbound);
        Ok(edits)
    }

    /// Whether the request's body must go through [`Self::request_body`].
    pub fn reads_request_body(&self) -> bool {
        !matches!(self.sending, Sending::Unread)
    }

    pub fn request_body(&mut self, chunk: Vec<u8>, end: bool, judge: &mut dyn Judge) -> Flow<'_> {
        let mut outbound = match std::mem::replace(&mut self.sending, Sending::Answered) {
            Sending::Collecting(outbound) => outbound,
            Sending::Answered => return NOTHING,
            Sending::Sent(_) | Sending::Waiting { .. } if !chunk.trim_ascii().is_empty() => {
                return Flow::Answer(self.refuse(Fault::Unclear("more data follows the JSON").into(), judge));
            }
            Sending::Waiting { outbound, tape, .. } => return self.await_verdicts(outbound, tape, end, judge),
            sending => {
                self.sending = sending;
                return Flow::Unchanged;
            }
        };
        let is_as_sent = outbound.upload.body.is_empty() && outbound.upload.coding.is_none();
        if is_as_sent && self.is_only_likely() && is_not_json(&chunk) {
            (self.sending, self.receiving) = (Sending::Unread, Receiving::Unread);
            return Flow::Unchanged;
        }
        let kept = match outbound.upload.push(chunk, end, &self.settings.limits) {
            Ok(true) => outbound.keep(&mut self.request, &self.settings),
            Ok(false) => {
                self.sending = Sending::Collecting(outbound);
                return NOTHING;
            }
            Err(fault) => Err(fault),
        };
        if let Err(fault) = kept {
            return Flow::Answer(self.refuse(fault.into(), judge));
        }
        let tape = Tape::default();
        let room = judge.waiter().filter(|_| outbound.has_calls()).map_or(0, |waiter| waiter.hold_bytes());
        tape.cut(wait::fits(self.request.body().len(), room));
        self.depart(outbound, tape, is_as_sent, end, judge)
    }

    /// Goes on with the paused body, if there is one, after a verdict has come in.
    pub fn resume(&mut self, judge: &mut dyn Judge) -> Option<(Side, Flow<'_>)> {
        if matches!(self.sending, Sending::Waiting { paused: true, .. }) {
            return Some((Side::Request, self.request_body(Vec::new(), true, judge)));
        }
        let Receiving::Reading(reply, _) = &mut self.receiving else { return None };
        reply.is_paused().then(|| (Side::Reply, reply.push(Ok(&[]), true, &self.request, &self.settings, judge)))
    }

    /// A batch goes whole or not at all, so no call in it waits once another is refused.
    fn await_verdicts(&mut self, outbound: Outbound, tape: Tape, end: bool, judge: &mut dyn Judge) -> Flow<'_> {
        if tape.settle(judge, !tape.has(|verdict| *verdict != Verdict::Allow)) {
            tape.rewind();
            return self.depart(outbound, tape, false, end, judge);
        }
        self.sending = Sending::Waiting { outbound, tape, paused: end };
        let room = judge.waiter().map_or(0, |waiter| waiter.hold_bytes());
        if end { Flow::Hold(wait::room(self.request.body().len(), room)) } else { NOTHING }
    }

    fn depart(
        &mut self,
        mut outbound: Outbound,
        tape: Tape,
        is_as_sent: bool,
        end: bool,
        judge: &mut dyn Judge,
    ) -> Flow<'_> {
        let departure = outbound.depart(&self.request, &self.settings, &mut Taped { judge, tape: &tape });
        if tape.is_provisional() {
            return self.await_verdicts(outbound, tape, end, judge);
        }
        self.sending = Sending::Sent(outbound);
        match departure {
            Ok(Departure::AsKept) if is_as_sent => Flow::Unchanged,
            Ok(Departure::AsKept) => Flow::Replace(Cow::Borrowed(self.request.body())),
            Ok(Departure::Send(body)) => Flow::Replace(body.into()),
            Ok(Departure::SendThenAnswer(body, answer)) => {
                self.receiving = Receiving::Replaced(answer);
                Flow::Replace(body.into())
            }
            Ok(Departure::Answer(answer)) => Flow::Answer(self.answer(answer)),
            Err(stop) => Flow::Answer(self.refuse(stop, judge)),
        }
    }

    /// Refuses a request whose trailers come before its body is complete, or while a call waits: after them no body
    /// can be written.
    pub fn request_trailers(&mut self, judge: &mut dyn Judge) -> Option<Answer> {
        match &self.sending {
            Sending::Collecting(outbound) if !outbound.upload.body.is_empty() => {
                Some(self.refuse(Fault::CutOff.into(), judge))
            }
            Sending::Waiting { tape, .. } => {
                tape.settle(judge, false);
                match self.request_body(Vec::new(), false, judge) {
                    Flow::Answer(answer) => Some(answer),
                    _ => Some(self.refuse(Fault::CutOff.into(), judge)),
                }
            }
            _ => None,
        }
    }

    /// Whether the reply's head must go through [`Self::reply_head`].
    pub fn reads_reply_head(&self) -> bool {
        !matches!(self.receiving, Receiving::Unread)
    }

    /// Returns the edits that the reply's headers need, or refuses it by them.
    pub fn reply_head(&mut self, head: Head, judge: &mut dyn Judge) -> Result<Vec<HeaderEdit>, Answer> {
        let provider = match std::mem::replace(&mut self.receiving, Receiving::Unread) {
            Receiving::Awaited(provider) if self.may_hold_calls(head) => provider,
            Receiving::Replaced(answer) => return Err(answer),
            _ => return Ok(Vec::new()),
        };
        let limits = self.settings.limits;
        let decoder = Coding::of(head).and_then(|coding| coding.map(|coding| coding.decoder(limits)).transpose());
        let decoder = decoder.map_err(|fault| {
            self.answer(Answer { status: 502, body: provider.error(502, &judge.unreadable(None, None, &fault)) })
        })?;
        let edits = [head.length().map(|_| "content-length"), decoder.as_ref().map(|_| "content-encoding")];
        let declared = provider.framing(self.likely_first_byte(head), &self.request);
        let hold_bytes = judge.waiter().map(|waiter| waiter.hold_bytes());
        let reply = Reply::new(provider, declared, self.budget.lease(limits.held_bytes), hold_bytes);
        self.receiving = Receiving::Reading(Box::new(reply), decoder);
        Ok(edits.into_iter().flatten().map(|name| (name, None)).collect())
    }

    /// Whether the reply's body must go through [`Self::reply_body`].
    pub fn reads_reply_body(&self) -> bool {
        matches!(self.receiving, Receiving::Reading(..))
    }

    pub fn reply_body(&mut self, chunk: &[u8], end: bool, judge: &mut dyn Judge) -> Flow<'static> {
        let Receiving::Reading(reply, decoder) = &mut self.receiving else { return Flow::Unchanged };
        let Some(decoder) = decoder else { return reply.push(Ok(chunk), end, &self.request, &self.settings, judge) };
        if reply.has_ended() {
            return NOTHING;
        }
        let decoded = decoder.push(chunk);
        match reply.push(decoded.as_deref().map_err(Fault::clone), end, &self.request, &self.settings, judge) {
            Flow::Unchanged => Flow::Replace(decoded.unwrap_or_default().into()),
            flow => flow,
        }
    }

    /// Records whatever is still held when a reply ends in trailers or a reset, after which nothing can be written.
    pub fn abandon(&mut self, judge: &mut dyn Judge) {
        if let Receiving::Reading(reply, _) = std::mem::replace(&mut self.receiving, Receiving::Unread)
            && reply.may_hold_call()
        {
            judge.unreadable(None, None, &Fault::CutOff);
        }
    }

    /// How the reply should begin, going by the headers alone.
    fn likely_first_byte(&self, head: Head) -> u8 {
        match () {
            () if head.mentions("content-type", "text/event-stream") => b'd',
            () if head.mentions("content-type", "amazon.eventstream") => 0,
            () if self.asks_for_array => b'[',
            () => b'{',
        }
    }

    fn is_only_likely(&self) -> bool {
        matches!(self.route, Route::Read(_, Fit::Likely))
    }

    /// Error replies pass as they are, and so does an ordinary service's page or file.
    fn may_hold_calls(&self, head: Head) -> bool {
        let is = |kind| head.mentions("content-type", kind);

        head.text(":status").starts_with('2')
            && match self.route {
                Route::McpAnswers => is("text/event-stream") && Coding::of(head) == Ok(None),
                _ => {
                    !self.is_only_likely()
                        || is("json")
                        || is("stream")
                        || head.text("content-type").is_empty()
                        || self.request.is_for_a_model()
                }
            }
    }

    fn refuse(&mut self, stop: Stop, judge: &mut dyn Judge) -> Answer {
        let (status, text) = match stop {
            Stop::Fault(fault) => (fault.status(), judge.unreadable(None, None, &fault)),
            Stop::Refused(text) => (403, text),
        };
        let speaker: &dyn Provider = if matches!(self.route, Route::Refuse(_)) { &OpenaiChat } else { &Relay };
        self.answer(Answer { status, body: self.request.provider().unwrap_or(speaker).error(status, &text) })
    }

    fn answer(&mut self, answer: Answer) -> Answer {
        self.sending = Sending::Answered;
        self.request.keep(Vec::new());
        answer
    }
}
