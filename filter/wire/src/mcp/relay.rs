//! Refusals on MCP's first transport, where a client takes answers only from the server's own event stream.
//!
//! The server is sent a `ping` in the call's place, with the refusal packed into its id. When the reply to that ping
//! comes down the event stream, it is unpacked. Both must cross one proxy, which knows such a
//! session by its `endpoint` event.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use remit_json::{Document, Value};

use crate::{
    Head, Judge, Request,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Framing},
    gate::Gate,
    judging::Judging,
    marker::Markers,
    notes,
    route::session_in_query,
};

const PREFIX: &str = "remit:";

#[derive(Clone)]
pub(crate) struct Relay;

/// Whether a request belongs to a session whose event stream comes through this proxy.
pub(crate) fn is_relayed(head: Head, judge: &mut dyn Judge) -> bool {
    head.all(":path").next().and_then(key).is_some_and(|key| !notes::read(judge, &key).is_empty())
}

fn key(url: &[u8]) -> Option<String> {
    Some(format!("mcp:{}", String::from_utf8_lossy(session_in_query(url.trim_ascii())?)))
}

pub(crate) fn ping(answer: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":"{PREFIX}{}","method":"ping"}}"#, BASE64_URL_SAFE_NO_PAD.encode(answer))
}

impl Provider for Relay {
    fn framing(&self, _: u8, _: &Request) -> Framing {
        Framing::Sse
    }

    fn whole(&self, _: Value, _: &mut Judging) -> Result<Option<String>, Stop> {
        Ok(None)
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::new(Self)
    }

    fn text_reply(&self, text: &str) -> String {
        self.error(502, text)
    }

    fn error(&self, _: u16, message: &str) -> String {
        super::failure("null", super::PARSE_ERROR, message)
    }

    fn first_user_turn(&self, _: Value) -> Option<String> {
        None
    }
}

impl Stream for Relay {
    fn markers(&self) -> Option<Markers> {
        Some(const { &[PREFIX.as_bytes(), b"endpoint"] })
    }

    fn call_markers(&self) -> Markers {
        const { &[PREFIX.as_bytes()] }
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        if let Some(key) = key(&event.frame.data).filter(|_| event.frame.is_named("endpoint")) {
            notes::add(gate.judging.judge, &key, "open");
        }
        let unpack = |message: Value| {
            let packed =
                BASE64_URL_SAFE_NO_PAD.decode(message.field("id").ok()??.as_str()?.strip_prefix(PREFIX)?).ok()?;
            Some(Document::parse(&packed, 8).ok()?.root().raw().to_owned())
        };
        match event.json.and_then(unpack) {
            Some(answer) => gate.write(Some("message"), &answer),
            None => gate.pass(event)?,
        }
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        gate.write(Some("message"), &self.error(502, message));
    }
}
