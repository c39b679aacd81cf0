//! Replaces a config file in one step, one command at a time.

use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use crate::{Document, folder_of};

/// The sole right to change a config, from reading it until this is dropped.
pub struct Edit {
    /// Never a symlink: renaming onto one would replace the link.
    target: PathBuf,
    /// The lock is on the folder, because each edit replaces the file and there may be none yet.
    folder: File,
}

impl Edit {
    /// Waits for other commands to finish. A missing file reads as an empty config.
    pub fn begin(path: &Path) -> Result<(Self, Document)> {
        let begin = || -> Result<_> {
            let target = follow_links(path)?;
            let folder = File::open(folder_of(&target)).context("cannot open its folder")?;
            folder.lock().context("cannot lock its folder")?;
            let text = match fs::metadata(&target) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                Ok(found) if !found.is_file() => bail!("it is not a regular file"),
                _ => fs::read_to_string(&target)?,
            };
            Ok((Self { target, folder }, Document::parse(text)?))
        };
        begin().with_context(|| format!("cannot edit {}", path.display()))
    }

    /// Writes `document` beside the config and hands `accept` the bytes read back from disk.
    /// Only if it succeeds does that file become the config.
    pub fn commit<T>(self, document: &Document, accept: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let failed = || format!("cannot write {}", self.target.display());
        let staged = self.stage(document).with_context(failed)?;
        let accepted = accept(&fs::read(staged.path()).with_context(failed)?)?;
        staged.persist(&self.target).with_context(failed)?;
        self.folder.sync_all().with_context(failed)?;
        Ok(accepted)
    }

    fn stage(&self, document: &Document) -> Result<NamedTempFile> {
        let mut staged = tempfile::Builder::new()
            .prefix(".remit-")
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(folder_of(&self.target))?;
        if let Ok(old) = fs::metadata(&self.target) {
            // Under sudo, a changed owner could lock the proxy out of its own config.
            fchown(&staged, Some(old.uid()), Some(old.gid()))
                .context("cannot keep its owner and group; run this as its owner")?;
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.write_all(document.text().as_bytes())?;
        staged.as_file().sync_all()?;
        Ok(staged)
    }
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        match fs::read_link(&path) {
            Ok(next) => path = folder_of(&path).join(next),
            Err(_) => return Ok(path),
        }
    }
    bail!("its symbolic links form a loop")
}
