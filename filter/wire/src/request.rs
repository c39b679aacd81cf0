//! A request that has gone upstream, kept until its reply has been judged.

use remit_json::{Document, Value};

use crate::{Dialect, Fault, frame::Framing, json::Fields};

#[derive(Debug)]
pub struct Request {
    dialect: Dialect,
    body: Vec<u8>,
    json_depth: usize,
}

impl Request {
    pub(crate) fn new(dialect: Dialect, body: Vec<u8>, json_depth: usize) -> Self {
        Self { dialect, body, json_depth }
    }

    /// The text that names the conversation. `None` on MCP. It parses the request, so ask only when needed.
    pub fn first_user_turn(&self) -> Option<String> {
        self.dialect.provider()?.first_user_turn(self.parse().ok()?.root())
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

    pub(crate) fn parse(&self) -> Result<Document<'_>, Fault> {
        let json = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        Ok(Document::parse(json, self.json_depth)?)
    }

    /// The framing that the client expects, for when the reply's own cannot be seen.
    pub(crate) fn likely_framing(&self) -> Framing {
        let streamed = self.parse().ok().and_then(|request| request.root().field("stream").ok()??.as_bool());
        if streamed == Some(true) { Framing::Sse } else { Framing::Whole }
    }
}

/// The text of the first user message, whether its content is a string or a list of parts.
///
/// Only the text counts: clients move cache hints between turns, and with them switch between the two forms.
pub(crate) fn first_user_text(messages: Value, content: &'static str) -> Option<String> {
    let content = messages.items().find(|message| message.is("role", "user") == Ok(true))?.field(content).ok()??;
    let parts = content.items().filter_map(|part| part.text("text").ok()?);
    Some(content.as_str().into_iter().chain(parts).collect())
}
