//! The `remit` command.

mod agent;
mod call;
mod canary;
mod commands;
mod config;
mod console;
mod draft;
mod explain;
mod gateway;
mod image;
mod ingest;
mod input;
mod key;
mod manifest;
mod module;
mod permit;
mod program;
mod recording;
mod report;
mod run;
mod time;
mod train;
mod volume;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;
use crate::report::Format;

/// Sign statements of what an AI agent is for, and hold its tool calls to them
#[derive(Parser)]
#[command(name = "remit", version)]
#[command(after_help = "\
From an empty folder:
  remit init --purpose 'Audit dependencies' --access-mode read_only -- claude
  remit run -- claude
  remit check write_file '{\"path\": \"package.json\"}'

Exit codes:
  0  done; the call is allowed; the descriptors bind
  1  refused: a call, a descriptor that does not bind, or a place for a key
  2  the command line is wrong
  3  a file, a line of one, a key, a passphrase or the config cannot be used")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The filter's config
    #[arg(long, global = true, value_name = "FILE", default_value = config::DEFAULT, display_order = 100)]
    config: PathBuf,

    /// Print one JSON object on standard output, for errors too
    #[arg(long, global = true, display_order = 101)]
    json: bool,
}

fn main() -> ExitCode {
    let format = |json| if json { Format::Json } else { Format::Text };
    match Cli::try_parse() {
        Ok(cli) => format(cli.json).print(cli.command.run(&cli.config, format(cli.json))),
        Err(error) => format(std::env::args_os().any(|word| word == "--json")).print_usage(&error),
    }
}
