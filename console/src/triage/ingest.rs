//! Stores the records of a batch of log lines, each once.

use remit_triage::{Record, lines};

use super::Triage;
use super::model::{Fault, Receipt};
use super::sql::Counter;
use crate::failure::Result;

const MAX_FAULTS: usize = 10;
const MAX_SOURCE_CHARS: usize = 128;
const MAX_CAUSE_CHARS: usize = 200;
/// A record from further ahead would outstay its retention.
const MAX_AHEAD_MS: i64 = 24 * 60 * 60 * 1000;
pub(super) const LAST_FAULT: &str = "last_fault";

struct Row {
    /// Within its batch, from 1.
    number: i64,
    time: i64,
    fingerprint: i64,
    session: i64,
    source: String,
    json: String,
}

impl Triage {
    /// Returns once the records are on disk. `source` names the proxy's host or pod, for lines that do not.
    pub async fn ingest(&self, source: &str, lines: &str) -> Result<Receipt> {
        let (rows, mut receipt) = tokio::task::block_in_place(|| self.read(source, lines));
        if rows.is_empty() && receipt.malformed + receipt.expired == 0 {
            return Ok(receipt);
        }
        let mut write = self.write().await?;
        let (last, now) = (Counter::Serial.read(&mut *write.tx).await?, self.now());
        let insert = "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (time, fingerprint) DO NOTHING";
        let kept = write.insert(insert, &rows, |sql, row| {
            let sql = sql.bind(last + row.number).bind(row.time).bind(row.fingerprint).bind(row.session);
            sql.bind(now).bind(&row.source).bind(&row.json)
        });
        receipt.kept = kept.await?;
        receipt.repeated = rows.len() as i64 - receipt.kept;
        for (counter, amount) in [
            (Counter::Serial, if receipt.kept > 0 { rows.len() as i64 } else { 0 }),
            (Counter::Records, receipt.kept),
            (Counter::Repeated, receipt.repeated),
            (Counter::Expired, receipt.expired),
            (Counter::Malformed, receipt.malformed),
        ] {
            write.add(counter, amount).await?;
        }
        if let Some(fault) = receipt.faults.last() {
            write.set_setting(LAST_FAULT, &fault.cause).await?;
        }
        write.commit().await?;
        self.work.send_replace(());
        Ok(receipt)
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
                        number: rows.len() as i64 + 1,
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
