//! Finds tool calls in provider and MCP traffic, and writes refusals. It knows no policy and does no I/O.
//!
//! An [`Exchange`] follows one request and its reply. A dialect only finds calls and words refusals; framing, holding,
//! limits and judging are shared, so a streamed reply and a whole one get the same verdicts.

mod anthropic;
mod arguments;
mod budget;
mod call;
mod dialect;
mod exchange;
mod fault;
mod frame;
mod gate;
mod head;
mod json;
mod judging;
mod marker;
mod mcp;
mod nesting;
mod openai_chat;
mod reply;
mod request;
mod route;
mod settings;
mod upload;

pub use arguments::read_arguments;
pub use budget::Budget;
pub use call::{Judge, ToolCall, Verdict};
pub use dialect::Dialect;
pub use exchange::{Answer, Exchange, Flow, HeaderEdit};
pub use fault::Fault;
pub use head::Head;
pub use request::Request;
pub use settings::{Limits, Route, Settings};
