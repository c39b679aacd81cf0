//! Hands a run's records to its console, and asks what came of them. Nothing here may hold the run up.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use remit_console::triage::model::{Findings, Status};

use super::Guard;
use crate::console::Client;
use crate::ingest::{Batch, Sender};
use crate::report::Report;
use crate::{agent, config, time};

/// How many exchanges may wait for the console.
const MAX_WAITING: usize = 4096;
/// The end of a run waits this long for the last records to be kept, and this long for them to be analysed.
const FLUSH: Duration = Duration::from_secs(3);
const ANALYSIS: Duration = Duration::from_millis(300);
/// Findings are counted up to this.
const MAX_FINDINGS: usize = 50;

pub struct Triage {
    queue: SyncSender<Batch>,
    outcome: Receiver<Result<usize>>,
    has_overflowed: bool,
}

impl Triage {
    pub fn start(guard: &Guard) -> Result<Option<Self>> {
        let Some(console) = guard.console.as_ref().filter(|_| guard.sends_records) else { return Ok(None) };
        let url = console.url.parse().map_err(anyhow::Error::msg)?;
        let sender = Sender::new(Client::new(&url, &console.filter_token)?, None, Duration::ZERO)?;
        let (admin, agent) = (Client::new(&url, &console.admin_token)?, guard.options.identity.id().to_owned());
        let (queue, waiting) = mpsc::sync_channel(MAX_WAITING);
        let (tell, outcome) = mpsc::channel();
        let start = time::now();
        thread::spawn(move || {
            let count = |has_sent| if has_sent { findings(&admin, &agent, start) } else { Ok(0) };
            tell.send(forward(&waiting, &sender).and_then(count))
        });
        Ok(Some(Self { queue, outcome, has_overflowed: false }))
    }

    /// `text` is lines of records.
    pub fn add(&mut self, text: String) {
        self.has_overflowed |= !text.is_empty() && self.queue.try_send(Batch { text, ..Batch::default() }).is_err();
    }

    /// Tells of the open findings that the run has raised or added to. The file `log` has all of its records.
    pub fn finish(self, guard: &Guard, log: &Path, report: &mut Report) -> Result<()> {
        drop(self.queue);
        let outcome = self.outcome.recv_timeout(FLUSH).unwrap_or_else(|_| Err(anyhow!("the console is slow")));
        let outcome = if self.has_overflowed { outcome.and(Err(anyhow!("the console fell behind"))) } else { outcome };
        report.insert("findings", &outcome.as_ref().ok())?;
        let flags = config::flag(&guard.config) + &guard.options.state_flag;
        match outcome {
            Ok(0) => {}
            Ok(count) => {
                let more = if count == MAX_FINDINGS { " or more" } else { "" };
                report.hint(format!("remit: findings to review: {count}{more}; `remit serve{flags}` shows them on its page"));
            }
            Err(error) => report.warnings.push(format!(
                "triage may lack some records ({error:#}); to add them, start the console and run: remit ingest{flags} {}",
                agent::quoted([&*log.to_string_lossy()])
            )),
        }
        Ok(())
    }
}

/// Sends until the queue closes, and tells whether there was anything. One failure does not stop it.
fn forward(waiting: &Receiver<Batch>, sender: &Sender) -> Result<bool> {
    let mut outcome = Ok(false);
    while let Some(batch) = Batch::gather(waiting) {
        outcome = outcome.and(sender.send(&batch.text).map(|_| true));
    }
    outcome
}

fn findings(admin: &Client, agent: &str, start: u64) -> Result<usize> {
    let asked = Instant::now();
    while admin.get::<Status>("/triage")?.waiting > 0 && asked.elapsed() < ANALYSIS {
        thread::sleep(Duration::from_millis(10));
    }
    let hours = time::now().saturating_sub(start) / 3600 + 1;
    let Findings { findings, .. } =
        admin.get(&format!("/findings?agent={agent}&hours={hours}&limit={MAX_FINDINGS}"))?;
    Ok(findings.iter().filter(|finding| finding.last >= time::millis(start).cast_signed()).count())
}
