//! The two parties to a token.

use std::fmt;
use std::str::FromStr;

use ed25519_compact::PublicKey;
use sha2::{Digest, Sha256};

use super::Fingerprint;
use crate::Identity;

const DID_KEY: &str = "did:key:z";
/// The multicodec prefix of an Ed25519 public key.
const ED25519: [u8; 2] = [0xed, 0x01];

/// The console's public key, written as a `did:key`.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Cosigner(pub PublicKey);

/// A text that is not a cosigner's key.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[error("expected the did:key that `remit serve` prints, which starts with did:key:z6Mk")]
pub struct NotDidKey;

impl FromStr for Cosigner {
    type Err = NotDidKey;

    fn from_str(typed: &str) -> Result<Self, NotDidKey> {
        let mut bytes = [0; ED25519.len() + PublicKey::BYTES];
        let digits = typed.trim().strip_prefix(DID_KEY).ok_or(NotDidKey)?;
        let length = bs58::decode(digits).onto(&mut bytes).map_err(|_| NotDidKey)?;
        let key = bytes.get(..length).and_then(|bytes| PublicKey::from_slice(bytes.strip_prefix(&ED25519)?).ok());
        key.filter(|key| key.validate().is_ok()).map(Self).ok_or(NotDidKey)
    }
}

impl fmt::Display for Cosigner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{DID_KEY}{}", bs58::encode([&ED25519[..], &self.0[..]].concat()).into_string())
    }
}

/// Whom a token is for. Agents have no keys, so the DID is a hash of what the proxy knows about the caller.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Holder(pub(super) String);

impl Holder {
    /// An agent, acting for this end user if the operator splits sessions by one.
    pub fn new(agent: &Identity, end_user: Option<&str>) -> Self {
        let fields = serde_json::json!([agent.agent_type(), agent.subject(), end_user]);
        Self(format!("did:remit:{}", hex::encode(Sha256::digest(fields.to_string()))))
    }

    /// The DID.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id of this holder's request to make a call: 32 hex digits, the same on every proxy and at every retry.
    pub fn request_id(&self, call: &Fingerprint) -> String {
        let digest = Sha256::new().chain_update(&self.0).chain_update(call.as_str()).finalize();
        hex::encode(digest.first_chunk::<16>().copied().unwrap_or_default())
    }
}
