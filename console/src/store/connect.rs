//! Opens the database and brings its schema up to date.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, Connection, Executor, SqlStr};

use super::Store;
use crate::{Options, Secrets};

/// In order. A released one is never edited: the database holds its checksum.
const MIGRATIONS: &[(&str, &str)] = &[("approvals", include_str!("../../migrations/0001_approvals.sql"))];

const SQLITE_SETTINGS: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";
/// The timeouts keep a replica that froze in its turn from stopping the others.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '20s'; \
    SELECT 1 FROM set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
const READERS: u32 = 4;

impl Store {
    pub async fn open(options: &Options, secrets: &Secrets) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let postgres = options.database.as_deref().map(|url| url.trim().to_owned());
        let (url, settings) = match &postgres {
            Some(url) => {
                let is_postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
                ensure!(is_postgres, "the database's URL must start with postgres://; leave it out for SQLite");
                (url.clone(), POSTGRES_SETTINGS)
            }
            None => (sqlite_url(options)?, SQLITE_SETTINGS),
        };
        migrate(&url, settings).await.context("cannot open the console's database")?;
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
        Ok(Self {
            hub: Default::default(),
            readers: pool(READERS)?,
            writer: pool(1)?,
            turn: Default::default(),
            postgres,
            redemptions: Default::default(),
            key: secrets.key.clone(),
            cosigner: secrets.cosigner().to_string(),
            clock: options.clock.clone(),
        })
    }
}

/// Also makes the file, whose mode SQLite gives to its journal.
fn sqlite_url(options: &Options) -> Result<String> {
    options.state.create()?;
    let path = std::path::absolute(options.state.path.join("console.db"))?;
    // Closing a file drops every lock that this process has on it, so one that exists is left alone.
    if !path.exists() {
        let file = File::options().create(true).append(true).mode(0o600).open(&path);
        file.with_context(|| format!("cannot create {}", path.display()))?;
    }
    Ok(format!("sqlite:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC)))
}

async fn migrate(url: &str, settings: &'static str) -> Result<()> {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, &(name, sql))| {
        Migration::new(version, name.into(), MigrationType::Simple, SqlStr::from_static(sql), false)
    });
    let mut connection = AnyConnection::connect(url).await?;
    connection.execute(settings).await?;
    Migrator::with_migrations(migrations.collect()).run(&mut connection).await?;
    Ok(connection.close().await?)
}
