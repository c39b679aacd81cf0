//! Signed statements of what an agent is for: their claims, their signature, and which one binds.

mod claims;

mod permit;
mod report;
mod store;
mod terms;

pub use claims::{AccessMode, Agent, Claims, Limit, Permit, UserTurns};

pub use report::{Report, Status};
pub(crate) use store::Binding;
pub use store::Store;
pub(crate) use terms::Terms;

use ed25519_compact::SecretKey;

use crate::jws::{self, Jws};
use crate::typed;

const TYPE: &str = "remit-descriptor+jwt";

/// Signs the claims as they are. Loading the result into a [`Store`] checks them.
pub fn sign(claims: &Claims, key: &SecretKey) -> String {
    jws::sign(TYPE, claims, key)
}

/// Reads a descriptor's claims without verifying its signature.
pub fn decode(descriptor: &str) -> Result<Claims, Fault> {
    Jws::parse(descriptor, TYPE)?.claims()
}

/// Why a descriptor can never bind under this config.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Fault {
    /// It is not three base64url parts.
    #[error("it is not a compact JWS (three base64url parts joined by dots); copy it again whole")]
    Malformed,
    /// Its JOSE header is not that of a descriptor.
    #[error("its header is wrong: {0}")]
    Header(&'static str),
    /// There is nothing to verify it with.
    #[error("there is no valid trusted_pubkey to verify it with")]
    NoKey,
    /// It was changed after signing, or signed by another key.
    #[error("bad signature: it was changed after signing, or the trusted key did not sign it")]
    BadSignature,
    /// A claim is unknown, repeated, missing or of the wrong type.
    #[error("its claims cannot be read: {}", .0.to_string().replace("unknown field", "unknown claim"))]
    Claims(#[from] typed::Error),
    /// A claim has a value that makes no sense.
    #[error("the claim {claim} {problem}")]
    Invalid {
        /// The path to the claim.
        claim: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// It names a class that is neither built in nor in the config.
    #[error("{claim} names the undefined class `{class}`; the defined ones are {defined}")]
    UndefinedClass {
        /// The class list.
        claim: &'static str,
        /// The name that it gives.
        class: String,
        /// The names that it could give.
        defined: String,
    },
}

impl Fault {
    fn invalid(claim: &str, problem: &'static str) -> Self {
        Self::Invalid { claim: crate::text::printable(claim, 200), problem }
    }
}
