//! The compact JWS (RFC 7515, with Ed25519 from RFC 8037) that carries a descriptor.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ed25519_compact::{PublicKey, SecretKey, Signature};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Claims, Fault};
use crate::typed;

const HEADER: &str = r#"{"alg":"EdDSA","typ":"remit-descriptor+jwt"}"#;
const TYPE: &str = "remit-descriptor+jwt";

/// Signs the claims as they are. Loading the result into a [`super::Store`] checks them.
pub fn sign(claims: &Claims, key: &SecretKey) -> String {
    // Claims hold only strings, numbers and maps with string keys, which always serialise.
    let payload = serde_json::to_vec(claims).unwrap_or_default();
    let signed = format!("{}.{}", BASE64.encode(HEADER), BASE64.encode(payload));
    let signature = BASE64.encode(key.sign(&signed, None));
    format!("{signed}.{signature}")
}

/// Reads a descriptor's claims without verifying its signature.
pub fn decode(descriptor: &str) -> Result<Claims, Fault> {
    Jws::parse(descriptor)?.claims()
}

/// A token whose header says that it is a descriptor.
pub(super) struct Jws<'a> {
    pub(super) payload: Vec<u8>,
    signed: &'a str,
    signature: Vec<u8>,
    critical: bool,
}

impl<'a> Jws<'a> {
    pub(super) fn parse(token: &'a str) -> Result<Self, Fault> {
        let token = token.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let bytes = |part| BASE64.decode(part).map_err(|_| Fault::Malformed);
        let (signed, signature) = token.rsplit_once('.').ok_or(Fault::Malformed)?;
        let (header, payload) = signed.split_once('.').ok_or(Fault::Malformed)?;
        let header: Header = typed::from_json(&bytes(header)?)
            .map_err(|_| Fault::Header("it must be a JSON object that gives each key once"))?;
        if header.alg.as_deref() != Some("EdDSA") {
            return Err(Fault::Header("alg must be EdDSA"));
        }
        let media_type = header.typ.unwrap_or_default().to_ascii_lowercase();
        if media_type.strip_prefix("application/").unwrap_or(&media_type) != TYPE {
            return Err(Fault::Header("typ must be remit-descriptor+jwt"));
        }
        Ok(Self { payload: bytes(payload)?, signed, signature: bytes(signature)?, critical: header.crit.is_some() })
    }

    pub(super) fn verify(&self, key: Option<&PublicKey>) -> Result<(), Fault> {
        let key = key.ok_or(Fault::NoKey)?;
        Signature::from_slice(&self.signature)
            .and_then(|signature| key.verify(self.signed, &signature))
            .map_err(|_| Fault::BadSignature)
    }

    pub(super) fn claims(&self) -> Result<Claims, Fault> {
        if self.critical {
            return Err(Fault::Header("crit asks for an unsupported extension"));
        }
        Ok(typed::from_json(&self.payload)?)
    }
}

/// Other parameters, such as `kid`, are ignored. None can select a key.
#[derive(Deserialize)]
struct Header {
    alg: Option<String>,
    typ: Option<String>,
    crit: Option<IgnoredAny>,
}
