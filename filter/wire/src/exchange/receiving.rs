//! The reply's callbacks.

use super::{Answer, Exchange, Flow, HeaderEdit, NOTHING, Receiving};
use crate::{Fault, Head, Judge, encoding::Coding, reply::Reply, route::Route};

impl Exchange {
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
}
