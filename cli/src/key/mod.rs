//! The issuer's Ed25519 key, stored in OpenSSH format.

pub mod passphrase;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use ed25519_compact::{KeyPair, Seed};
use ssh_key::private::{Ed25519Keypair, Ed25519PrivateKey};
use ssh_key::public::Ed25519PublicKey;
use ssh_key::rand_core::{OsRng, RngCore};
use ssh_key::{Algorithm, LineEnding, PrivateKey};
use zeroize::Zeroizing;

use self::passphrase::Passphrase;
use crate::input;

/// The name that `remit init` gives a key, and that the floor protects.
pub const DEFAULT: &str = "issuer.key";

pub struct IssuerKey(KeyPair);

impl IssuerKey {
    pub fn generate() -> Result<Self> {
        Self::from_seed(random()?)
    }

    /// Asks `source` for a passphrase only if the file needs one.
    pub fn read(path: &Path, source: &passphrase::Source) -> Result<Self> {
        let text = Zeroizing::new(input::read(path)?);
        Self::parse(&text, source).with_context(|| format!("cannot use the key {}", path.display()))
    }

    pub fn to_openssh(&self, passphrase: Option<&Passphrase>) -> Result<Zeroizing<String>> {
        let pair = Ed25519Keypair {
            public: Ed25519PublicKey(*self.0.pk),
            private: Ed25519PrivateKey::from_bytes(&self.0.sk.seed()),
        };
        let mut key = PrivateKey::new(pair.into(), "remit issuer")?;
        if let Some(passphrase) = passphrase {
            key = key.encrypt(&mut OsRng, passphrase.as_bytes())?;
        }
        Ok(key.to_openssh(LineEnding::LF)?)
    }

    pub fn public_hex(&self) -> String {
        hex::encode(*self.0.pk)
    }

    pub fn pair(&self) -> &KeyPair {
        &self.0
    }

    fn parse(text: &str, source: &passphrase::Source) -> Result<Self> {
        // PEM parsers are strict about the indentation and blank lines that pasting adds.
        let lines = text.split(['\r', '\n']).map(str::trim);
        let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
        let mut key = PrivateKey::from_openssh(Zeroizing::new(lines.join("\n"))).map_err(|cause| {
            anyhow!(
                "it is not an OpenSSH private key ({cause}); \
                 make one with `remit keygen` or `ssh-keygen -t ed25519`"
            )
        })?;
        let algorithm = key.algorithm();
        ensure!(algorithm == Algorithm::Ed25519, "it is {algorithm}, and descriptors are signed with Ed25519");
        if key.is_encrypted() {
            let passphrase = source.recall()?;
            key = key.decrypt(passphrase.as_bytes()).map_err(|_| {
                if passphrase.is_padded() {
                    anyhow!("wrong passphrase; it begins or ends with white space")
                } else {
                    anyhow!("wrong passphrase")
                }
            })?;
        }
        let stored = key.key_data().ed25519().context("it holds no private key")?;
        let key = Self::from_seed(stored.private.to_bytes())?;
        ensure!(*key.0.pk == stored.public.0, "it is damaged: its public and private halves do not match");
        Ok(key)
    }

    fn from_seed(seed: [u8; 32]) -> Result<Self> {
        // ed25519-compact panics on this seed.
        ensure!(seed != [0; 32], "it is damaged: its private half is blank");
        Ok(Self(KeyPair::from_seed(Seed::new(seed))))
    }
}

pub fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    OsRng.try_fill_bytes(&mut bytes).map_err(|cause| anyhow!("the system gave no random bytes: {cause}"))?;
    Ok(bytes)
}
