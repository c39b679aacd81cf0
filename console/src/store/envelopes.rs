//! Granting, finding and revoking envelopes.

use remit_engine::approval::{self, Holder};
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{Row, query};

use super::{DAY, Store, Write, detail, key, requests};
use crate::failure::{Failure, Result};
use crate::model::{DEFAULT_ENVELOPE_SECONDS, Detail, Envelope, Envelopes, NewEnvelope};
use crate::news::News;
use crate::secrets::random;

const MAX_SECONDS: i64 = 90 * DAY;
/// Every proxy holds and verifies the whole list.
const MAX_LISTED: i64 = 1_000;
/// An expired one stays listed so long, as part of its agent's pattern.
const LISTED_SECONDS: i64 = DAY;

impl Store {
    pub async fn grant(&self, new: NewEnvelope, human: &str) -> Result<Envelope> {
        let mut write = self.write().await?;
        let envelope = write.add_envelope(new, human).await?;
        write.approve_covered(&envelope).await?;
        write.commit().await?;
        Ok(envelope)
    }

    /// Also ends the approvals that came from it.
    pub async fn revoke(&self, id: &str, human: &str) -> Result<Envelope> {
        let mut write = self.write().await?;
        let find = query("SELECT * FROM envelopes WHERE id = $1").bind(key(id)).fetch_optional(&mut *write.tx).await?;
        let mut envelope = read(&find.ok_or_else(|| Failure::missing("envelope"))?)?;
        if envelope.revoked_at.is_none() {
            (envelope.revoked_at, envelope.revoked_by) = (Some(write.now), Some(human.to_owned()));
            let revoke = query("UPDATE envelopes SET revoked_at = $2, revoked_by = $3 WHERE id = $1");
            revoke.bind(id).bind(write.now).bind(human).execute(&mut *write.tx).await?;
            let end = query("UPDATE requests SET holds_until = 0 WHERE envelope = $1 AND holds_until > $2");
            end.bind(id).bind(write.now).execute(&mut *write.tx).await?;
            write.audit(human, "envelope.revoked", &json!({"id": id})).await?;
            write.news.push(News::Envelopes);
        }
        write.commit().await?;
        Ok(envelope)
    }

    /// The live ones and those that ended in the last day, newest first.
    pub async fn envelopes(&self) -> Result<Envelopes> {
        let now = self.now();
        let list = query(
            "SELECT * FROM envelopes WHERE cosigner = $1 AND expires > $2 AND COALESCE(revoked_at, expires) > $2
             ORDER BY serial DESC",
        );
        let rows = list.bind(&self.cosigner).bind(now - LISTED_SECONDS).fetch_all(&self.db.readers).await?;
        Ok(Envelopes { envelopes: rows.iter().map(read).collect::<Result<_>>()?, now })
    }

    /// What the filter is given.
    pub async fn envelope_tokens(&self) -> Result<Vec<String>> {
        let list = query(
            "SELECT token FROM envelopes WHERE cosigner = $1 AND expires > $2 AND revoked_at IS NULL ORDER BY serial DESC",
        );
        let rows = list.bind(&self.cosigner).bind(self.now() - LISTED_SECONDS).fetch_all(&self.db.readers).await?;
        Ok(rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?)
    }
}

impl Write<'_> {
    pub(super) async fn add_envelope(&mut self, new: NewEnvelope, human: &str) -> Result<Envelope> {
        let seconds = i64::from(new.seconds.unwrap_or(DEFAULT_ENVELOPE_SECONDS));
        if !(1..=MAX_SECONDS).contains(&seconds) {
            return Err(Failure::invalid(format!("an envelope lasts from a second to {} days", MAX_SECONDS / DAY)));
        }
        let count = query("SELECT COUNT(*) FROM envelopes WHERE cosigner = $1 AND expires > $2 AND revoked_at IS NULL");
        let count = count.bind(&self.store.cosigner).bind(self.now).fetch_one(&mut *self.tx).await?;
        if count.try_get::<i64, _>(0)? >= MAX_LISTED {
            return Err(Failure::conflict(format!("{MAX_LISTED} envelopes are live, which is the most; revoke some")));
        }
        let envelope = Envelope {
            id: random()?.chars().take(16).collect(),
            agent: new.agent,
            end_user: new.end_user,
            grant: new.grant,
            granted_by: human.to_owned(),
            granted_at: self.now,
            expires: self.now + seconds,
            revoked_by: None,
            revoked_at: None,
        };
        let signed = approval::Envelope {
            id: envelope.id.clone(),
            holder: holder(&envelope),
            grant: envelope.grant.clone(),
            expires: envelope.expires.cast_unsigned(),
        };
        let insert = query(
            "INSERT INTO envelopes (serial, id, holder, cosigner, expires, token, detail)
             SELECT COALESCE(MAX(serial), 0) + 1, $1, $2, $3, $4, $5, $6 FROM envelopes",
        );
        (insert.bind(&envelope.id).bind(signed.holder.as_str()).bind(&self.store.cosigner).bind(envelope.expires))
            .bind(signed.sign(&self.store.key.sk))
            .bind(serde_json::to_string(&envelope)?)
            .execute(&mut *self.tx)
            .await?;
        self.audit(human, "envelope.granted", &serde_json::to_value(&envelope)?).await?;
        self.news.push(News::Envelopes);
        Ok(envelope)
    }

    /// Approves the pending requests that a new envelope covers.
    pub(super) async fn approve_covered(&mut self, envelope: &Envelope) -> Result<()> {
        let list =
            query("SELECT * FROM requests WHERE state = 'pending' AND closed_at > $1 AND (holder = $2 OR agent = $2)");
        for row in list.bind(self.now).bind(holder(envelope).as_str()).fetch_all(&mut *self.tx).await? {
            let request = requests::read(&row, self.now)?;
            if !request.detail.needs_human && envelope.grant.covers(&request.detail.footprint) {
                self.approve_by(envelope, &request.id, request.round).await?;
            }
        }
        Ok(())
    }

    /// Of the live envelopes that cover a call, the one that lasts longest.
    pub(super) async fn covering(&mut self, call: &Detail) -> Result<Option<Envelope>> {
        let mut list = query(
            "SELECT * FROM envelopes WHERE cosigner = $1 AND expires > $2 AND holder IN ($3, $4) AND revoked_at IS NULL
             ORDER BY expires DESC",
        );
        list = list.bind(&self.store.cosigner).bind(self.now);
        for end_user in [call.end_user.as_deref(), None] {
            list = list.bind(Holder::new(&call.agent.identity(), end_user).as_str());
        }
        for row in list.fetch_all(&mut *self.tx).await? {
            let envelope = read(&row)?;
            if envelope.grant.covers(&call.footprint) {
                return Ok(Some(envelope));
            }
        }
        Ok(None)
    }
}

fn holder(envelope: &Envelope) -> Holder {
    Holder::new(&envelope.agent.identity(), envelope.end_user.as_deref())
}

fn read(row: &AnyRow) -> Result<Envelope> {
    Ok(Envelope { revoked_at: row.try_get("revoked_at")?, revoked_by: row.try_get("revoked_by")?, ..detail(row)? })
}
