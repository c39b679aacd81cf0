//! Reads the text files that a user names.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

pub const BOM: char = '\u{feff}';

/// The text of a file, or of standard input for `-`, without a byte order mark.
pub fn read(path: &Path) -> Result<String> {
    let text = if path == Path::new("-") {
        io::read_to_string(io::stdin()).context("cannot read standard input")
    } else {
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let mut text = text?;
    if text.starts_with(BOM) {
        text.remove(0);
    }
    Ok(text)
}

/// The folder that holds `path`, which for a bare name is the current one.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|path| !path.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
