//! `remit verify`

use std::path::Path;

use anyhow::{Result, bail};
use remit_config::Config;
use remit_config_file::Row;
use serde_json::json;

use crate::report::{Refusal, Report};
use crate::{config, time};

const EXPIRY_NOTICE: u64 = 7 * time::DAY;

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
        let rows = Row::all(loaded, at);
        let bound = rows.iter().filter(|row| row.binds).count();
        let ok = Row::are_sound(&rows, loaded);

        let mut report = Report::new(json!({"ok": ok, "bound": bound, "descriptors": rows}));
        report.refused = !ok;
        report.warnings = config::warnings(loaded);
        // The rows already say these.
        report.warnings.retain(|warning| !warning.starts_with("intent_descriptor.descriptors["));
        for row in &rows {
            print(row, &mut report);
            if let Some(exp) = row.exp.filter(|&exp| row.binds && exp < at + EXPIRY_NOTICE) {
                report.warnings.push(format!("descriptor {} expires soon, at {}", row.position, time::display(exp)));
            }
        }
        report.line(format!("{}: {bound} of {} descriptors bound", path.display(), rows.len()));
        (report, rows)
    }
}

fn print(row: &Row, report: &mut Report) {
    report.line(format!("[{}] {}: {}", row.position, row.status, row.reason));
    let (begins, expires) = (row.nbf.map(time::display), row.exp.map(time::display));
    for (name, value) in [("jti", &row.jti), ("agent", &row.agent), ("begins", &begins), ("expires", &expires)] {
        if let Some(value) = value {
            report.field(name, value);
        }
    }
}
