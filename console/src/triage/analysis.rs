//! The worker that gives each record its signals.
//!
//! Every replica follows all the records with a history of its own. Whichever comes to a record first files it.

use std::sync::atomic::Ordering;

use remit_triage::history::{Arrival, History};
use sqlx::{Row, query};
use tokio::time::{Instant, timeout};

use super::filing::Entry;
use super::sql::Counter;
use super::{TICK, Triage};
use crate::failure::{Result, log};

const BATCH: i64 = 4096;
/// A snapshot is due after this many records, or once the first record that it lacks is this old.
const SNAPSHOT_RECORDS: i64 = 200_000;
const SNAPSHOT_MS: i64 = 60 * 60 * 1000;
const PRUNE_MS: i64 = 60 * 1000;

struct Progress {
    history: History,
    /// The last serial that the history has seen.
    position: i64,
    /// The serial and the arrival of the first record that the snapshot lacks.
    unsaved: Option<(i64, i64)>,
}

impl Triage {
    /// Returns only with a fault.
    pub(super) async fn analyse(&self) -> Result<()> {
        let (mut progress, mut work) = (self.restore().await?, self.work.subscribe());
        let (mut pruned_at, mut told_at) = (0, Instant::now());
        loop {
            let followed = self.follow(&mut progress).await?;
            let mut is_busy = self.rerank().await?;
            self.has_news.fetch_or(is_busy || followed > 0, Ordering::Relaxed);
            is_busy |= followed >= BATCH;
            self.save(&mut progress).await?;
            let now = self.now();
            if now - pruned_at >= PRUNE_MS {
                let has_more = self.prune(progress.position).await?;
                (is_busy, pruned_at) = (is_busy || has_more, if has_more { pruned_at } else { now });
            }
            if told_at.elapsed() >= TICK && self.has_news.swap(false, Ordering::Relaxed) {
                self.page.send_replace(());
                told_at = Instant::now();
            }
            if !is_busy {
                drop(timeout(TICK, work.changed()).await);
                // Records that trickle in are filed together.
                tokio::time::sleep(TICK / 20).await;
            }
        }
    }

    async fn restore(&self) -> Result<Progress> {
        let row = query("SELECT serial, history FROM snapshots").fetch_optional(&self.db.readers).await?;
        let mut progress = Progress { history: History::default(), position: 0, unsaved: None };
        if let Some(row) = row {
            match History::load(row.try_get("history")?) {
                Some(history) => (progress.history, progress.position) = (history, row.try_get("serial")?),
                None => log("triage's snapshot cannot be read, so its history is rebuilt from the records"),
            }
        }
        Ok(progress)
    }

    /// Takes the next batch. Returns how many records it saw or amended.
    async fn follow(&self, progress: &mut Progress) -> Result<i64> {
        let now = self.now();
        let next =
            query("SELECT serial, received, source, json FROM records WHERE serial > $1 ORDER BY serial LIMIT $2");
        let rows = next.bind(progress.position).bind(BATCH).fetch_all(&self.db.readers).await?;
        let (mut entries, mut complete_until) = (Vec::with_capacity(rows.len()), now);
        for row in &rows {
            let (serial, at) = (row.try_get("serial")?, row.try_get("received")?);
            match serde_json::from_str(row.try_get("json")?) {
                Ok(record) => {
                    let signals =
                        progress.history.observe(&record, Arrival { serial, at, source: row.try_get("source")? });
                    entries.push(Entry { serial, record, signals, is_filed: false });
                }
                // Such as one that a newer replica took in. It must not stop the rest.
                Err(fault) => log(format_args!("triage skips the stored record {serial}: {fault}")),
            }
            progress.position = serial;
            progress.unsaved.get_or_insert((serial, at));
            if rows.len() as i64 == BATCH {
                complete_until = at;
            }
        }
        let late = progress.history.due(complete_until);
        let seen = (rows.len() + late.len()) as i64;
        if seen > 0 {
            let mut write = self.write().await?;
            let analysed = Counter::Analysed.read(&mut *write.tx).await?;
            entries.retain(|entry| entry.serial > analysed);
            write.tally(&entries, now).await?;
            write.file(entries).await?;
            write.amend(late).await?;
            write.set(Counter::Analysed, analysed.max(progress.position)).await?;
            write.commit().await?;
        }
        Ok(seen)
    }

    async fn save(&self, progress: &mut Progress) -> Result<()> {
        let is_due = |(serial, at)| progress.position - serial >= SNAPSHOT_RECORDS || self.now() - at >= SNAPSHOT_MS;
        if progress.unsaved.is_some_and(is_due) {
            let history = progress.history.save()?;
            let mut write = self.write().await?;
            query("DELETE FROM snapshots").execute(&mut *write.tx).await?;
            let insert = query("INSERT INTO snapshots VALUES ($1, $2)").bind(progress.position).bind(history);
            insert.execute(&mut *write.tx).await?;
            write.commit().await?;
            progress.unsaved = None;
        }
        Ok(())
    }
}
