//! Reads the text files that a user names.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};
pub use remit_config_file::{BOM, folder_of};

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
