//! The flags that name an agent, and how an agent relates to a config's `identity`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use remit_config::Config;
use remit_config_file::agent::resolves;
pub use remit_config_file::agent::{display, mismatch, to_json};
use remit_engine::Identity;
use remit_engine::descriptor::Status;
use remit_engine::identity::Source;
use serde_json::{Value, json};

use crate::config;
use crate::report::Usage;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The kind of agent, such as claude-code
    #[arg(long, value_name = "TYPE", requires = "for_exe")]
    for_agent: Option<String>,

    /// The agent's executable; links are resolved if it exists here, and a version in the path becomes *
    #[arg(long, value_name = "PATH", requires = "for_agent")]
    for_exe: Option<PathBuf>,

    /// A workload's SPIFFE id, in place of --for-agent and --for-exe
    #[arg(long, value_name = "SPIFFE-ID", value_parser = workload, conflicts_with_all = ["for_agent", "for_exe"])]
    for_workload: Option<Identity>,
}

impl Flags {
    pub fn identity(&self) -> Result<Option<Identity>> {
        match (&self.for_agent, &self.for_exe) {
            (Some(agent_type), Some(exe)) => Ok(Some(Identity::new(agent_type.trim(), subject(exe)?))),
            _ => Ok(self.for_workload.clone()),
        }
    }

    /// The agent that the flags name, else the static identity, else the only one that has descriptors.
    pub fn caller(&self, config: &Config, at: u64) -> Result<Option<Identity>> {
        match (self.identity()?, &config.identity) {
            (Some(named), _) => Ok(Some(named)),
            (None, Some(Source::Static(only))) => Ok(Some(only.clone())),
            (None, _) if config.policy.descriptors().is_none() => Ok(None),
            (None, _) => {
                let standings = config::standings(config, at).into_iter();
                let signed = standings.filter(|standing| !matches!(standing.status, Status::Rejected(_)));
                let mut agents = signed.filter_map(|standing| standing.identity);
                let only = agents.next().filter(|first| agents.all(|other| other == *first));
                Ok(Some(only.ok_or_else(missing)?))
            }
        }
    }
}

pub fn missing() -> Usage {
    Usage("name the agent with --for-agent and --for-exe, or with --for-workload".into())
}

/// An `identity` section under which the proxy can resolve this agent.
pub fn fitting_source(identity: &Identity) -> Value {
    if resolves(&Source::Peer, identity) {
        json!({"source": "peer"})
    } else {
        json!({"source": "static", "agent_type": identity.agent_type(), "subject": identity.subject()})
    }
}

fn workload(typed: &str) -> Result<Identity, &'static str> {
    Identity::peer(typed.trim()).ok_or("expected a SPIFFE id, such as spiffe://cluster.local/ns/agents/sa/audit")
}

/// Descriptors are often signed away from the machine that runs the agent.
fn subject(exe: &Path) -> Result<String> {
    let exe = Path::new(exe.to_str().context("--for-exe is not UTF-8")?.trim());
    let subject = crate::program::subject(exe)?;
    if Path::new(&subject).is_relative() {
        bail!(Usage(format!("--for-exe {} does not exist here; give its absolute path", exe.display())));
    }
    Ok(subject)
}

/// Words as a shell would take them back.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
