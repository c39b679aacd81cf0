//! The state folder, and the secrets that live in it or come from the environment.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ed25519_compact::{KeyPair, Seed};
use remit_config_file::{BOM, folder_of};
use remit_engine::approval::Cosigner;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

const MIN_TOKEN_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Secret {
    FilterToken,
    AdminToken,
    CosignerKey,
    WebhookSecret,
}

impl Secret {
    const ALL: [Self; 4] = [Self::FilterToken, Self::AdminToken, Self::CosignerKey, Self::WebhookSecret];

    /// Its variable, and its file in the state folder.
    fn places(self) -> (&'static str, &'static str) {
        match self {
            Self::FilterToken => (remit_protocol::CREDENTIAL_VARIABLE, "filter-token"),
            Self::AdminToken => ("REMIT_ADMIN_TOKEN", "admin-token"),
            Self::CosignerKey => ("REMIT_COSIGNER_KEY", "cosigner-key"),
            Self::WebhookSecret => ("REMIT_WEBHOOK_SECRET", "webhook-secret"),
        }
    }
}

/// Where a console keeps its files.
#[derive(Clone)]
pub struct StateFolder {
    pub path: PathBuf,
    /// Secrets to use in place of the folder's.
    pub given: HashMap<Secret, String>,
}

impl StateFolder {
    pub fn beside(config: &Path) -> Self {
        Self { path: folder_of(config).join(".remit"), given: HashMap::new() }
    }

    /// Takes each secret whose variable is set, or the file that the variable with `_FILE` names.
    pub fn with_environment(mut self) -> Result<Self> {
        for secret in Secret::ALL {
            let (name, _) = secret.places();
            let (value, file) = (std::env::var(name).ok(), std::env::var_os(format!("{name}_FILE")));
            ensure!(value.is_none() || file.is_none(), "both {name} and {name}_FILE are set; unset one");
            let file = file.map(|path| fs::read_to_string(path).with_context(|| format!("cannot read {name}_FILE")));
            self.given.extend(value.or(file.transpose()?).map(|value| (secret, value)));
        }
        Ok(self)
    }

    pub fn file(&self, secret: Secret) -> PathBuf {
        self.path.join(secret.places().1)
    }

    /// The file in which a running console leaves its URL for the CLI.
    pub fn url_file(&self) -> PathBuf {
        self.path.join("url")
    }

    /// A secret that exists already.
    pub fn read(&self, secret: Secret) -> Result<String> {
        let (text, place) = match self.given.get(&secret) {
            Some(text) => (text.clone(), secret.places().0.to_owned()),
            None => {
                let place = self.file(secret).display().to_string();
                (fs::read_to_string(self.file(secret)).with_context(|| format!("cannot read {place}"))?, place)
            }
        };
        let text = text.trim_start_matches(BOM).trim();
        ensure!(
            text.len() >= MIN_TOKEN_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic()),
            "{place} must hold at least {MIN_TOKEN_BYTES} ASCII characters and no spaces; `openssl rand -hex 32` makes one"
        );
        Ok(text.to_owned())
    }

    /// A secret, which is made if there is none.
    pub(crate) fn ensure(&self, secret: Secret) -> Result<String> {
        if !self.given.contains_key(&secret) {
            self.create()?;
            if !self.file(secret).exists() {
                self.write_new(&self.file(secret), &random()?)?;
            }
        }
        self.read(secret)
    }

    pub(crate) fn create(&self) -> Result<()> {
        let place = self.path.display();
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&self.path);
        created.with_context(|| format!("cannot create {place}"))?;
        if fs::metadata(&self.path)?.permissions().mode() & 0o077 != 0 {
            let closed = fs::set_permissions(&self.path, PermissionsExt::from_mode(0o700));
            closed.with_context(|| format!("others can open {place}, and its mode cannot be set to 0700"))?;
        }
        let ignore = self.path.join(".gitignore");
        if ignore.exists() { Ok(()) } else { self.write_new(&ignore, "*") }
    }

    /// The file appears whole, with mode 0600. If another process makes it first, that one stays.
    fn write_new(&self, path: &Path, line: &str) -> Result<()> {
        let write = || {
            let mut staged = tempfile::NamedTempFile::new_in(&self.path)?;
            writeln!(staged, "{line}")?;
            staged.as_file().sync_all()?;
            match staged.persist_noclobber(path) {
                Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
                _ => File::open(&self.path)?.sync_all(),
            }
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}

pub struct Secrets {
    pub filter_token: String,
    pub admin_token: String,
    pub(crate) key: KeyPair,
}

impl Secrets {
    /// Reads them, and makes those that are missing. `issuers` are the keys in the config's `trusted_pubkey`.
    pub fn load(state: &StateFolder, issuers: &[String]) -> Result<Self> {
        let mut seed = [0; Seed::BYTES];
        let is_key = hex::decode_to_slice(state.ensure(Secret::CosignerKey)?, &mut seed).is_ok();
        ensure!(is_key && seed != [0; Seed::BYTES], "the cosigner key must be 64 random hex digits");
        let secrets = Self {
            filter_token: state.ensure(Secret::FilterToken)?,
            admin_token: state.ensure(Secret::AdminToken)?,
            key: KeyPair::from_seed(Seed::new(seed)),
        };
        ensure!(
            issuers.iter().all(|typed| remit_config::public_key(typed) != Ok(secrets.key.pk)),
            "the cosigner key is the issuer's key, so this server could sign descriptors; give it a key of its own"
        );
        ensure!(
            secrets.filter_token != secrets.admin_token,
            "the filter's credential is the admin token, so a proxy could approve its own calls; make them differ"
        );
        ensure!(
            [&secrets.filter_token, &secrets.admin_token].iter().all(|it| !it.eq_ignore_ascii_case(&hex::encode(seed))),
            "a token is the cosigner key, so its holder could sign approvals; make them differ"
        );
        Ok(secrets)
    }

    pub fn cosigner(&self) -> Cosigner {
        Cosigner(self.key.pk)
    }
}

/// 256 random bits, in hex.
pub(crate) fn random() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random bytes: {error}"))?;
    Ok(hex::encode(bytes))
}

/// Tokens are random, so a fast hash keeps them as well as a slow one would.
pub(crate) fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

/// Takes the same time wherever they differ.
pub(crate) fn same(a: &str, b: &str) -> bool {
    Sha256::digest(a).as_slice().ct_eq(Sha256::digest(b).as_slice()).into()
}
