//! The request's callbacks.

use std::borrow::Cow;

use super::{Answer, Exchange, Flow, HeaderEdit, NOTHING, Receiving, Sending};
use crate::{
    Fault, Head, Judge, Verdict,
    dialect::Provider,
    fault::Stop,
    mcp::relay::Relay,
    openai_chat::OpenaiChat,
    outbound::{Departure, Outbound},
    route::{Fit, Route},
    upload::is_not_json,
    wait::{self, Tape, Taped},
};

impl Exchange {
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

    fn refuse(&mut self, stop: Stop, judge: &mut dyn Judge) -> Answer {
        let (status, text) = match stop {
            Stop::Fault(fault) => (fault.status(), judge.unreadable(None, None, &fault)),
            Stop::Refused(text) => (403, text),
        };
        let speaker: &dyn Provider = if matches!(self.route, Route::Refuse(_)) { &OpenaiChat } else { &Relay };
        self.answer(Answer { status, body: self.request.provider().unwrap_or(speaker).error(status, &text) })
    }
}
