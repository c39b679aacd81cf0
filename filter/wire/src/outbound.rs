//! The request's half of an exchange: collect the body, judge it, and say what goes upstream.

use crate::{
    Answer, Dialect, Fault, Head, HeaderEdit, Judge, Request, Settings,
    budget::Lease,
    carry::Link,
    fault::Stop,
    hosted::Declarations,
    judging::Judging,
    mcp::{self, Mirror},
    route::Fit,
    upload::Upload,
};

pub(crate) struct Outbound {
    pub upload: Upload,
    kind: Kind,
    fit: Fit,
    /// Whether the Content-Length goes upstream, so that the body must keep its size.
    fixed_length: bool,
    /// The body as it was sent, if it had to be decoded and must go on as it came.
    encoded: Option<Vec<u8>>,
}

enum Kind {
    Llm,
    /// An LLM request whose body and some headers must stay as they are.
    Signed,
    Mcp(Mirror),
    /// On the transport that answers on another stream.
    RelayedMcp(Mirror),
}

/// What becomes of a complete request.
pub(crate) enum Departure {
    /// Send the bytes that are kept as the request.
    AsKept,
    Send(Vec<u8>),
    /// Send these bytes, then give the client this answer in place of the server's.
    SendThenAnswer(Vec<u8>, Answer),
    Answer(Answer),
}

impl Outbound {
    /// Also returns the edits that the request's headers need.
    pub fn new(
        dialect: Dialect,
        fit: Fit,
        head: Head,
        lease: Lease,
        judge: &mut dyn Judge,
    ) -> Result<(Self, Vec<HeaderEdit>), Fault> {
        let upload = Upload::new(head, lease)?;
        let kind = match dialect {
            Dialect::Mcp if mcp::relay::is_relayed(head, judge) => Kind::RelayedMcp(Mirror::of(head)),
            Dialect::Mcp => Kind::Mcp(Mirror::of(head)),
            _ if is_signed(head) => Kind::Signed,
            _ => Kind::Llm,
        };
        let mut edits = Vec::new();
        let signs_encoding =
            || head.mentions("authorization", "accept-encoding") || head.mentions(":path", "accept-encoding");
        if dialect != Dialect::Mcp && !signs_encoding() {
            edits.push(("accept-encoding", Some("identity")));
        }
        let decodes = upload.coding.is_some() && !matches!(kind, Kind::Signed);
        edits.extend(decodes.then_some(("content-encoding", None)));
        let may_grow = match kind {
            Kind::Llm => dialect.provider().is_some_and(|provider| provider.may_lengthen_request(head)),
            Kind::RelayedMcp(_) => true,
            Kind::Signed | Kind::Mcp(_) => false,
        };
        let fixed_length = upload.length.is_some() && !decodes && !may_grow;
        edits.extend(
            (upload.length.is_some_and(|length| length > 0) && !fixed_length).then_some(("content-length", None)),
        );
        Ok((Self { upload, kind, fit, fixed_length, encoded: None }, edits))
    }

    /// Takes the complete body into `request`.
    pub fn keep(&mut self, request: &mut Request, settings: &Settings) -> Result<(), Fault> {
        let decoded = self.upload.decode(settings.limits)?;
        let sent = std::mem::take(&mut self.upload.body);
        match decoded {
            Some(decoded) => {
                request.keep(decoded);
                self.encoded = Some(sent).filter(|_| matches!(self.kind, Kind::Signed));
            }
            None => request.keep(sent),
        }
        Ok(())
    }

    /// Whether the request itself holds calls.
    pub fn has_calls(&self) -> bool {
        matches!(self.kind, Kind::Mcp(_) | Kind::RelayedMcp(_))
    }

    /// Judges the kept request.
    pub fn depart(&mut self, request: &Request, settings: &Settings, judge: &mut dyn Judge) -> Result<Departure, Stop> {
        let encoded = self.encoded.take();
        let unchanged = || encoded.map_or(Departure::AsKept, Departure::Send);
        if request.body().is_empty() {
            return Ok(unchanged());
        }
        let document = request.parse()?;
        if let Some(keeping) = request.provider().and_then(|provider| provider.keeping(document.root())) {
            request.link.get_or_init(|| Link::open(keeping, judge));
        }
        let mut judging = Judging::new(judge, request, settings, false);
        let mirror = match &self.kind {
            _ if self.fit == Fit::Unproven && !mcp::is_rpc(document.root()) => {
                return Err(Fault::Unchecked { what: "an unknown endpoint", path: "this path".into() }.into());
            }
            Kind::Mcp(mirror) | Kind::RelayedMcp(mirror) => mirror,
            Kind::Llm | Kind::Signed => {
                let signed = matches!(self.kind, Kind::Signed);
                let mut declarations =
                    Declarations { judging: &mut judging, signed, may_lengthen: !signed && !self.fixed_length };
                let edited = request.provider().map(|provider| provider.request(document.root(), &mut declarations));
                return match edited.transpose().map(Option::flatten) {
                    Ok(Some(edited)) => Ok(Departure::Send(self.pad(edited, request.body().len())?)),
                    Err(Stop::Fault(_)) if self.fit == Fit::Likely && !request.is_for_a_model() => Ok(unchanged()),
                    other => other.map(|_| unchanged()),
                };
            }
        };
        Ok(match mcp::inspect(document.root(), mirror, &mut judging)? {
            None => unchanged(),
            Some(answer) if answer.status == 200 && matches!(self.kind, Kind::RelayedMcp(_)) => {
                Departure::SendThenAnswer(mcp::relay::ping(&answer.body).into_bytes(), answer)
            }
            Some(answer) => Departure::Answer(answer),
        })
    }

    /// The headers have left by now, so a body that lost a declaration is padded back to its length.
    fn pad(&self, edited: String, length: usize) -> Result<Vec<u8>, Fault> {
        let mut edited = edited.into_bytes();
        if self.fixed_length {
            if edited.len() > length {
                return Err(Fault::Unclear("the request cannot be edited within its Content-Length"));
            }
            edited.resize(length, b' ');
        }
        Ok(edited)
    }
}

fn is_signed(head: Head) -> bool {
    head.mentions("authorization", "AWS4-")
        || head.mentions(":path", "X-Amz-Signature=")
        || ["content-digest", "x-content-sha256"].iter().any(|name| head.all(name).next().is_some())
}
