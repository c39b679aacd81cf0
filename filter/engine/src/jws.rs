//! The compact JWS (RFC 7515, with Ed25519 from RFC 8037) that carries descriptors and approvals.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use ed25519_compact::{PublicKey, SecretKey, Signature};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::descriptor::Fault;
use crate::typed;

pub(crate) fn sign(media_type: &str, claims: &impl Serialize, key: &SecretKey) -> String {
    let header = format!(r#"{{"alg":"EdDSA","typ":"{media_type}"}}"#);
    // Claims hold only strings, numbers and maps with string keys, which always serialise.
    let payload = serde_json::to_vec(claims).unwrap_or_default();
    let signed = format!("{}.{}", BASE64.encode(header), BASE64.encode(payload));
    let signature = BASE64.encode(key.sign(&signed, None));
    format!("{signed}.{signature}")
}

/// A token whose header names the expected type.
pub(crate) struct Jws<'a> {
    pub(crate) payload: Vec<u8>,
    signed: &'a str,
    signature: Vec<u8>,
    critical: bool,
}

impl<'a> Jws<'a> {
    pub(crate) fn parse(token: &'a str, expected_type: &str) -> Result<Self, Fault> {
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
        if !media_type.strip_prefix("application/").unwrap_or(&media_type).eq_ignore_ascii_case(expected_type) {
            return Err(Fault::Header("typ must be remit-descriptor+jwt"));
        }
        Ok(Self { payload: bytes(payload)?, signed, signature: bytes(signature)?, critical: header.crit.is_some() })
    }

    pub(crate) fn verify(&self, key: &PublicKey) -> Result<(), Fault> {
        Signature::from_slice(&self.signature)
            .and_then(|signature| key.verify(self.signed, &signature))
            .map_err(|_| Fault::BadSignature)
    }

    pub(crate) fn claims<T: DeserializeOwned>(&self) -> Result<T, Fault> {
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
