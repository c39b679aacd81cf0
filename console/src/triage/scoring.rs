//! The worker that adds the licensing score. It follows the analysis, and may fall behind or fail without holding it up.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use remit_triage::history::Late;
use remit_triage::licence::Head;
use remit_triage::{Record, Signal};
use sqlx::query_scalar;
use tokio::sync::oneshot;

use super::filing::{Entry, NOTED, headlines};
use super::marks::HEAD;
use super::model::Licensing;
use super::sql::{Counter, among, setting};
use super::{TICK, Triage};
use crate::encoder::Scorer;
use crate::failure::{Failure, Result};

const BATCH: i64 = 128;
/// How many records one query searches for goals.
const SEARCH: i64 = 10_000;

/// Some records to score, and the counter's value before and after them.
struct Batch {
    serials: Vec<i64>,
    counter: Counter,
    from: i64,
    to: i64,
}

impl Triage {
    /// Returns only with a fault, which the page then shows.
    pub(super) async fn score(&self, encoder: &str) -> Result<()> {
        let error = self.keep_scoring(encoder.into()).await.err().map(Failure::into_error);
        self.set_scoring_fault(error.as_ref().map(|error| format!("{error:#}")));
        error.map_or(Ok(()), |error| Err(error.into()))
    }

    pub(super) async fn licensing(&self, newest: i64) -> Result<Option<Licensing>> {
        let Some(encoder) = self.options.encoder.clone() else { return Ok(None) };
        let waiting = (newest - Counter::Scored.read(&self.db.readers).await?).max(0);
        let fault = self.scoring_fault.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Ok(Some(Licensing { encoder, waiting, fault }))
    }

    fn set_scoring_fault(&self, fault: Option<String>) {
        *self.scoring_fault.lock().unwrap_or_else(PoisonError::into_inner) = fault;
    }

    async fn keep_scoring(&self, encoder: String) -> Result<()> {
        let mut scorer = aside(move || Scorer::start(Some(&encoder))).await??;
        setting::<Head>(&self.db.readers, HEAD).await?.as_ref().unwrap_or(Head::shipped()).suits(scorer.encoder())?;
        self.set_scoring_fault(None);
        loop {
            let Some(Batch { serials, counter, from, to }) = self.next_batch().await? else {
                tokio::time::sleep(TICK).await;
                continue;
            };
            let head: Option<Head> = setting(&self.db.readers, HEAD).await?;
            let rows = among(&self.db.readers, NOTED, serials).await?;
            let entries = rows.iter().map(Entry::read).collect::<Result<Vec<_>>>()?;
            let late;
            (scorer, late) = aside(move || {
                let records: Vec<&Record> = entries.iter().map(|entry| &entry.record).collect();
                let scores = scorer.score(head.as_ref(), &records);
                let late = |(entry, score): (&Entry, Option<f32>)| {
                    score.map(|score| Late { serial: entry.serial, signal: Signal::Licence { score } })
                };
                (scorer, scores.map(|scores| Vec::from_iter(entries.iter().zip(scores).filter_map(late))))
            })
            .await?;
            let (late, mut write) = (late?, self.write().await?);
            // Another replica, or a new head, may have moved the counter.
            if counter.read(&mut *write.tx).await? == from {
                let is_news = !late.is_empty();
                write.amend(late).await?;
                write.set(counter, to).await?;
                write.commit().await?;
                self.has_news.fetch_or(is_news, Ordering::Relaxed);
            }
        }
    }

    /// The findings that a new head has yet to see come before new records.
    async fn next_batch(&self) -> Result<Option<Batch>> {
        let db = &self.db.readers;
        let from = Counter::Rescore.read(db).await?;
        if from > 0 {
            let serials = headlines(db, from, BATCH).await?;
            let to = serials.last().map_or(0, |last| last + 1);
            return Ok(Some(Batch { serials, counter: Counter::Rescore, from, to }));
        }
        let from = Counter::Scored.read(db).await?;
        let end = Counter::Analysed.read(db).await?.min(from + SEARCH);
        if end <= from {
            return Ok(None);
        }
        let with_goals = query_scalar(
            r#"SELECT serial FROM records WHERE serial > $1 AND serial <= $2 AND json LIKE '%"goal"%' ORDER BY serial LIMIT $3"#,
        );
        let serials: Vec<i64> = with_goals.bind(from).bind(end).bind(BATCH).fetch_all(db).await?;
        let to = serials.get(BATCH as usize - 1).copied().unwrap_or(end);
        Ok(Some(Batch { serials, counter: Counter::Scored, from, to }))
    }
}

/// Runs `work` on a thread that nothing joins, so that a download or a hung encoder does not keep the console from stopping.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let (done, answer) = oneshot::channel();
    std::thread::Builder::new().spawn(move || drop(done.send(work())))?;
    Ok(answer.await?)
}
