//! Names one exact call, however its JSON is spelt.

use remit_json::{Kind, Value};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Call, action};

/// A SHA-256 of a tool's name and arguments, in hex. Key order, white space and escapes do not count.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Fingerprint(String);

impl Fingerprint {
    /// Of the call as it is named.
    pub fn of(call: &Call<'_>) -> Self {
        let mut hash = Sha256::new();
        let out = &mut |bytes: &[u8]| hash.update(bytes);
        add(out, b'n', call.name);
        spell(call.arguments, out);
        Self(hex::encode(hash.finalize()))
    }

    /// Of the same call as an MCP server gets it: `mcp__github__create_issue` arrives as `create_issue`.
    pub fn on_server(call: &Call<'_>) -> Self {
        Self::of(&Call { name: action::split_name(call.name).1, ..*call })
    }

    /// The 64 hex digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Gives the value's one spelling, piece by piece. The parser has bounded the depth.
pub(crate) fn spell(value: Value<'_>, out: &mut dyn FnMut(&[u8])) {
    match value.kind() {
        Kind::Object => {
            let mut members: Vec<_> = value.entries().map(|(key, value)| (key.as_str(), key, value)).collect();
            members.sort_by(|a, b| a.0.cmp(&b.0));
            out(b"{");
            for (_, key, value) in members {
                spell(key, out);
                spell(value, out);
            }
            out(b"}");
        }
        Kind::Array => {
            out(b"[");
            value.items().for_each(|item| spell(item, out));
            out(b"]");
        }
        Kind::String => match value.as_str().unwrap_or_default() {
            // Half a surrogate pair decodes to this character too, and clients tell them apart.
            text if text.contains(char::REPLACEMENT_CHARACTER) => add(out, b'r', value.raw()),
            text => add(out, b's', &text),
        },
        // A harness in JavaScript passes `5.0` on as `5`. Other spellings stay apart, so that no digit is rounded away.
        Kind::Number if value.raw().contains('.') && !value.raw().contains(['e', 'E']) => {
            add(out, b'v', value.raw().trim_end_matches('0').trim_end_matches('.'));
        }
        Kind::Number | Kind::Bool | Kind::Null => add(out, b'v', value.raw()),
    }
}

fn add(out: &mut dyn FnMut(&[u8]), tag: u8, text: &str) {
    out(&[tag]);
    out(&(text.len() as u64).to_le_bytes());
    out(text.as_bytes());
}
