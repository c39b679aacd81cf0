//! The ways in which a turn travels.

use std::{fmt, slice};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::framing::Framing;
use super::{Call, Dialect, Draft, Turn, anthropic, bedrock, gemini, ollama, openai_chat, openai_responses};
use crate::{Body, End, Reply, Request, Seen, agent};

pub const ANTHROPIC: [Form; 2] = pair("anthropic", &anthropic::DIALECT, Framing::Sse, ["/v1/messages"; 2]);
pub const CHAT: [Form; 2] = pair("openai-chat", &openai_chat::DIALECT, Framing::Sse, ["/v1/chat/completions"; 2]);
pub const RESPONSES: [Form; 2] =
    pair("openai-responses", &openai_responses::DIALECT, Framing::Sse, ["/v1/responses"; 2]);
pub const GEMINI: [Form; 3] = [
    Form::new(
        "gemini",
        &gemini::DIALECT,
        Some(Framing::GoogleSse),
        "/v1beta/models/test:streamGenerateContent?alt=sse",
    ),
    Form::new("gemini", &gemini::DIALECT, Some(Framing::Array), "/v1beta/models/test:streamGenerateContent"),
    Form::new("gemini", &gemini::DIALECT, None, "/v1beta/models/test:generateContent"),
];
pub const CONVERSE: [Form; 2] = pair(
    "bedrock-converse",
    &bedrock::CONVERSE,
    Framing::EventStream,
    ["/model/test-v1%3A0/converse-stream", "/model/test-v1%3A0/converse"],
);
pub const INVOKE: [Form; 2] = pair(
    "bedrock-invoke",
    &bedrock::INVOKE,
    Framing::Base64EventStream,
    ["/model/anthropic.test-v1%3A0/invoke-with-response-stream", "/model/anthropic.test-v1%3A0/invoke"],
);
pub const OLLAMA: [Form; 2] = pair("ollama", &ollama::DIALECT, Framing::Lines, ["/api/chat"; 2]);

/// Every dialect, streamed and whole.
#[rustfmt::skip]
pub const FORMS: [Form; 15] = [
    ANTHROPIC[0], ANTHROPIC[1], CHAT[0], CHAT[1], RESPONSES[0], RESPONSES[1], GEMINI[0], GEMINI[1], GEMINI[2],
    CONVERSE[0], CONVERSE[1], INVOKE[0], INVOKE[1], OLLAMA[0], OLLAMA[1],
];

#[derive(Clone, Copy)]
pub struct Form {
    /// The dialect's name in records.
    pub via: &'static str,
    pub path: &'static str,
    dialect: &'static Dialect,
    /// `None` for a whole reply.
    framing: Option<Framing>,
    thinks: bool,
    fragment_bytes: Option<usize>,
}

impl Form {
    const fn new(via: &'static str, dialect: &'static Dialect, framing: Option<Framing>, path: &'static str) -> Self {
        Self { via, path, dialect, framing, thinks: false, fragment_bytes: None }
    }

    pub fn streams() -> impl Iterator<Item = Self> {
        FORMS.into_iter().filter(|form| form.framing.is_some())
    }

    pub fn wholes() -> impl Iterator<Item = Self> {
        FORMS.into_iter().filter(|form| form.framing.is_none())
    }

    /// Replies carry signed reasoning, in the dialects that have it.
    pub fn thinking(self) -> Self {
        Self { thinks: true, ..self }
    }

    /// Streams send arguments in fragments of this size, in the dialects that can.
    pub fn in_fragments_of(self, bytes: usize) -> Self {
        Self { fragment_bytes: Some(bytes), ..self }
    }

    /// The first turn of the conversation that starts with `prompt`.
    pub fn request(self, prompt: &str) -> Request {
        self.request_with(prompt, &json!({}))
    }

    /// [`Self::request`], with `changes` laid over its body.
    pub fn request_with(self, prompt: &str, changes: &Value) -> Request {
        let mut body = (self.dialect.write_request)(prompt, self.framing.is_some());
        json_patch::merge(&mut body, changes);
        Request::json(self.path, body.to_string())
    }

    /// A turn of some text and then these calls. A stream has one event in each chunk.
    pub fn reply(self, text: &str, calls: &[Call]) -> Reply {
        let draft = self.draft(text, calls);
        let Some(framing) = self.framing else { return Reply::json(200, (self.dialect.write_whole)(&draft)) };
        let chunks = framing.write(&(self.dialect.write_events)(&draft));
        Reply::new(200, Body::chunked(chunks)).header("content-type", framing.content_type())
    }

    /// A stream in which the event that names the call is well framed but is not JSON.
    pub fn malformed_stream(self, text: &str, call: &Call) -> Result<Reply> {
        let framing = self.framing.context("not a stream")?;
        let mut events = (self.dialect.write_events)(&self.draft(text, slice::from_ref(call)));
        let event = events.iter_mut().find(|event| event.data.contains(&call.name)).context("no call")?;
        event.data.insert_str(event.data.len() - 1, agent::MARK);
        Ok(self.reply(text, &[]).map_body(|_| Body::chunked(framing.write(&events))))
    }

    /// Fails on anything that is not a valid, complete reply in this form.
    pub fn read(self, seen: &Seen) -> Result<Turn> {
        let read = || {
            ensure!((seen.status(), seen.client.end) == (200, End::Complete), "not a complete 200 reply");
            match self.framing {
                Some(framing) => (self.dialect.read_events)(&framing.read(&seen.client.body)?),
                None => (self.dialect.read_whole)(&serde_json::from_slice(&seen.client.body)?),
            }
        };
        read().with_context(|| format!("{self}: the client got {} {:.2000}", seen.status(), seen.client_text()))
    }

    /// The message of an error reply in this dialect's shape.
    pub fn read_error(self, seen: &Seen) -> Result<String> {
        ensure!(seen.client.headers.text("content-type") == Some("application/json"), "{self}: not a JSON reply");
        (self.dialect.read_error)(&seen.client_json()?)
    }

    fn draft<'a>(self, text: &'a str, calls: &'a [Call]) -> Draft<'a> {
        let [end_of_turn, tool_use] = self.dialect.stops;
        let stop = if calls.is_empty() { end_of_turn } else { tool_use };
        Draft { text, calls, stop, thinks: self.thinks, fragment_bytes: self.fragment_bytes }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.framing {
            Some(framing) => write!(out, "{}, streamed as {framing:?}", self.via),
            None => write!(out, "{}, whole", self.via),
        }
    }
}

/// The streamed form and the whole one.
const fn pair(via: &'static str, dialect: &'static Dialect, framing: Framing, paths: [&'static str; 2]) -> [Form; 2] {
    let [streamed, whole] = paths;
    [Form::new(via, dialect, Some(framing), streamed), Form::new(via, dialect, None, whole)]
}
