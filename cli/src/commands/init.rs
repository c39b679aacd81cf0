//! `remit init`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use remit_config_file::THRESHOLDS;
use serde_json::json;

use super::issue::Request;
use super::keygen;
use crate::config::{self, Document, Edit};
use crate::key::{self, IssuerKey, passphrase};
use crate::report::{Refusal, Report};
use crate::{agent, program};

/// Go from no files to a key, a config and a first descriptor
///
/// The key is encrypted with a passphrase, which is asked for unless given. A key that exists is
/// used as it is. A config that already trusts a key is left alone: use `remit issue`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit init --purpose 'Review this repository' --access-mode read_only -- claude
  remit init --purpose 'Fix failing tests' --access-mode read_write --egress-classes code-host -- python agent.py")]
pub struct Init {
    #[command(flatten)]
    request: Request,

    /// The issuer's private key [default: issuer.key beside the config]
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,

    #[command(flatten)]
    passphrase: passphrase::Source,

    /// The agent's command, as you would give it to `remit run`; it is not started
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Init {
    pub fn run(self, path: &Path) -> Result<Report> {
        let identity = self.request.agent.identity()?.map_or_else(|| program::identify(&self.command, None), Ok)?;
        let claims = self.request.claims(&identity)?;
        check_new(path, &Edit::begin(path)?.1)?;

        let key_path = self.key.clone().unwrap_or_else(|| path.with_file_name(key::DEFAULT));
        let is_new = key_path.symlink_metadata().is_err();
        let key = match is_new {
            true => keygen::create(&key_path, || self.passphrase.require())?.key,
            false => IssuerKey::read(&key_path, &self.passphrase)?,
        };

        let (edit, mut document) = Edit::begin(path)?;
        check_new(path, &document)?;
        document.set(config::ENABLED, json!(true))?;
        document.set(config::TRUSTED_KEY, json!(key.public_hex()))?;
        if document.value(THRESHOLDS).is_none() {
            document.set(THRESHOLDS, json!({"ask": 0.70, "deny": 0.85, "kill": 0.95}))?;
        }
        // The floor knows the usual name by itself.
        if !key_path.ends_with(key::DEFAULT) {
            let name = key_path.file_name().unwrap_or_default().to_string_lossy();
            config::extend(&mut document, &["floor", "protect", "keys"], &[name.into()])?;
        }
        let mut report = self.request.sign(path, (edit, document), claims, &key)?;
        report.insert("key", &key_path.to_string_lossy())?;
        report.field("key", format!("{} ({})", key_path.display(), if is_new { "new" } else { "already there" }));
        if !self.command.is_empty() {
            let words = Vec::from_iter(self.command.iter().map(|word| word.to_string_lossy()));
            let command = agent::quoted(words.iter().map(|word| &**word));
            report.hint(format!("Next: remit run{} -- {command}", config::flag(path)));
        }
        Ok(report)
    }
}

fn check_new(path: &Path, document: &Document) -> Result<()> {
    if document.value(config::TRUSTED_KEY).is_some() {
        bail!(Refusal(format!("{} already trusts a key; add a descriptor with `remit issue`", path.display())));
    }
    Ok(())
}
