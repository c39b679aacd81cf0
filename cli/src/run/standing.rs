//! What the user should know of a config before an agent runs under it.

use std::path::Path;

use remit_config::Config;
use remit_engine::Identity;

use crate::{agent, config, key, time};

pub fn warnings(path: &Path, config: &Config, identity: &Identity) -> Vec<String> {
    let mut warnings = config::warnings(config);
    warnings.extend(unbound(path, config, identity));
    warnings
}

/// Why no descriptor binds the agent, and the command that gives it one.
pub fn unbound(path: &Path, config: &Config, identity: &Identity) -> Option<String> {
    let reason = config.policy.descriptors()?.obstacle(identity, time::millis(time::now()))?;
    let key = path.with_file_name(key::DEFAULT);
    let names = match Identity::peer(identity.subject()) {
        Some(_) => vec!["--for-workload", identity.subject()],
        None => vec!["--for-agent", identity.agent_type(), "--for-exe", identity.subject()],
    };
    Some(format!(
        "no descriptor binds {}: {}. To give it one: remit issue{} --key {} {} --access-mode read_only \
         --purpose 'What this agent is for'",
        agent::display(identity),
        reason.explanation(),
        config::flag(path),
        agent::quoted([&*key.to_string_lossy()]),
        agent::quoted(names),
    ))
}
