//! The agent's process.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::Guard;
use crate::gateway::Upstream;

/// A variable that makes an agent use a provider of its own, and the one that would route that provider.
const SWITCHES: &[(&str, &str)] = &[
    ("CLAUDE_CODE_USE_BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL"),
    ("CLAUDE_CODE_USE_VERTEX", "ANTHROPIC_VERTEX_BASE_URL"),
    ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_VERTEX_BASE_URL"),
];

/// Runs the command to its end, and passes signals on to it.
pub fn run(command: &[OsString], guard: &Guard) -> Result<ExitStatus> {
    let (program, arguments) = command.split_first().context("there is no command")?;
    let mut command = Command::new(program);
    for (name, _) in own_variables() {
        command.env_remove(name);
    }
    for upstream in &guard.options.upstreams {
        command.envs(upstream.variables.iter().map(|name| (name, upstream.through(&guard.url.origin()))));
    }
    // An SDK would otherwise ask $HTTP_PROXY for our loopback.
    for (name, twin) in [("NO_PROXY", "no_proxy"), ("no_proxy", "NO_PROXY")] {
        let exempt = env::var(name).or_else(|_| env::var(twin)).unwrap_or_default();
        if exempt.trim() != "*" {
            command.env(name, format!("{exempt},{}", guard.url.host).trim_start_matches(','));
        }
    }
    let mut child = command.args(arguments).spawn().with_context(|| format!("cannot run {}", program.display()))?;

    // Only now, so that the child inherits the signals that nohup ignores.
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD) {
            // The terminal sends its own to the child too, and a second Ctrl-C means "quit" to many agents.
            let is_typed =
                [SIGINT, SIGQUIT].contains(&origin.signal) && origin.process.is_none_or(|from| from.pid == 0);
            if !is_typed {
                kill(Pid::from_raw(child.id().cast_signed()), Signal::try_from(origin.signal)?).ok();
            }
        }
    }
}

/// Remit's variables hold the key's passphrase and the console's secrets, so the agent gets none of them.
fn own_variables() -> impl Iterator<Item = (OsString, OsString)> {
    env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"REMIT_"))
}

/// The files that those variables name.
pub fn secret_files() -> impl Iterator<Item = PathBuf> {
    own_variables().filter(|(name, _)| name.as_encoded_bytes().ends_with(b"_FILE")).map(|(_, path)| path.into())
}

/// As a shell reports it.
pub fn code(status: ExitStatus) -> u8 {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}

/// The settings in the environment that would take the agent round the proxy.
pub fn bypasses(upstreams: &[Upstream]) -> Vec<String> {
    let is_on = |name| env::var(name).is_ok_and(|it| !matches!(it.trim().to_lowercase().as_str(), "" | "0" | "false"));
    let is_routed = |name: &str| upstreams.iter().any(|it| it.variables.iter().any(|variable| variable == name));
    let open = SWITCHES.iter().filter(|(switch, route)| is_on(switch) && !is_routed(route));
    open.map(|(switch, route)| format!("{switch} takes the agent round Remit; add --upstream {route}=URL")).collect()
}
