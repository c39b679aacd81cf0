//! `remit approvals`

use std::collections::HashSet;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use remit_console::model::{Decision, Envelope, Envelopes, Remember, Request, Requests};
use serde_json::json;

use crate::console::{Client, Remote, Terms, print, word};
use crate::report::{Format, Report};

const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const PENDING: &str = "/requests?limit=10000";

/// List, approve and reject the calls that wait for a human
///
/// Talks to the console that `remit serve` runs for this config, or to the one at --url.
/// Exits with 1 if the console refuses.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit approvals
  remit approvals approve 3f9c0a17c2b54e0d8a6b1c7e5d204f98
  remit approvals approve \"$ID\" --remember --action write --resource 'path:/repo/docs/**' --expires-in 8h
  REMIT_TOKEN=\"$MINE\" remit approvals watch --url https://remit.example.com")]
pub struct Approvals {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the pending requests, oldest first (the default)
    List,
    /// Print each pending request as it arrives, until interrupted
    Watch,
    /// Print one request with its whole arguments
    Show {
        #[arg(value_parser = word)]
        id: String,
    },
    /// Let a call pass once or, with --remember, grant an envelope too
    #[command(mut_group("terms", |group| group.requires("remember")))]
    Approve {
        #[command(flatten)]
        which: Which,

        /// Grant an envelope, for what this call does unless --action and --resource say otherwise
        #[arg(long)]
        remember: bool,

        #[command(flatten)]
        terms: Terms,
    },
    /// Refuse a call
    Reject(Which),
    /// List what was decided and by whom, newest first
    History {
        /// How many to list
        #[arg(long, default_value_t = 20)]
        limit: u16,
    },
    /// List the envelopes that are live or ended in the last day
    Envelopes,
    /// End an envelope, and the unused approvals that came from it
    Revoke {
        #[arg(value_parser = word)]
        envelope: String,
    },
}

#[derive(clap::Args)]
struct Which {
    /// The request's id, as listed or as named in a refusal
    #[arg(value_parser = word)]
    id: String,

    /// Decide only if the call is still in this round [default: its latest]
    #[arg(long)]
    round: Option<i64>,
}

impl Approvals {
    pub fn run(self, config: &Path, format: Format) -> Result<Report> {
        let console = self.remote.connect(config)?;
        match self.action.unwrap_or(Action::List) {
            Action::List => Ok(list(&console.get(PENDING)?, "No call is waiting.")),
            Action::Watch => watch(&console, format),
            Action::Show { id } => Ok(one(&console.get(&format!("/requests/{id}"))?)),
            Action::Approve { which, remember, terms } => {
                let remember = remember.then_some(Remember { grant: terms.grant()?, seconds: terms.expires_in });
                which.decide(&console, "approve", remember)
            }
            Action::Reject(which) => which.decide(&console, "reject", None),
            Action::History { limit } => {
                Ok(list(&console.get(&format!("/history?limit={limit}"))?, "Nothing has been decided."))
            }
            Action::Envelopes => {
                let listed: Envelopes = console.get("/envelopes")?;
                let mut report = Report::new(json!(listed));
                listed.envelopes.iter().for_each(|envelope| print::envelope(envelope, listed.now, &mut report));
                if listed.envelopes.is_empty() {
                    report.hint("There are no envelopes.");
                }
                Ok(report)
            }
            Action::Revoke { envelope } => {
                let envelope: Envelope = console.delete(&format!("/envelopes/{envelope}"))?;
                let mut report = Report::new(json!(envelope));
                print::envelope(&envelope, envelope.granted_at, &mut report);
                Ok(report)
            }
        }
    }
}

impl Which {
    fn decide(self, console: &Client, verb: &str, remember: Option<Remember>) -> Result<Report> {
        let path = format!("/requests/{}", self.id);
        let round = self.round.map_or_else(|| console.get(&path).map(|latest: Request| latest.round), Ok)?;
        Ok(one(&console.post(&format!("{path}/{verb}"), &Decision { round, remember })?))
    }
}

fn one(request: &Request) -> Report {
    let mut report = Report::new(json!(request));
    print::request(request, &mut report);
    report
}

fn list(listed: &Requests, if_empty: &str) -> Report {
    let mut report = Report::new(json!(listed));
    listed.requests.iter().for_each(|request| print::request(request, &mut report));
    if listed.requests.is_empty() {
        report.hint(if_empty);
    }
    report
}

fn watch(console: &Client, format: Format) -> Result<Report> {
    let mut shown = HashSet::new();
    loop {
        let Requests { requests, .. } = console.get(PENDING)?;
        let key = |request: &Request| (request.id.clone(), request.round);
        for request in requests.iter().filter(|request| !shown.contains(&key(request))) {
            format.print(Ok(one(request)));
        }
        shown = requests.iter().map(key).collect();
        sleep(WATCH_INTERVAL);
    }
}
