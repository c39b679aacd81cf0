//! `remit revoke`

use std::path::Path;

use anyhow::{Result, bail};
use remit_engine::descriptor::{Report as Standing, Status};
use serde_json::json;

use crate::config::{self, Edit};
use crate::report::{Report, Usage};
use crate::run::registry;
use crate::{agent, time};

/// Revoke a descriptor, or all of an agent's
///
/// While a revoked descriptor is its agent's latest, every call is denied: no older one comes back.
/// It needs no key. To let the agent work again, issue a new descriptor.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit revoke 5f2c1e0a9b7d4c3e8a6f1b20
  remit revoke --for-workload spiffe://cluster.local/ns/ci/sa/audit
  remit revoke --all")]
pub struct Revoke {
    /// A jti or a position from `remit verify`
    descriptors: Vec<String>,

    #[command(flatten)]
    agent: agent::Flags,

    /// Every descriptor in the config
    #[arg(long)]
    all: bool,
}

impl Revoke {
    pub fn run(self, path: &Path) -> Result<Report> {
        config::read(path)?;
        let (edit, mut document) = Edit::begin(path)?;
        let before = config::standings(&config::load(path, document.text().as_bytes())?, time::now());
        let ids = self.choose(&before)?;
        config::revoke(&mut document, &ids)?;
        let loaded = edit.commit(&document, |written| config::load(path, written))?;

        let mut report = Report::new(json!({"config": path.to_string_lossy(), "revoked": ids}));
        report.line(format!("Revoked {} in {}", ids.join(", "), path.display()));
        report.warnings = config::warnings(&loaded);
        let after = config::standings(&loaded, time::now());
        let is_hit = |it: &Standing| {
            after.iter().any(|hit| hit.identity == it.identity && hit.jti.as_ref().is_some_and(|jti| ids.contains(jti)))
        };
        for other in after.iter().filter(|it| matches!(it.status, Status::Bound | Status::NotBegun) && is_hit(it)) {
            let (jti, status) = (other.jti.as_deref().unwrap_or_default(), other.status.name());
            report.warnings.push(format!("the same agent still has {jti}, which is {status}"));
        }
        registry::await_live(path, loaded.digest, &mut report)?;
        Ok(report)
    }

    fn choose(&self, standings: &[Standing]) -> Result<Vec<String>> {
        let agent = self.agent.identity()?;
        let mut chosen =
            Vec::from_iter(standings.iter().filter(|it| self.all || agent.is_some() && it.identity == agent));
        if let Some(agent) = agent.filter(|_| chosen.is_empty()) {
            bail!(Usage(format!("the config has no descriptor for {}; see `remit verify`", agent::display(&agent))));
        }
        for typed in self.descriptors.iter().map(|typed| typed.trim()) {
            let has_jti = |it: &&Standing| it.jti.as_ref().is_some_and(|jti| jti.eq_ignore_ascii_case(typed));
            let found = standings.iter().find(has_jti).or_else(|| standings.get(typed.parse::<usize>().ok()?));
            let unknown = || Usage(format!("`{typed}` is no descriptor's jti or position; see `remit verify`"));
            chosen.push(found.filter(|it| it.jti.is_some()).ok_or_else(unknown)?);
        }
        let mut ids = Vec::from_iter(chosen.iter().filter_map(|it| it.jti.clone()));
        ids.sort();
        ids.dedup();
        if ids.is_empty() {
            bail!(Usage("nothing to revoke; give a jti from `remit verify`, an agent, or --all".into()));
        }
        Ok(ids)
    }
}
