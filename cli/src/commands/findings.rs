//! `remit findings`

use std::path::Path;

use anyhow::Result;
use remit_console::triage::model::{Finding, Findings as Listed, Marking, Timeline};
use remit_triage::Record;
use remit_triage::record::{Digest, Verb};
use serde_json::json;

use crate::console::queue::{Details, Filters, agent_name, one_of, touch_words, verdict_named};
use crate::console::{Client, Remote};
use crate::report::Report;
use crate::time;

const STATES: &[&str] = &["open", "right", "wrong", "all"];
/// A listing gives this many of a finding's signals.
const STRONGEST: usize = 3;

/// List what triage has raised, gravest first, and mark it right or wrong
///
/// Talks to the console that `remit serve` runs for this config, or to the one at --url.
/// A mark teaches `remit train`, and changes no verdict.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit findings --signal fleet --hours 24
  remit findings show 5f1c0a17c2b54e0d
  remit findings mark 5f1c0a17c2b54e0d wrong")]
pub struct Findings {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    listing: Listing,

    #[command(flatten)]
    remote: Remote,
}

#[derive(clap::Args)]
#[group(skip)]
struct Listing {
    /// Which to list, by their mark
    #[arg(long, value_name = "MARK", default_value = "open", ignore_case = true, value_parser = one_of(STATES))]
    marked: String,

    #[command(flatten)]
    filters: Filters,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print one finding with all its signals, and its session
    Show {
        #[arg(value_parser = id)]
        id: Digest,
    },
    /// Say that a finding deserved attention (right) or did not (wrong), or take that back (open)
    Mark {
        #[arg(value_parser = id)]
        id: Digest,

        #[arg(ignore_case = true, value_parser = one_of(&["right", "wrong", "open"]))]
        mark: String,

        /// The call that you judged, by its number in `show` [default: the finding's gravest now]
        #[arg(long, value_name = "N")]
        call: Option<i64>,
    },
}

impl Findings {
    pub fn run(self, config: &Path) -> Result<Report> {
        let console = self.remote.connect(config)?;
        match self.action {
            None => list(&self.listing.filters.read(&console, &self.listing.marked, |_| true)?),
            Some(Action::Show { id }) => show(&console, id),
            Some(Action::Mark { id, mark, call }) => {
                let path = format!("/findings/{id}");
                let serial = call.map_or_else(|| console.get(&path).map(|it: Finding| it.call.serial), Ok)?;
                let verdict = verdict_named(&mark);
                let finding: Finding = console.put(&format!("{path}/mark"), &Marking { verdict, serial })?;
                let mut report = Report::new(json!(finding));
                print(&finding, STRONGEST, &mut report)?;
                Ok(report)
            }
        }
    }
}

fn id(typed: &str) -> Result<Digest, &'static str> {
    typed.trim().parse()
}

fn list(listed: &Listed) -> Result<Report> {
    let mut report = Report::new(json!(listed));
    for finding in &listed.findings {
        print(finding, STRONGEST, &mut report)?;
    }
    if listed.more {
        report.hint("There are more; raise --limit, or narrow the list.");
    } else if listed.findings.is_empty() {
        report.hint("No finding matches.");
    }
    Ok(report)
}

fn show(console: &Client, id: Digest) -> Result<Report> {
    let finding: Finding = console.get(&format!("/findings/{id}"))?;
    let timeline: Timeline = console.get(&format!("/findings/{id}/timeline"))?;
    let mut report = Report::new(json!(finding));
    report.insert("timeline", &timeline)?;
    let record = print(&finding, usize::MAX, &mut report)?;
    record.goal.iter().for_each(|goal| report.field("goal", goal));
    record.touches.iter().for_each(|touch| report.field("does", touch_words(touch)));
    let Details { arguments, resources } = Details::of(&finding.call);
    resources.iter().for_each(|resource| report.field("resource", resource));
    arguments.iter().for_each(|arguments| report.field("arguments", arguments));
    report.field("proxy", &finding.call.source);
    report.field("call", finding.call.serial);

    report.line(if timeline.earlier { "Its session, which began earlier:" } else { "Its session:" });
    let mut goal = None;
    for call in &timeline.calls {
        let record = Record::parse(call.record.get())?;
        if let Some(words) = record.goal.as_ref().filter(|words| goal.as_ref() != Some(*words)) {
            report.line(format!("  goal: {words}"));
            goal = Some(words.clone());
        }
        let pointer = if call.serial == finding.call.serial { '>' } else { ' ' };
        let touches = String::from_iter(record.touches.iter().map(|touch| format!("; {}", touch_words(touch))));
        report.line(format!("{pointer} {} {:.2} {}{touches}", at(record.time), call.severity, deed(&record)));
    }
    if timeline.later {
        report.line("  The session goes on.");
    }
    Ok(report)
}

/// Gives the record of its gravest call.
fn print(finding: &Finding, signals: usize, report: &mut Report) -> Result<Record> {
    let record = Record::parse(finding.call.record.get())?;
    report.line(format!("{} severity {:.2}: {}", finding.id, finding.severity, deed(&record)));
    let agent = record.identity.as_ref().map_or("not identified".into(), agent_name);
    match finding.agents.len() {
        0 | 1 => report.field("agent", agent),
        agents => report.field("agent", format!("{agent} and {} more", agents - 1)),
    }
    match finding.count {
        1 => report.field("seen", at(finding.last)),
        count => report.field("seen", format!("{count} like calls, {} to {}", at(finding.first), at(finding.last))),
    }
    for said in finding.call.signals.iter().take(signals) {
        report.field(&said.kind, &said.text);
    }
    if let Some(mark) = &finding.mark {
        report.field("marked", format!("{} by {} at {}", mark.verdict.name(), mark.by, at(mark.at)));
    }
    if let Some(draft) = &finding.draft {
        report.field("model-labelled", format!("{}, says {}: {}", draft.verdict.name(), draft.model, draft.narrative));
    }
    Ok(record)
}

fn deed(record: &Record) -> String {
    let observed = if record.enforced || record.verb == Verb::Allow { "" } else { " (only observed)" };
    format!("{}{observed} {}", record.verb.name(), record.tool.as_deref().unwrap_or("an unreadable call"))
}

fn at(millis: i64) -> String {
    time::display(millis.cast_unsigned() / 1000)
}
