//! `remit completions`

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;
use serde_json::json;

use crate::Cli;
use crate::report::Report;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(remit completions bash)
  remit completions fish > ~/.config/fish/completions/remit.fish")]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Report> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "remit", &mut script);
        // Printing escapes tabs, with which some of the scripts are indented.
        let script = String::from_utf8(script)?.replace('\t', "    ");
        let mut report = Report::new(json!({"script": script}));
        script.lines().for_each(|line| report.line(line));
        Ok(report)
    }
}
