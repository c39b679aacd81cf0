//! Reads the queue.

use remit_engine::Reason;
use remit_triage::record::Digest;
use remit_triage::severity::{Feature, Weights, features};
use remit_triage::{Signal, words};
use serde_json::value::RawValue;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row, query, query_as, query_scalar};

use super::Triage;
use super::filing::{Entry, NOTED, weights};
use super::ingest::LAST_FAULT;
use super::model::{Call, Filter, Finding, Findings, Kind, State, Status, Timeline};
use super::sql::{Counter, among, json, setting};
use crate::failure::{Failure, Result};

const USUAL_LIMIT: u16 = 50;
const MAX_LIMIT: u16 = 500;
/// On each side of a finding's call.
const TIMELINE_CALLS: usize = 50;
const MAX_AGENTS: i64 = 1000;
/// Ends in `id`, for [`among`].
const WHOLE: &str = "SELECT * FROM findings JOIN records USING (serial) LEFT JOIN notes USING (serial) WHERE id";

impl Triage {
    /// The gravest first.
    pub async fn findings(&self, filter: &Filter) -> Result<Findings> {
        let tags = [
            filter.agent.map(|id| format!("agent:{id}")),
            filter.verb.map(|verb| format!("verb:{}", verb.name())),
            filter.reason.as_ref().map(|reason| format!("reason:{reason}")),
            filter.signal.as_ref().map(|kind| format!("signal:{kind}")),
        ];
        let tags = Vec::from_iter(tags.into_iter().flatten().map(|tag| format!("% {} %", tag.to_ascii_lowercase())));
        let state = match filter.state {
            State::Open => "AND state = 'open'",
            State::Right => "AND state = 'right'",
            State::Wrong => "AND state = 'wrong'",
            State::All => "",
        };
        let matches = String::from_iter((4..4 + tags.len()).map(|number| format!(" AND tags LIKE ${number}")));
        let list = format!(
            "SELECT id FROM findings WHERE last_at >= $1 {state}{matches}
             ORDER BY severity DESC, last_at DESC, id DESC LIMIT $2 OFFSET $3"
        );
        let since = filter.hours.map_or(0, |hours| self.now() - i64::from(hours) * 60 * 60 * 1000);
        let limit = filter.limit.unwrap_or(USUAL_LIMIT).min(MAX_LIMIT);
        // The best plan depends on how rare the tags are, so none is kept.
        let list = query_scalar(AssertSqlSafe(list)).persistent(false).bind(since).bind(i64::from(limit) + 1);
        let list = tags.iter().fold(list.bind(i64::from(filter.offset)), |list, tag| list.bind(tag));
        let mut ids: Vec<i64> = list.fetch_all(&self.db.readers).await?;
        let more = ids.len() > limit.into();
        ids.truncate(limit.into());
        let mut findings = self.read_findings(&ids).await?;
        findings.sort_by_key(|finding| ids.iter().position(|id| *id == finding.id.0));
        Ok(Findings { findings, more })
    }

    pub async fn finding(&self, id: Digest) -> Result<Finding> {
        self.read_findings(&[id.0]).await?.pop().ok_or_else(|| Failure::missing("finding"))
    }

    pub async fn timeline(&self, id: Digest) -> Result<Timeline> {
        let db = &self.db.readers;
        let centre = query_as("SELECT session, time, serial FROM findings JOIN records USING (serial) WHERE id = $1");
        let (session, time, serial): (i64, i64, i64) =
            centre.bind(id.0).fetch_optional(db).await?.ok_or_else(|| Failure::missing("finding"))?;
        let side = async |sql| -> Result<(Vec<i64>, bool)> {
            let side = query_scalar(sql).bind(session).bind(time).bind(serial).bind(TIMELINE_CALLS as i64 + 1);
            let mut serials: Vec<i64> = side.fetch_all(db).await?;
            let has_more = serials.len() > TIMELINE_CALLS;
            serials.truncate(TIMELINE_CALLS);
            Ok((serials, has_more))
        };
        let (before, earlier) = side(
            "SELECT serial FROM records WHERE session = $1 AND (time, serial) < ($2, $3)
             ORDER BY time DESC, serial DESC LIMIT $4",
        )
        .await?;
        let (after, later) = side(
            "SELECT serial FROM records WHERE session = $1 AND (time, serial) > ($2, $3) ORDER BY time, serial LIMIT $4",
        )
        .await?;
        let order = Vec::from_iter(before.into_iter().rev().chain([serial]).chain(after));
        let (rows, weights) = (among(db, NOTED, order.iter().copied()).await?, weights(db).await?);
        let mut calls = rows.iter().map(|row| read_call(row, &weights)).collect::<Result<Vec<_>>>()?;
        calls.sort_by_key(|call| order.iter().position(|serial| *serial == call.serial));
        Ok(Timeline { calls, earlier, later })
    }

    pub async fn status(&self) -> Result<Status> {
        let db = &self.db.readers;
        let agents =
            query("SELECT json FROM agents ORDER BY last_at DESC LIMIT $1").bind(MAX_AGENTS).fetch_all(db).await?;
        let newest: i64 = query_scalar("SELECT COALESCE(MAX(serial), 0) FROM records").fetch_one(db).await?;
        let kind = |feature: &Feature| Kind { kind: feature.name().into(), title: feature.title().into() };
        Ok(Status {
            waiting: (newest - Counter::Analysed.read(db).await?).max(0),
            records: Counter::Records.read(db).await?,
            open: query_scalar("SELECT COUNT(*) FROM findings WHERE state = 'open'").fetch_one(db).await?,
            marks: query_scalar("SELECT COUNT(*) FROM labels WHERE origin = 'human'").fetch_one(db).await?,
            repeated: Counter::Repeated.read(db).await?,
            expired: Counter::Expired.read(db).await?,
            malformed: Counter::Malformed.read(db).await?,
            last_fault: setting(db, LAST_FAULT).await?,
            keep_days: self.options.keep_days,
            licence: self.licensing(newest).await?,
            agents: agents.iter().filter_map(|row| json(row, "json").transpose()).collect::<Result<_>>()?,
            reasons: Reason::ALL.iter().map(|reason| reason.name().into()).collect(),
            signals: Feature::ALL.iter().map(kind).collect(),
        })
    }

    async fn read_findings(&self, ids: &[i64]) -> Result<Vec<Finding>> {
        let weights = weights(&self.db.readers).await?;
        let read = |row: &AnyRow| {
            let tags = row.try_get::<&str, _>("tags")?.split(' ');
            Ok(Finding {
                id: Digest(row.try_get("id")?),
                severity: row.try_get("severity")?,
                count: row.try_get("calls")?,
                first: row.try_get("first_at")?,
                last: row.try_get("last_at")?,
                agents: tags.filter_map(|tag| tag.strip_prefix("agent:")?.parse().ok()).collect(),
                call: read_call(row, &weights)?,
                mark: json(row, "mark")?,
                draft: json(row, "draft")?,
            })
        };
        among(&self.db.readers, WHOLE, ids.iter().copied()).await?.iter().map(read).collect()
    }
}

fn read_call(row: &AnyRow, weights: &Weights) -> Result<Call> {
    let Entry { serial, record, signals, .. } = Entry::read(row)?;
    Ok(Call {
        serial,
        source: row.try_get("source")?,
        record: RawValue::from_string(row.try_get("json")?)?,
        severity: weights.severity(&features(&record, &signals)),
        signals: words::explain(&record, &signals, weights),
        licence: Signal::licence(&signals),
    })
}
