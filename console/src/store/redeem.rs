//! Uses up approvals. Redemptions that arrive together share one write to disk.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use remit_engine::approval::{Approval, Channel, Holder, Listing};
use remit_protocol::Redeem;
use sqlx::{Row, query};
use tokio::sync::oneshot;

use super::{MINUTE, Store, Write, detail, key};
use crate::failure::{Failure, Result};
use crate::model::Detail;
use crate::news::News;

/// Allows for a proxy whose clock is ahead.
const LISTING_SECONDS: i64 = 5 * MINUTE;
/// The first of a crowd waits for no more than this many.
const BATCH: usize = 32;

const ON_REPLY: &str = "UPDATE requests SET redeemed_reply = $3 WHERE redeemed_reply IS NULL AND serial = (
    SELECT serial FROM requests WHERE id = $1 AND fingerprint = $2
    AND state = 'approved' AND holds_until > $3 AND redeemed_reply IS NULL ORDER BY round LIMIT 1
) RETURNING holds_until, detail";
const ON_MCP: &str = "UPDATE requests SET redeemed_mcp = $3 WHERE redeemed_mcp IS NULL AND serial = (
    SELECT serial FROM requests WHERE id = $1 AND $2 IN (fingerprint, on_server)
    AND state = 'approved' AND holds_until > $3 AND redeemed_mcp IS NULL ORDER BY round LIMIT 1
) RETURNING holds_until, detail";

type Waiting = (Redeem, oneshot::Sender<Option<Spent>>);

#[derive(Default)]
pub(super) struct Queue(Mutex<Vec<Waiting>>);

impl Queue {
    fn lock(&self) -> MutexGuard<'_, Vec<Waiting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_batch(&self) -> Vec<Waiting> {
        let mut waiting = self.lock();
        let count = waiting.len().min(BATCH);
        waiting.drain(..count).collect()
    }
}

/// An approval that has just been used up.
struct Spent {
    holder: Holder,
    enveloped: bool,
    expires: i64,
}

impl Store {
    /// The signed approval. It exists only once its use is on disk.
    pub async fn redeem(&self, redeem: Redeem) -> Result<String> {
        let (sender, mut receiver) = oneshot::channel();
        self.redemptions.lock().push((redeem.clone(), sender));
        let spent = loop {
            tokio::select! {
                biased;
                spent = &mut receiver => break spent.context("a batch of redemptions failed")?,
                turn = self.db.turn() => {
                    let batch = self.redemptions.take_batch();
                    if !batch.is_empty() {
                        self.write_in(turn).await?.redeem_all(batch).await?;
                    }
                }
            }
        };
        let spent = spent.ok_or_else(|| Failure::conflict("this call has no live approval that is unused here"))?;
        let approval = Approval {
            holder: &spent.holder,
            call: &redeem.call,
            channel: redeem.channel,
            nonce: &redeem.nonce,
            enveloped: spent.enveloped,
        };
        Ok(approval.sign(spent.expires.cast_unsigned(), &self.key.sk))
    }

    /// Vouches for a list of envelopes that was just read.
    pub fn prove(&self, listing: Listing<'_>) -> String {
        listing.sign((self.now() + LISTING_SECONDS).cast_unsigned(), &self.key.sk)
    }
}

impl Write<'_> {
    async fn redeem_all(mut self, batch: Vec<Waiting>) -> Result<()> {
        let mut answers = Vec::new();
        for (redeem, sender) in batch {
            answers.push((self.redeem(&redeem).await?, sender));
        }
        self.news.extend(answers.iter().any(|(spent, _)| spent.is_some()).then_some(News::Page));
        self.commit().await?;
        answers.into_iter().for_each(|(spent, sender)| drop(sender.send(spent)));
        Ok(())
    }

    async fn redeem(&mut self, redeem: &Redeem) -> Result<Option<Spent>> {
        let update = query(if redeem.channel == Channel::Mcp { ON_MCP } else { ON_REPLY });
        let update = update.bind(key(&redeem.id)).bind(key(redeem.call.as_str())).bind(self.now);
        let Some(row) = update.fetch_optional(&mut *self.tx).await? else { return Ok(None) };
        let call: Detail = detail(&row)?;
        Ok(Some(Spent {
            holder: Holder::new(&call.agent.identity(), call.end_user.as_deref()),
            enveloped: self.covering(&call).await?.is_some(),
            expires: row.try_get("holds_until")?,
        }))
    }
}
