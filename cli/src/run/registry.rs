//! The runs that use a config, so that other commands can ask their proxies.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use remit_config::Digest;
use remit_console::StateFolder;
use remit_proxy::Url;
use tempfile::NamedTempFile;

use crate::canary;
use crate::report::Report;

const PATIENCE: Duration = Duration::from_secs(20);

/// The private folder beside a config.
pub fn state(config: &Path) -> PathBuf {
    StateFolder::beside(config).path
}

/// Lists a proxy for as long as the result lives. The lock tells it from the file of a run that was killed.
pub fn enter(config: &Path, url: &Url) -> Result<NamedTempFile> {
    let folder = folder(config);
    let enter = || -> io::Result<_> {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        fs::write(state(&real(config)).join(".gitignore"), "*\n")?;
        let mut entry = NamedTempFile::with_prefix_in("run-", &folder)?;
        entry.as_file().lock()?;
        write!(entry, "{url}")?;
        Ok(entry)
    };
    enter().with_context(|| format!("cannot write to {}", folder.display()))
}

pub fn proxies(config: &Path) -> Result<Vec<Url>> {
    let folder = folder(config);
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot read {}", folder.display()))?,
    };
    let files = entries.flatten().filter_map(|entry| File::open(entry.path()).ok());
    let held = files.filter(|file| file.try_lock_shared().is_err());
    Ok(held.filter_map(|file| io::read_to_string(file).ok()?.parse().ok()).collect())
}

/// Waits until each run has the config that was just written, and says where it is live.
pub fn await_live(config: &Path, digest: Digest, report: &mut Report) -> Result<()> {
    let start = Instant::now();
    let (all, behind) = loop {
        let all = proxies(config).unwrap_or_else(|error| {
            report.warnings.push(format!("{error:#}"));
            Vec::new()
        });
        // If someone has changed the file again since, theirs is the one to wait for.
        let latest = crate::config::read(config).and_then(|bytes| crate::config::load(config, &bytes));
        let wanted = latest.map_or(digest, |latest| latest.digest).to_string();
        let is_behind = |url: &&Url| canary::digest(url).ok().as_ref() != Some(&wanted);
        let behind = Vec::from_iter(all.iter().filter(is_behind).cloned());
        if behind.is_empty() || start.elapsed() > PATIENCE {
            break (all, behind);
        }
        thread::sleep(Duration::from_millis(25));
    };
    let live = Vec::from_iter(all.iter().filter(|url| !behind.contains(url)).map(Url::to_string));
    report.insert("live", &live)?;
    let stale = |url| format!("the file is changed, but the run at {url} has not taken it up; resume or end that run");
    report.warnings.extend(behind.iter().map(stale));
    live.iter().for_each(|url| report.hint(format!("It is live at {url}.")));
    Ok(())
}

/// Where the records of all runs under a config go.
pub fn decisions(config: &Path) -> PathBuf {
    state(&real(config)).join("decisions.jsonl")
}

fn real(config: &Path) -> PathBuf {
    config.canonicalize().unwrap_or(config.into())
}

/// Configs in one folder share its state, but not their runs.
fn folder(config: &Path) -> PathBuf {
    let config = real(config);
    state(&config).join("runs").join(config.file_name().unwrap_or_default())
}
