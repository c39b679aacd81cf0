//! Reads, checks and edits the config on disk, for the CLI and the console.

pub mod agent;
mod document;
mod edit;
mod row;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use remit_config::Config;

pub use self::document::Document;
pub use self::edit::Edit;
pub use self::row::Row;

pub const BOM: char = '\u{feff}';
pub const TRUSTED_KEY: &[&str] = &["intent_descriptor", "trusted_pubkey"];
pub const THRESHOLDS: &[&str] = &["intent_descriptor", "on_intent_drift"];
pub const DESCRIPTORS: &[&str] = &["intent_descriptor", "descriptors"];

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read the config {} (see --config)", path.display()))
}

/// Loads a config as the filter does.
pub fn load(path: &Path, bytes: &[u8]) -> Result<Config> {
    remit_config::load(bytes).with_context(|| format!("the filter would reject {}", path.display()))
}

pub fn descriptors(document: &Document) -> Result<Vec<String>> {
    let list = document.value(DESCRIPTORS).map(serde_json::from_value).transpose();
    Ok(list.context("intent_descriptor.descriptors must be a list of strings")?.unwrap_or_default())
}

/// The folder that holds `path`, which for a bare name is the current one.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|path| !path.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
