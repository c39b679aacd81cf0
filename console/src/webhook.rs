//! Announces new requests. A message has no arguments, no secret and no way to approve.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;
use tokio::sync::Semaphore;

use crate::WebUrl;
use crate::failure::log;
use crate::model::Detail;

/// The seconds before each attempt.
const DELAYS: [u64; 4] = [0, 1, 5, 25];
const TIMEOUT: Duration = Duration::from_secs(4);
const MAX_UNDELIVERED: usize = 1024;
const MAX_SENDING: usize = 4;

pub struct Webhook {
    target: WebUrl,
    secret: String,
    page: String,
    client: ureq::Agent,
    undelivered: Arc<Semaphore>,
    sending: Semaphore,
}

impl Webhook {
    pub fn new(target: WebUrl, secret: String, page: &str) -> Arc<Self> {
        let client = target.client(TIMEOUT);
        Arc::new(Self {
            target,
            secret,
            page: format!("{page}/"),
            client,
            undelivered: Arc::new(Semaphore::new(MAX_UNDELIVERED)),
            sending: Semaphore::new(MAX_SENDING),
        })
    }

    /// Returns at once.
    pub fn announce(self: &Arc<Self>, id: &str, call: &Detail, now: i64) {
        let Ok(place) = self.undelivered.clone().try_acquire_owned() else {
            return log(format_args!("the webhook is {MAX_UNDELIVERED} messages behind, so {id} is not announced"));
        };
        let (agent, tool) = (inert(&call.agent.agent_type), inert(&call.tool));
        let message = json!({
            "event": "request.created",
            "text": format!("Remit: {agent} is waiting for approval to call {tool} (request {id}). {}", self.page),
            "mrkdwn": false,
            "id": id,
            "asked_at": now,
            "agent": call.agent,
            "tool": tool,
            "reasons": call.reasons,
            "risk": call.risk,
            "url": self.page,
        });
        let (webhook, id) = (self.clone(), id.to_owned());
        tokio::spawn(async move {
            if let Err(error) = webhook.deliver(message.to_string()).await {
                log(format_args!("the webhook did not take {id}: {error}"));
            }
            drop(place);
        });
    }

    async fn deliver(self: Arc<Self>, body: String) -> Result<()> {
        let mut outcome = Ok(());
        for delay in DELAYS {
            tokio::time::sleep(Duration::from_secs(delay)).await;
            let _turn = self.sending.acquire().await?;
            let (webhook, body) = (self.clone(), body.clone());
            outcome = tokio::task::spawn_blocking(move || webhook.send(&body)).await?;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    fn send(&self, body: &str) -> Result<()> {
        let signature = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes())?.chain_update(body).finalize();
        let request = self.client.post(&self.target.0).content_type("application/json");
        let request = request.header("x-remit-signature", format!("sha256={}", hex::encode(signature.into_bytes())));
        let status = request.send(body)?.status();
        ensure!(status.is_success(), "it answered {status}");
        Ok(())
    }
}

/// A name that no chat client reads as a link, a mention or markup.
fn inert(name: &str) -> String {
    name.chars().take(64).map(|it| if it.is_ascii_alphanumeric() || it == '-' { it } else { '_' }).collect()
}
