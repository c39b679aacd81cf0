//! The three things that the console signs. Times are seconds since the Unix epoch.

use ed25519_compact::SecretKey;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::ucan::{Ucan, capability, require};
use super::{Cosigner, Fingerprint, Footprint, Grant, Holder, Invalid};

const ENVELOPED: &str = "call/enveloped";
const ACTION: &str = "action/";
const RESOURCE: &str = "remit:resource/";
const LIST: &str = "envelopes/list";

/// Where a call is seen. An approval is redeemed once on each.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    /// In a model's reply.
    Reply,
    /// On its way to an MCP server.
    Mcp,
}

impl Channel {
    fn ability(self) -> &'static str {
        match self {
            Self::Reply => "call/reply",
            Self::Mcp => "call/mcp",
        }
    }
}

/// Leave to make one call once. It is signed when it is redeemed, over a nonce that the filter chose, so no filter
/// takes it a second time.
#[derive(Clone, Copy, Debug)]
pub struct Approval<'a> {
    /// Who may make the call.
    pub holder: &'a Holder,
    /// The call.
    pub call: &'a Fingerprint,
    /// Where.
    pub channel: Channel,
    /// The filter's challenge.
    pub nonce: &'a str,
    /// A live envelope covers the call too, which a high-risk call needs.
    pub enveloped: bool,
}

impl Approval<'_> {
    /// The token.
    pub fn sign(&self, expires: u64, key: &SecretKey) -> String {
        let cap = [capability(self.resource(), self.abilities())].into();
        Ucan::sign(self.holder.as_str(), expires, self.nonce, cap, key)
    }

    /// Checks that a token gives at least this, and returns when it expires.
    pub fn verify(&self, token: &str, cosigner: &Cosigner, now: u64) -> Result<u64, Invalid> {
        let ucan = Ucan::verify(token, cosigner)?;
        require(ucan.aud == self.holder.as_str(), Invalid::OtherHolder)?;
        require(self.abilities().all(|ability| ucan.can(&self.resource(), ability)), Invalid::OtherCall)?;
        ucan.answers(self.nonce, now).map(|()| ucan.exp)
    }

    fn resource(&self) -> String {
        format!("remit:call/{}", self.call.as_str())
    }

    fn abilities(&self) -> impl Iterator<Item = &'static str> {
        [self.channel.ability()].into_iter().chain(self.enveloped.then_some(ENVELOPED))
    }
}

/// Standing leave for a set of actions.
#[derive(Clone, Debug, PartialEq)]
pub struct Envelope {
    /// Names it in records and for revoking.
    pub id: String,
    /// A holder without an end user stands for the agent with any.
    pub holder: Holder,
    /// What it allows.
    pub grant: Grant,
    /// The first second in which it no longer does.
    pub expires: u64,
}

impl Envelope {
    /// The token.
    pub fn sign(&self, key: &SecretKey) -> String {
        let rules = self.grant.rules().map(|(pattern, effects)| {
            capability(format!("{RESOURCE}{pattern}"), effects.iter().map(|it| format!("{ACTION}{}", it.name())))
        });
        Ucan::sign(self.holder.as_str(), self.expires, &self.id, rules.collect(), key)
    }

    /// Reads a token, whether or not it has expired.
    pub fn verify(token: &str, cosigner: &Cosigner) -> Result<Self, Invalid> {
        let ucan = Ucan::verify(token, cosigner)?;
        let rules = ucan.cap.iter().map(|(resource, abilities)| {
            let effects = abilities.keys().map(|ability| ability.strip_prefix(ACTION)?.parse().ok());
            Some((resource.strip_prefix(RESOURCE)?.to_owned(), effects.collect::<Option<_>>()?))
        });
        let grant = rules.collect::<Option<Vec<_>>>().and_then(|rules| Grant::new(rules).ok());
        Ok(Self { id: ucan.nnc, holder: Holder(ucan.aud), grant: grant.ok_or(Invalid::Malformed)?, expires: ucan.exp })
    }

    /// Whether it is live and allows all that a call does.
    pub fn covers(&self, footprint: &Footprint, now: u64) -> bool {
        now < self.expires && self.grant.covers(footprint)
    }
}

/// The console's word that these are its envelopes now, so that an old list cannot bring back a revoked one.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// [`Listing::version`] of the tokens.
    pub version: &'a str,
    /// The filter's challenge.
    pub nonce: &'a str,
}

impl Listing<'_> {
    /// A SHA-256 of the tokens in their order, in hex.
    pub fn version(tokens: &[String]) -> String {
        let mut hash = Sha256::new();
        tokens.iter().for_each(|token| hash.update(Sha256::digest(token)));
        hex::encode(hash.finalize())
    }

    /// The token.
    pub fn sign(&self, expires: u64, key: &SecretKey) -> String {
        Ucan::sign("did:remit:filter", expires, self.nonce, [capability(self.resource(), [LIST])].into(), key)
    }

    /// Checks that a token says this.
    pub fn verify(&self, token: &str, cosigner: &Cosigner, now: u64) -> Result<(), Invalid> {
        let ucan = Ucan::verify(token, cosigner)?;
        require(ucan.can(&self.resource(), LIST), Invalid::OtherCall)?;
        ucan.answers(self.nonce, now)
    }

    fn resource(&self) -> String {
        format!("remit:envelopes/{}", self.version)
    }
}
