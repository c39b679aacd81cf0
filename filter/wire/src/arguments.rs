//! The one check on a call's arguments.

use remit_json::{Ambiguous, Document, Value};

use crate::Fault;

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
