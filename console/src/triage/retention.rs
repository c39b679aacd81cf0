//! Drops old records, and with them their signals and findings. Marks stay.

use sqlx::query;

use super::Triage;
use super::sql::{Counter, Write};
use crate::failure::Result;

const DAY_MS: i64 = 24 * 60 * 60 * 1000;
/// Ingestion waits for no more than this many deletions.
const BATCH: i64 = 5000;
/// A flood of records pushes out none of this many of the gravest open findings.
const SPARED: i64 = 10_000;

impl Triage {
    /// The time of the oldest record that is kept.
    pub(super) fn horizon(&self) -> i64 {
        self.now() - i64::from(self.options.keep_days) * DAY_MS
    }

    /// Takes none that came after the serial `analysed`. Returns whether there is more to drop.
    pub(super) async fn prune(&self, analysed: i64) -> Result<bool> {
        let mut write = self.write().await?;
        let most = i64::from(self.options.keep_records);
        let mut dropped = write.drop_oldest(self.horizon(), analysed, BATCH, 0).await?;
        let excess = Counter::Records.read(&mut *write.tx).await? - most;
        dropped +=
            write.drop_oldest(i64::MAX, analysed, excess.clamp(0, BATCH - dropped), SPARED.min(most / 2)).await?;
        let has_more = dropped == BATCH;
        if !has_more {
            query("DELETE FROM agents WHERE last_at < $1").bind(self.horizon()).execute(&mut *write.tx).await?;
            write.prune_tallies(self.now()).await?;
        }
        write.commit().await.map(|()| has_more)
    }
}

impl Write<'_> {
    /// Returns how many it dropped.
    async fn drop_oldest(&mut self, before: i64, analysed: i64, most: i64, spared: i64) -> Result<i64> {
        // `+ 0` has the planner walk the index of times.
        let delete = query(
            "DELETE FROM records WHERE serial IN
             (SELECT serial FROM records WHERE time < $1 AND serial + 0 <= $2 AND serial NOT IN
              (SELECT serial FROM findings WHERE state = 'open' ORDER BY severity DESC, last_at DESC, id DESC LIMIT $4)
              ORDER BY time LIMIT $3)",
        );
        let delete = delete.bind(before).bind(analysed).bind(most).bind(spared);
        let dropped = delete.execute(&mut *self.tx).await?.rows_affected().cast_signed();
        self.add(Counter::Records, -dropped).await.map(|()| dropped)
    }
}
