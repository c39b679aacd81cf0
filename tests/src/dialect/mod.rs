//! Writes a model's turn as each provider would, and reads one as a strict client would.
//!
//! This shares no code with the module's own readers, so that a mistake cannot cancel itself out.

mod anthropic;
mod bedrock;
mod eventstream;
mod form;
mod framing;
mod gemini;
mod history;
mod ollama;
mod openai_chat;
mod openai_responses;

use std::{fmt, iter};

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub use self::form::{ANTHROPIC, CHAT, CONVERSE, FORMS, Form, GEMINI, INVOKE, OLLAMA, RESPONSES};
pub use self::history::Said;

/// The signature of the model's reasoning, in a [`Form::thinking`] reply.
pub const SIGNATURE: &str = "c2lnbmVkIHRob3VnaHQ=";

/// A tool call. The arguments are text, so that a story can spoil them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

/// What a client makes of a reply.
#[derive(Debug, Default)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<Call>,
    pub stop: Option<Stop>,
    /// The message of the provider's error event.
    pub error: Option<String>,
    /// The signature of the reasoning, if it stands where the provider wants it back.
    pub signature: Option<String>,
    /// The items that a Responses client sends back in its next request.
    pub items: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    EndOfTurn,
    ToolUse,
}

struct Dialect {
    /// The stop reasons for the end of a turn and for tool use.
    stops: [&'static str; 2],
    write_request: fn(prompt: &str, streamed: bool) -> Value,
    write_events: fn(&Draft) -> Vec<Event>,
    write_whole: fn(&Draft) -> String,
    read_events: fn(&[Event]) -> Result<Turn>,
    read_whole: fn(&Value) -> Result<Turn>,
    read_error: fn(&Value) -> Result<String>,
}

/// A turn to write.
struct Draft<'a> {
    text: &'a str,
    calls: &'a [Call],
    stop: &'static str,
    thinks: bool,
    fragment_bytes: Option<usize>,
}

struct Event {
    name: Option<String>,
    data: String,
}

impl Call {
    /// A call whose id is made from its name. `arguments` is a JSON value or raw text.
    pub fn new(name: &str, arguments: impl fmt::Display) -> Self {
        Self { id: format!("call_{name}"), name: name.to_owned(), arguments: arguments.to_string() }
    }

    /// Reads the id, the name and the arguments at these pointers. Arguments are a value, or its text.
    fn read(holder: &Value, [id, name, arguments]: [&str; 3]) -> Result<Self> {
        let arguments = holder.pointer(arguments).map(|value| value.as_str().map_or(value.to_string(), String::from));
        Ok(Self {
            id: text_at(holder, id)?.to_owned(),
            name: text_at(holder, name)?.to_owned(),
            arguments: arguments.unwrap_or_default(),
        })
    }
}

impl Draft<'_> {
    /// Arguments as a stream sends them: in two halves, unless the form says otherwise.
    fn fragments<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let size = self.fragment_bytes.unwrap_or(text.len().div_ceil(2));
        iter::from_fn(move || {
            let fragment;
            (fragment, text) = text.split_at(text.ceil_char_boundary(size));
            Some(fragment).filter(|fragment| !fragment.is_empty())
        })
    }
}

impl Event {
    fn named(name: &str, data: impl fmt::Display) -> Self {
        Self { name: Some(name.to_owned()), data: data.to_string() }
    }

    fn nameless(data: impl fmt::Display) -> Self {
        Self { name: None, data: data.to_string() }
    }
}

impl Dialect {
    fn stop(&self, reason: &str) -> Result<Stop> {
        let known = self.stops.into_iter().zip([Stop::EndOfTurn, Stop::ToolUse]).find(|(name, _)| *name == reason);
        Ok(known.with_context(|| format!("unknown stop reason {reason:?}"))?.1)
    }
}

impl Turn {
    /// Ends the turn in a dialect that has one stop reason, with calls or without.
    fn finish(&mut self) {
        self.stop = Some(if self.calls.is_empty() { Stop::EndOfTurn } else { Stop::ToolUse });
    }
}

fn messages_request(prompt: &str, streamed: bool) -> Value {
    json!({"model": "test", "max_tokens": 1024, "stream": streamed, "messages": [{"role": "user", "content": prompt}]})
}

fn text_at<'a>(value: &'a Value, pointer: &str) -> Result<&'a str> {
    value.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no string at {pointer} in {value}"))
}

fn items_at<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn number_at(value: &Value, pointer: &str) -> Result<usize> {
    Ok(value.pointer(pointer).and_then(Value::as_u64).with_context(|| format!("no {pointer} in {value}"))? as usize)
}

fn index(value: &Value) -> Result<usize> {
    number_at(value, "/index")
}
