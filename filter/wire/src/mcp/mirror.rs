//! Headers that repeat parts of an MCP request for routers. A router must not see another call than the server does.

use base64::{Engine, prelude::BASE64_STANDARD};
use remit_json::Value;

use crate::{Fault, Head, json::Fields};

#[derive(Debug, Default)]
pub(crate) struct Mirror(Vec<(Header, Option<String>)>);

#[derive(Clone, Copy, Debug)]
enum Header {
    Method,
    Name,
    Param,
}

impl Mirror {
    pub fn of(head: Head) -> Self {
        let mirrored = head.0.iter().filter_map(|(name, value)| match name.as_str() {
            "mcp-method" => Some((Header::Method, decode(value))),
            "mcp-name" => Some((Header::Name, decode(value))),
            name => name.starts_with("mcp-param-").then(|| (Header::Param, decode(value))),
        });
        Self(mirrored.collect())
    }

    pub(super) fn check(&self, message: Value) -> Result<(), Fault> {
        for (header, said) in &self.0 {
            let params = message.field("params")?.unwrap_or(message);
            let is_said =
                |value: Option<Value>| value.zip(said.as_deref()).is_some_and(|(value, said)| is(value, said));
            let (name, agrees) = match header {
                Header::Method => ("Mcp-Method", is_said(message.field("method")?)),
                Header::Name if message.is("method", "tools/call")? => ("Mcp-Name", is_said(params.field("name")?)),
                Header::Name if message.is("method", "resources/read")? => ("Mcp-Name", is_said(params.field("uri")?)),
                Header::Name => continue,
                // Only the tool's schema says which argument a header stands for, so any may.
                Header::Param => {
                    let mut values = params.field("arguments")?.into_iter().flat_map(Value::descendants);
                    ("Mcp-Param", values.any(|value| is_said(Some(value))))
                }
            };
            if !agrees {
                return Err(Fault::Mismatch(name));
            }
        }
        Ok(())
    }
}

fn is(value: Value, said: &str) -> bool {
    // An escape takes at most six bytes for one, so longer text need not be decoded.
    value.raw().len() <= 6 * said.len() + 32
        && value.as_str().map_or_else(
            || value.raw() == said || value.as_f64().is_some_and(|number| said.parse() == Ok(number)),
            |text| text == said,
        )
}

fn decode(value: &[u8]) -> Option<String> {
    let value = value.trim_ascii();
    let bytes = match value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok()?,
        None => value.to_vec(),
    };
    String::from_utf8(bytes).ok()
}
