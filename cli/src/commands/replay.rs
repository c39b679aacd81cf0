//! `remit replay`

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use remit_config::Config;
use remit_engine::trace::Tracer;
use remit_engine::{Decision, Identity, Verb, session};
use serde::Serialize;
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::call::{self, excerpt};
use crate::recording::{self, BadLine, Conversation, Entry, Place, Turn, View};
use crate::report::{Format, Report};
use crate::{agent, config, explain, time};

/// A longer pause leaves nothing of a session's total, and would only move the call out of its descriptor's window.
const MAX_PAUSE_MS: u64 = 3 * 60 * 60 * 1000;
/// The reason of a call that is stopped only because of an earlier one in its reply.
const AFTER_KILL: &str = "after_kill";

/// Judge recorded conversations as the filter would, and list what it would have stopped
///
/// Reads JSON Lines: calls, prompts with their steps, Claude Code transcripts, Codex rollouts, and
/// decision records that hold arguments. No call is run. Exits with 0 if every call is allowed, with
/// 1 if any is stopped, and with 3 if a line cannot be read.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit replay ~/.claude/projects/*/*.jsonl
  remit replay --at 2030-01-31 --json < calls.jsonl")]
pub struct Replay {
    /// The recordings, or - for standard input [default: standard input]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    agent: agent::Flags,

    /// When each conversation begins: 2030-01-31, 2030-01-31T09:00Z or Unix seconds [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse)]
    at: Option<u64>,

    /// Print every call's decision record instead, with the human's goal, as `remit ingest` reads them
    #[arg(long)]
    records: bool,
}

impl Replay {
    pub fn run(self, path: &Path, format: Format) -> Result<Report> {
        let at = self.at.unwrap_or_else(time::now);
        let mut config = config::load(path, &config::read(path)?)?;
        config.policy.tracer = self.records.then(tracer).transpose()?;
        let caller = self.agent.caller(&config, at)?;
        let (summary, report, stopped) = Default::default();
        let (records, written) = (self.records.then(|| BufWriter::new(io::stdout())), Ok(()));
        let caller = caller.as_ref();
        let mut run = Run { config: &config, caller, at, format, summary, report, stopped, records, written };

        let mut unjudged = Vec::new();
        let mut gaps = recording::read(&self.files, |file, entry| match entry {
            Entry::Conversation(conversation) => run.judge(file, &conversation),
            Entry::Record(record) => match record.call() {
                Some(call) => run.judge(file, &Conversation::of(call, record.line)),
                None => unjudged.push(BadLine {
                    place: Place { file: file.into(), line: record.line },
                    cause: "the record lacks the call's arguments, or their end; see `records.arguments`".into(),
                }),
            },
        })?;
        gaps.bad_lines.append(&mut unjudged);

        let Run { summary, mut report, stopped, records, written, .. } = run;
        ensure!(summary.conversations > 0 || !gaps.bad_lines.is_empty(), "the input holds no call and no conversation");
        if let Some(mut out) = records {
            let fault = written.and_then(|()| out.flush()).err().filter(|it| it.kind() != io::ErrorKind::BrokenPipe);
            report = Report::silent();
            report.errors.extend(fault.map(|fault| format!("cannot write the output: {fault}")));
        } else {
            summary.describe(&mut report);
            report.refused = summary.stopped > 0;
            report.insert("summary", &summary)?;
            report.insert("bad_lines", &gaps.bad_lines)?;
            report.insert("stopped", &stopped.into_iter().collect::<Result<Vec<_>, _>>()?)?;
        }
        report.warnings = config::warnings(&config);
        report.warnings.extend(caller.and_then(|caller| agent::mismatch(config.identity.as_ref(), caller)));
        gaps.add_to(&mut report);
        Ok(report)
    }
}

/// Without the filter's credential, the hashes agree only with each other.
fn tracer() -> Result<Tracer> {
    let (mut tracer, random) = (Tracer::new(true), hex::encode(crate::key::random::<16>()?));
    let credential = std::env::var(remit_protocol::CREDENTIAL_VARIABLE).ok();
    tracer.start(Some(credential.as_deref().map_or(&random, str::trim)), Some(&random));
    Ok(tracer)
}

struct Run<'a> {
    config: &'a Config,
    caller: Option<&'a Identity>,
    at: u64,
    /// The stopped calls are kept in this format alone, since there may be very many.
    format: Format,
    summary: Summary,
    report: Report,
    stopped: Vec<serde_json::Result<Box<RawValue>>>,
    /// Where records go, if they are wanted in place of the report.
    records: Option<BufWriter<Stdout>>,
    written: io::Result<()>,
}

impl Run<'_> {
    fn judge(&mut self, file: &str, conversation: &Conversation) {
        let mut ledger = session::Memory::default();
        let mut view = View::default();
        let name = format!("{file} {}", self.summary.conversations);
        let (mut now_ms, mut latest_ms) = (time::millis(self.at), None);
        let (mut killed_reply, mut number) = (None, 0);
        let stopped_before = self.summary.stopped;
        for turn in &conversation.turns {
            view.note(turn);
            let Turn::Call(proposal) = turn else { continue };
            number += 1;
            let pause = proposal.time_ms.zip(latest_ms).map_or(0, |(now, latest)| now.saturating_sub(latest));
            now_ms += pause.min(MAX_PAUSE_MS);
            latest_ms = latest_ms.max(proposal.time_ms);

            let call = &proposal.call;
            let mut decision = call.judge(self.config, self.caller, now_ms, (&name, view.goal()), &mut ledger);
            if let Some(out) = &mut self.records {
                let mut record = Vec::new();
                decision.write_record(&mut record, "replay", None);
                record.push(b'\n');
                if self.written.is_ok() {
                    self.written = out.write_all(&record);
                }
                continue;
            }
            let follows_kill = killed_reply.is_some() && killed_reply == proposal.reply.as_ref();
            let mut reasons: Vec<_> = decision.reasons.iter().map(|reason| reason.name()).collect();
            if follows_kill && decision.verb == Verb::Allow {
                decision.verb = Verb::Kill;
                reasons.push(AFTER_KILL);
            }
            if decision.verb == Verb::Kill {
                killed_reply = proposal.reply.as_ref();
            }
            self.summary.count(&call.tool, decision.verb, &reasons);
            if decision.verb != Verb::Allow {
                self.keep(Place { file: file.into(), line: proposal.line }, number, call, &decision, &reasons, &view);
            }
        }
        self.summary.conversations += 1;
        self.summary.interrupted += u64::from(self.summary.stopped > stopped_before);
    }

    fn keep(
        &mut self,
        place: Place,
        number: u64,
        call: &call::Call,
        decision: &Decision,
        reasons: &[&str],
        view: &View,
    ) {
        let goal = view.goal().filter(|_| !decision.excess.is_empty());
        let scope = goal.and_then(|goal| call::scope(self.config, self.caller, time::millis(self.at), goal));
        if self.format == Format::Text {
            self.report.line(format!("{place}: call {number}: {}: {}", decision.verb.name(), call.summary()));
            if let Some(scope) = &scope {
                scope.describe(&mut self.report);
            }
            explain::reasons(decision).iter().for_each(|reason| self.report.field("reason", reason));
            if reasons.contains(&AFTER_KILL) {
                self.report.field("reason", format!("{AFTER_KILL}: an earlier call of the same reply was killed"));
            }
            return;
        }
        let mut record = call::record(decision, "replay");
        let added = [
            ("file", json!(place.file)),
            ("line", json!(place.line)),
            ("call", json!(number)),
            ("reasons", json!(reasons)),
            ("excerpt", json!(excerpt(&call.arguments))),
            ("after", json!(view.lead)),
            ("scope", json!(scope)),
            ("difference", json!(explain::difference(decision))),
        ];
        record.extend(added.map(|(key, value)| (key.into(), value)));
        self.stopped.push(to_raw_value(&record));
    }
}

#[derive(Default, Serialize)]
struct Summary {
    conversations: u64,
    /// Conversations with a stopped call.
    interrupted: u64,
    calls: u64,
    stopped: u64,
    /// Allowed calls that the filter would still have logged.
    allowed_with_reasons: u64,
    verbs: BTreeMap<String, u64>,
    /// Of the stopped calls, like `tools`.
    reasons: BTreeMap<String, u64>,
    tools: BTreeMap<String, u64>,
}

impl Summary {
    fn count(&mut self, tool: &str, verb: Verb, reasons: &[&str]) {
        self.calls += 1;
        *self.verbs.entry(verb.name().into()).or_default() += 1;
        if verb == Verb::Allow {
            self.allowed_with_reasons += u64::from(!reasons.is_empty());
            return;
        }
        self.stopped += 1;
        *self.tools.entry(excerpt(tool.trim())).or_default() += 1;
        for &reason in reasons {
            *self.reasons.entry(reason.into()).or_default() += 1;
        }
    }

    fn describe(&self, report: &mut Report) {
        if self.stopped > 0 {
            report.line("");
        }
        report.line(format!("Stopped {} of {} calls", self.stopped, self.calls));
        report.field("conversations", format!("{} of {} interrupted", self.interrupted, self.conversations));
        for (title, counts) in [("by verb", &self.verbs), ("by reason", &self.reasons), ("by tool", &self.tools)] {
            let mut counts = Vec::from_iter(counts);
            counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            for (row, (name, count)) in counts.into_iter().enumerate() {
                report.field(if row == 0 { title } else { "" }, format!("{count:>6}  {name}"));
            }
        }
        if self.allowed_with_reasons > 0 {
            report.field("allowed, logged", format!("{:>6}", self.allowed_with_reasons));
        }
    }
}
