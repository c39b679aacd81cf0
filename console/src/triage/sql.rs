//! Transactions, counters and settings, and statements for many rows at once.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::query::Query;
use sqlx::{Any, AnyExecutor, AssertSqlSafe, Row, Transaction, query, query_scalar};

use super::Triage;
use crate::database::Turn;
use crate::failure::Result;

/// SQLite finds each parameter by a linear search, so longer statements are slower.
const MAX_ROWS: usize = 64;

pub(super) type Statement<'q> = Query<'q, Any, AnyArguments>;

#[derive(Clone, Copy)]
pub(super) enum Counter {
    /// The highest serial that was given out.
    Serial,
    /// The records that are kept now.
    Records,
    Repeated,
    Expired,
    Malformed,
    /// The last serial whose signals are filed.
    Analysed,
    /// The next finding to rank anew, by its record's serial; 0 when there is none.
    Rerank,
    /// The same two for the licensing score.
    Scored,
    Rescore,
}

impl Counter {
    pub(super) async fn read(self, db: impl AnyExecutor<'_>) -> Result<i64> {
        let value = query_scalar("SELECT value FROM counters WHERE name = $1").bind(self.name());
        Ok(value.fetch_optional(db).await?.unwrap_or_default())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Serial => "serial",
            Self::Records => "records",
            Self::Repeated => "repeated",
            Self::Expired => "expired",
            Self::Malformed => "malformed",
            Self::Analysed => "analysed",
            Self::Rerank => "rerank",
            Self::Scored => "scored",
            Self::Rescore => "rescore",
        }
    }
}

pub(super) async fn setting<T: DeserializeOwned>(db: impl AnyExecutor<'_>, name: &str) -> Result<Option<T>> {
    let json: Option<String> =
        query_scalar("SELECT json FROM settings WHERE name = $1").bind(name).fetch_optional(db).await?;
    Ok(serde_json::from_str(json.as_deref().unwrap_or("null"))?)
}

/// A column of JSON, where NULL is `None`.
pub(super) fn json<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Result<Option<T>> {
    Ok(serde_json::from_str(row.try_get::<Option<&str>, _>(column)?.unwrap_or("null"))?)
}

/// `start`, and then `IN` with these numbers.
pub(super) async fn among(
    db: impl AnyExecutor<'_>,
    start: &'static str,
    numbers: impl IntoIterator<Item = i64>,
) -> Result<Vec<AnyRow>> {
    let list = Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(",");
    if list.is_empty() {
        return Ok(Vec::new());
    }
    Ok(query(AssertSqlSafe(format!("{start} IN ({list})"))).persistent(false).fetch_all(db).await?)
}

pub(super) struct Write<'a> {
    pub(super) tx: Transaction<'static, Any>,
    _turn: Turn<'a>,
}

impl Triage {
    pub(super) async fn write(&self) -> Result<Write<'_>> {
        self.write_in(self.db.turn().await).await
    }

    pub(super) async fn write_in<'a>(&self, turn: Turn<'a>) -> Result<Write<'a>> {
        Ok(Write { tx: self.db.begin(&turn).await?, _turn: turn })
    }
}

impl Write<'_> {
    pub(super) async fn commit(self) -> Result<()> {
        Ok(self.tx.commit().await?)
    }

    pub(super) async fn set(&mut self, counter: Counter, value: i64) -> Result<()> {
        let set = query("INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2");
        set.bind(counter.name()).bind(value).execute(&mut *self.tx).await?;
        Ok(())
    }

    pub(super) async fn add(&mut self, counter: Counter, amount: i64) -> Result<()> {
        if amount != 0 {
            let value = counter.read(&mut *self.tx).await?;
            self.set(counter, value + amount).await?;
        }
        Ok(())
    }

    pub(super) async fn set_setting(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        let set = query("INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET json = $2");
        set.bind(name).bind(serde_json::to_string(value)?).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// Runs `statement`, whose `VALUES (?, ?)` stands for one row, for all the rows. Returns how many it changed.
    pub(super) async fn insert<'q, T>(
        &mut self,
        statement: &'static str,
        mut rows: &'q [T],
        bind: impl Fn(Statement<'q>, &'q T) -> Statement<'q>,
    ) -> Result<i64> {
        let columns = statement.matches('?').count();
        let pattern = format!("({})", vec!["?"; columns].join(", "));
        let mut changed = 0;
        // Powers of two, so that there are few statements to prepare.
        while let Some((chunk, rest)) = rows.len().min(MAX_ROWS).checked_ilog2().map(|log| rows.split_at(1 << log)) {
            let row =
                |row| Vec::from_iter((1..=columns).map(|column| format!("${}", row * columns + column))).join(",");
            let values = Vec::from_iter((0..chunk.len()).map(row)).join("),(");
            let sql = query(AssertSqlSafe(statement.replace(&pattern, &format!("({values})"))));
            changed += chunk.iter().fold(sql, &bind).execute(&mut *self.tx).await?.rows_affected().cast_signed();
            rows = rest;
        }
        Ok(changed)
    }
}
