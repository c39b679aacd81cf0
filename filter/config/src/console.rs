//! The `console` section.

use ed25519_compact::PublicKey;
use remit_engine::approval::Cosigner;
use serde::Deserialize;

use crate::Error;

/// Envoy Gateway's buffer, the smallest in common use.
pub const DEFAULT_HOLD_BYTES: usize = 32 << 10;

/// Where asks go, and whose word on them counts.
#[derive(Clone, Debug)]
pub struct Console {
    /// The Envoy cluster.
    pub cluster: String,
    /// The Host header.
    pub authority: String,
    /// The key that signs approvals and envelopes.
    pub cosigner: Cosigner,
    /// The most that is held in place. It must not exceed the proxy's buffer limit.
    pub hold_bytes: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    cluster: String,
    authority: Option<String>,
    cosigner: String,
    hold_bytes: Option<usize>,
}

impl Section {
    pub(crate) fn compile(self, issuers: &[PublicKey]) -> Result<Console, Error> {
        let cosigner: Cosigner = self.cosigner.parse().map_err(|error| Error::invalid("console.cosigner", error))?;
        if issuers.contains(&cosigner.0) {
            return Err(Error::invalid(
                "console.cosigner",
                "this is the issuer's key; the console needs one of its own",
            ));
        }
        Ok(Console {
            cluster: word("console.cluster", &self.cluster)?,
            authority: word("console.authority", self.authority.as_deref().unwrap_or("remit-console"))?,
            cosigner,
            hold_bytes: self.hold_bytes.unwrap_or(DEFAULT_HOLD_BYTES),
        })
    }
}

/// Text that is fit for a header.
pub(crate) fn word(place: &str, typed: &str) -> Result<String, Error> {
    let word = Some(typed.trim()).filter(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_graphic()));
    word.map(str::to_owned).ok_or_else(|| Error::invalid(place, "expected one word of printable ASCII"))
}
