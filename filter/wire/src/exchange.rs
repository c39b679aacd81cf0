//! One request and its reply.

use std::{borrow::Cow, rc::Rc};

use crate::{
    Budget, Dialect, Fault, Head, Judge, Request, Settings, budget::Lease, judging::Judging, mcp, reply::Reply, route,
    upload::Upload,
};

pub struct Exchange {
    settings: Rc<Settings>,
    budget: Budget,
    dialect: Dialect,
    request: Request,
    sending: Sending,
    reply: Option<Reply>,
}

enum Sending {
    Collecting(Upload),
    /// The lease pays for the kept request.
    Sent {
        _lease: Lease,
    },
    Answered,
}

/// What to do with a body chunk.
#[derive(Debug, PartialEq, Eq)]
pub enum Flow<'a> {
    Unchanged,
    /// Send these bytes in its place, which may be none.
    Replace(Cow<'a, [u8]>),
    /// Answer the client from the proxy; the upstream gets no more.
    Answer(Answer),
}

/// A JSON reply from the proxy itself.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    pub body: String,
}

/// A header to set, or to remove for `None`.
pub type HeaderEdit = (&'static str, Option<&'static str>);

impl Exchange {
    /// `None` for traffic that is not Remit's to read.
    pub fn open(settings: &Rc<Settings>, budget: &Budget, head: Head) -> Option<Self> {
        let dialect = route::recognise(settings, head)?;
        Some(Self {
            settings: Rc::clone(settings),
            budget: budget.clone(),
            dialect,
            request: Request::new(dialect, Vec::new(), settings.limits.json_depth),
            sending: Sending::Collecting(Upload::new(head.length(), budget.lease(settings.limits.held_bytes))),
            reply: None,
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Returns the edits that the request's headers need, or refuses it by them.
    pub fn request_head(&mut self, head: Head, judge: &mut dyn Judge) -> Result<Vec<HeaderEdit>, Answer> {
        let encoding = head.encoding();
        if !encoding.is_empty() {
            return Err(self.refuse(&Fault::Encoding(encoding), judge));
        }
        self.settings.limits.check_body(head.length().unwrap_or(0)).map_err(|fault| self.refuse(&fault, judge))?;
        Ok(self.dialect.provider().map(|_| ("accept-encoding", Some("identity"))).into_iter().collect())
    }

    pub fn request_body(&mut self, chunk: Vec<u8>, end: bool, judge: &mut dyn Judge) -> Flow<'_> {
        let Sending::Collecting(upload) = &mut self.sending else {
            return match self.sending {
                Sending::Sent { .. } if chunk.trim_ascii().is_empty() => Flow::Unchanged,
                Sending::Sent { .. } => Flow::Answer(self.refuse(&Fault::Unclear("more data follows the JSON"), judge)),
                _ => Flow::Replace(Cow::Borrowed(&[])),
            };
        };
        let in_one_chunk = upload.body.is_empty();
        match upload.push(chunk, end, &self.settings.limits) {
            Ok(true) => {}
            Ok(false) => return Flow::Replace(Cow::Borrowed(&[])),
            Err(fault) => return Flow::Answer(self.refuse(&fault, judge)),
        }
        if let Sending::Collecting(Upload { body, lease, .. }) = std::mem::replace(&mut self.sending, Sending::Answered)
        {
            self.request = Request::new(self.dialect, body, self.settings.limits.json_depth);
            self.sending = Sending::Sent { _lease: lease };
        }
        match self.inspect(judge) {
            Ok(Some(answer)) => Flow::Answer(self.answer(answer)),
            Ok(None) if in_one_chunk => Flow::Unchanged,
            Ok(None) => Flow::Replace(Cow::Borrowed(self.request.body())),
            Err(fault) => Flow::Answer(self.refuse(&fault, judge)),
        }
    }

    /// Refuses a request whose trailers come before its body is complete.
    pub fn request_trailers(&mut self, judge: &mut dyn Judge) -> Option<Answer> {
        matches!(&self.sending, Sending::Collecting(upload) if !upload.body.is_empty())
            .then(|| self.refuse(&Fault::CutOff, judge))
    }

    /// Returns the edits that the reply's headers need, or refuses it by them.
    pub fn reply_head(&mut self, head: Head, judge: &mut dyn Judge) -> Result<Vec<HeaderEdit>, Answer> {
        let Some(provider) = self.dialect.provider().filter(|_| head.text(":status").starts_with('2')) else {
            return Ok(Vec::new());
        };
        let encoding = head.encoding();
        if !encoding.is_empty() {
            let body = self.dialect.error(502, &judge.unreadable(None, None, &Fault::Encoding(encoding)));
            return Err(self.answer(Answer { status: 502, body }));
        }
        self.reply = Some(Reply::new(provider, self.budget.lease(self.settings.limits.held_bytes)));
        Ok(head.length().map(|_| ("content-length", None)).into_iter().collect())
    }

    /// Whether the reply's head is of any interest.
    pub fn reads_reply_head(&self) -> bool {
        self.dialect.provider().is_some()
    }

    /// Whether the reply's body must go through [`Self::reply_body`].
    pub fn reads_reply_body(&self) -> bool {
        self.reply.is_some()
    }

    pub fn reply_body(&mut self, chunk: &[u8], end: bool, judge: &mut dyn Judge) -> Flow<'static> {
        match &mut self.reply {
            Some(reply) => reply.push(Ok(chunk), end, &self.request, &self.settings.limits, judge),
            None => Flow::Unchanged,
        }
    }

    /// Records whatever is still held when a reply ends in trailers or a reset, after which nothing can be written.
    pub fn abandon(&mut self, judge: &mut dyn Judge) {
        if self.reply.take().is_some_and(|reply| !reply.is_clear()) {
            judge.unreadable(None, None, &Fault::CutOff);
        }
    }

    fn inspect(&self, judge: &mut dyn Judge) -> Result<Option<Answer>, Fault> {
        if self.request.body().is_empty() {
            return Ok(None);
        }
        let document = self.request.parse()?;
        let mut judging = Judging { judge, request: &self.request, limits: &self.settings.limits, streamed: false };
        match self.dialect.provider() {
            Some(_) => Ok(None),
            None => mcp::inspect(document.root(), &mut judging),
        }
    }

    fn refuse(&mut self, fault: &Fault, judge: &mut dyn Judge) -> Answer {
        let status = fault.status();
        self.answer(Answer { status, body: self.dialect.error(status, &judge.unreadable(None, None, fault)) })
    }

    fn answer(&mut self, answer: Answer) -> Answer {
        self.sending = Sending::Answered;
        self.request = Request::new(self.dialect, Vec::new(), 0);
        answer
    }
}
