//! One request and its reply.

mod receiving;
mod sending;

use std::{borrow::Cow, rc::Rc};

use crate::{
    Budget, Dialect, Head, Judge, Request, Settings,
    dialect::Provider,
    encoding::Decoder,
    mcp::relay::Relay,
    outbound::Outbound,
    reply::Reply,
    route::{self, Fit, Route},
    wait::Tape,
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

    /// Goes on with the paused body, if there is one, after a verdict has come in.
    pub fn resume(&mut self, judge: &mut dyn Judge) -> Option<(Side, Flow<'_>)> {
        if matches!(self.sending, Sending::Waiting { paused: true, .. }) {
            return Some((Side::Request, self.request_body(Vec::new(), true, judge)));
        }
        let Receiving::Reading(reply, _) = &mut self.receiving else { return None };
        reply.is_paused().then(|| (Side::Reply, reply.push(Ok(&[]), true, &self.request, &self.settings, judge)))
    }

    fn is_only_likely(&self) -> bool {
        matches!(self.route, Route::Read(_, Fit::Likely))
    }

    fn answer(&mut self, answer: Answer) -> Answer {
        self.sending = Sending::Answered;
        self.request.keep(Vec::new());
        answer
    }
}
