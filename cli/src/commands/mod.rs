//! One module a subcommand. Each returns a report and prints nothing.

mod check;
mod enable;
mod issue;
mod keygen;
mod show;
mod verify;

use std::path::Path;

use anyhow::Result;

use crate::report::Report;

#[derive(clap::Subcommand)]
pub enum Command {
    Keygen(keygen::Keygen),
    Enable(enable::Enable),
    Issue(Box<issue::Issue>),
    Verify(verify::Verify),
    Show(show::Show),
    Check(check::Check),
}

impl Command {
    pub fn run(self, config: &Path) -> Result<Report> {
        match self {
            Self::Keygen(command) => command.run(),
            Self::Enable(command) => command.run(config),
            Self::Issue(command) => command.run(config),
            Self::Verify(command) => command.run(config),
            Self::Show(command) => command.run(config),
            Self::Check(command) => command.run(config),
        }
    }
}
