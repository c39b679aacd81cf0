//! Amazon Bedrock. Converse has its own shapes; InvokeModel carries each model's.

mod converse;
mod converse_stream;
mod invoke;

pub(crate) use converse::Converse;
pub(crate) use invoke::Invoke;
use serde_json::json;

use crate::{frame::eventstream, gate::Gate};

/// Whether a reply that starts with this byte is an event stream: it is the top byte of a frame's length.
fn is_event_stream(first: u8) -> bool {
    first <= 2
}

fn error(message: &str) -> String {
    json!({"message": message}).to_string()
}

/// An exception that both stream operations declare, and that the SDKs do not retry.
fn fail(message: &str, gate: &mut Gate) {
    eventstream::write_exception(&mut gate.out, "validationException", &error(message));
}
