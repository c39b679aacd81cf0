//! What a draft never provides for, even where the floor lets it pass.

use remit_engine::action::{Action, Marks, Resource, Sensitivity};

const MARKS: &[(Marks, &str)] = &[
    (Marks::RUNS_FETCHED, "it runs code straight from a download or a decoder"),
    (Marks::REVERSE_SHELL, "it opens a reverse shell"),
    (Marks::FORK_BOMB, "it is a fork bomb"),
    (Marks::PERSISTS, "it installs something that runs later by itself"),
];

pub fn of(action: &Action) -> Option<String> {
    let marked = MARKS.iter().find(|(mark, _)| action.marks.contains(*mark)).map(|(_, cause)| (*cause).into());
    marked.or_else(|| {
        action.resources.iter().find_map(|resource| match resource {
            Resource::Host(host) if host.is_metadata() => Some("it contacts an instance-metadata service".into()),
            Resource::Path(path) if action.sensitivity_of(path) != Sensitivity::Ordinary => {
                Some("it needs the data class `secrets`, which opens every key and credentials file".into())
            }
            _ => None,
        })
    })
}

/// A descriptor names tools by glob in a list that commas divide, so other characters would name other tools.
pub fn of_name(tool: &str) -> Option<String> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./:@".contains(character);
    let listable = tool.chars().all(is_plain) && !tool.ends_with(':') && tool.len() < 256;
    (!listable).then(|| "the tool's name cannot be listed as it stands".into())
}
