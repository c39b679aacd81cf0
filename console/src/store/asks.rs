//! What happens when the filter asks about a call.

use axum::http::StatusCode;
use remit_engine::Call;
use remit_engine::approval::{Channel, Fingerprint, Holder};
use remit_json::Document;
use remit_protocol::{Ask, Standing, State};
use sqlx::{Row, query};

use super::requests::{latest, standing_of};
use super::{MINUTE, Store, Write, key};
use crate::failure::{Failure, Result};
use crate::model::{Detail, RequestState};
use crate::news::News;
use crate::secrets::hash;

const OPEN_SECONDS: i64 = 15 * MINUTE;
/// How much of the arguments a list shows.
const PREVIEW_BYTES: usize = 4096;
const MAX_DEPTH: usize = 1024;
const MIB: i64 = 1 << 20;
/// How many requests may be open, and with how many bytes.
const CAPS: [(&str, i64, i64); 3] =
    [("this session", 32, 96 * MIB), ("this agent", 2_000, 512 * MIB), ("the console", 10_000, 2048 * MIB)];

/// An [`Ask`], with all that follows from it.
pub struct Question {
    pub id: String,
    pub detail: Detail,
    holder: Holder,
    agent: Holder,
    session: String,
    fingerprint: Fingerprint,
    on_server: Fingerprint,
    /// The arguments, if the detail has only their start.
    whole: Option<String>,
    wait_seconds: i64,
}

impl Question {
    pub fn new(Ask { call: mut asked, session, wait_seconds }: Ask) -> Result<Self> {
        let document = Document::parse(asked.arguments.as_bytes(), MAX_DEPTH)
            .map_err(|error| Failure::invalid(format!("the arguments cannot be read: {error}")))?;
        if asked.footprint.touches().next().is_none() {
            return Err(Failure::invalid("the footprint is empty, so every envelope would cover it"));
        }
        let call = Call { name: &asked.tool, arguments: document.root() };
        let (fingerprint, on_server) = (Fingerprint::of(&call), Fingerprint::on_server(&call));
        let holder = Holder::new(&asked.agent.identity(), asked.end_user.as_deref());
        let argument_bytes = asked.arguments.len();
        let preview = asked.arguments.split_at(asked.arguments.floor_char_boundary(PREVIEW_BYTES)).0.to_owned();
        let whole = Some(std::mem::replace(&mut asked.arguments, preview)).filter(|_| argument_bytes > PREVIEW_BYTES);
        Ok(Self {
            id: holder.request_id(&fingerprint),
            agent: Holder::new(&asked.agent.identity(), None),
            session: hash(&format!("{} {}", holder.as_str(), session)),
            holder,
            fingerprint,
            on_server,
            wait_seconds: wait_seconds.min(remit_protocol::MAX_WAIT_SECONDS).cast_signed(),
            detail: Detail { call: asked, clipped: whole.is_some(), argument_bytes },
            whole,
        })
    }
}

impl Store {
    /// Where the call stands, and whether that took a new request to a human.
    pub async fn ask(&self, question: &mut Question) -> Result<(Standing, bool)> {
        let mut write = self.write().await?;
        let asked = write.ask(question).await?;
        write.commit().await?;
        Ok(asked)
    }

    pub async fn standing(&self, id: &str, channel: Channel) -> Result<Standing> {
        let state = standing_of(&self.db.readers, key(id), channel, self.now()).await?;
        Ok(Standing { id: id.to_owned(), state: state.ok_or_else(|| Failure::missing("request"))? })
    }
}

impl Write<'_> {
    async fn ask(&mut self, question: &mut Question) -> Result<(Standing, bool)> {
        let id = question.id.clone();
        let answer = |state, is_new| Ok((Standing { id: id.clone(), state }, is_new));
        if question.detail.needs_human {
            self.end_approvals_by_envelopes(question).await?;
        }
        if let Some(id) = self.live_approval(question).await? {
            return Ok((Standing { id, state: State::Approved }, false));
        }

        let last = latest(&mut *self.tx, &id, self.now).await?;
        let next_round = last.as_ref().map_or(1, |last| last.round + 1);
        let open = last.filter(|last| last.state == RequestState::Pending);
        // All who wait on one id get the same answer, so it must do for the strictest of them.
        if let Some(open) = &open {
            question.detail.call.needs_human |= open.detail.needs_human;
            question.detail.call.needs_envelope |= open.detail.needs_envelope;
        }
        let envelope = match question.detail.needs_human {
            true => None,
            false => self.covering(&question.detail).await?,
        };
        let needs = |detail: &Detail| (detail.needs_human, detail.needs_envelope);
        let round = match open {
            Some(open) if needs(&open.detail) == needs(&question.detail) => open.round,
            // The human must see the graver reasons, so a decision on the old round no longer applies.
            Some(open) => {
                let restate = query("UPDATE requests SET round = round + 1, detail = $3 WHERE id = $1 AND round = $2");
                let detail = serde_json::to_string(&question.detail)?;
                restate.bind(&id).bind(open.round).bind(detail).execute(&mut *self.tx).await?;
                self.news.push(News::Page);
                next_round
            }
            None if envelope.is_some() => self.insert(question, next_round, false).await?,
            None if self.is_rejected(&id).await? => return answer(State::Rejected, false),
            None => return self.insert(question, next_round, true).await.and_then(|_| answer(State::Pending, true)),
        };
        if let Some(envelope) = envelope {
            self.approve_by(&envelope, &id, round).await?;
            return answer(State::Approved, false);
        }
        let extend = query("UPDATE requests SET closed_at = $3 WHERE id = $1 AND round = $2 AND closed_at < $3");
        extend.bind(&id).bind(round).bind(self.lapses_at(question)).execute(&mut *self.tx).await?;
        answer(State::Pending, false)
    }

    /// A redemption does not say what its call needs, so nothing weaker may be left for it to take.
    async fn end_approvals_by_envelopes(&mut self, question: &Question) -> Result<()> {
        let end = query(
            "UPDATE requests SET holds_until = $4 WHERE (id = $1 OR holder = $2 AND on_server = $3)
             AND state = 'approved' AND decided_by IS NULL AND holds_until > $4",
        );
        let end = end.bind(&question.id).bind(question.holder.as_str()).bind(question.fingerprint.as_str());
        end.bind(self.now).execute(&mut *self.tx).await?;
        Ok(())
    }

    /// The id of an approval that this call can redeem.
    async fn live_approval(&mut self, question: &Question) -> Result<Option<String>> {
        let find = match question.detail.channel {
            Channel::Reply => query(
                "SELECT id FROM requests WHERE id = $1 AND state = 'approved' AND holds_until > $2
                 AND redeemed_reply IS NULL LIMIT 1",
            )
            .bind(&question.id)
            .bind(self.now),
            Channel::Mcp => query(
                "SELECT id FROM requests WHERE (id = $1 OR holder = $3 AND on_server = $4)
                 AND state = 'approved' AND holds_until > $2 AND redeemed_mcp IS NULL ORDER BY holds_until LIMIT 1",
            )
            .bind(&question.id)
            .bind(self.now)
            .bind(question.holder.as_str())
            .bind(question.fingerprint.as_str()),
        };
        Ok(find.fetch_optional(&mut *self.tx).await?.map(|row| row.try_get(0)).transpose()?)
    }

    async fn is_rejected(&mut self, id: &str) -> Result<bool> {
        let find = query("SELECT 1 FROM requests WHERE id = $1 AND state = 'rejected' AND holds_until > $2");
        Ok(find.bind(id).bind(self.now).fetch_optional(&mut *self.tx).await?.is_some())
    }

    /// Adds a pending round. Only one that a human will see counts against the caps and keeps its whole arguments.
    async fn insert(&mut self, question: &mut Question, round: i64, is_for_human: bool) -> Result<i64> {
        let detail = serde_json::to_string(&question.detail)?;
        let whole = question.whole.take().filter(|_| is_for_human);
        let bytes = i64::try_from(detail.len() + whole.as_ref().map_or(0, String::len))?;
        if is_for_human {
            self.check_caps(question, bytes).await?;
        }
        let insert = query(
            "INSERT INTO requests (serial, id, round, holder, agent, session, fingerprint, on_server, bytes, state,
                                   asked_at, closed_at, detail)
             SELECT COALESCE(MAX(serial), 0) + 1, $1, $2, $3, $4, $5, $6, $7, $8, 'pending', $9, $10, $11 FROM requests",
        );
        (insert.bind(&question.id).bind(round).bind(question.holder.as_str()).bind(question.agent.as_str()))
            .bind(&question.session)
            .bind(question.fingerprint.as_str())
            .bind(question.on_server.as_str())
            .bind(bytes)
            .bind(self.now)
            .bind(self.lapses_at(question))
            .bind(detail)
            .execute(&mut *self.tx)
            .await?;
        if let Some(whole) = whole {
            let keep = query("INSERT INTO arguments (id, json) VALUES ($1, $2) ON CONFLICT DO NOTHING");
            keep.bind(&question.id).bind(whole).execute(&mut *self.tx).await?;
        }
        self.news.push(News::Page);
        Ok(round)
    }

    async fn check_caps(&mut self, question: &Question, bytes: i64) -> Result<()> {
        let totals = query(
            "SELECT COUNT(*) FILTER (WHERE session = $1), CAST(SUM(bytes) FILTER (WHERE session = $1) AS BIGINT),
                    COUNT(*) FILTER (WHERE agent = $2), CAST(SUM(bytes) FILTER (WHERE agent = $2) AS BIGINT),
                    COUNT(*), CAST(SUM(bytes) AS BIGINT)
             FROM requests WHERE state = 'pending' AND closed_at > $3",
        );
        let totals = totals.bind(&question.session).bind(question.agent.as_str()).bind(self.now);
        let totals = totals.fetch_one(&mut *self.tx).await?;
        for (position, (whose, max_count, max_bytes)) in CAPS.into_iter().enumerate() {
            let count: i64 = totals.try_get(2 * position)?;
            let held: Option<i64> = totals.try_get(2 * position + 1)?;
            if count >= max_count || held.unwrap_or(0) + bytes > max_bytes {
                let message = format!("{whose} may have {max_count} open requests of {} MiB in all", max_bytes / MIB);
                return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, message));
            }
        }
        Ok(())
    }

    fn lapses_at(&self, question: &Question) -> i64 {
        self.now + OPEN_SECONDS.max(question.wait_seconds)
    }
}
