//! `remit keygen`

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use crate::input::folder_of;
use crate::key::{IssuerKey, passphrase};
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
        let out = self.out.display();
        let name = self.out.file_name();
        let name = name.filter(|_| !self.out.is_dir() && !out.to_string().ends_with('/'));
        let name = name.with_context(|| format!("--out {out} is a folder; add a file name"))?;
        let folder = folder_of(&self.out).canonicalize();
        let folder = folder.with_context(|| format!("cannot open the folder of {out}"))?;
        let path = folder.join(name);
        if path.symlink_metadata().is_ok() {
            bail!(Refusal(format!("{out} exists, and keygen never overwrites; choose another --out")));
        }

        let passphrase = self.passphrase.choose()?;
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

        let public = key.public_hex();
        let mut report = Report::new(json!({
            "public_key": public,
            "path": path.to_string_lossy(),
            "encrypted": passphrase.is_some(),
        }));
        report.line(&public);
        report.hint(format!("Wrote {out}. Next: remit enable --pubkey {public}"));
        Ok(report)
    }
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
