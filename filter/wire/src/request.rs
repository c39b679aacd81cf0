//! A request that has gone upstream, kept until its reply has been judged.

use std::cell::OnceCell;

use base64::{Engine, prelude::BASE64_STANDARD};
use remit_conversation::{Conversation, Detail};
use remit_json::{Document, Value};
use sha2::{Digest, Sha256};

use crate::{Fault, carry::Link, dialect::Provider, json::Fields};

pub struct Request {
    /// `None` on MCP.
    provider: Option<&'static dyn Provider>,
    body: Vec<u8>,
    json_depth: usize,
    /// The tool that refused calls go to, if any. Finding it parses the request, so it is kept.
    pub(crate) swap_name: OnceCell<Option<String>>,
    /// Set where the provider may keep the history.
    pub(crate) link: OnceCell<Link>,
    /// It asks the provider for a new stored conversation, whose history is then known to start here.
    pub(crate) opens_conversation: bool,
}

impl Request {
    pub(crate) fn new(provider: Option<&'static dyn Provider>, json_depth: usize) -> Self {
        Self {
            provider,
            body: Vec::new(),
            json_depth,
            swap_name: OnceCell::new(),
            link: OnceCell::new(),
            opens_conversation: false,
        }
    }

    /// A hash of the turn that names the conversation. `None` on MCP. It parses the request, so ask only when needed.
    pub fn first_user_turn(&self) -> Option<String> {
        let provider = self.provider?;
        self.link.get().and_then(|link| link.first_turn.clone()).or_else(|| {
            self.read(|request| provider.first_user_turn(request))
                .map(|text| BASE64_STANDARD.encode(Sha256::digest(text)))
        })
    }

    /// Asks a question of the conversation. `None` if there is none, as on MCP. It parses the request.
    pub fn conversation<T>(&self, detail: Detail, question: impl FnOnce(&Conversation) -> T) -> Option<T> {
        let (provider, document) = (self.provider?, self.parse().ok()?);
        let earlier = self.link.get().and_then(|link| link.earlier.as_deref());
        let mut conversation = earlier.map(Conversation::resume).unwrap_or_default();
        let has_turn = provider.layout().read(document.root(), detail, &mut conversation);
        (has_turn || earlier.is_some()).then(|| question(&conversation))
    }

    /// Whether its reply leaves a summary.
    pub(crate) fn is_carried_on(&self) -> bool {
        self.opens_conversation || self.link.get().is_some_and(|link| link.is_carried_on)
    }

    pub(crate) fn keep(&mut self, body: Vec<u8>) {
        self.body = body;
    }

    pub(crate) fn provider(&self) -> Option<&'static dyn Provider> {
        self.provider
    }

    pub(crate) fn body(&self) -> &[u8] {
        &self.body
    }

    pub(crate) fn parse(&self) -> Result<Document<'_>, Fault> {
        let json = self.body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.body);
        Ok(Document::parse(json, self.json_depth)?)
    }

    /// Whether it has any member by which a request names a model or gives it something to answer.
    pub(crate) fn is_for_a_model(&self) -> bool {
        let signs = ["model", "messages", "input", "prompt", "previous_response_id"];
        self.read(|request| Some(signs.iter().any(|sign| !matches!(request.field(sign), Ok(None))))) == Some(true)
    }

    pub(crate) fn read<T>(&self, question: impl FnOnce(Value) -> Option<T>) -> Option<T> {
        question(self.parse().ok()?.root())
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
