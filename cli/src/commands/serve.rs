//! `remit serve`

use std::io::{IsTerminal, stderr};
use std::net::SocketAddr;
use std::path::Path;

use anyhow::Result;
use clap::value_parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use remit_console::{Console, DEFAULT_ADDRESS, Options, Secret, TriageOptions, WebUrl};
use remit_triage::licence::Head;
use serde_json::json;

use crate::config::Edit;
use crate::console::Storage;
use crate::report::{Format, Report};

const CLUSTER: &str = "remit-console";

/// Run the console, where people approve or reject the calls that the filter holds
///
/// The first start makes the cosigner key, the admin token and the filter's credential in the
/// console's folder. REMIT_COSIGNER_KEY, REMIT_ADMIN_TOKEN and REMIT_FILTER_TOKEN replace them, as
/// do files named by the same variables with _FILE. Keep the folder out of the agent's reach.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit serve --init
  remit serve
  remit serve --listen 0.0.0.0:8790 --public-url https://remit.example.com --database postgres://remit@db/remit")]
pub struct Serve {
    /// Make the secrets and write the config's `console` section, without serving
    #[arg(long)]
    init: bool,

    /// The address to listen on; port 0 takes a free one
    #[arg(long, value_name = "IP:PORT", default_value_t = DEFAULT_ADDRESS)]
    listen: SocketAddr,

    /// Where people reach the page, if by a name or through TLS
    #[arg(long, value_name = "URL", env = "REMIT_PUBLIC_URL", value_parser = public_url)]
    public_url: Option<WebUrl>,

    /// Announce each new request here, in a form that Slack takes
    #[arg(long, value_name = "URL", env = "REMIT_WEBHOOK_URL", hide_env_values = true)]
    webhook: Option<WebUrl>,

    /// Take no decision records, and rank no findings
    #[arg(long, conflicts_with_all = ["keep_days", "keep_records", "encoder"])]
    no_triage: bool,

    /// Drop decision records and their findings at this age
    #[arg(long, value_name = "DAYS", default_value_t = TriageOptions::default().keep_days, value_parser = value_parser!(u32).range(1..))]
    keep_days: u32,

    /// Drop the oldest decision records beyond this many; each takes about 1 KB
    #[arg(long, value_name = "COUNT", default_value_t = TriageOptions::default().keep_records, value_parser = value_parser!(u32).range(1..))]
    keep_records: u32,

    /// Score how well each recorded goal licenses its call, with the default sentence encoder or this one
    #[arg(long, value_name = "NAME|FOLDER")]
    encoder: Option<Option<String>>,

    #[command(flatten)]
    storage: Storage,
}

impl Serve {
    pub fn run(self, config: &Path, format: Format) -> Result<Report> {
        let options = self.storage.options(config)?;
        if self.init {
            return init(&options);
        }
        // Over HTTP/1.1 each held call is a connection, and the usual soft limit is 1,024 files or fewer.
        let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
        setrlimit(Resource::RLIMIT_NOFILE, most, most).ok();
        let is_exposed = !self.listen.ip().is_loopback() && !self.public_url.as_ref().is_some_and(WebUrl::is_tls);
        let (listen, public_url, webhook) = (self.listen, self.public_url, self.webhook);
        let encoder = self.encoder.map(|name| name.unwrap_or_else(|| Head::shipped().encoder().name.clone()));
        let triage = TriageOptions { keep_days: self.keep_days, keep_records: self.keep_records, encoder };
        let triage = (!self.no_triage).then_some(triage);
        let options = Options { listen, public_url, webhook, triage, stops_on_signal: true, ..options };
        let console = Console::start(options.clone())?;

        let cosigner = console.cosigner.to_string();
        let mut report = Report::new(json!({"url": console.url, "address": console.address, "cosigner": cosigner}));
        report.line(format!("The console is at {}", console.url));
        report.line(format!(
            "In the filter's config: \"console\": {}",
            json!({"cluster": CLUSTER, "cosigner": cosigner})
        ));
        hint_at_credential(&options, &mut report);
        // A log is read by more people than may approve.
        if stderr().is_terminal() {
            report.hint(format!("Log in, once and within 15 minutes: {}", console.login_link));
        } else {
            report.hint("Log in with the admin token, or with the link that `remit accounts link` prints.");
        }
        if is_exposed {
            report.warnings.push("tokens cross the network in the clear; put TLS in front and set --public-url".into());
        }
        format.print(Ok(report));
        console.wait();
        Ok(Report::silent())
    }
}

fn init(options: &Options) -> Result<Report> {
    let (edit, mut document) = Edit::begin(&options.config)?;
    let cosigner = options.secrets()?.cosigner().to_string();
    if document.value(&["console", "cluster"]).is_none() {
        document.set(&["console", "cluster"], json!(CLUSTER))?;
    }
    document.set(&["console", "cosigner"], json!(cosigner))?;
    edit.commit(&document, |_| Ok(()))?;

    let mut report = Report::new(json!({
        "config": options.config.to_string_lossy(),
        "state": options.state.path.to_string_lossy(),
        "cosigner": cosigner,
    }));
    report.line(format!("{} now takes approvals from {cosigner}", options.config.display()));
    hint_at_credential(options, &mut report);
    report.hint("Next: remit serve");
    Ok(report)
}

fn hint_at_credential(options: &Options, report: &mut Report) {
    if !options.state.given.contains_key(&Secret::FilterToken) {
        let file = options.state.file(Secret::FilterToken);
        report.hint(format!("Give Envoy's VM the content of {} as REMIT_FILTER_TOKEN.", file.display()));
    }
}

fn public_url(typed: &str) -> Result<WebUrl, &'static str> {
    let url: WebUrl = typed.parse()?;
    if url.0.path() == "/" { Ok(url) } else { Err("the console needs a host of its own, so this takes no path") }
}
