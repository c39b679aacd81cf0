//! Reading and changing the filter's config file.

mod document;
mod edit;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use remit_config::Config;
use remit_engine::Mode;
use remit_engine::descriptor::Report as Standing;

pub use self::document::Document;
pub use self::edit::Edit;
use crate::time;

pub const DEFAULT: &str = "remit.json";

pub const IDENTITY: &[&str] = &["identity"];
pub const ENABLED: &[&str] = &["intent_descriptor", "enabled"];
pub const TRUSTED_KEY: &[&str] = &["intent_descriptor", "trusted_pubkey"];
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

/// Each descriptor's standing, in the config's order.
pub fn standings(config: &Config, at: u64) -> Vec<Standing> {
    config.policy.descriptors().map(|store| store.report(time::millis(at))).unwrap_or_default()
}

/// The filter's own warnings, and the settings under which it stops less than one would think.
pub fn warnings(config: &Config) -> Vec<String> {
    let mut warnings = config.warnings.clone();
    if config.policy.descriptors().is_none() {
        warnings.push("descriptors are not enabled, so no call is compared with one; run `remit enable`".into());
    }
    if config.policy.mode() == Mode::Observe {
        warnings.push("the mode is `observe`: the filter records its verdicts and stops nothing".into());
    }
    warnings
}
