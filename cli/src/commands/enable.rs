//! `remit enable`

use std::path::Path;

use anyhow::Result;
use ed25519_compact::PublicKey;
use remit_engine::descriptor::Status;
use serde_json::json;

use crate::config::{self, Document, Edit};
use crate::report::Report;
use crate::time;

/// Trust an issuer's key and turn descriptors on
///
/// Changes nothing else in the config, and creates it if there is none. Turning descriptors off
/// loosens the filter, so that takes an edit by hand.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit enable --pubkey \"$(remit keygen --out issuer.key --passphrase)\"
  remit enable --pubkey \"$ISSUER\" --config /etc/envoy/remit.json")]
pub struct Enable {
    /// The 64 hex digits that `remit keygen` printed
    #[arg(long, value_name = "HEX", value_parser = remit_config::public_key)]
    pubkey: PublicKey,
}

impl Enable {
    pub fn run(self, path: &Path) -> Result<Report> {
        let key = hex::encode(*self.pubkey);
        let (edit, mut document) = Edit::begin(path)?;
        let before = load_with_any_identity(path, &document);
        let replaced = document
            .value(config::TRUSTED_KEY)
            .filter(|old| old.as_str().and_then(|old| remit_config::public_key(old).ok()) != Some(self.pubkey));
        document.set(config::ENABLED, json!(true))?;
        document.set(config::TRUSTED_KEY, json!(key))?;
        let after = load_with_any_identity(path, &document);
        edit.commit(&document, |_| Ok(()))?;

        let now = time::now();
        let standings =
            |loaded: &Result<_>| loaded.iter().flat_map(|it| config::standings(it, now)).collect::<Vec<_>>();
        let unbound: Vec<_> = (standings(&before).into_iter().zip(standings(&after)))
            .filter(|(old, new)| matches!(old.status, Status::Bound | Status::NotBegun) && old.status != new.status)
            .filter_map(|(old, _)| old.jti)
            .collect();

        let mut report = Report::new(json!({
            "config": path.to_string_lossy(),
            "trusted_pubkey": key,
            "replaced_pubkey": replaced,
            "unbound": unbound,
        }));
        report.line(format!("{} now trusts {key}", path.display()));
        if !unbound.is_empty() {
            let list = unbound.join(", ");
            report.warnings.push(format!("replacing the key unbinds {list}; issue them again with the new key"));
        }
        report.warnings.extend(after.err().map(|error| format!("{error:#}")));
        if document.value(config::IDENTITY).is_none() {
            report.hint("Next: `remit issue`, which also sets the `identity` that the filter needs to load this.");
        }
        Ok(report)
    }
}

/// A new config has no `identity` until `issue` sets it, which should not hide its other faults.
fn load_with_any_identity(path: &Path, document: &Document) -> Result<remit_config::Config> {
    let mut document = document.clone();
    if document.value(config::IDENTITY).is_none() {
        document.set(config::IDENTITY, json!({"source": "peer"}))?;
    }
    config::load(path, document.text().as_bytes())
}
