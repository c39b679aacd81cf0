//! `remit ingest`

use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use remit_console::triage::model::Receipt;
use remit_console::{Secret, WebUrl};
use serde::Serialize;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::console::State;
use crate::ingest::{Batch, Log, MAX_LINE_BYTES, Sender};
use crate::recording::{BadLine, Place, file};
use crate::report::{Report, Usage};

/// The summary names this many faults, and counts the rest.
const MAX_FAULTS: usize = 20;
/// How many batches are read while one is sent. A pipe gives little at a time, and each request costs a write to disk.
const READ_AHEAD: usize = 16;
/// Ctrl-C ends the pipe's writer too, and what it wrote last may still be on its way.
const GRACE: Duration = Duration::from_secs(1);

/// Send the decision records in logs to the console, for triage
///
/// Reads JSON access logs, Envoy's own log and files of records, and sends the records and nothing
/// else. The console keeps each record once, so it is safe to send a log again.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit ingest .remit/decisions.jsonl
  kubectl -n remit logs -f deploy/remit-egress | remit ingest --url http://127.0.0.1:8790 --token-file filter-token")]
pub struct Ingest {
    /// The logs [default: standard input]
    files: Vec<PathBuf>,

    /// The proxy's host or pod, for lines with no `proxy` field [default: this host]
    #[arg(long, value_name = "NAME", value_parser = source)]
    source: Option<String>,

    /// How long to keep trying while the console is down
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    retry_for: u32,

    /// The console [default: the one that runs for this config]
    #[arg(long, value_name = "URL", env = "REMIT_URL")]
    url: Option<WebUrl>,

    /// A file with the filter's credential, or - [default: $REMIT_FILTER_TOKEN, else the local console's]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,

    #[command(flatten)]
    state: State,
}

/// What the threads tell the command, which must answer a signal while a read or a request still waits.
enum News {
    Sent { file: String, batch: Batch, receipt: Option<Receipt> },
    Ended(Result<()>),
    Signal(i32),
}

#[derive(Default, Serialize)]
struct Totals {
    kept: i64,
    repeated: i64,
    expired: i64,
    malformed: i64,
    faults: Vec<BadLine>,
}

impl Ingest {
    pub fn run(self, config: &Path) -> Result<Report> {
        let files = file::or_input(&self.files);
        if self.token_file.as_deref().is_some_and(file::is_input) && files.iter().any(|it| file::is_input(it)) {
            bail!(Usage("standard input cannot hold both the credential and a log".into()));
        }
        let client = self.state.connect(config, self.url.as_ref(), self.token_file.as_deref(), Secret::FilterToken)?;
        let sender = Sender::new(client, self.source.as_deref(), Duration::from_secs(self.retry_for.into()))?;

        let (tell, news) = mpsc::sync_channel(1);
        let (mut signals, interrupt) = (Signals::new([SIGINT, SIGTERM])?, tell.clone());
        thread::spawn(move || {
            let signal = signals.forever().next();
            thread::sleep(GRACE);
            signal.map(|signal| drop(interrupt.send(News::Signal(signal))))
        });
        thread::spawn(move || drop(tell.send(News::Ended(send(&files, &sender, &tell)))));

        let mut totals = Totals::default();
        loop {
            match news.recv()? {
                News::Sent { file, batch, receipt } => totals.add(&file, &batch, receipt),
                News::Ended(Ok(())) => return totals.report(None),
                News::Ended(Err(error)) if totals.records() == 0 => return Err(error),
                News::Ended(Err(error)) => return Err(error.context(format!("stopped with {}", totals.counts()))),
                News::Signal(signal) => return totals.report(u8::try_from(128 + signal).ok()),
            }
        }
    }
}

fn send(files: &[PathBuf], sender: &Sender, tell: &SyncSender<News>) -> Result<()> {
    // A quiet pipe would otherwise hide a wrong credential for hours.
    sender.send("")?;
    for path in files {
        let name = file::name(path);
        let ((queue, waiting), path) = (mpsc::sync_channel(READ_AHEAD), path.clone());
        let reader = thread::spawn(move || read(&path, &queue));
        while let Some(batch) = Batch::gather(&waiting) {
            let send =
                |first| sender.send(&batch.text).with_context(|| format!("cannot send {name} from line {first}"));
            let receipt = batch.numbers.first().map(send).transpose()?;
            drop(tell.send(News::Sent { file: name.to_string(), batch, receipt }));
        }
        reader.join().unwrap_or_else(|panic| resume_unwind(panic)).with_context(|| format!("cannot read {name}"))?;
    }
    Ok(())
}

fn read(path: &Path, queue: &SyncSender<Batch>) -> Result<()> {
    let mut log = Log::new(file::open(path)?);
    while let Some(batch) = log.batch()? {
        if !batch.numbers.is_empty() || !batch.overlong.is_empty() {
            queue.send(batch)?;
        }
    }
    Ok(())
}

impl Totals {
    fn add(&mut self, file: &str, batch: &Batch, receipt: Option<Receipt>) {
        let Receipt { kept, repeated, expired, malformed, faults } = receipt.unwrap_or_default();
        self.kept += kept;
        self.repeated += repeated;
        self.expired += expired;
        self.malformed += malformed + batch.overlong.len() as i64;

        let too_long = |&line| (line, format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20));
        let refused =
            faults.into_iter().filter_map(|fault| Some((*batch.numbers.get(fault.line.checked_sub(1)?)?, fault.cause)));
        let mut faults = Vec::from_iter(batch.overlong.iter().map(too_long).chain(refused));
        faults.sort_by_key(|(line, _)| *line);
        let faults = faults.into_iter().take(MAX_FAULTS - self.faults.len());
        self.faults.extend(faults.map(|(line, cause)| BadLine { place: Place { file: file.into(), line }, cause }));
    }

    fn records(&self) -> i64 {
        self.kept + self.repeated + self.expired + self.malformed
    }

    fn counts(&self) -> String {
        let Self { kept, repeated, expired, malformed, .. } = self;
        format!("{kept} kept, {repeated} repeated, {expired} expired, {malformed} malformed")
    }

    fn report(self, code: Option<u8>) -> Result<Report> {
        let mut report = Report::new(serde_json::to_value(&self)?);
        report.code = code;
        report.line(self.counts());
        report.errors.extend(self.faults.iter().map(|bad| format!("{}: {}", bad.place, bad.cause)));
        let unnamed = self.malformed.saturating_sub(self.faults.len() as i64);
        report.errors.extend((unnamed > 0).then(|| format!("more malformed records: {unnamed}")));
        if self.expired > 0 {
            report
                .warnings
                .push("expired records are older than the console keeps; see `remit serve --keep-days`".into());
        }
        if self.records() == 0 {
            report.warnings.push("no line holds a decision record; an access log has them in `decisions`".into());
        }
        Ok(report)
    }
}

fn source(typed: &str) -> Result<String, &'static str> {
    Some(typed.trim()).filter(|name| !name.is_empty()).map(Into::into).ok_or("expected a host's or a pod's name")
}
