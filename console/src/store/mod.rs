//! Requests, envelopes and accounts, and every rule about them.

mod accounts;
mod asks;
mod audit;
mod decisions;
mod envelopes;
mod redeem;
mod requests;
mod upkeep;

use ed25519_compact::KeyPair;
use sqlx::any::AnyRow;
use sqlx::{Any, Row, Transaction, query};

pub use self::accounts::{ADMIN, LoginKind};
pub use self::asks::Question;
use crate::database::{Database, Schema, Turn};
use crate::failure::Result;
use crate::news::{Hub, News};
use crate::{Clock, Options, Secrets};

const MINUTE: i64 = 60;
const DAY: i64 = 24 * 60 * MINUTE;
/// PostgreSQL's channel for [`News`].
const CHANNEL: &str = "remit_news";

const SCHEMA: Schema = Schema {
    file: "console.db",
    // "remit" in ASCII.
    lock: 491_328_334_196,
    ledger: "_sqlx_migrations",
    migrations: &[("approvals", include_str!("../../migrations/0001_approvals.sql"))],
};

pub struct Store {
    pub hub: Hub,
    db: Database,
    redemptions: redeem::Queue,
    key: KeyPair,
    cosigner: String,
    clock: Clock,
}

impl Store {
    pub async fn open(options: &Options, secrets: &Secrets) -> anyhow::Result<Self> {
        Ok(Self {
            hub: Default::default(),
            db: Database::open(options, &SCHEMA).await?,
            redemptions: Default::default(),
            key: secrets.key.clone(),
            cosigner: secrets.cosigner().to_string(),
            clock: options.clock.clone(),
        })
    }

    pub fn now(&self) -> i64 {
        (self.clock)().cast_signed()
    }

    pub async fn ping(&self) -> Result<()> {
        query("SELECT 1").execute(&self.db.readers).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.db.close().await;
    }

    async fn write(&self) -> Result<Write<'_>> {
        self.write_in(self.db.turn().await).await
    }

    async fn write_in<'a>(&'a self, turn: Turn<'a>) -> Result<Write<'a>> {
        let tx = self.db.begin(&turn).await?;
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
    _turn: Turn<'a>,
}

impl Write<'_> {
    /// Returns once the change is on disk.
    async fn commit(mut self) -> Result<()> {
        if self.store.db.postgres.is_some() && !self.news.is_empty() {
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
