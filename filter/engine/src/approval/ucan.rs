//! UCAN 0.10 as a JWT, issued by the cosigner itself. No delegation is accepted.

use std::collections::BTreeMap;

use ed25519_compact::SecretKey;
use serde::{Deserialize, Serialize};

use super::Cosigner;
use crate::jws::{self, Jws};

const TYPE: &str = "JWT";
const VERSION: &str = "0.10.0";

/// Resources, each with its abilities.
pub(super) type Capabilities = BTreeMap<String, BTreeMap<String, [NoCaveat; 1]>>;

/// The empty caveat. A token with any other is not read.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NoCaveat {}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Ucan {
    ucv: String,
    iss: String,
    pub(super) aud: String,
    pub(super) exp: u64,
    pub(super) nnc: String,
    pub(super) cap: Capabilities,
}

/// Why a token unlocks nothing.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Invalid {
    /// It is not a UCAN of the expected kind.
    #[error("the token is malformed")]
    Malformed,
    /// Another key signed it, or it was changed.
    #[error("the token is not signed by console.cosigner")]
    Forged,
    /// Its time has passed.
    #[error("the token has expired")]
    Expired,
    /// It is for another agent or end user.
    #[error("the token is for another agent")]
    OtherHolder,
    /// It is for something else.
    #[error("the token is for another call")]
    OtherCall,
    /// It answers an earlier challenge.
    #[error("the token is a replay")]
    Replayed,
}

impl Ucan {
    pub(super) fn sign(aud: &str, exp: u64, nnc: &str, cap: Capabilities, key: &SecretKey) -> String {
        let iss = Cosigner(key.public_key()).to_string();
        jws::sign(TYPE, &Self { ucv: VERSION.into(), iss, aud: aud.into(), exp, nnc: nnc.into(), cap }, key)
    }

    pub(super) fn verify(token: &str, cosigner: &Cosigner) -> Result<Self, Invalid> {
        let jws = Jws::parse(token, TYPE).map_err(|_| Invalid::Malformed)?;
        jws.verify(&cosigner.0).map_err(|_| Invalid::Forged)?;
        let ucan: Self = jws.claims().map_err(|_| Invalid::Malformed)?;
        require(ucan.ucv == VERSION, Invalid::Malformed)?;
        require(ucan.iss.parse() == Ok(*cosigner), Invalid::Forged)?;
        Ok(ucan)
    }

    /// Checks that it was made just now, in answer to this challenge.
    pub(super) fn answers(&self, nonce: &str, now: u64) -> Result<(), Invalid> {
        require(now < self.exp, Invalid::Expired)?;
        require(self.nnc == nonce, Invalid::Replayed)
    }

    pub(super) fn can(&self, resource: &str, ability: &str) -> bool {
        self.cap.get(resource).is_some_and(|abilities| abilities.contains_key(ability))
    }
}

pub(super) fn capability<A: Into<String>>(
    resource: String,
    abilities: impl IntoIterator<Item = A>,
) -> (String, BTreeMap<String, [NoCaveat; 1]>) {
    (resource, abilities.into_iter().map(|ability| (ability.into(), [NoCaveat {}])).collect())
}

pub(super) fn require(holds: bool, otherwise: Invalid) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(otherwise) }
}
