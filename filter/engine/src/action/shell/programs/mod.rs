//! What is known about common programs, a family to a file.

pub(super) mod about;
mod archives;
mod builtins;
mod cloud;
mod containers;
mod databases;
pub(super) mod environment;
mod files;
mod git;
mod github;
mod interpreters;
mod network;
mod packages;
mod system;
mod text;
mod toolchains;
mod windows;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::program::{Program, Table};

const FAMILIES: &[Table] = &[
    archives::PROGRAMS,
    builtins::PROGRAMS,
    cloud::PROGRAMS,
    containers::PROGRAMS,
    databases::PROGRAMS,
    files::PROGRAMS,
    git::PROGRAMS,
    github::PROGRAMS,
    interpreters::PROGRAMS,
    network::PROGRAMS,
    packages::PROGRAMS,
    system::PROGRAMS,
    text::PROGRAMS,
    toolchains::PROGRAMS,
    windows::PROGRAMS,
    wrappers::PROGRAMS,
];

static INDEX: LazyLock<BTreeMap<&str, &Program>> = LazyLock::new(|| entries().collect());

/// The entry for a base name in lower case. `python3.12` is `python`, and `mkfs.ext4` is `mkfs`.
pub(super) fn find(name: &str) -> Option<&'static Program> {
    let family = || match name.split_once('.') {
        Some((stem @ ("mkfs" | "fsck" | "nc"), _)) => stem,
        _ => name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-'),
    };
    let versioned = |it: &&Program| it.mutates() || it.reader.is_some() && !it.options.is_empty();
    INDEX.get(name).copied().or_else(|| INDEX.get(family()).copied().filter(versioned))
}

/// The name as the tables have it, so that it holds nothing that an agent made up.
pub(crate) fn known_program(name: &str) -> Option<&'static str> {
    INDEX.get_key_value(name).map(|(name, _)| *name)
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    INDEX.keys().copied()
}

fn entries() -> impl Iterator<Item = (&'static str, &'static Program)> {
    let rows = FAMILIES.iter().copied().flatten();
    rows.flat_map(|(names, program)| names.split(' ').map(move |name| (name, program)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_program_is_described_twice() {
        let mut seen = std::collections::BTreeSet::new();
        let twice: Vec<_> = super::entries().map(|it| it.0).filter(|name| !seen.insert(*name)).collect();
        assert_eq!(twice, [""; 0]);
    }
}
