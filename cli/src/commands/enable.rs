//! `remit enable`

use std::path::Path;

use anyhow::Result;
use ed25519_compact::PublicKey;
use remit_engine::descriptor::{Report as Standing, Status};
use serde_json::json;

use crate::config::{self, Edit, load_with_any_identity};
use crate::report::Report;
use crate::run::registry;
use crate::time;

/// Trust an issuer's key and turn descriptors on
///
/// Replaces the trusted keys unless given --keep, and creates the config if there is none. Turning descriptors off
/// loosens the filter, so that takes an edit by hand.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit enable --pubkey \"$(remit keygen --out issuer.key --passphrase)\"
  remit enable --pubkey \"$NEXT_ISSUER\" --keep
  remit enable --pubkey \"$ISSUER\" --config /etc/envoy/remit.json")]
pub struct Enable {
    /// The 64 hex digits that `remit keygen` printed
    #[arg(long, value_name = "HEX", value_parser = remit_config::public_key)]
    pubkey: PublicKey,

    /// Go on trusting the present keys too, while this one takes over
    #[arg(long)]
    keep: bool,
}

impl Enable {
    pub fn run(self, path: &Path) -> Result<Report> {
        let key = hex::encode(*self.pubkey);
        let (edit, mut document) = Edit::begin(path)?;
        let before = load_with_any_identity(path, &document);
        let mut others = config::trusted_keys(&document);
        let is_same = others == [self.pubkey];
        let replaced = document.value(config::TRUSTED_KEY).filter(|_| !self.keep && !is_same);
        others.retain(|other| self.keep && *other != self.pubkey);
        let keys = Vec::from_iter(others.iter().map(|other| hex::encode(**other)).chain([key.clone()]));
        let trusted = if others.is_empty() { json!(key) } else { json!(keys) };
        document.set(config::ENABLED, json!(true))?;
        document.set(config::TRUSTED_KEY, trusted.clone())?;

        let now = time::now();
        let standings =
            |loaded: &Result<_>| loaded.iter().flat_map(|it| config::standings(it, now)).collect::<Vec<_>>();
        let changes =
            Vec::from_iter(standings(&before).into_iter().zip(standings(&load_with_any_identity(path, &document))));
        let those = |is_it: fn(&Status, &Status) -> bool| {
            Vec::from_iter(
                changes.iter().filter(|(old, new)| is_it(&old.status, &new.status)).filter_map(|it| it.0.jti.clone()),
            )
        };
        let unbound = those(|old, new| matches!(old, Status::Bound | Status::NotBegun) && old != new);
        // Without its key a descriptor displaces nothing, so an older and perhaps looser one would come back.
        let revoked = those(|old, new| matches!((old, new), (Status::Superseded { .. }, Status::Bound)));
        if !revoked.is_empty() {
            config::revoke(&mut document, &revoked)?;
        }
        // What only a dropped key signed has no effect any more, and would fail `verify` for ever.
        let is_spent = |(old, new): &(Standing, Standing)| {
            matches!((&old.status, &new.status), (Status::Superseded { .. } | Status::Revoked, Status::Rejected(_)))
        };
        if changes.iter().any(is_spent) {
            let kept =
                config::descriptors(&document)?.into_iter().zip(&changes).filter(|(_, change)| !is_spent(change));
            document.set(config::DESCRIPTORS, kept.map(|(signed, _)| signed).collect())?;
        }
        let after = load_with_any_identity(path, &document);
        edit.commit(&document, |_| Ok(()))?;

        let mut report = Report::new(json!({
            "config": path.to_string_lossy(),
            "trusted_pubkey": trusted,
            "replaced_pubkey": replaced,
            "unbound": unbound,
            "revoked": revoked,
        }));
        report.line(format!("{} now trusts {}", path.display(), keys.join(" and ")));
        if !unbound.is_empty() {
            let list = unbound.join(", ");
            report.warnings.push(format!("replacing the key unbinds {list}; issue them again with the new key"));
        }
        if !revoked.is_empty() {
            report.warnings.push(format!("revoked {}, which would otherwise have come back", revoked.join(", ")));
        }
        match after {
            Ok(loaded) => registry::await_live(path, loaded.digest, &mut report)?,
            Err(error) => report.warnings.push(format!("{error:#}")),
        }
        if document.value(config::IDENTITY).is_none() {
            report.hint("Next: `remit issue`, which also sets the `identity` that the filter needs to load this.");
        }
        Ok(report)
    }
}
