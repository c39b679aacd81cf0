//! The dialects, and what each must provide.

use remit_json::Value;
use serde::Deserialize;

use crate::{
    anthropic::Anthropic, fault::Stop, frame::Event, gate::Gate, judging::Judging, marker::Markers, mcp,
    openai_chat::OpenaiChat,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Anthropic,
    OpenaiChat,
    Mcp,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenaiChat => "openai-chat",
            Self::Mcp => "mcp",
        }
    }

    /// `None` for MCP, whose calls are in the request.
    pub(crate) fn provider(self) -> Option<&'static dyn Provider> {
        match self {
            Self::Anthropic => Some(&Anthropic),
            Self::OpenaiChat => Some(&OpenaiChat),
            Self::Mcp => None,
        }
    }

    /// The body of an HTTP error, in the shape that the dialect's clients read.
    pub(crate) fn error(self, status: u16, message: &str) -> String {
        self.provider().map_or_else(|| mcp::unreadable(message), |provider| provider.error(status, message))
    }
}

/// An LLM dialect.
pub(crate) trait Provider {
    /// Judges the calls of a whole reply. Returns the reply to send instead, if any was refused.
    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop>;

    fn stream(&self) -> Box<dyn Stream>;

    /// A whole reply that says only this.
    fn text_reply(&self, text: &str) -> String;

    fn error(&self, status: u16, message: &str) -> String;

    /// The text of the conversation's first user turn.
    fn first_user_turn(&self, request: Value) -> Option<String>;
}

/// Reads one streamed reply.
pub(crate) trait Stream {
    /// While this is `Some` and nothing is held, frames without these markers pass unread.
    fn markers(&self) -> Option<Markers>;

    /// The markers of a call: a frame that has one and cannot be parsed ends the stream.
    fn call_markers(&self) -> Markers;

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop>;

    /// Settles whatever is held when the upstream's bytes end.
    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop>;

    /// Writes the provider's own error event.
    fn fail(&self, message: &str, gate: &mut Gate);

    /// Writes, straight to `gate.out`, a frame that the dialect's clients ignore.
    fn keep_alive(&self, gate: &mut Gate) {
        gate.out.extend_from_slice(b": remit\n\n");
    }
}
