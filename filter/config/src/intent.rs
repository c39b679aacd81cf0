//! The `intent_descriptor` section.

use ed25519_compact::PublicKey;
use remit_engine::classes::Classes;
use remit_engine::descriptor::Store;
use remit_engine::drift::{Fallback, Intent, Thresholds};
use serde::Deserialize;

use crate::Error;

/// Reads an issuer's key from hex, in either case and with any spaces.
pub fn public_key(typed: &str) -> Result<PublicKey, KeyError> {
    let digits: String = typed.split_whitespace().collect();
    let mut bytes = [0; PublicKey::BYTES];
    hex::decode_to_slice(digits, &mut bytes).map_err(|_| KeyError::NotHex)?;
    let key = PublicKey::new(bytes);
    key.validate().map_err(|_| KeyError::NotEd25519)?;
    Ok(key)
}

/// Why a text is not an issuer's key.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum KeyError {
    /// It has the wrong length or other characters.
    #[error("expected the 64 hex digits that `remit keygen` prints")]
    NotHex,
    /// The bytes are not a point that can verify signatures.
    #[error("these 64 hex digits are not an Ed25519 public key; copy them again")]
    NotEd25519,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Section {
    enabled: bool,
    trusted_pubkey: Option<Keys>,
    descriptors: Vec<String>,
    revoked: Vec<String>,
    on_intent_drift: Thresholds,
    on_no_descriptor: Option<Fallback>,
    on_unclassified: Option<Fallback>,
}

impl Section {
    pub(crate) fn issuers(&self) -> Vec<PublicKey> {
        self.trusted_pubkey.clone().map(|keys| keys.compile(&mut Vec::new())).unwrap_or_default()
    }

    /// The stage's settings, or `None` if it is off.
    pub(crate) fn compile(self, classes: Classes, warnings: &mut Vec<String>) -> Result<Option<Intent>, Error> {
        if !self.enabled {
            if self.descriptors.is_empty() {
                return Ok(None);
            }
            return Err(Error::invalid(
                "intent_descriptor.enabled",
                "descriptors are given but would not be enforced; set this to true or remove them",
            ));
        }
        let keys = self.trusted_pubkey.unwrap_or(Keys::Several(Vec::new())).compile(warnings);
        let mut store = Store::load(&self.descriptors, &keys, &classes);
        store.revoke(&self.revoked);
        warnings.extend(
            store
                .faults()
                .map(|(index, fault)| format!("intent_descriptor.descriptors[{index}] does not bind: {fault}")),
        );
        Ok(Some(Intent {
            store,
            classes,
            thresholds: in_range(self.on_intent_drift, warnings),
            on_no_descriptor: self.on_no_descriptor.unwrap_or(Fallback::Deny),
            on_unclassified: self.on_unclassified.unwrap_or(Fallback::Ask),
        }))
    }
}

/// A list serves while one key takes over from another.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "a key in hex, or a list of them")]
enum Keys {
    One(String),
    Several(Vec<String>),
}

impl Keys {
    fn compile(self, warnings: &mut Vec<String>) -> Vec<PublicKey> {
        let typed = match self {
            Self::One(key) => vec![key],
            Self::Several(keys) if keys.is_empty() => vec![String::new()],
            Self::Several(keys) => keys,
        };
        let mut keys = Vec::new();
        for (index, key) in typed.iter().enumerate() {
            match public_key(key) {
                Ok(key) => keys.push(key),
                Err(error) if typed.len() == 1 => {
                    warnings.push(format!("intent_descriptor.trusted_pubkey: {error}; no descriptor binds"));
                }
                Err(error) => {
                    warnings.push(format!("intent_descriptor.trusted_pubkey[{index}]: {error}; it is dropped"))
                }
            }
        }
        keys
    }
}

fn in_range(mut thresholds: Thresholds, warnings: &mut Vec<String>) -> Thresholds {
    let Thresholds { ask, deny, kill } = &mut thresholds;
    for (verb, threshold) in [("ask", ask), ("deny", deny), ("kill", kill)] {
        if let Some(value) = threshold.take_if(|value| !(0.0..=1.0).contains(value)) {
            warnings
                .push(format!("intent_descriptor.on_intent_drift.{verb}: {value} is outside [0, 1] and is dropped"));
        }
    }
    thresholds
}
