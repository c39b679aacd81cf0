//! Reads requests.

use remit_engine::approval::Channel;
use remit_protocol::State;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row, query};

use super::{Store, detail, key};
use crate::failure::{Failure, Result};
use crate::model::{Page, Request, RequestState, Requests};

const OPEN: &str =
    "SELECT * FROM requests WHERE state = 'pending' AND closed_at > $1 ORDER BY serial LIMIT $2 OFFSET $3";
const CLOSED: &str = "SELECT * FROM requests WHERE state <> 'pending' OR closed_at <= $1
                      ORDER BY closed_at DESC, serial DESC LIMIT $2 OFFSET $3";

impl Store {
    /// Oldest first, so that a new one moves nothing under the human's finger.
    pub async fn pending(&self, page: Page) -> Result<Requests> {
        self.list(OPEN, page).await
    }

    /// Newest first.
    pub async fn history(&self, page: Page) -> Result<Requests> {
        self.list(CLOSED, page).await
    }

    /// The latest round, with its whole arguments if they are still kept.
    pub async fn request(&self, id: &str) -> Result<Request> {
        let request = latest(&self.db.readers, key(id), self.now()).await?;
        let mut request = request.ok_or_else(|| Failure::missing("request"))?;
        let whole = query("SELECT json FROM arguments WHERE id = $1")
            .bind(&request.id)
            .fetch_optional(&self.db.readers)
            .await?;
        if let Some(row) = whole {
            (request.detail.call.arguments, request.detail.clipped) = (row.try_get(0)?, false);
        }
        Ok(request)
    }

    async fn list(&self, sql: &'static str, page: Page) -> Result<Requests> {
        let now = self.now();
        let rows = query(sql).bind(now).bind(i64::from(page.limit)).bind(i64::from(page.offset));
        let rows = rows.fetch_all(&self.db.readers).await?;
        let count = query("SELECT COUNT(*) FROM requests WHERE state = 'pending' AND closed_at > $1").bind(now);
        let pending = count.fetch_one(&self.db.readers).await?.try_get(0)?;
        Ok(Requests { requests: rows.iter().map(|row| read(row, now)).collect::<Result<_>>()?, pending, now })
    }
}

pub(super) async fn latest(database: impl AnyExecutor<'_>, id: &str, now: i64) -> Result<Option<Request>> {
    let find = query("SELECT * FROM requests WHERE id = $1 ORDER BY round DESC LIMIT 1").bind(id);
    find.fetch_optional(database).await?.map(|row| read(&row, now)).transpose()
}

/// Approved if any round can be redeemed on this channel, and otherwise as the latest round stands.
pub(super) async fn standing_of(
    database: impl AnyExecutor<'_>,
    id: &str,
    channel: Channel,
    now: i64,
) -> Result<Option<State>> {
    let find = query(
        "SELECT state, closed_at, CASE WHEN state = 'approved' AND holds_until > $2
                AND CASE WHEN $3 = 'mcp' THEN redeemed_mcp ELSE redeemed_reply END IS NULL THEN 1 ELSE 0 END AS live
         FROM requests WHERE id = $1 ORDER BY live DESC, round DESC LIMIT 1",
    );
    let channel = if channel == Channel::Mcp { "mcp" } else { "reply" };
    let Some(row) = find.bind(id).bind(now).bind(channel).fetch_optional(database).await? else { return Ok(None) };
    Ok(Some(match state(&row, now)? {
        RequestState::Approved if row.try_get::<i64, _>("live")? == 1 => State::Approved,
        RequestState::Approved | RequestState::Lapsed => State::Closed,
        RequestState::Pending => State::Pending,
        RequestState::Rejected => State::Rejected,
    }))
}

pub(super) fn read(row: &AnyRow, now: i64) -> Result<Request> {
    let mut redeemed = Vec::new();
    for (channel, column) in [(Channel::Reply, "redeemed_reply"), (Channel::Mcp, "redeemed_mcp")] {
        redeemed.extend(row.try_get::<Option<i64>, _>(column)?.map(|_| channel));
    }
    Ok(Request {
        id: row.try_get("id")?,
        round: row.try_get("round")?,
        state: state(row, now)?,
        asked_at: row.try_get("asked_at")?,
        closed_at: row.try_get("closed_at")?,
        decided_by: row.try_get("decided_by")?,
        envelope: row.try_get("envelope")?,
        redeemed,
        detail: detail(row)?,
    })
}

fn state(row: &AnyRow, now: i64) -> Result<RequestState> {
    Ok(match row.try_get("state")? {
        "approved" => RequestState::Approved,
        "rejected" => RequestState::Rejected,
        _ if row.try_get::<i64, _>("closed_at")? > now => RequestState::Pending,
        _ => RequestState::Lapsed,
    })
}
