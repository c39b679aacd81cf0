//! A model's files, from a folder or the hub.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use hf_hub::{HFClientSync, HFError, HFRepositorySync, RepoTypeModel};
use serde::de::DeserializeOwned;

pub enum Files {
    Folder(PathBuf),
    Hub(HFRepositorySync<RepoTypeModel>),
}

impl Files {
    /// What looks like a path is never sent to the hub.
    pub fn locate(name: &str) -> Result<Self> {
        if Path::new(name).is_dir() {
            return Ok(Self::Folder(name.into()));
        }
        match name.split_once('/') {
            Some((owner, model)) if is_hub_word(owner) && is_hub_word(model) => {
                Ok(Self::Hub(HFClientSync::new().context("cannot set up the hub's client")?.model(owner, model)))
            }
            _ => bail!("it is neither a folder nor a name on the hub, which has the form OWNER/MODEL"),
        }
    }

    pub fn read(&self, file: &str) -> Result<Vec<u8>> {
        let path = match self {
            Self::Folder(folder) => folder.join(file),
            Self::Hub(repository) => fetch(repository, file)?,
        };
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        let bytes = self.read(file)?;
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(text).with_context(|| format!("cannot use its {file}"))
    }
}

fn is_hub_word(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric())
        && word.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
}

/// The cache comes first: a restart then needs no network, and the weights do not change under a fitted head.
fn fetch(repository: &HFRepositorySync<RepoTypeModel>, file: &str) -> Result<PathBuf> {
    let get = |cached| repository.download_file().filename(file).local_files_only(cached).send();
    get(true).or_else(|_| get(false)).map_err(|error| match error {
        HFError::EntryNotFound { .. } | HFError::RepoNotFound { .. } => {
            anyhow!("the hub has no such model, or the model has no {file}")
        }
        error => anyhow!("cannot fetch {file} from the hub: {}", anyhow!(error).root_cause()),
    })
}
