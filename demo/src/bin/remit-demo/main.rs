//! `remit-demo` plays the demo. `remit-demo serve [CHANGES]` runs the same servers for another
//! client; see [`USAGE`]. `remit-demo provider IP:PORT` runs the scripted servers alone.

mod agent;
mod scenes;
mod screen;
mod stage;

use std::{env, io};

use anyhow::{Context, Result, bail, ensure};
use remit_demo::upstream::Upstream;
use serde_json::json;

use crate::{
    agent::Agent,
    scenes::SCENES,
    stage::{Changes, Stage, Which, audit_bot},
};

const USAGE: &str = r#"usage: remit-demo                     play the demo
       remit-demo serve [CHANGES]     run its servers, print their addresses as JSON, and end when the input closes
       remit-demo provider IP:PORT    run the scripted provider and MCP server alone

CHANGES is a JSON object with any of:
  "config": {..}                members of the plugin config; a null removes one
  "claims": {..}                claims of the audit bot's descriptor; a null removes one
  "upstream": "127.0.0.1:PORT"  a server in place of the scripted ones
  "console": true               a console of its own, for asks and records; the answer has its `login_link`
  "console": {"url": "http://127.0.0.1:PORT", "filter_token": "..", "cosigner": "did:key:.."}
                                the same with a console that runs already, such as `remit serve`
  "proxy": "pod-1"              what the console calls this Envoy [default: demo-PID]; in triage, one identity on
                                two proxies is two agents"#;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    match arguments.as_slice() {
        [] => play(&Stage::start(Changes { console: Which::Own(true), ..Changes::default() })?),
        [command] if command == "serve" => serve(&Stage::start(Changes::default())?),
        [command, changes] if command == "serve" => {
            serve(&Stage::start(serde_json::from_slice(changes.as_encoded_bytes()).context(USAGE)?)?)
        }
        [command, address] if command == "provider" => {
            let _serving = Upstream::start_at(address.to_string_lossy().parse().context(USAGE)?)?;
            loop {
                std::thread::park();
            }
        }
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!(USAGE),
    }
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
    let login_link = stage.console.as_ref().map(|console| &console.login_link);
    println!("{}", json!({"proxy": stage.proxy_url, "upstream": stage.upstream_url, "login_link": login_link}));
    io::copy(&mut io::stdin(), &mut io::sink())?;
    eprint!("{}", stage.envoy.log()?);
    Ok(())
}
