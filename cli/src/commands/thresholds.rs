//! `remit thresholds`

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use nix::unistd::{User, getuid};
use remit_console::thresholds::{self, Error};
use remit_engine::drift::{self, BAR};
use serde_json::json;

use crate::console::Storage;
use crate::input;
use crate::report::{Refusal, Report};

/// Show or change the drift scores at which a call is asked about, denied or killed
///
/// Tightening is a plain edit of the config. Loosening (removing a verb, raising a threshold, or
/// giving any score a weaker verb) also takes the console's admin token. Each change goes into
/// the console's audit log, whether or not the console is running.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit thresholds
  remit thresholds --kill 0.95
  remit thresholds --ask 0.7 --deny 0.85 --admin-token-file ~/.remit$PWD/admin-token")]
pub struct Thresholds {
    /// Ask a human from this score up, or `off`
    #[arg(long, value_name = "SCORE", value_parser = setting)]
    ask: Option<Setting>,

    /// Deny from this score up, or `off`
    #[arg(long, value_name = "SCORE", value_parser = setting)]
    deny: Option<Setting>,

    /// Kill from this score up, or `off`
    #[arg(long, value_name = "SCORE", value_parser = setting)]
    kill: Option<Setting>,

    /// A file with the admin token, or -, for a change that loosens
    #[arg(long, value_name = "FILE")]
    admin_token_file: Option<PathBuf>,

    #[command(flatten)]
    storage: Storage,
}

#[derive(Clone, Copy)]
struct Setting(Option<f64>);

impl Thresholds {
    pub fn run(self, config: &Path) -> Result<Report> {
        if self.ask.or(self.deny).or(self.kill).is_none() {
            let now = thresholds::read(config)?;
            return Ok(describe(Report::new(json!({"thresholds": now, "bar": BAR})), &now));
        }
        let token = self.admin_token_file.as_deref().map(input::read).transpose()?;
        let user = User::from_uid(getuid()).ok().flatten().map_or_else(|| getuid().to_string(), |user| user.name);
        let set = |setting: Option<Setting>, old| setting.map_or(old, |setting| setting.0);
        let wanted = |old: drift::Thresholds| drift::Thresholds {
            ask: set(self.ask, old.ask),
            deny: set(self.deny, old.deny),
            kill: set(self.kill, old.kill),
        };
        let (options, actor) = (self.storage.options(config)?, format!("{user} (remit thresholds)"));
        let change = thresholds::change_offline(&options, &actor, token.as_deref().map(str::trim), wanted);
        let change = change.map_err(|error| match error {
            Error::NeedsAdminToken(_) => anyhow!(Refusal(format!("{error}; give it with --admin-token-file"))),
            Error::WrongToken | Error::OutOfRange(_) => anyhow!(Refusal(error.to_string())),
            Error::Failed(error) => error,
        })?;

        let mut report = describe(Report::new(json!(change)), &change.after);
        report.warnings.extend(change.loosens.map(|how| format!("this loosens the filter: {how}")));
        if change.before != change.after {
            report.hint(format!("Wrote {}. It applies once the proxy has loaded it.", config.display()));
        }
        Ok(report)
    }
}

fn describe(mut report: Report, now: &drift::Thresholds) -> Report {
    for (verb, score) in thresholds::named(now) {
        report.line(format!("{verb:<5} {}", score.map_or("off".into(), |score| score.to_string())));
    }
    report.hint(format!("A score of {BAR} or more that crosses none of these is denied."));
    report
}

fn setting(typed: &str) -> Result<Setting, &'static str> {
    match typed.trim().parse() {
        Ok(score) if thresholds::is_score(score) => Ok(Setting(Some(score))),
        _ if typed.trim().eq_ignore_ascii_case("off") => Ok(Setting(None)),
        _ => Err("expected a score from 0 to 1, or off"),
    }
}
