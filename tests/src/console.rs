//! A scripted console and coherence model, which answer the module's callouts on either host.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
use ed25519_compact::{KeyPair, Seed};
use remit_engine::approval::{Approval, Channel, Cosigner, Envelope, Fingerprint, Holder, Listing};
use remit_engine::{Call, Identity};
use remit_json::Document;
use remit_protocol::{Ask, Envelopes, Message, Poll, Redeem, Redeemed, Standing, State, Watch};
use serde_json::{Value, json};

use crate::agent;

pub const CLUSTER: &str = "remit-console";
const SECRET: &str = "dummy-secret";

/// The filter's credential, and the model's key.
pub(crate) fn environment() -> Vec<(String, String)> {
    [remit_protocol::CREDENTIAL_VARIABLE, "ANTHROPIC_API_KEY"].map(|name| (name.to_owned(), SECRET.to_owned())).into()
}

/// Clones are one console.
#[derive(Clone, Debug, Default)]
pub struct Console(Arc<Mutex<Script>>);

#[derive(Debug, Default)]
pub struct Script {
    pub human: Human,
    pub token: Token,
    /// Every callout gets this status.
    pub broken: Option<u16>,
    /// Whether approvals say that an envelope covers the call.
    pub remembers: bool,
    pub envelopes: Vec<Envelope>,
    /// What the model says; `None` for silence.
    pub model_says: Option<String>,
    pub asks: Vec<Ask>,
    pub redeemed: HashSet<(String, Channel)>,
    pub model_heard: Vec<Value>,
    last_token: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Human {
    #[default]
    Approves,
    Rejects,
    /// Approves the calls of this tool, and rejects the rest.
    ApprovesOnly(&'static str),
    IsAway,
}

/// What a redemption is answered with.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub enum Token {
    #[default]
    Sound,
    Replayed,
    Expired,
    Forged,
    OtherAgent,
    OtherCall,
    OtherChannel,
    Envelope,
}

impl PartialEq for Console {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Console {}

impl Console {
    /// The `console` section of a config.
    pub fn section() -> Value {
        json!({"cluster": CLUSTER, "cosigner": Cosigner(key(8).pk).to_string()})
    }

    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The status and body for a callout, or `None` while it is to wait. `waited` is how many seconds it has, and is
    /// `None` when it has just come.
    pub(crate) fn answer(
        &self,
        path: &str,
        secret: &str,
        body: &[u8],
        waited: Option<u64>,
    ) -> Result<Option<(u16, String)>> {
        let script = &mut *self.script();
        if let Some(status) = script.broken.or((!secret.ends_with(SECRET)).then_some(401)) {
            return Ok(Some((status, String::new())));
        }
        let is_over = |wait| waited.unwrap_or(0) >= wait;
        let answer = match path {
            Ask::PATH => {
                let ask: Ask = serde_json::from_slice(body)?;
                let (id, channel, wait) = (request_id(&ask)?, ask.call.channel, ask.wait_seconds);
                script.asks.extend(waited.is_none().then_some(ask));
                script.standing(id, channel, is_over(wait))?
            }
            Poll::PATH => {
                let poll: Poll = serde_json::from_slice(body)?;
                script.standing(poll.id, poll.channel, is_over(poll.wait_seconds))?
            }
            Redeem::PATH => match script.redeem(&serde_json::from_slice(body)?)? {
                Some(token) => Some(json!(Redeemed { token })),
                None => return Ok(Some((409, String::new()))),
            },
            Watch::PATH => {
                let watch: Watch = serde_json::from_slice(body)?;
                script.list(&watch, is_over(watch.wait_seconds))
            }
            _ => {
                script.model_heard.extend(waited.is_none().then(|| serde_json::from_slice(body)).transpose()?);
                script.model_says.as_ref().map(|text| json!({"content": [{"type": "text", "text": text}]}))
            }
        };
        Ok(answer.map(|json| (200, json.to_string())))
    }
}

impl Script {
    fn ask(&self, id: &str) -> Result<&Ask> {
        self.asks.iter().rfind(|ask| request_id(ask).is_ok_and(|known| known == id)).context("no such request")
    }

    fn standing(&self, id: String, channel: Channel, is_over: bool) -> Result<Option<Value>> {
        let state = match self.human {
            Human::IsAway if !is_over => return Ok(None),
            Human::IsAway => State::Pending,
            Human::Rejects => State::Rejected,
            Human::ApprovesOnly(tool) if self.ask(&id)?.call.tool != tool => State::Rejected,
            _ if self.redeemed.contains(&(id.clone(), channel)) => State::Closed,
            _ => State::Approved,
        };
        Ok(Some(json!(Standing { id, state })))
    }

    fn redeem(&mut self, redeem: &Redeem) -> Result<Option<String>> {
        let ask = self.ask(&redeem.id)?;
        let (holder, stranger) = (holder(ask), Holder::new(&Identity::new(agent::TYPE, "/bin/other"), None));
        let other_call = fingerprint(&ask.call.tool, "{}")?;
        let Redeem { call, channel, nonce, .. } = redeem;
        let sound = Approval { holder: &holder, call, channel: *channel, nonce, enveloped: self.remembers };
        let (later, cosigner) = (agent::now() + 600, key(8).sk);
        let token = match self.token {
            Token::Sound => sound.sign(later, &cosigner),
            Token::Replayed => self.last_token.clone().context("no token has been issued")?,
            Token::Expired => sound.sign(agent::now() - 60, &cosigner),
            Token::Forged => sound.sign(later, &key(7).sk),
            Token::OtherAgent => Approval { holder: &stranger, ..sound }.sign(later, &cosigner),
            Token::OtherCall => Approval { call: &other_call, ..sound }.sign(later, &cosigner),
            Token::OtherChannel => {
                let channel = if *channel == Channel::Mcp { Channel::Reply } else { Channel::Mcp };
                Approval { channel, ..sound }.sign(later, &cosigner)
            }
            Token::Envelope => {
                Envelope { id: nonce.clone(), ..envelope(json!({"**": ["network-egress"]}))? }.sign(&cosigner)
            }
        };
        self.last_token = Some(token.clone());
        Ok(self.redeemed.insert((redeem.id.clone(), *channel)).then_some(token))
    }

    fn list(&self, watch: &Watch, is_over: bool) -> Option<Value> {
        let cosigner = key(8).sk;
        let tokens: Vec<_> = self.envelopes.iter().map(|envelope| envelope.sign(&cosigner)).collect();
        let version = Listing::version(&tokens);
        let is_news = watch.known.as_ref() != Some(&version);
        (is_news || is_over).then(|| {
            let proof = Listing { version: &version, nonce: &watch.nonce }.sign(u64::from(u32::MAX), &cosigner);
            json!(Envelopes { tokens: is_news.then_some(tokens), proof })
        })
    }
}

/// An hour's envelope for the stories' agent.
pub fn envelope(grant: Value) -> Result<Envelope> {
    let holder = Holder::new(&Identity::new(agent::TYPE, agent::SUBJECT), None);
    Ok(Envelope { id: "standing".into(), holder, grant: serde_json::from_value(grant)?, expires: agent::now() + 3600 })
}

pub fn request_id(ask: &Ask) -> Result<String> {
    Ok(holder(ask).request_id(&fingerprint(&ask.call.tool, &ask.call.arguments)?))
}

fn holder(ask: &Ask) -> Holder {
    Holder::new(&ask.call.agent.identity(), ask.call.end_user.as_deref())
}

fn fingerprint(name: &str, arguments: &str) -> Result<Fingerprint> {
    Ok(Fingerprint::of(&Call { name, arguments: Document::parse(arguments.as_bytes(), 128)?.root() }))
}

/// 7 is the issuer's, and 8 the cosigner's.
fn key(seed: u8) -> KeyPair {
    KeyPair::from_seed(Seed::new([seed; Seed::BYTES]))
}
