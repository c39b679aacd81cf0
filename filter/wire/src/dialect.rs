//! The dialects, and what each must provide.

use remit_json::Value;
use serde::Deserialize;

use crate::{
    Head, Request,
    anthropic::Anthropic,
    bedrock::{Converse, Invoke},
    carry::Keeping,
    fault::Stop,
    frame::{Event, Framing},
    gate::Gate,
    gemini::Gemini,
    hosted::Declarations,
    judging::Judging,
    marker::Markers,
    ollama::Ollama,
    openai_chat::OpenaiChat,
    openai_responses::OpenaiResponses,
    turns::{self, Layout},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Anthropic,
    OpenaiChat,
    OpenaiResponses,
    Gemini,
    BedrockConverse,
    BedrockInvoke,
    Ollama,
    Mcp,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenaiChat => "openai-chat",
            Self::OpenaiResponses => "openai-responses",
            Self::Gemini => "gemini",
            Self::BedrockConverse => "bedrock-converse",
            Self::BedrockInvoke => "bedrock-invoke",
            Self::Ollama => "ollama",
            Self::Mcp => "mcp",
        }
    }

    /// `None` for MCP, whose calls are in the request.
    pub(crate) fn provider(self) -> Option<&'static dyn Provider> {
        match self {
            Self::Anthropic => Some(&Anthropic),
            Self::OpenaiChat => Some(&OpenaiChat),
            Self::OpenaiResponses => Some(&OpenaiResponses),
            Self::Gemini => Some(&Gemini),
            Self::BedrockConverse => Some(&Converse),
            Self::BedrockInvoke => Some(&Invoke),
            Self::Ollama => Some(&Ollama),
            Self::Mcp => None,
        }
    }
}

/// An LLM dialect.
pub(crate) trait Provider {
    /// The framing of a reply whose first byte that matters is this.
    fn framing(&self, first: u8, _: &Request) -> Framing {
        Framing::of_text(first)
    }

    /// Judges the calls of a whole reply. Returns the reply to send instead, if any was refused.
    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop>;

    fn stream(&self) -> Box<dyn Stream>;

    /// A whole reply that says only this.
    fn text_reply(&self, text: &str) -> String;

    /// The body of an HTTP error, in the shape that the dialect's clients read.
    fn error(&self, status: u16, message: &str) -> String;

    /// The text of the conversation's first user turn.
    fn first_user_turn(&self, request: Value) -> Option<String>;

    fn layout(&self) -> &'static Layout {
        &turns::MESSAGES
    }

    fn keeping<'a>(&self, _request: Value<'a>) -> Option<Keeping<'a>> {
        None
    }

    /// Whether the request leaves the model no choice but to call a tool.
    fn forces_call(&self, _request: Value) -> Option<bool> {
        None
    }

    /// Judges the request's provider-run tools. Returns the request to send instead, if it needs a change.
    fn request(&self, _request: Value, _: &mut Declarations) -> Result<Option<String>, Stop> {
        Ok(None)
    }

    /// Whether [`Self::request`] may add to a request with these headers.
    fn may_lengthen_request(&self, _: Head) -> bool {
        false
    }
}

dyn_clone::clone_trait_object!(Stream);

/// Reads one streamed reply.
pub(crate) trait Stream: dyn_clone::DynClone {
    /// While this is `Some` and nothing is held, frames without these markers pass unread.
    fn markers(&self) -> Option<Markers>;

    /// The markers of a call: a frame that has one and cannot be parsed ends the stream.
    fn call_markers(&self) -> Markers;

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop>;

    /// Settles whatever is held when the upstream's bytes end.
    fn finish(&mut self, _: &mut Gate) -> Result<(), Stop> {
        Ok(())
    }

    /// Writes the provider's own error event.
    fn fail(&self, message: &str, gate: &mut Gate);

    /// The name and data of an SSE event that the dialect's clients ignore, where a comment will not do.
    fn keep_alive(&self) -> Option<(Option<&'static str>, &'static str)> {
        None
    }

    /// The bytes that it keeps beyond those that it has counted at the gate.
    fn size(&self) -> usize {
        0
    }
}
