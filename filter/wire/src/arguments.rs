//! A call's arguments: joining their pieces, and the one check that they read alike everywhere.

use remit_json::{Ambiguous, Document, Value};

use crate::{Fault, nesting::Nesting};

/// Reads arguments that every client reads alike.
pub fn read_arguments(text: &[u8], max_depth: usize) -> Result<Document<'_>, Fault> {
    let document = Document::parse(text, max_depth)?;
    check_keys(document.root())?;
    Ok(document)
}

/// Letter case counts at the top level only: below it lie maps, such as an environment, where `a` and `A` both belong.
pub(crate) fn check_keys(arguments: Value) -> Result<(), Fault> {
    match arguments.repeated_key().or_else(|| arguments.case_variant_key()) {
        Some(key) => Err(Ambiguous(key).into()),
        None => Ok(()),
    }
}

/// Argument text that arrives in pieces.
#[derive(Debug, Default)]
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
