//! The store's background work: hearing other replicas, catching what was missed, and dropping what is old.

use std::collections::HashSet;
use std::time::Duration;

use sqlx::postgres::PgListener;
use sqlx::{Row, query};
use tokio::time::sleep;

use super::{CHANNEL, DAY, Store};
use crate::failure::{Result, log};
use crate::news::News;

/// The longest that a waiter goes without news that no wake-up brought.
const RECHECK: Duration = Duration::from_secs(2);
const PRUNE_SECONDS: i64 = 10 * 60;

/// Each statement, and the age in seconds that it is given. What a human decided, and the audit log, stay.
const PRUNING: [(&str, i64); 4] = [
    ("DELETE FROM logins WHERE expires < $1", 0),
    ("DELETE FROM requests WHERE decided_by IS NULL AND closed_at < $1", 7 * DAY),
    ("DELETE FROM envelopes WHERE expires < $1", 30 * DAY),
    (
        "DELETE FROM arguments WHERE NOT EXISTS (SELECT 1 FROM requests WHERE requests.id = arguments.id
         AND closed_at + CASE WHEN decided_by IS NULL THEN 0 ELSE 30 * 86400 END > $1)",
        0,
    ),
];

/// What the last check saw.
#[derive(Default)]
struct Seen {
    open: HashSet<String>,
    tokens: Vec<String>,
    pruned_at: i64,
}

impl Store {
    /// Never returns.
    pub async fn keep_up(&self) {
        let recheck = async {
            let mut seen = Seen::default();
            loop {
                report(self.recheck(&mut seen).await);
                sleep(RECHECK).await;
            }
        };
        let listen = async {
            while let Some(url) = &self.db.postgres {
                report(self.listen(url).await);
                sleep(RECHECK).await;
            }
        };
        tokio::join!(recheck, listen);
    }

    async fn listen(&self, url: &str) -> Result<()> {
        let mut listener = PgListener::connect(url).await?;
        listener.listen(CHANNEL).await?;
        loop {
            self.hub.publish(&News::parse(listener.recv().await?.payload()));
        }
    }

    /// Two queries, however many wait. This is also how a waiter learns that its request has lapsed.
    async fn recheck(&self, seen: &mut Seen) -> Result<()> {
        let now = self.now();
        let open = query("SELECT id FROM requests WHERE state = 'pending' AND closed_at > $1").bind(now);
        let open =
            open.fetch_all(&self.db.readers).await?.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?;
        self.hub.wake_all_but(&open);
        if std::mem::replace(&mut seen.open, open) != seen.open {
            self.hub.publish(&News::Page);
        }
        if std::mem::replace(&mut seen.tokens, self.envelope_tokens().await?) != seen.tokens {
            self.hub.publish(&News::Envelopes);
        }
        if now >= seen.pruned_at + PRUNE_SECONDS {
            seen.pruned_at = now;
            let mut write = self.write().await?;
            for (statement, age) in PRUNING {
                query(statement).bind(now - age).execute(&mut *write.tx).await?;
            }
            write.commit().await?;
        }
        Ok(())
    }
}

fn report(outcome: Result<()>) {
    if let Err(failure) = outcome {
        log(format_args!("the database: {:#}", failure.into_error()));
    }
}
