//! Opens a database and brings its schema up to date. The same SQL runs on SQLite and on PostgreSQL.
//!
//! Writers take turns, across replicas too, so a rule that reads and then writes has no race.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Connection, Executor, SqlStr, Transaction};
use tokio::sync::{Mutex, MutexGuard};

use crate::Options;

const SQLITE_SETTINGS: &str =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA cache_size = -16384";
/// The timeouts keep a replica that froze in its turn from stopping the others.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '20s'; \
    SELECT 1 FROM set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
const READERS: u32 = 4;

/// A set of tables whose writers wait for no other set's.
pub struct Schema {
    /// SQLite's, in the state folder.
    pub file: &'static str,
    /// PostgreSQL's advisory lock.
    pub lock: i64,
    /// The table that lists the migrations which have run.
    pub ledger: &'static str,
    /// In order. A released one is never edited: the database holds its checksum.
    pub migrations: &'static [(&'static str, &'static str)],
}

pub struct Database {
    pub readers: AnyPool,
    /// The URL, if this is PostgreSQL.
    pub postgres: Option<String>,
    /// Has one connection, which no crowd of readers can take.
    writer: AnyPool,
    turn: Mutex<()>,
    lock: i64,
}

/// The right to write next.
pub struct Turn<'a>(#[expect(dead_code, reason = "it is only held")] MutexGuard<'a, ()>);

impl Database {
    pub async fn open(options: &Options, schema: &Schema) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let postgres = options.database.as_deref().map(|url| url.trim().to_owned());
        let (url, settings) = match &postgres {
            Some(url) => {
                let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
                ensure!(is_postgres, "the database's URL must start with postgres://; leave it out for SQLite");
                (url.clone(), POSTGRES_SETTINGS)
            }
            None => (sqlite_url(options, schema.file)?, SQLITE_SETTINGS),
        };
        migrate(&url, settings, schema).await.context("cannot open the console's database")?;
        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .test_before_acquire(postgres.is_some())
                .acquire_timeout(Duration::from_secs(5))
                .after_connect(move |connection, _| {
                    Box::pin(async move { connection.execute(settings).await.map(drop) })
                })
                .connect_lazy(&url)
        };
        Ok(Self { readers: pool(READERS)?, writer: pool(1)?, turn: Mutex::new(()), lock: schema.lock, postgres })
    }

    pub async fn turn(&self) -> Turn<'_> {
        Turn(self.turn.lock().await)
    }

    /// The one transaction that may change these tables. Dropping it undoes it.
    pub async fn begin(&self, _: &Turn<'_>) -> sqlx::Result<Transaction<'static, Any>> {
        let begin = match self.postgres {
            Some(_) => {
                format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT 1 FROM pg_advisory_xact_lock({})", self.lock)
            }
            None => "BEGIN IMMEDIATE".into(),
        };
        self.writer.begin_with(AssertSqlSafe(begin)).await
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}

/// Also makes the file, whose mode SQLite gives to its journal.
fn sqlite_url(options: &Options, file: &str) -> Result<String> {
    options.state.create()?;
    let path = std::path::absolute(options.state.path.join(file))?;
    // Closing a file drops every lock that this process has on it, so one that exists is left alone.
    if !path.exists() {
        let file = File::options().create(true).append(true).mode(0o600).open(&path);
        file.with_context(|| format!("cannot create {}", path.display()))?;
    }
    Ok(format!("sqlite:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)))
}

async fn migrate(url: &str, settings: &'static str, schema: &Schema) -> Result<()> {
    let migrations = (1..).zip(schema.migrations).map(|(version, &(name, sql))| {
        Migration::new(version, name.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    let mut migrator = Migrator::with_migrations(migrations.collect());
    migrator.dangerous_set_table_name(schema.ledger);
    let mut connection = AnyConnection::connect(url).await?;
    connection.execute(settings).await?;
    migrator.run(&mut connection).await?;
    Ok(connection.close().await?)
}
