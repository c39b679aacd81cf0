//! What the encoder reads.

use std::collections::BTreeSet;

use crate::Record;
use crate::record::Word;

/// Bounds the encoder's work on a record that no filter wrote.
const MAX_CHARS: usize = 1024;
const MAX_TOOL_WORDS: usize = 12;

/// The human's words, if the record has any.
pub fn goal_text(record: &Record) -> Option<String> {
    let goal = record.goal.as_deref().map(str::trim).filter(|goal| !goal.is_empty())?;
    Some(goal.chars().take(MAX_CHARS).collect())
}

/// The call's shape, as in `bash, network egress read, send, curl, host name, path relative secret`.
///
/// It has no value of the call, and nothing of the filter's verdict. Lists are sorted, so like calls read alike.
pub fn action_text(record: &Record) -> String {
    let list = |names: BTreeSet<&str>| Vec::from_iter(names).join(" ");
    let names = |words: &[Word]| list(words.iter().map(Word::as_str).collect());
    let parts = [
        tool_words(record.tool.as_deref().unwrap_or_default()),
        names(&record.classes),
        names(&record.needs),
        list(record.programs.iter().map(String::as_str).collect()),
        names(&record.flags),
    ];
    let shapes = BTreeSet::from_iter(record.touches.iter().map(|touch| touch.shape.as_str()));
    let parts = Vec::from_iter(parts.iter().map(String::as_str).chain(shapes).filter(|part| !part.is_empty()));
    parts.join(", ").replace(['_', '-'], " ").chars().take(MAX_CHARS).collect()
}

/// Leaves out the server in `mcp__server__tool`, which a user has named, perhaps after its host.
fn tool_words(name: &str) -> String {
    let name = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")).map_or(name, |(_, tool)| tool);
    let letters = Vec::from_iter(name.chars());
    let runs =
        letters.chunk_by(|a, b| a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase()));
    let words = runs.filter(|run| run.iter().all(|it| it.is_alphabetic())).take(MAX_TOOL_WORDS);
    Vec::from_iter(words.map(String::from_iter)).join(" ").to_lowercase()
}
