//! Stores the records of a batch of log lines, each once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::StatusCode;
use remit_triage::{Record, lines};
use sqlx::query_scalar;
use tokio::sync::oneshot;

use super::Triage;
use super::model::{Fault, Receipt};
use super::sql::Counter;
use crate::failure::{Failure, Result, log};

/// A commit takes no further batch once it has this many records.
const COMMIT_ROWS: usize = 4096;
/// Reading this much takes less time than leaving the runtime's thread does.
const QUICK_BYTES: usize = 32 << 10;
const MAX_FAULTS: usize = 10;
const MAX_SOURCE_CHARS: usize = 128;
const MAX_CAUSE_CHARS: usize = 200;
/// A record from further ahead would outstay its retention.
const MAX_AHEAD_MS: i64 = 24 * 60 * 60 * 1000;
pub(super) const LAST_FAULT: &str = "last_fault";

/// The batches that wait for a commit.
#[derive(Default)]
pub(super) struct Inbox(Mutex<VecDeque<Batch>>);

struct Batch {
    rows: Vec<Row>,
    receipt: Receipt,
    done: oneshot::Sender<Receipt>,
}

struct Row {
    time: i64,
    fingerprint: i64,
    session: i64,
    source: String,
    json: String,
}

impl Triage {
    /// Returns once the records are on disk. `source` names the proxy's host or pod, for lines that do not.
    pub async fn ingest(self: &Arc<Self>, source: &str, lines: &str) -> Result<Receipt> {
        let read = || self.read(source, lines);
        let (rows, receipt) = if lines.len() < QUICK_BYTES { read() } else { tokio::task::block_in_place(read) };
        if rows.is_empty() && receipt.malformed + receipt.expired == 0 {
            return Ok(receipt);
        }
        let ((done, answer), triage) = (oneshot::channel(), self.clone());
        self.inbox.lock().push_back(Batch { rows, receipt, done });
        // A sender that hangs up must not undo the batches that share its commit.
        tokio::spawn(async move {
            if let Err(failure) = triage.store_waiting().await {
                log(format_args!("cannot store records: {:#}", failure.into_error()));
            }
        });
        let lost = |_| {
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, "the records were not stored; the console's log says why")
        };
        answer.await.map_err(lost)
    }

    /// Many proxies send a few records each, so all that came during one commit share the next.
    async fn store_waiting(&self) -> Result<()> {
        let turn = self.db.turn().await;
        let mut batches = self.inbox.take();
        if batches.is_empty() {
            return Ok(());
        }
        let mut write = self.write_in(turn).await?;
        let (last, now) = (Counter::Serial.read(&mut *write.tx).await?, self.now());
        let rows = Vec::from_iter((last + 1..).zip(batches.iter().flat_map(|batch| &batch.rows)));
        let insert = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (time, fingerprint) DO NOTHING";
        let kept = write.insert(insert, &rows, |sql, (serial, row)| {
            let sql = sql.bind(serial).bind(row.time).bind(row.fingerprint).bind(row.session);
            sql.bind(now).bind(&row.source).bind(&row.json)
        });
        let (kept, sent) = (kept.await?, rows.len() as i64);
        let serials: Vec<i64> = if kept == sent {
            (last + 1..=last + sent).collect()
        } else {
            let newer = query_scalar("SELECT serial FROM records WHERE serial > $1 ORDER BY serial").bind(last);
            newer.fetch_all(&mut *write.tx).await?
        };
        let mut end = last;
        for Batch { rows, receipt, .. } in &mut batches {
            let [before, after] = [end, end + rows.len() as i64].map(|end| serials.partition_point(|it| *it <= end));
            receipt.kept = (after - before) as i64;
            receipt.repeated = rows.len() as i64 - receipt.kept;
            end += rows.len() as i64;
        }
        let receipts = || batches.iter().map(|batch| &batch.receipt);
        for (counter, amount) in [
            (Counter::Serial, serials.last().map_or(0, |newest| newest - last)),
            (Counter::Records, kept),
            (Counter::Repeated, sent - kept),
            (Counter::Expired, receipts().map(|receipt| receipt.expired).sum()),
            (Counter::Malformed, receipts().map(|receipt| receipt.malformed).sum()),
        ] {
            write.add(counter, amount).await?;
        }
        if let Some(fault) = receipts().rev().find_map(|receipt| receipt.faults.last()) {
            write.set_setting(LAST_FAULT, &fault.cause).await?;
        }
        write.commit().await?;
        self.work.send_replace(());
        batches.into_iter().for_each(|batch| drop(batch.done.send(batch.receipt)));
        Ok(())
    }

    fn read(&self, source: &str, text: &str) -> (Vec<Row>, Receipt) {
        let (mut rows, mut receipt) = (Vec::new(), Receipt::default());
        let (now, horizon) = (self.now(), self.horizon());
        for (line, text) in (1..).zip(text.lines()) {
            let found = lines::records(text);
            for json in found.records {
                match Record::parse(&json) {
                    Err(fault) => receipt.note(line, fault),
                    Ok(record) if record.time < horizon => receipt.expired += 1,
                    Ok(record) if record.time > now + MAX_AHEAD_MS => {
                        receipt.note(line, "a record's time is more than a day ahead of the console's clock");
                    }
                    Ok(record) => rows.push(Row {
                        time: record.time,
                        fingerprint: record.fingerprint().0,
                        session: record.session().0,
                        source: plain(found.proxy.as_deref().unwrap_or(source), MAX_SOURCE_CHARS),
                        json: json.into_owned(),
                    }),
                }
            }
            found.fault.into_iter().for_each(|fault| receipt.note(line, fault));
        }
        (rows, receipt)
    }
}

impl Inbox {
    fn lock(&self) -> MutexGuard<'_, VecDeque<Batch>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Vec<Batch> {
        let (mut waiting, mut rows) = (self.lock(), 0);
        let has_room = |batch: &&Batch| {
            let before = rows;
            rows += batch.rows.len();
            before < COMMIT_ROWS
        };
        let count = waiting.iter().take_while(has_room).count();
        waiting.drain(..count).collect()
    }
}

impl Receipt {
    fn note(&mut self, line: usize, cause: impl ToString) {
        self.malformed += 1;
        if self.faults.len() < MAX_FAULTS {
            self.faults.push(Fault { line, cause: plain(&cause.to_string(), MAX_CAUSE_CHARS) });
        }
    }
}

fn plain(text: &str, most: usize) -> String {
    text.trim().chars().filter(|it| !it.is_control()).take(most).collect()
}
