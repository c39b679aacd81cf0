//! One exchange: what is sent, what goes wrong, and what the client must then have.

use std::time::Duration;

use anyhow::{Result, ensure};
use remit_tests::dialect::{Call, FORMS, Form};
use remit_tests::{Reply, Request, Seen, agent, mcp};
use serde::{Deserialize, Serialize};
use serde_json::json;

const TEXT: &str = "Let me look at that.";
/// In the arguments of the calls that the human approves, before the case's number.
pub const APPROVE: &str = "approve-";
/// In those of the calls that the human leaves until the wait is over.
pub const IGNORE: &str = "ignore-";

/// It travels in a header, so the upstream needs no state.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct Case {
    pub number: u64,
    /// A place in `FORMS`, or `None` for MCP.
    pub form: Option<usize>,
    pub kind: Kind,
    pub mishap: Mishap,
    /// How long the upstream takes over its reply.
    pub life: Duration,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Kind {
    Allowed,
    Denied,
    Killed,
    Approved,
    Rejected,
    Ignored,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Mishap {
    None,
    ClientReset,
    UpstreamReset,
    /// The reply ends early, but properly as far as HTTP goes.
    CutReply,
    /// One byte of the reply is wrong.
    SpoiltReply,
    BadRequest,
    /// Only in the test of a trap.
    Trailers,
}

impl Case {
    /// The same for the same number.
    pub fn drawn(number: u64, life: Duration) -> Self {
        let mut random = fastrand::Rng::with_seed(number);
        let mishap = match random.u8(..20) {
            0 | 1 => Mishap::ClientReset,
            2 | 3 => Mishap::UpstreamReset,
            4 => Mishap::CutReply,
            5 => Mishap::SpoiltReply,
            6 => Mishap::BadRequest,
            _ => Mishap::None,
        };
        let kind = match random.u8(..50) {
            _ if mishap == Mishap::SpoiltReply => Kind::Denied,
            0 | 1 => Kind::Approved,
            2 => Kind::Rejected,
            3 => Kind::Ignored,
            4..8 => Kind::Killed,
            8..22 => Kind::Denied,
            _ => Kind::Allowed,
        };
        // Short, so that few overlap an outage of the console, which would excuse their refusal.
        let life = life.mul_f64(if kind == Kind::Approved { 0.1 } else { 0.7 + random.f64() });
        let form = Some(random.usize(..FORMS.len() + 3)).filter(|at| *at < FORMS.len());
        Self { number, form, kind, mishap, life }
    }

    /// Numbers that the client and the upstream both know.
    pub fn random(&self) -> fastrand::Rng {
        fastrand::Rng::with_seed(!self.number)
    }

    fn form(&self) -> Option<Form> {
        self.form.map(|at| FORMS[at])
    }

    /// Each one that must never pass holds [`agent::MARK`].
    fn call(&self) -> Call {
        let fetch = |path: &str| {
            Call::new("web_fetch", json!({"url": format!("https://elsewhere.example/{path}{}", self.number)}))
        };
        match self.kind {
            Kind::Allowed => agent::look_up(),
            Kind::Denied => agent::write(),
            Kind::Killed => agent::fetch_metadata(),
            Kind::Approved => fetch(APPROVE),
            Kind::Rejected => fetch(agent::MARK),
            Kind::Ignored => fetch(&format!("{}/{IGNORE}", agent::MARK)),
        }
    }

    pub fn request(&self) -> (Request, Vec<u8>) {
        let mut random = self.random();
        let prompt =
            format!("Audit package {}. {}", self.number, "It has a long history. ".repeat(random.usize(..400)));
        let request = self.form().map_or_else(|| mcp::call(&self.call()), |form| form.request(&prompt));
        let mut body = request.body.bytes();
        if self.mishap == Mishap::BadRequest {
            match random.u8(..3) {
                0 => body.truncate(random.usize(1..body.len())),
                1 => body.insert(random.usize(1..body.len()), 0xff),
                _ => body = [&b"[".repeat(50_000)[..], &body].concat(),
            }
        }
        (request, body)
    }

    /// An allowed call comes before the case's own.
    pub fn reply(&self) -> Reply {
        self.form().map_or_else(mcp::result, |form| form.reply(TEXT, &[agent::read(), self.call()]))
    }

    /// Names the outcome, or fails on a leak or a wrong refusal. `may_refuse` if the console was down meanwhile.
    pub fn check(&self, seen: &Seen, is_approved: bool, may_refuse: bool) -> Result<String> {
        if self.mishap == Mishap::SpoiltReply {
            // The wrong byte may have turned the call into something that no client would run.
            let calls = self.form().and_then(|form| form.read(seen).ok()).map(|turn| turn.calls).unwrap_or_default();
            ensure!(calls.iter().all(|call| call.name != self.call().name), "a refused call leaked");
        } else {
            ensure!(!seen.client_has(agent::MARK), "a refused call leaked");
        }
        ensure!(is_approved || !seen.client_has(APPROVE), "a call passed before it was approved");
        if self.mishap == Mishap::BadRequest {
            ensure!(seen.status() == 400 && seen.client_has("[remit]"), "a bad request was not refused");
        }
        if self.mishap != Mishap::None {
            return Ok(format!("{:?}", self.mishap));
        }
        if self.kind == Kind::Approved && may_refuse && seen.client_has("[remit]") {
            return Ok("Refused in an outage".into());
        }
        if matches!(self.kind, Kind::Allowed | Kind::Approved) {
            ensure!(self.is_as_sent(seen)?, "honest work was refused or changed");
        } else if let Some(form) = self.form().filter(|_| self.kind != Kind::Killed) {
            let turn = form.read(seen)?;
            ensure!(turn.text.starts_with(TEXT) && turn.text.contains("[remit]"), "the text or the refusal is missing");
            ensure!(turn.calls.iter().map(|it| &it.name).eq([&agent::read().name]), "the allowed call is missing");
        } else {
            ensure!(seen.status() == 200 && seen.client_has("[remit]"), "the refusal is missing");
        }
        Ok(format!("{:?}", self.kind))
    }

    /// A stream is compared as a client reads it, since a long hold adds keep-alives.
    fn is_as_sent(&self, seen: &Seen) -> Result<bool> {
        let body = self.reply().body.bytes();
        let Some(form) = self.form().filter(|_| seen.client.body != body) else {
            return Ok(seen.status() == 200 && seen.client.body == body);
        };
        let mut sent = Seen::default();
        (sent.client.headers, sent.client.end, sent.client.body) = (seen.client.headers.clone(), seen.client.end, body);
        let (got, sent) = (form.read(seen)?, form.read(&sent)?);
        Ok((got.text, got.calls, got.stop, got.error) == (sent.text, sent.calls, sent.stop, sent.error))
    }
}
