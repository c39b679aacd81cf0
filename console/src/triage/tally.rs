//! Counts decisions over time, so that a chart reads no record.

use std::collections::{BTreeMap, BTreeSet};

use remit_triage::record::Digest;
use sqlx::{query, query_as, query_scalar};

use super::Triage;
use super::filing::Entry;
use super::model::{Axis, Chart, ChartQuery, Series, Span};
use super::sql::Write;
use crate::failure::Result;

const MINUTE: i64 = 60 * 1000;
const SPANS: [Span; 3] = [Span::Hour, Span::Day, Span::Month];
const MAX_SERIES: usize = 6;
/// Stands for every agent.
const ALL: &str = "";

impl Span {
    /// The length of a slot, and how many a chart has.
    fn slots(self) -> (i64, i64) {
        match self {
            Self::Hour => (2 * MINUTE, 30),
            Self::Day => (60 * MINUTE, 24),
            Self::Month => (24 * 60 * MINUTE, 30),
        }
    }

    fn first_slot(self, now: i64) -> i64 {
        let (step, count) = self.slots();
        now / step - count + 1
    }
}

impl Write<'_> {
    pub(super) async fn tally(&mut self, entries: &[Entry], now: i64) -> Result<()> {
        let (mut counts, mut agents) = (BTreeMap::<_, i64>::new(), BTreeMap::new());
        for Entry { record, .. } in entries {
            let time = record.time.min(now);
            agents.extend(record.identity.as_ref().map(|agent| (agent.id, agent)));
            let reasons = BTreeSet::from_iter(record.reasons.iter().map(|reason| ("reason", reason.as_str())));
            for span in SPANS.into_iter().filter(|span| time / span.slots().0 >= span.first_slot(now)) {
                let (step, _) = span.slots();
                for what in reasons.iter().copied().chain([("verb", record.verb.name())]) {
                    for agent in [None, Some(record.agent())] {
                        *counts.entry((step, agent, time / step, what)).or_default() += 1;
                    }
                }
            }
        }
        let add = "INSERT INTO tallies VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (step, agent, slot, what) DO UPDATE SET calls = tallies.calls + excluded.calls";
        let counts = Vec::from_iter(counts);
        let add = self.insert(add, &counts, |sql, ((step, agent, slot, (kind, name)), calls)| {
            sql.bind(step).bind(key(*agent)).bind(slot).bind(format!("{kind}:{name}")).bind(calls)
        });
        add.await?;
        let agents: Vec<_> =
            agents.iter().map(|(id, it)| Ok((id.0, serde_json::to_string(it)?))).collect::<Result<_>>()?;
        let meet = "INSERT INTO agents VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET last_at = excluded.last_at";
        self.insert(meet, &agents, |sql, (id, json)| sql.bind(id).bind(now).bind(json)).await.map(drop)
    }

    /// Drops the counts that no chart shows any more.
    pub(super) async fn prune_tallies(&mut self, now: i64) -> Result<()> {
        for span in SPANS {
            let delete = query("DELETE FROM tallies WHERE step = $1 AND slot < $2").bind(span.slots().0);
            delete.bind(span.first_slot(now)).execute(&mut *self.tx).await?;
        }
        Ok(())
    }
}

impl Triage {
    /// The largest series, and then the rest as `other`.
    pub async fn chart(&self, asked: &ChartQuery) -> Result<Chart> {
        let ((step, slots), first) = (asked.span.slots(), asked.span.first_slot(self.now()));
        let what = match asked.by {
            Axis::Reason => "reason:%".into(),
            Axis::Verb => "verb:%".into(),
            Axis::Agent => format!("verb:{}", asked.verb.map_or("%", |verb| verb.name())),
        };
        let read = async |agent: &str| -> Result<BTreeMap<String, Vec<i64>>> {
            let rows =
                query_as("SELECT what, slot, calls FROM tallies WHERE step = $1 AND agent = $2 AND what LIKE $3");
            let rows: Vec<(String, i64, i64)> =
                rows.bind(step).bind(agent).bind(&what).fetch_all(&self.db.readers).await?;
            let mut series = BTreeMap::new();
            for (what, slot, calls) in rows.iter().filter(|row| (first..first + slots).contains(&row.1)) {
                let name = if asked.by == Axis::Agent { agent } else { what.rsplit(':').next().unwrap_or_default() };
                let counts = series.entry(name.to_owned()).or_insert_with(|| vec![0; slots as usize]);
                counts.get_mut((slot - first) as usize).into_iter().for_each(|count| *count += calls);
            }
            Ok(series)
        };
        let all = read(&key(asked.agent)).await?;
        let mut other = vec![0; slots as usize];
        all.values().for_each(|counts| other.iter_mut().zip(counts).for_each(|(sum, count)| *sum += count));
        let mut series = Vec::from_iter(all);
        if asked.by == Axis::Agent && asked.agent.is_none() {
            let largest = query_scalar(
                "SELECT agent FROM tallies WHERE step = $1 AND agent <> '' AND slot >= $2 AND what LIKE $3
                 GROUP BY agent ORDER BY SUM(calls) DESC, agent LIMIT $4",
            );
            let largest = largest.bind(step).bind(first).bind(&what).bind(MAX_SERIES as i64);
            let agents: Vec<String> = largest.fetch_all(&self.db.readers).await?;
            series.clear();
            for agent in agents {
                series.extend(read(&agent).await?);
            }
        }
        series.sort_by_key(|(_, counts)| -counts.iter().sum::<i64>());
        series.truncate(MAX_SERIES);
        for (_, counts) in &series {
            other.iter_mut().zip(counts).for_each(|(rest, count)| *rest = (*rest - count).max(0));
        }
        series.extend(other.iter().any(|rest| *rest > 0).then(|| ("other".into(), other)));
        let series = series.into_iter().map(|(name, counts)| Series { name, counts }).collect();
        Ok(Chart { start: first * step, step, series })
    }
}

fn key(agent: Option<Digest>) -> String {
    agent.map_or(ALL.into(), |id| id.to_string())
}
