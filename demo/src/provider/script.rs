//! What the model is to say, in no dialect.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One reply: some text, then some calls.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    pub text: String,
    pub calls: Vec<Call>,
    /// The wait before each streamed event.
    pub pause_ms: u64,
    /// Keeps the stream open until [`Upstream::release`](crate::upstream::Upstream::release), which
    /// shows without a clock that text arrives before the reply has ended.
    pub hold_end: bool,
    /// A JSON pointer. The text becomes that part of the request, as the provider received it.
    pub echo: Option<String>,
    /// Streams Gemini's calls an argument at a time, as Vertex can. For arguments that are strings.
    pub partial_args: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Call {
    pub name: String,
    pub arguments: Value,
}

impl Script {
    /// The text, a word to an event, as JSON strings.
    pub(super) fn words(&self) -> impl Iterator<Item = Value> {
        self.text.split_inclusive(' ').map(Value::from)
    }
}

impl Call {
    pub fn new(name: &str, arguments: Value) -> Self {
        let name = name.to_owned();
        Self { name, arguments }
    }

    /// The arguments' text as JSON strings, cut with no regard for keys or escapes, as models cut it.
    pub(super) fn fragments(&self) -> Vec<Value> {
        let characters: Vec<char> = self.arguments.to_string().chars().collect();
        let fragments = characters.chunks(7).map(String::from_iter);
        fragments.map(Value::from).collect()
    }
}
