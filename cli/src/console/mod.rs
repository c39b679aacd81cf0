//! The flags that say where a console keeps its state, and a client of a running one.

mod client;
pub mod print;
pub mod queue;
mod terms;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use remit_config_file::folder_of;
use remit_console::{Options, StateFolder};

pub use self::client::{Client, Remote, Unavailable, word};
pub use self::terms::Terms;

#[derive(clap::Args)]
#[group(skip)]
pub struct State {
    /// The console's folder [default: the config's folder, mirrored under ~/.remit]
    #[arg(long, global = true, value_name = "FOLDER", env = "REMIT_STATE", display_order = 90)]
    state: Option<PathBuf>,
}

impl State {
    fn folder(&self, config: &Path) -> Result<StateFolder> {
        let mut folder = StateFolder::beside(config).with_environment()?;
        if let Some(path) = &self.state {
            folder.path = path.clone();
        } else if let Some(home) = env::var_os("HOME").filter(|home| !home.is_empty()) {
            // The config often lies in the agent's own folder, where any recursive search would read the secrets.
            let project = folder_of(config).canonicalize().context("cannot find the config's folder")?;
            folder.path = Path::new(&home).join(".remit").join(project.strip_prefix("/")?);
        }
        Ok(folder)
    }
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Storage {
    #[command(flatten)]
    state: State,

    /// A PostgreSQL database that replicas share [default: SQLite in the console's folder]
    #[arg(long, value_name = "URL", env = "REMIT_DATABASE_URL", hide_env_values = true, display_order = 91)]
    database: Option<String>,
}

impl Storage {
    /// The flag that names the same folder, after a space, or nothing for the default.
    pub fn flag(&self) -> String {
        let flag = |folder: &PathBuf| format!(" --state {}", crate::agent::quoted([&*folder.to_string_lossy()]));
        self.state.state.as_ref().map(flag).unwrap_or_default()
    }

    pub fn options(&self, config: &Path) -> Result<Options> {
        Ok(Options { state: self.state.folder(config)?, database: self.database.clone(), ..Options::new(config) })
    }
}
