//! `remit status`

use std::path::Path;

use anyhow::Result;
use remit_proxy::Url;
use serde_json::json;

use crate::report::Report;
use crate::run::registry;
use crate::{canary, config};

/// Say whether the config on disk is the one that is live
///
/// Asks each URL, or else each `remit run` that uses this config. Exits with 1 if any has another
/// config, or if there is none to ask.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit status
  remit status http://127.0.0.1:10000")]
pub struct Status {
    /// Any URL that leads through a proxy with Remit
    urls: Vec<Url>,
}

impl Status {
    pub fn run(self, path: &Path) -> Result<Report> {
        let digest = config::load(path, &config::read(path)?)?.digest;
        let urls = if self.urls.is_empty() { registry::proxies(path)? } else { self.urls };
        let answers = Vec::from_iter(urls.iter().map(|url| (url.origin(), canary::digest(url))));
        let is_current = |live: &Result<String>| live.as_ref().is_ok_and(|live| *live == digest.to_string());
        let ok = !answers.is_empty() && answers.iter().all(|(_, live)| is_current(live));
        let proxies = answers.iter().map(|(url, live)| {
            let error = live.as_ref().err().map(|error| format!("{error:#}"));
            json!({"url": url, "digest": live.as_ref().ok(), "current": is_current(live), "error": error})
        });

        let proxies = Vec::from_iter(proxies);
        let mut report =
            Report::new(json!({"ok": ok, "digest": digest.to_string(), "gauge": digest.0, "proxies": proxies}));
        report.refused = !ok;
        report.line(format!("{}: {digest} (remit_config_digest {})", path.display(), digest.0));
        for (url, live) in &answers {
            match live {
                Ok(_) if is_current(live) => report.line(format!("{url}: live")),
                Ok(other) => report.line(format!("{url}: NOT LIVE, it has {other}")),
                Err(error) => report.errors.push(format!("{error:#}")),
            }
        }
        if answers.is_empty() {
            report.line("No `remit run` uses this config. To ask another proxy, give its URL.");
        }
        Ok(report)
    }
}
