//! `remit run`

use std::ffi::OsString;
use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{env, thread};

use anyhow::{Context, Result, ensure};

use crate::console::Storage;
use crate::manifest::Input;
use crate::report::Report;
use crate::run::{Guard, Options, Screen, Watch, child, standing};
use crate::{agent, gateway, program};

/// Run an agent with its model and MCP traffic guarded
///
/// Starts Envoy and the console on loopback, points the SDKs' base-URL variables at Envoy, and runs
/// the command. Changes to the config go live while it runs. The exit code is the command's.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit run -- claude
  remit run --fail-on-refusal --require-traffic -- python audit.py
  remit run --upstream openai=https://openrouter.ai/api/v1 --mcp TOOLS_URL=https://tools.example.com/mcp -- ./agent")]
pub struct Run {
    #[command(flatten)]
    upstreams: gateway::Flags,

    #[command(flatten)]
    agent: agent::Flags,

    /// Exit with 1 if the command succeeds but any call was refused
    #[arg(long)]
    fail_on_refusal: bool,

    /// Exit with 1 if the command succeeds but no model traffic came through
    #[arg(long)]
    require_traffic: bool,

    /// Start no console, so that a call that needs a human is refused at once
    #[arg(long)]
    no_console: bool,

    /// Envoy's port, for an agent whose URLs are in a file of its own [default: any free one]
    #[arg(long)]
    port: Option<u16>,

    /// The certificate authorities to trust for upstreams [default: $SSL_CERT_FILE, else the system's]
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,

    #[command(flatten)]
    storage: Storage,

    /// The agent and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Run {
    pub fn run(self, path: &Path) -> Result<Report> {
        ensure!(path.exists(), "there is no config {} (see --config); make one with `remit init`", path.display());
        let input = Input::read(path)?;
        let identify = || program::identify(&self.command, Some(&input.config));
        let identity = self.agent.identity()?.map_or_else(identify, Ok)?;
        let upstreams = self.upstreams.resolve(|name| env::var(name).ok())?;

        let mut screen = Screen::default();
        for warning in standing::warnings(path, &input.config, &identity).iter().chain(&child::bypasses(&upstreams)) {
            screen.say(format!("warning: {warning}"));
        }
        let options = Options {
            port: self.port.unwrap_or(0),
            trusted_ca: self.trusted_ca()?,
            console: self.storage.options(path)?,
            state_flag: self.storage.flag(),
            starts_console: !self.no_console,
            identity,
            upstreams,
        };
        let guard = Guard::start(path, input, options)?;
        screen.say(format!("guarding {} at {}", agent::display(&guard.options.identity), guard.url));
        match &guard.console {
            // A log is read by more than those who may approve, and perhaps by the agent.
            Some(console) if stderr().is_terminal() => {
                screen.say(format!("to approve calls, open {}", console.login_link))
            }
            Some(console) => {
                screen.say(format!("the console is at {}; `remit accounts link` logs you in", console.url))
            }
            None => {}
        }

        let mut watch = Watch::new(&guard, screen)?;
        let (running, ended) = mpsc::channel::<()>();
        let status = thread::scope(|scope| {
            let watch = &mut watch;
            scope.spawn(move || watch.until(&ended));
            let status = child::run(&self.command, &guard);
            drop(running);
            status
        })?;

        let (mut report, tally) = watch.finish()?;
        report.refused = self.fail_on_refusal && tally.refused > 0 || self.require_traffic && tally.model_requests == 0;
        report.code = Some(child::code(status)).filter(|&code| code != 0);
        Ok(report)
    }

    fn trusted_ca(&self) -> Result<PathBuf> {
        let given =
            self.ca_file.clone().or_else(|| env::var_os("SSL_CERT_FILE").filter(|it| !it.is_empty()).map(Into::into));
        let file = given.or_else(|| gateway::CA_BUNDLES.iter().map(PathBuf::from).find(|path| path.is_file()));
        let file = file.context("this system has no certificate authorities in the usual places; give --ca-file")?;
        file.canonicalize().with_context(|| format!("cannot read the certificate authorities in {}", file.display()))
    }
}
