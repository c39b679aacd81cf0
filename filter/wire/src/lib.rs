//! Finds tool calls in provider and MCP traffic, and writes refusals.

mod arguments;
mod fault;
mod settings;

pub use arguments::read_arguments;
pub use fault::Fault;
pub use settings::{Dialect, Limits, Route, Settings};
