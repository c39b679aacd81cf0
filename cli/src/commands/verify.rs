//! `remit verify`

use std::path::Path;

use anyhow::{Result, bail};
use remit_config::Config;
use remit_engine::descriptor::{Report as Standing, Status};
use serde::Serialize;
use serde_json::{Value, json};

use crate::report::{Refusal, Report};
use crate::{agent, config, time};

/// Load the config as the filter does, and say why each descriptor does or does not bind
///
/// Exits with 1 if descriptors are enabled and none binds, or if one does not bind for any reason
/// but being superseded or not yet begun. No running proxy is touched.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit verify
  remit verify --at 2030-01-31 --json")]
pub struct Verify {
    /// The time to verify at: 2030-01-31, 2030-01-31T09:00Z or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<u64>,
}

impl Verify {
    pub fn run(self, path: &Path) -> Result<Report> {
        let loaded = config::load(path, &config::read(path)?)?;
        Ok(Self::judge(path, &loaded, self.at.unwrap_or_else(time::now)).0)
    }

    /// The warnings about a config that passes now. One that does not is a refusal.
    pub fn require(path: &Path, loaded: &Config) -> Result<Vec<String>> {
        let (report, rows) = Self::judge(path, loaded, time::now());
        if report.refused {
            let unsound = rows.iter().find(|row| !row.is_sound);
            let cause = unsound.map(|row| format!("descriptor {} does not bind: {}", row.position, row.reason));
            let cause = cause.unwrap_or_else(|| "no descriptor binds".into());
            bail!(Refusal(format!("{}: {cause}; see `remit verify`", path.display())));
        }
        Ok(report.warnings)
    }

    fn judge(path: &Path, loaded: &Config, at: u64) -> (Report, Vec<Row>) {
        let standings = config::standings(loaded, at).into_iter().enumerate();
        let rows: Vec<_> = standings.map(|(position, standing)| Row::new(position, standing, loaded)).collect();
        let bound = rows.iter().filter(|row| row.binds).count();
        // A revocation of the last descriptor must still be fit to deploy.
        let is_revoking = rows.iter().any(|row| row.status == Status::Revoked.name());
        let ok =
            loaded.policy.descriptors().is_none() || (bound > 0 || is_revoking) && rows.iter().all(|row| row.is_sound);

        let mut report = Report::new(json!({"ok": ok, "bound": bound, "descriptors": rows}));
        report.refused = !ok;
        report.warnings = config::warnings(loaded);
        // The rows already say these.
        report.warnings.retain(|warning| !warning.starts_with("intent_descriptor.descriptors["));
        for row in &rows {
            row.print(&mut report);
            if let Some(exp) = row.exp.filter(|&exp| row.binds && exp < at + EXPIRY_NOTICE) {
                report.warnings.push(format!("descriptor {} expires soon, at {}", row.position, time::display(exp)));
            }
        }
        report.line(format!("{}: {bound} of {} descriptors bound", path.display(), rows.len()));
        (report, rows)
    }
}

const EXPIRY_NOTICE: u64 = 7 * time::DAY;

/// One descriptor's standing, given also whom the proxy can resolve.
#[derive(Serialize)]
pub struct Row {
    pub status: &'static str,
    pub reason: String,
    position: usize,
    jti: Option<String>,
    identity: Option<Value>,
    nbf: Option<u64>,
    exp: Option<u64>,
    binds: bool,
    #[serde(skip)]
    agent: Option<String>,
    /// Whether it needs no attention.
    #[serde(skip)]
    is_sound: bool,
}

impl Row {
    pub fn new(position: usize, standing: Standing, config: &Config) -> Self {
        let Standing { jti, identity, nbf, exp, status } = standing;
        let is_live = matches!(status, Status::Bound | Status::NotBegun);
        let mismatch = identity.as_ref().filter(|_| is_live);
        let mismatch = mismatch.and_then(|identity| agent::mismatch(config.identity.as_ref(), identity));
        Self {
            binds: mismatch.is_none() && status == Status::Bound,
            is_sound: mismatch.is_none() && (is_live || matches!(status, Status::Superseded { .. } | Status::Revoked)),
            status: if mismatch.is_some() { "identity_mismatch" } else { status.name() },
            reason: mismatch.unwrap_or_else(|| status.to_string()),
            agent: identity.as_ref().map(agent::display),
            identity: identity.as_ref().map(agent::to_json),
            position,
            jti,
            nbf,
            exp,
        }
    }

    fn print(&self, report: &mut Report) {
        report.line(format!("[{}] {}: {}", self.position, self.status, self.reason));
        let (begins, expires) = (self.nbf.map(time::display), self.exp.map(time::display));
        for (name, value) in [("jti", &self.jti), ("agent", &self.agent), ("begins", &begins), ("expires", &expires)] {
            if let Some(value) = value {
                report.field(name, value);
            }
        }
    }
}
