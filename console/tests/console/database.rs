use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};

use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};

/// An empty PostgreSQL database for one test.
pub struct Database {
    server: String,
    name: String,
}

impl Database {
    pub fn create() -> Option<Self> {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let Ok(server) = std::env::var("REMIT_TEST_POSTGRES") else {
            assert!(std::env::var_os("REMIT_NO_SKIPS").is_none(), "$REMIT_TEST_POSTGRES is not set");
            // The harness would hide what eprintln! prints.
            writeln!(std::io::stderr(), "skipped without PostgreSQL: {}", std::thread::current().name()?).unwrap();
            return None;
        };
        let name = format!("remit_test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        execute(&server, format!("CREATE DATABASE {name}"));
        Some(Self { server, name })
    }

    pub fn url(&self) -> String {
        format!("{}{}dbname={}", self.server, if self.server.contains('?') { '&' } else { '?' }, self.name)
    }

    /// Cuts every connection, as a failover does, and lets new ones in or not.
    pub fn disconnect(&self, may_return: bool) {
        let name = &self.name;
        execute(&self.server, format!("ALTER DATABASE {name} ALLOW_CONNECTIONS {may_return}"));
        let sql = format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'");
        execute(&self.server, sql);
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        execute(&self.server, format!("DROP DATABASE {} WITH (FORCE)", self.name));
    }
}

fn execute(url: &str, sql: String) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { PgConnection::connect(url).await?.execute(AssertSqlSafe(sql)).await }).unwrap();
}
