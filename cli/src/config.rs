//! Reading and changing the filter's config file.

use std::path::Path;

use anyhow::{Context, Result};
use ed25519_compact::PublicKey;
use remit_config::Config;
pub use remit_config_file::{DESCRIPTORS, Document, Edit, TRUSTED_KEY, descriptors, load, read};
use remit_engine::Mode;
use remit_engine::descriptor::Report as Standing;
use serde_json::{Value, json};

use crate::{agent, time};

pub const DEFAULT: &str = "remit.json";

pub const IDENTITY: &[&str] = &["identity"];
pub const ENABLED: &[&str] = &["intent_descriptor", "enabled"];

/// Loads a config that may have no `identity` yet, since `issue` sets that, so that its other faults show.
pub fn load_with_any_identity(path: &Path, document: &Document) -> Result<Config> {
    let mut document = document.clone();
    if document.value(IDENTITY).is_none() {
        document.set(IDENTITY, json!({"source": "peer"}))?;
    }
    load(path, document.text().as_bytes())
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

/// The valid ones among the keys that the config trusts.
pub fn trusted_keys(document: &Document) -> Vec<PublicKey> {
    let typed = match document.value(TRUSTED_KEY) {
        Some(Value::Array(keys)) => keys,
        one => Vec::from_iter(one),
    };
    typed.iter().filter_map(|key| remit_config::public_key(key.as_str()?).ok()).collect()
}

pub fn revoke(document: &mut Document, ids: &[String]) -> Result<()> {
    extend(document, &["intent_descriptor", "revoked"], ids)
}

/// Adds what it lacks to the list of strings at `path`.
pub fn extend(document: &mut Document, path: &[&str], items: &[String]) -> Result<()> {
    let list = document.value(path).map(serde_json::from_value::<Vec<String>>).transpose();
    let list = list.with_context(|| format!("{} must be a list of strings", path.join(".")))?.unwrap_or_default();
    let new = items.iter().filter(|item| !list.contains(item));
    document.set(path, list.iter().chain(new).cloned().collect())
}

/// The flag that another command needs to use this config, with its leading space.
pub fn flag(path: &Path) -> String {
    if path == Path::new(DEFAULT) {
        String::new()
    } else {
        format!(" --config {}", agent::quoted([&*path.to_string_lossy()]))
    }
}
