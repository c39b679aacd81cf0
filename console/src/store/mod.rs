//! The database, and every rule about what is in it. The same SQL runs on SQLite and on PostgreSQL.
//!
//! Writers take turns, across replicas too, so a rule that reads and then writes has no race.

mod accounts;
mod asks;
mod audit;
mod connect;
mod decisions;
mod envelopes;
mod redeem;
mod requests;
mod upkeep;

use ed25519_compact::KeyPair;
use sqlx::any::AnyRow;
use sqlx::{Any, AnyPool, Row, Transaction, query};
use tokio::sync::{Mutex, MutexGuard};

pub use self::accounts::{ADMIN, LoginKind};
pub use self::asks::Question;
use crate::Clock;
use crate::failure::Result;
use crate::news::{Hub, News};

const MINUTE: i64 = 60;
const DAY: i64 = 24 * 60 * MINUTE;
/// PostgreSQL's channel for [`News`].
const CHANNEL: &str = "remit_news";

pub struct Store {
    pub hub: Hub,
    readers: AnyPool,
    /// Has one connection, which no crowd of readers can take.
    writer: AnyPool,
    turn: Mutex<()>,
    /// The URL, if this is PostgreSQL.
    postgres: Option<String>,
    redemptions: redeem::Queue,
    key: KeyPair,
    cosigner: String,
    clock: Clock,
}

impl Store {
    pub fn now(&self) -> i64 {
        (self.clock)().cast_signed()
    }

    pub async fn ping(&self) -> Result<()> {
        query("SELECT 1").execute(&self.readers).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    async fn write(&self) -> Result<Write<'_>> {
        self.write_in(self.turn.lock().await).await
    }

    async fn write_in<'a>(&'a self, turn: MutexGuard<'a, ()>) -> Result<Write<'a>> {
        let begin = match self.postgres {
            // The number is "remit" in ASCII.
            Some(_) => "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT 1 FROM pg_advisory_xact_lock(491328334196)",
            None => "BEGIN IMMEDIATE",
        };
        let tx = self.writer.begin_with(begin).await?;
        Ok(Write { store: self, tx, now: self.now(), news: Vec::new(), _turn: turn })
    }
}

/// The one transaction that may change the store. Dropping it undoes it.
struct Write<'a> {
    store: &'a Store,
    tx: Transaction<'static, Any>,
    now: i64,
    /// Published once it is committed.
    news: Vec<News>,
    _turn: MutexGuard<'a, ()>,
}

impl Write<'_> {
    /// Returns once the change is on disk.
    async fn commit(mut self) -> Result<()> {
        if self.store.postgres.is_some() && !self.news.is_empty() {
            let news = Vec::from_iter(self.news.iter().map(News::as_str)).join(" ");
            let notify = query("SELECT 1 FROM unnest(string_to_array($2, ' ')) AS news, pg_notify($1, news)");
            notify.bind(CHANNEL).bind(news).execute(&mut *self.tx).await?;
        }
        self.tx.commit().await?;
        self.news.iter().for_each(|news| self.store.hub.publish(news));
        Ok(())
    }
}

/// The row's `detail` column.
fn detail<T: serde::de::DeserializeOwned>(row: &AnyRow) -> Result<T> {
    Ok(serde_json::from_str(row.try_get("detail")?)?)
}

/// An id from outside as it is stored. What cannot be an id matches no row.
fn key(typed: &str) -> &str {
    if typed.contains('\0') { "" } else { typed }
}
