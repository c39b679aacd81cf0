//! Finds tool calls in provider and MCP traffic, and writes refusals. It knows no policy and does no I/O.
//!
//! An [`Exchange`] follows one request and its reply. A dialect only finds calls and words refusals; framing, holding,
//! limits and judging are shared, so a streamed reply and a whole one get the same verdicts.

mod anthropic;
mod arguments;
mod bedrock;
mod blocks;
mod budget;
mod call;
mod carry;
mod dialect;
mod encoding;
mod exchange;
mod fault;
mod frame;
mod gate;
mod gemini;
mod head;
mod hosted;
mod json;
mod judging;
mod marker;
mod mcp;
mod notes;
mod ollama;
mod openai_chat;
mod openai_responses;
mod outbound;
mod reply;
mod request;
mod route;
mod settings;
mod turns;
mod upload;
mod wait;

pub use arguments::read_arguments;
pub use budget::Budget;
pub use call::{Judge, Origin, ToolCall, Verdict};
pub use carry::Carrier;
pub use dialect::Dialect;
pub use exchange::{Answer, Exchange, Flow, HeaderEdit, Side};
pub use fault::Fault;
pub use head::Head;
pub use request::Request;
pub use settings::{Limits, Refusal, Route, Settings, UncheckedRoute};
pub use wait::{Ticket, Waiter, fits};
