//! A call's arguments: joining their pieces, and the one check that they read alike everywhere.

use remit_json::{Ambiguous, Document, Kind, Nesting, Value};

use crate::{Fault, Limits};

/// Reads a call's argument text as the filter does: an object that every client reads alike. No text means `{}`.
pub fn read_arguments<'a>(text: &'a [u8], limits: &Limits) -> Result<Document<'a>, Fault> {
    limits.check_calls(text.len())?;
    let document =
        Document::parse(if matches!(text.trim_ascii(), b"" | b"null") { b"{}" } else { text }, limits.json_depth)?;
    check_object(document.root())?;
    Ok(document)
}

pub(crate) fn check_object(arguments: Value) -> Result<(), Fault> {
    if arguments.kind() != Kind::Object {
        return Err(Fault::Shape { field: "arguments", expected: "an object" });
    }
    check_keys(arguments)
}

/// Letter case counts at the top level only: below it lie maps, such as an environment, where `a` and `A` both belong.
pub(crate) fn check_keys(arguments: Value) -> Result<(), Fault> {
    match arguments.repeated_key().or_else(|| arguments.case_variant_key()) {
        Some(key) => Err(Ambiguous(key).into()),
        None => Ok(()),
    }
}

/// Argument text that arrives in pieces.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pieces {
    /// Still escaped, so that a surrogate pair split between two pieces survives.
    escaped: String,
    /// How much of `escaped` has gone through `nesting`.
    scanned: usize,
    nesting: Nesting,
    closed: bool,
}

impl Pieces {
    /// Adds the source text of a JSON string, without its quotes.
    pub fn push(&mut self, escaped: &str) {
        self.escaped.push_str(escaped);
    }

    pub fn is_empty(&self) -> bool {
        self.escaped.is_empty()
    }

    /// Whether the text has closed its outermost bracket.
    pub fn is_closed(&mut self) -> bool {
        if !self.closed {
            let fresh = remit_json::unescape(self.escaped.get(self.scanned..).unwrap_or_default());
            self.closed = self.nesting.close(fresh.as_bytes()).is_some();
            self.scanned = self.escaped.len();
        }
        self.closed
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        remit_json::unescape(&self.escaped)
    }

    /// The text as one JSON string.
    pub fn quoted(&self) -> String {
        ["\"", &self.escaped, "\""].concat()
    }
}
