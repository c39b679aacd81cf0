//! Follows the config and the access log while the agent runs, and sums the run up.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::mem;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use remit_config::Digest;
use serde_json::json;

use super::asks::Asks;
use super::tally::{Exchange, Tally};
use super::triage::Triage;
use super::{Guard, Screen, registry, standing};
use crate::config;
use crate::manifest::Input;
use crate::report::Report;

/// Reading the file this often also catches a swapped link and a network drive, which file events miss.
const PERIOD: Duration = Duration::from_millis(50);
/// The console is asked once in this many periods.
const ASKS_EVERY: usize = 5;

pub struct Watch<'a> {
    guard: &'a Guard,
    screen: Screen,
    tally: Tally,
    asks: Option<Asks<'a>>,
    triage: Option<Triage>,
    access_log: BufReader<File>,
    /// The start of a line that Envoy is still writing.
    line: Vec<u8>,
    decisions: (PathBuf, File),
    /// The config as last read, or `None` if it could not be.
    seen: Option<Vec<u8>>,
    /// Whether that has been applied, or its fault told.
    is_settled: bool,
    live: Digest,
    /// Why the agent has no descriptor under the live config.
    unbound: Option<String>,
    /// Why the file on disk is not live.
    stale: Option<String>,
    faults: Vec<String>,
}

impl<'a> Watch<'a> {
    pub fn new(guard: &'a Guard, screen: Screen) -> Result<Self> {
        let path = registry::decisions(&guard.config);
        let file = File::options().create(true).append(true).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self {
            guard,
            screen,
            tally: Tally::default(),
            asks: guard.console.as_ref().map(Asks::new).transpose()?,
            triage: Triage::start(guard)?,
            access_log: BufReader::new(File::open(guard.envoy.folder().access_log())?),
            line: Vec::new(),
            decisions: (path, file),
            seen: Some(Vec::new()),
            is_settled: true,
            live: guard.first.config.digest,
            unbound: standing::unbound(&guard.config, &guard.first.config, &guard.options.identity),
            stale: None,
            faults: Vec::new(),
        })
    }

    /// Keeps watch until the other end of `ended` is dropped.
    pub fn until(&mut self, ended: &Receiver<()>) {
        for period in (0..).take_while(|_| ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout)) {
            if self.guard.envoy.check().is_err() {
                return self.screen.alert("Envoy has ended, so the agent can no longer reach its model".into());
            }
            self.follow_config();
            self.follow_log();
            if let Some(asks) = self.asks.as_mut().filter(|_| period % ASKS_EVERY == 0) {
                // A console that does not answer fails the filter's own call too, and that is recorded.
                let news = asks.news(&self.guard.options.identity).unwrap_or_default();
                news.into_iter().for_each(|notice| self.screen.alert(notice));
            }
        }
    }

    /// Stops Envoy, and writes the summary.
    pub fn finish(mut self) -> Result<(Report, Tally)> {
        self.faults.extend(self.guard.envoy.stop().err().map(|error| error.brief()));
        self.follow_log();

        let Tally { model_requests, mcp_requests, allowed, refused, observed, stopped, failures } = &self.tally;
        let log = self.decisions.0.display().to_string();
        let mut report = Report::new(json!({"summary": self.tally, "decisions": log}));
        self.screen.deferred.iter().for_each(|line| report.hint(line));
        let observed = if *observed > 0 { format!(", {observed} only observed") } else { String::new() };
        report.hint(format!(
            "remit: {allowed} allowed, {refused} refused{observed}; requests: {model_requests} to models, {mcp_requests} to MCP servers"
        ));
        stopped.iter().for_each(|(kind, count)| report.hint(format!("  {count:>4} {kind}")));
        if !stopped.is_empty() {
            report.hint(format!("remit: the records are in {log}"));
        }
        if let Some(triage) = self.triage {
            triage.finish(self.guard, &self.decisions.0, &mut report)?;
        }
        if *model_requests == 0 {
            let variables =
                self.guard.options.upstreams.iter().filter(|it| !it.is_mcp).filter_map(|it| it.variables.first());
            report.warnings.push(format!(
                "no model traffic came through Remit. If the agent used a model, its calls were NOT CHECKED: \
                 have it read its base URL from {}, or name its variable with --upstream",
                Vec::from_iter(variables.map(String::as_str)).join(", ")
            ));
        }
        report
            .warnings
            .extend(failures.iter().map(|(kind, count)| format!("requests failed to reach {kind}: {count}")));
        report.warnings.extend(self.stale.into_iter().chain(self.unbound));
        report.errors = self.faults;
        Ok((report, self.tally))
    }

    fn follow_config(&mut self) {
        let read = config::read(&self.guard.config);
        let is_new = read.as_ref().ok() != self.seen.as_ref();
        if !is_new && self.is_settled {
            return;
        }
        self.seen = read.as_ref().ok().cloned();
        let input = read.and_then(|bytes| Input::parse(&self.guard.config, bytes));
        // An editor may be halfway through saving, so a fault counts only when it is seen twice.
        self.is_settled = input.is_ok() || !is_new;
        if !self.is_settled {
            return;
        }
        match input.and_then(|input| self.apply(&input)) {
            Ok(()) => self.stale = None,
            Err(error) => {
                let text = format!("the edit is NOT LIVE, and config {} stays: {error:#}", self.live);
                self.screen.alert(text.clone());
                self.stale = Some(text);
            }
        }
    }

    fn apply(&mut self, input: &Input) -> Result<()> {
        if input.config.digest == self.live && self.stale.is_none() {
            return Ok(());
        }
        let (path, identity) = (&self.guard.config, &self.guard.options.identity);
        let needs_restart = self.guard.change(input)?;
        self.live = input.config.digest;
        self.unbound = standing::unbound(path, &input.config, identity);
        // An alert, since the user may not be the one who changed it.
        self.screen.alert(format!("{} changed, and config {} is live", path.display(), self.live));
        let restart = needs_restart.then(|| "a larger hold_bytes or a new coherence host needs a new run".to_owned());
        for warning in standing::warnings(path, &input.config, identity).into_iter().chain(restart) {
            self.screen.say(format!("warning: {warning}"));
        }
        Ok(())
    }

    fn follow_log(&mut self) {
        while self.access_log.read_until(b'\n', &mut self.line).is_ok() && self.line.ends_with(b"\n") {
            let kept =
                serde_json::from_slice(&mem::take(&mut self.line)).map_err(Into::into).and_then(|it| self.keep(&it));
            if let (Err(error), true) = (kept, self.faults.is_empty()) {
                self.faults.push(format!("cannot keep all records in {}: {error:#}", self.decisions.0.display()));
            }
        }
    }

    fn keep(&mut self, exchange: &Exchange) -> Result<()> {
        self.tally.add_exchange(exchange, &self.guard.options.upstreams);
        let records = exchange.records();
        records.iter().for_each(|record| self.tally.add_record(record));
        // In one write, since runs share the file.
        let lines = String::from_iter(records.iter().map(|record| format!("{record}\n")));
        let written = self.decisions.1.write_all(lines.as_bytes());
        if let Some(triage) = &mut self.triage {
            triage.add(lines);
        }
        Ok(written?)
    }
}
