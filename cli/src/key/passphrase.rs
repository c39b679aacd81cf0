//! Where a passphrase comes from. No flag takes one as its value, since `ps` shows those.

use std::env::{self, VarError};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use zeroize::Zeroizing;

use crate::input;

pub const VARIABLE: &str = "REMIT_PASSPHRASE";

#[derive(clap::Args)]
#[group(skip)]
pub struct Source {
    /// Ask for the key's passphrase on the terminal
    #[arg(long = "passphrase", conflicts_with = "file")]
    prompt: bool,

    /// Read the key's passphrase from a file, or - for standard input [default: $REMIT_PASSPHRASE]
    #[arg(long = "passphrase-file", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Source {
    /// The passphrase for a new key, if the user wants one.
    pub fn choose(&self) -> Result<Option<Passphrase>> {
        let Some(passphrase) = self.given()? else {
            return Ok(None);
        };
        ensure!(!passphrase.is_padded(), "the passphrase begins or ends with white space; remove it");
        if self.prompt {
            let again = ask("Same passphrase again: ")?;
            ensure!(again.0 == passphrase.0, "the two passphrases differ");
        }
        Ok(Some(passphrase))
    }

    /// The passphrase for a new key that must have one.
    pub fn require(&self) -> Result<Option<Passphrase>> {
        self.choose()?.map_or_else(|| Self { prompt: true, file: None }.choose(), |given| Ok(Some(given)))
    }

    /// The passphrase of a key that is known to need one.
    pub fn recall(&self) -> Result<Passphrase> {
        self.given()?.map_or_else(|| ask(PROMPT), Ok)
    }

    fn given(&self) -> Result<Option<Passphrase>> {
        if self.prompt {
            return ask(PROMPT).map(Some);
        }
        let (text, origin) = match (&self.file, env::var(VARIABLE)) {
            (Some(file), _) => (input::read(file)?, "--passphrase-file"),
            (None, Ok(text)) => (text, VARIABLE),
            (None, Err(VarError::NotPresent)) => return Ok(None),
            (None, Err(VarError::NotUnicode(_))) => bail!("{VARIABLE} is not UTF-8"),
        };
        Passphrase::new(text).context(origin).map(Some)
    }
}

/// One line, never blank.
pub struct Passphrase(Zeroizing<String>);

impl Passphrase {
    fn new(text: String) -> Result<Self> {
        let text = Zeroizing::new(text);
        let mut lines = text.split(['\r', '\n']).filter(|l| !l.trim().is_empty());
        let line = lines.next().context("the passphrase is empty")?;
        ensure!(lines.next().is_none(), "the passphrase must be one line");
        ensure!(!line.contains('\0'), "the passphrase holds NUL bytes, as UTF-16 does; save it as UTF-8");
        Ok(Self(Zeroizing::new(line.into())))
    }

    /// Spaces at the ends are usually a slip, but a key from ssh-keygen may really have them.
    pub fn is_padded(&self) -> bool {
        self.0.trim() != self.0.as_str()
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

const PROMPT: &str = "Key passphrase: ";

fn ask(prompt: &str) -> Result<Passphrase> {
    Passphrase::new(rpassword::prompt_password(prompt).with_context(|| {
        format!("cannot ask for the passphrase on a terminal; give --passphrase-file or set {VARIABLE}")
    })?)
}
