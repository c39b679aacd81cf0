//! `remit-demo` plays the demo. `remit-demo serve [CHANGES]` runs the same servers for another
//! client; see [`Changes`]. `remit-demo provider IP:PORT` runs the scripted servers alone.

mod agent;
mod scenes;
mod screen;

use std::{env, io, net::SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use remit_console::{Console, Options};
use remit_demo::{
    approver,
    envoy::{Bootstrap, Envoy, Listener},
    http, policy,
    upstream::Upstream,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{agent::Agent, scenes::SCENES};

const LISTENER: &str = "agent";
const USAGE: &str = r#"usage: remit-demo [serve ['{"config": {..}, "claims": {..}, "upstream": "127.0.0.1:PORT"}'] | provider IP:PORT]"#;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    match arguments.as_slice() {
        [] => play(&Stage::start(Changes { console: true, ..Changes::default() })?),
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
        _ => bail!(USAGE),
    }
}

/// How a stage differs from the demo's. A member replaces the one of its name, and a null removes it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Changes {
    /// Members of the plugin config.
    config: Map<String, Value>,
    /// Claims of the audit bot's descriptor.
    claims: Map<String, Value>,
    /// A server on loopback that Envoy sends to, in place of the scripted ones.
    upstream: Option<SocketAddr>,
    /// Whether asks go to a console, rather than being refused.
    console: bool,
}

/// Envoy with the module and the audit bot's descriptor, in front of the scripted servers.
struct Stage {
    envoy: Envoy,
    upstream: Upstream,
    proxy_url: String,
    upstream_url: String,
    console: Option<Console>,
    /// Holds the console's state.
    _folder: tempfile::TempDir,
}

impl Stage {
    fn start(changes: Changes) -> Result<Self> {
        let upstream = Upstream::start()?;
        let behind = changes.upstream.unwrap_or(upstream.address());
        ensure!(behind.ip().is_loopback(), "the upstream must be on loopback, which {behind} is not");
        let config = policy::signed_config(changed(audit_bot(), changes.claims)?)?;
        let folder = tempfile::tempdir()?;
        let options = Options { listen: http::ANY_PORT, ..Options::new(folder.path().join("remit.json")) };
        let console = changes.console.then(|| Console::start(options)).transpose()?;
        let section = console.as_ref().map(|console| ("console".to_owned(), approver::section(console.cosigner)));
        let config = changed(serde_json::from_str(&config)?, section.into_iter().chain(changes.config).collect())?;
        let mut listener = Listener::new(LISTENER, behind).module(&remit_demo::module(), &config.to_string());
        if let Some(console) = &console {
            listener = listener.console(console.address, &console.filter_token);
        }
        let envoy = Bootstrap::new([listener]).start()?;
        Ok(Self {
            proxy_url: format!("http://{}", envoy.address(LISTENER)?),
            upstream_url: format!("http://{behind}"),
            envoy,
            upstream,
            console,
            _folder: folder,
        })
    }
}

fn changed(object: Value, changes: Map<String, Value>) -> Result<Value> {
    let mut members: Map<_, _> = serde_json::from_value(object)?;
    members.extend(changes);
    members.retain(|_, value| !value.is_null());
    Ok(members.into())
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
    let login_link = stage.console.as_ref().map(|console| &console.login_link);
    println!("{}", json!({"proxy": stage.proxy_url, "upstream": stage.upstream_url, "login_link": login_link}));
    io::copy(&mut io::stdin(), &mut io::sink())?;
    eprint!("{}", stage.envoy.log()?);
    Ok(())
}
