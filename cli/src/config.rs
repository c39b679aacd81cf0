//! Reading and changing the filter's config file.

use remit_config::Config;
pub use remit_config_file::{DESCRIPTORS, Document, Edit, TRUSTED_KEY, descriptors, load, read};
use remit_engine::Mode;
use remit_engine::descriptor::Report as Standing;

use crate::time;

pub const DEFAULT: &str = "remit.json";

pub const IDENTITY: &[&str] = &["identity"];
pub const ENABLED: &[&str] = &["intent_descriptor", "enabled"];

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
