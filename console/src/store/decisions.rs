//! Approving and rejecting.

use remit_engine::approval::Grant;
use remit_protocol::AskedCall;
use serde_json::json;
use sqlx::query;

use super::requests::{latest, read};
use super::{MINUTE, Store, Write, key};
use crate::failure::{Failure, Result};
use crate::model::{Decision, Envelope, NewEnvelope, Remember, Request, RequestState};
use crate::news::News;

/// How long an approval can be redeemed.
const APPROVAL_SECONDS: i64 = 10 * MINUTE;
/// How long a rejection answers the same call without a human.
const REJECTION_SECONDS: i64 = MINUTE;

struct Ruling<'a> {
    state: &'static str,
    seconds: i64,
    human: Option<&'a str>,
    envelope: Option<&'a str>,
}

impl Store {
    pub async fn approve(&self, id: &str, decision: Decision, human: &str) -> Result<Request> {
        let mut write = self.write().await?;
        let request = write.open_round(id, decision.round).await?;
        let envelope = match decision.remember {
            Some(remember) => Some(write.add_envelope(envelope_for(request.detail.call, remember)?, human).await?),
            None if request.detail.needs_envelope => {
                return Err(Failure::invalid("this call needs an envelope, so only approve and remember can pass it"));
            }
            None => None,
        };
        let made = envelope.as_ref().map(|envelope| envelope.id.as_str());
        let ruling = Ruling { state: "approved", seconds: APPROVAL_SECONDS, human: Some(human), envelope: made };
        let request = write.rule(id, decision.round, ruling).await?;
        if let Some(envelope) = &envelope {
            write.approve_covered(envelope).await?;
        }
        write.commit().await?;
        Ok(request)
    }

    pub async fn reject(&self, id: &str, decision: Decision, human: &str) -> Result<Request> {
        if decision.remember.is_some() {
            return Err(Failure::invalid("only an approval can be remembered"));
        }
        let mut write = self.write().await?;
        write.open_round(id, decision.round).await?;
        let ruling = Ruling { state: "rejected", seconds: REJECTION_SECONDS, human: Some(human), envelope: None };
        let request = write.rule(id, decision.round, ruling).await?;
        write.commit().await?;
        Ok(request)
    }
}

impl Write<'_> {
    /// An approval by an envelope does not outlast it.
    pub(super) async fn approve_by(&mut self, envelope: &Envelope, id: &str, round: i64) -> Result<()> {
        let seconds = APPROVAL_SECONDS.min(envelope.expires - self.now);
        self.rule(id, round, Ruling { state: "approved", seconds, human: None, envelope: Some(&envelope.id) }).await?;
        Ok(())
    }

    async fn open_round(&mut self, id: &str, round: i64) -> Result<Request> {
        let request = latest(&mut *self.tx, key(id), self.now).await?.ok_or_else(|| Failure::missing("request"))?;
        let decider = request.decided_by.as_deref().unwrap_or("an envelope");
        Err(Failure::conflict(match request.state {
            _ if request.round != round => format!("this call is in round {}, not {round}; look again", request.round),
            RequestState::Pending => return Ok(request),
            RequestState::Approved => format!("{decider} has already approved this request"),
            RequestState::Rejected => format!("{decider} has already rejected this request"),
            RequestState::Lapsed => "this request has lapsed; the agent can ask again".into(),
        }))
    }

    async fn rule(&mut self, id: &str, round: i64, ruling: Ruling<'_>) -> Result<Request> {
        let update = query(
            "UPDATE requests SET state = $3, closed_at = $4, holds_until = $5, decided_by = $6, envelope = $7
             WHERE id = $1 AND round = $2 RETURNING *",
        );
        let update = update.bind(id).bind(round).bind(ruling.state).bind(self.now).bind(self.now + ruling.seconds);
        let row = update.bind(ruling.human).bind(ruling.envelope).fetch_one(&mut *self.tx).await?;
        let request = read(&row, self.now)?;
        if let Some(human) = ruling.human {
            let detail = json!({"id": id, "round": round, "tool": request.detail.tool});
            self.audit(human, &format!("request.{}", ruling.state), &detail).await?;
        }
        self.news.push(News::Decided(id.to_owned()));
        Ok(request)
    }
}

fn envelope_for(call: AskedCall, remember: Remember) -> Result<NewEnvelope> {
    let grant = match remember.grant {
        Some(grant) => grant,
        // The agent chose these names, and a `*` among them would widen its own grant.
        None if call.footprint.0.keys().any(|name| name.contains('*')) => {
            return Err(Failure::invalid("a resource of this call has a *, which is a wildcard; give the patterns"));
        }
        None => Grant::new(call.footprint.0.clone()).map_err(Failure::invalid)?,
    };
    if !grant.covers(&call.footprint) {
        return Err(Failure::invalid("these patterns do not cover all that the call does"));
    }
    Ok(NewEnvelope { agent: call.agent, end_user: call.end_user, grant, seconds: remember.seconds })
}
