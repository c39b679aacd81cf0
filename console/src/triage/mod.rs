//! Keeps decision records and the queue of findings. Approvals never wait for it: its tables have connections, a
//! lock and, on SQLite, a file of their own, and its workers have threads of their own.
//!
//! `ingest` stores records. `analysis` follows behind and gives them signals, which `filing` turns into findings.
//! `scoring` adds the licensing score. `queue` and `tally` answer the page, `marks` keeps what reviewers say, and
//! `retention` drops what is old.

mod analysis;
mod filing;
mod ingest;
mod marks;
pub mod model;
mod queue;
mod retention;
mod retry;
mod scoring;
mod sql;
mod tally;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::watch;

use crate::database::{Database, Schema};
use crate::failure::Result;
use crate::{Clock, Options, TriageOptions};

const SCHEMA: Schema = Schema {
    file: "triage.db",
    // "triage" in ASCII.
    lock: 128_034_743_084_901,
    ledger: "_triage_migrations",
    migrations: &[("records", include_str!("../../migrations/triage/0001_records.sql"))],
};
/// How soon a worker sees what another replica has stored, and the least time between two pieces of news.
const TICK: Duration = Duration::from_secs(1);

pub struct Triage {
    db: Database,
    options: TriageOptions,
    clock: Clock,
    inbox: ingest::Inbox,
    /// Wakes the workers.
    work: watch::Sender<()>,
    /// Tells the page that findings have changed.
    page: watch::Sender<()>,
    /// They have, and it is yet to be told.
    has_news: AtomicBool,
    scoring_fault: Mutex<Option<String>>,
}

impl Triage {
    pub async fn open(options: &Options, own: TriageOptions, page: watch::Sender<()>) -> anyhow::Result<Self> {
        let db = Database::open(options, &SCHEMA).await?;
        let (inbox, work, has_news, scoring_fault) = Default::default();
        Ok(Self { db, options: own, clock: options.clock.clone(), inbox, work, page, has_news, scoring_fault })
    }

    /// Starts the workers. They stop when the console closes.
    pub fn start(self: &Arc<Self>, closing: &watch::Sender<bool>) {
        self.spawn("analysis", closing, async |triage| triage.analyse().await);
        if let Some(encoder) = self.options.encoder.clone() {
            self.spawn("licensing score", closing, async move |triage| triage.score(&encoder).await);
        }
    }

    pub async fn close(&self) {
        self.db.close().await;
    }

    fn spawn(
        self: &Arc<Self>,
        name: &'static str,
        closing: &watch::Sender<bool>,
        work: impl AsyncFn(&Self) -> Result<()> + Send + 'static,
    ) {
        let (triage, mut closing, runtime) = (self.clone(), closing.subscribe(), Handle::current());
        let mut run = async move || {
            tokio::select! {
                biased;
                _ = closing.wait_for(|closing| *closing) => {}
                () = retry::until_done(name, async || work(&triage).await) => {}
            }
        };
        tokio::task::spawn_blocking(move || runtime.block_on(run()));
    }

    /// Unix milliseconds.
    fn now(&self) -> i64 {
        (self.clock)().cast_signed().saturating_mul(1000)
    }
}
