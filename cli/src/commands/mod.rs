//! One module a subcommand. Each returns a report and prints nothing.

mod check;
mod completions;
mod enable;
mod issue;
mod keygen;
mod module;
mod render;
mod replay;
mod show;
mod suggest;
mod verify;

use std::path::Path;

use anyhow::Result;

use crate::report::{Format, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    Keygen(keygen::Keygen),
    Enable(enable::Enable),
    Issue(Box<issue::Issue>),
    Verify(verify::Verify),
    Show(show::Show),
    Check(check::Check),
    Replay(replay::Replay),
    Suggest(suggest::Suggest),
    Module(module::Module),
    Render(Box<render::Render>),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, config: &Path, format: Format) -> Result<Report> {
        match self {
            Self::Keygen(command) => command.run(),
            Self::Enable(command) => command.run(config),
            Self::Issue(command) => command.run(config),
            Self::Verify(command) => command.run(config),
            Self::Show(command) => command.run(config),
            Self::Check(command) => command.run(config),
            Self::Replay(command) => command.run(config, format),
            Self::Suggest(command) => command.run(config),
            Self::Module(command) => command.run(),
            Self::Render(command) => command.run(config),
            Self::Completions(command) => command.run(),
        }
    }
}
