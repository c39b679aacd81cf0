//! `remit keygen`

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::input::folder_of;
use crate::key::{
    IssuerKey,
    passphrase::{self, Passphrase},
};
use crate::report::{Refusal, Report};
use crate::volume::Machine;

/// Make the issuer's signing key and print its public key in hex
///
/// With a passphrase the key is encrypted and may be written anywhere. Without one it is written
/// only to a volume confirmed to be encrypted, and never to the boot volume, a home folder or a
/// temp folder. An existing file is never overwritten.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit keygen --out issuer.key --passphrase
  remit keygen --out issuer.key --passphrase-file /run/secrets/remit
  remit keygen --out /Volumes/Keys/issuer.key")]
pub struct Keygen {
    /// Where to write the private key (OpenSSH format, mode 0600)
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    #[command(flatten)]
    passphrase: passphrase::Source,
}

impl Keygen {
    pub fn run(self) -> Result<Report> {
        let Created { key, path, encrypted } = create(&self.out, || self.passphrase.choose())?;
        let public = key.public_hex();
        let mut report = Report::new(json!({
            "public_key": public,
            "path": path.to_string_lossy(),
            "encrypted": encrypted,
        }));
        report.line(&public);
        report.hint(format!("Wrote {}. Next: remit enable --pubkey {public}", self.out.display()));
        Ok(report)
    }
}

pub struct Created {
    pub key: IssuerKey,
    path: PathBuf,
    encrypted: bool,
}

/// Makes a key and writes it, asking for a passphrase only once the place is known to be free.
pub fn create(typed: &Path, passphrase: impl FnOnce() -> Result<Option<Passphrase>>) -> Result<Created> {
    let out = typed.display();
    let name = typed.file_name();
    let name = name.filter(|_| !typed.is_dir() && !out.to_string().ends_with('/'));
    let name = name.with_context(|| format!("--out {out} is a folder; add a file name"))?;
    let folder = folder_of(typed).canonicalize();
    let folder = folder.with_context(|| format!("cannot open the folder of {out}"))?;
    let path = folder.join(name);
    if path.symlink_metadata().is_ok() {
        bail!(Refusal(format!("{out} exists, and keygen never overwrites; choose another --out")));
    }

    let passphrase = passphrase()?;
    if passphrase.is_none()
        && let Err(unfit) = Machine::this().admit_plain_key(&folder)
    {
        bail!(Refusal(format!(
            "will not write a key with no passphrase to {}: {unfit}. Choose an encrypted \
                 volume, or encrypt the key with --passphrase, --passphrase-file or {}",
            path.display(),
            passphrase::VARIABLE
        )));
    }
    let key = IssuerKey::generate()?;
    let text = key.to_openssh(passphrase.as_ref())?;
    write_new(&path, &text, passphrase.is_none()).with_context(|| format!("cannot write {out}"))?;

    Ok(Created { key, path, encrypted: passphrase.is_some() })
}

/// `create_new` also refuses a symlink that appeared since the checks.
fn write_new(path: &Path, text: &str, plain: bool) -> Result<()> {
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    let mut fill = || {
        let private = file.metadata()?.permissions().mode() & 0o077 == 0;
        ensure!(private || !plain, "its file system ignores mode 0600; use a passphrase");
        file.write_all(text.as_bytes())?;
        Ok(file.sync_all()?)
    };
    fill().inspect_err(|_| drop(fs::remove_file(path)))
}
