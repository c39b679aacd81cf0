//! `remit-demo` plays the demo. `remit-demo serve` runs the same servers for another client.

mod agent;
mod scenes;
mod screen;

use std::{env, io};

use anyhow::{Result, bail, ensure};
use remit_demo::{
    envoy::{Bootstrap, Envoy, Listener},
    policy,
    upstream::Upstream,
};
use serde_json::{Value, json};

use crate::{agent::Agent, scenes::SCENES};

const LISTENER: &str = "agent";

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    match arguments.as_slice() {
        [] => play(&Stage::start()?),
        [command] if command == "serve" => serve(&Stage::start()?),
        _ => bail!("usage: remit-demo [serve]"),
    }
}

/// Envoy with the module and the audit bot's descriptor, in front of the scripted servers.
struct Stage {
    envoy: Envoy,
    upstream: Upstream,
    proxy_url: String,
    upstream_url: String,
}

impl Stage {
    fn start() -> Result<Self> {
        let upstream = Upstream::start()?;
        let config = policy::signed_config(audit_bot())?;
        let listener = Listener::new(LISTENER, upstream.address()).module(&remit_demo::module(), &config);
        let envoy = Bootstrap::new([listener]).start()?;
        Ok(Self {
            proxy_url: format!("http://{}", envoy.address(LISTENER)?),
            upstream_url: format!("http://{}", upstream.address()),
            envoy,
            upstream,
        })
    }
}

fn audit_bot() -> Value {
    json!({
        "purpose": "Nightly dependency-audit bot: read the lockfile, query the vuln DB, open issues",
        "access_mode": "read_only",
        "tool_classes": ["fs.read", "http.get"],
        "egress_classes": ["vuln-db"],
        "data_classes": ["dependency-manifest"],
        "permits": [{"tool": "create_issue", "arguments": {"repo": {"equal": "acme/app"}}}],
    })
}

fn play(stage: &Stage) -> Result<()> {
    screen::heading("Envoy runs Remit between an agent and a scripted model. The agent's signed descriptor:");
    for (claim, value) in audit_bot().as_object().into_iter().flatten() {
        screen::line("", &format!("{claim}: {value}"));
    }

    let mut agent = Agent::new(stage);
    let mut surprises = Vec::new();
    for (scene, number) in SCENES.iter().zip(1..) {
        screen::heading(&format!("{number}. {}", scene.title));
        if let Err(surprise) = (scene.play)(&mut agent) {
            screen::line("FAILED", &format!("{surprise:#}"));
            surprises.push(number);
        }
    }

    screen::heading("The decision records, from Envoy's access log");
    for record in stage.envoy.exchanges(0)?.iter().flat_map(|exchange| &exchange.records) {
        screen::record(record);
    }
    screen::heading("Envoy's metrics");
    for (name, value) in stage.envoy.stats("wasmcustom.remit.")? {
        if value > 0 {
            screen::line(&value.to_string(), name.trim_start_matches("wasmcustom."));
        }
    }
    ensure!(surprises.is_empty(), "scenes {surprises:?} did not go as expected; Envoy's log:\n{}", stage.envoy.log()?);
    Ok(())
}

/// Prints the addresses, then serves until standard input closes, so it ends with its parent.
fn serve(stage: &Stage) -> Result<()> {
    println!("{}", json!({"proxy": stage.proxy_url, "upstream": stage.upstream_url}));
    io::copy(&mut io::stdin(), &mut io::sink())?;
    eprint!("{}", stage.envoy.log()?);
    Ok(())
}
