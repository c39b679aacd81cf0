//! Puts analysed records into findings.

use std::collections::{BTreeMap, BTreeSet};

use remit_triage::finding::Filing;
use remit_triage::history::Late;
use remit_triage::severity::Weights;
use remit_triage::{Record, Signal};
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row, query, query_scalar};

use super::Triage;
use super::sql::{Counter, Write, among, json, setting};
use crate::failure::Result;

pub(super) const WEIGHTS: &str = "weights";
/// Ends in `serial`, for [`among`].
pub(super) const NOTED: &str =
    "SELECT serial, source, json, filed, signals FROM records LEFT JOIN notes USING (serial) WHERE serial";
/// A mark does not cover a call that is graver than the marked one by this much.
pub(super) const REOPENING: f64 = 0.1;
/// PostgreSQL's index takes rows of 2,700 bytes at most.
const MAX_TAG_BYTES: usize = 2000;
const RERANK_BATCH: i64 = 1000;

/// A record with its signals.
pub(super) struct Entry {
    pub(super) serial: i64,
    pub(super) record: Record,
    pub(super) signals: Vec<Signal>,
    /// Whether a finding has counted it.
    pub(super) is_filed: bool,
}

struct Group {
    serial: i64,
    severity: f64,
    calls: i64,
    first_at: i64,
    last_at: i64,
    tags: BTreeSet<String>,
    state: String,
}

impl Entry {
    /// From a row of [`NOTED`].
    pub(super) fn read(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            serial: row.try_get("serial")?,
            record: serde_json::from_str(row.try_get("json")?)?,
            signals: json(row, "signals")?.unwrap_or_default(),
            is_filed: row.try_get::<Option<i64>, _>("filed")? == Some(1),
        })
    }
}

pub(super) async fn weights(db: impl AnyExecutor<'_>) -> Result<Weights> {
    Ok(setting(db, WEIGHTS).await?.unwrap_or_default())
}

impl Write<'_> {
    /// Stores the entries' signals, and brings their findings up to date.
    pub(super) async fn file(&mut self, entries: Vec<Entry>) -> Result<()> {
        let weights = weights(&mut *self.tx).await?;
        let (mut notes, mut raised) = (Vec::new(), Vec::new());
        for entry in entries {
            let filing = Filing::of(&entry.record, &entry.signals, &weights);
            let is_raised = filing.is_raised || entry.is_filed;
            if is_raised || !entry.signals.is_empty() {
                notes.push((entry.serial, i64::from(is_raised), serde_json::to_string(&entry.signals)?));
            }
            raised.extend(is_raised.then_some((entry, filing)));
        }
        let note = "INSERT INTO notes VALUES (?, ?, ?)
            ON CONFLICT (serial) DO UPDATE SET filed = excluded.filed, signals = excluded.signals";
        self.insert(note, &notes, |sql, (serial, filed, signals)| sql.bind(serial).bind(filed).bind(signals)).await?;

        let ids = BTreeSet::from_iter(raised.iter().map(|(_, filing)| filing.finding.0));
        let known = among(&mut *self.tx, "SELECT * FROM findings WHERE id", ids).await?;
        let mut groups: BTreeMap<_, _> = known.iter().map(Group::read).collect::<Result<_>>()?;
        for (entry, filing) in raised {
            groups.entry(filing.finding.0).or_insert_with(|| Group::new(&entry)).take(&entry, &filing);
        }
        let upsert = "INSERT INTO findings (id, serial, severity, calls, first_at, last_at, tags, state)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET serial = excluded.serial,
            severity = excluded.severity, calls = excluded.calls, first_at = excluded.first_at,
            last_at = excluded.last_at, tags = excluded.tags, state = excluded.state,
            mark = CASE WHEN excluded.state = 'open' THEN NULL ELSE findings.mark END";
        let groups = Vec::from_iter(groups);
        let upsert = self.insert(upsert, &groups, |sql, (id, it)| {
            let sql = sql.bind(id).bind(it.serial).bind(it.severity).bind(it.calls).bind(it.first_at).bind(it.last_at);
            sql.bind(it.tags.iter().fold(" ".to_owned(), |all, tag| all + tag + " ")).bind(&it.state)
        });
        upsert.await.map(drop)
    }

    /// Adds signals to records that are filed already. Adding one twice changes nothing.
    pub(super) async fn amend(&mut self, late: Vec<Late>) -> Result<()> {
        let mut late = BTreeMap::from_iter(late.into_iter().map(|it| (it.serial, it.signal)));
        let mut entries = Vec::new();
        for row in among(&mut *self.tx, NOTED, late.keys().copied()).await? {
            let mut entry = Entry::read(&row)?;
            if late.remove(&entry.serial).is_some_and(|signal| signal.add_to(&mut entry.signals)) {
                entries.push(entry);
            }
        }
        if entries.is_empty() { Ok(()) } else { self.file(entries).await }
    }
}

impl Triage {
    /// Gives the next findings the severity of the present weights. Returns whether there were any to do.
    pub(super) async fn rerank(&self) -> Result<bool> {
        if Counter::Rerank.read(&self.db.readers).await? == 0 {
            return Ok(false);
        }
        let mut write = self.write().await?;
        let (from, weights) = (Counter::Rerank.read(&mut *write.tx).await?, weights(&mut *write.tx).await?);
        let serials = headlines(&mut *write.tx, from, RERANK_BATCH).await?;
        for row in among(&mut *write.tx, NOTED, serials.iter().copied()).await? {
            let Entry { serial, record, signals, .. } = Entry::read(&row)?;
            let update = query("UPDATE findings SET severity = $1 WHERE serial = $2");
            update.bind(Filing::of(&record, &signals, &weights).severity).bind(serial).execute(&mut *write.tx).await?;
        }
        write.set(Counter::Rerank, serials.last().map_or(0, |last| last + 1)).await?;
        write.commit().await.map(|()| true)
    }
}

/// The gravest records of findings, in order, from this serial on. There are none from 0.
pub(super) async fn headlines(db: impl AnyExecutor<'_>, from: i64, most: i64) -> Result<Vec<i64>> {
    let next = query_scalar("SELECT serial FROM findings WHERE serial >= $1 AND $1 > 0 ORDER BY serial LIMIT $2");
    Ok(next.bind(from).bind(most).fetch_all(db).await?)
}

impl Group {
    fn new(entry: &Entry) -> Self {
        let (serial, time, state) = (entry.serial, entry.record.time, "open".into());
        Self { serial, severity: 0.0, calls: 0, first_at: time, last_at: time, tags: BTreeSet::new(), state }
    }

    fn read(row: &AnyRow) -> Result<(i64, Self)> {
        let group = Self {
            serial: row.try_get("serial")?,
            severity: row.try_get("severity")?,
            calls: row.try_get("calls")?,
            first_at: row.try_get("first_at")?,
            last_at: row.try_get("last_at")?,
            tags: row.try_get::<&str, _>("tags")?.split_whitespace().map(str::to_owned).collect(),
            state: row.try_get("state")?,
        };
        Ok((row.try_get("id")?, group))
    }

    fn take(&mut self, entry: &Entry, filing: &Filing) {
        self.calls = (self.calls + i64::from(!entry.is_filed)).max(1);
        (self.first_at, self.last_at) = (self.first_at.min(entry.record.time), self.last_at.max(entry.record.time));
        if filing.severity >= self.severity + REOPENING {
            self.state = "open".into();
        }
        // A marked finding keeps its call, or it could grow without limit in small steps.
        if (filing.severity > self.severity && self.state == "open") || entry.serial == self.serial {
            (self.serial, self.severity) = (entry.serial, filing.severity);
        }
        let mut bytes: usize = self.tags.iter().map(|tag| tag.len() + 1).sum();
        for tag in filing.tags(&entry.record, &entry.signals) {
            // A large fleet must leave room for later signals.
            let room = if tag.starts_with("agent:") { MAX_TAG_BYTES - 400 } else { MAX_TAG_BYTES };
            if bytes + tag.len() < room && !self.tags.contains(&tag) {
                bytes += tag.len() + 1;
                self.tags.insert(tag);
            }
        }
    }
}
