//! One module a subcommand. Each returns a report and prints nothing.

mod accounts;
mod approvals;
mod check;
mod completions;
mod doctor;
mod enable;
mod findings;
mod grant;
mod ingest;
mod init;
mod issue;
mod judge;
mod keygen;
mod module;
mod render;
mod replay;
mod revoke;
mod run;
mod serve;
mod show;
mod status;
mod suggest;
mod thresholds;
mod train;
mod verify;

use std::path::Path;

use anyhow::Result;

use crate::report::{Format, Report};

#[derive(clap::Subcommand)]
pub enum Command {
    Init(Box<init::Init>),
    Run(Box<run::Run>),
    Keygen(keygen::Keygen),
    Enable(enable::Enable),
    Issue(Box<issue::Issue>),
    Revoke(revoke::Revoke),
    Status(status::Status),
    Doctor(doctor::Doctor),
    Verify(verify::Verify),
    Show(show::Show),
    Check(check::Check),
    Replay(replay::Replay),
    Suggest(suggest::Suggest),
    Serve(Box<serve::Serve>),
    Ingest(Box<ingest::Ingest>),
    Approvals(Box<approvals::Approvals>),
    Grant(Box<grant::Grant>),
    Accounts(Box<accounts::Accounts>),
    Thresholds(thresholds::Thresholds),
    Train(train::Train),
    Findings(Box<findings::Findings>),
    Judge(Box<judge::Judge>),
    Module(module::Module),
    Render(Box<render::Render>),
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self, config: &Path, format: Format) -> Result<Report> {
        match self {
            Self::Init(command) => command.run(config),
            Self::Run(command) => command.run(config),
            Self::Keygen(command) => command.run(),
            Self::Enable(command) => command.run(config),
            Self::Issue(command) => command.run(config),
            Self::Revoke(command) => command.run(config),
            Self::Status(command) => command.run(config),
            Self::Doctor(command) => command.run(),
            Self::Verify(command) => command.run(config),
            Self::Show(command) => command.run(config),
            Self::Check(command) => command.run(config),
            Self::Replay(command) => command.run(config, format),
            Self::Suggest(command) => command.run(config),
            Self::Serve(command) => command.run(config, format),
            Self::Ingest(command) => command.run(config),
            Self::Approvals(command) => command.run(config, format),
            Self::Grant(command) => command.run(config),
            Self::Accounts(command) => command.run(config),
            Self::Thresholds(command) => command.run(config),
            Self::Train(command) => command.run(config, format),
            Self::Findings(command) => command.run(config),
            Self::Judge(command) => command.run(config, format),
            Self::Module(command) => command.run(),
            Self::Render(command) => command.run(config),
            Self::Completions(command) => command.run(),
        }
    }
}
