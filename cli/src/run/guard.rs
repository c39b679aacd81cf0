//! Envoy and the console, started for one agent.

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use remit_config::Digest;
use remit_console::Console;
use remit_engine::Identity;
use remit_proxy::{Callout, Envoy, Folder, Gateway, Url, resource};
use serde_json::json;
use tempfile::NamedTempFile;

use super::{child, registry};
use crate::gateway::{Plugin, Upstream};
use crate::manifest::Input;
use crate::{canary, module};

const MODULE: &str = "remit.wasm";
const FILTER: &str = "filter.json";
/// One is plenty for one agent, and then a single canary speaks for the whole proxy.
const WORKERS: usize = 1;

pub struct Options {
    pub identity: Identity,
    pub upstreams: Vec<Upstream>,
    pub port: u16,
    pub trusted_ca: PathBuf,
    /// Says where the state is, even if no console starts.
    pub console: remit_console::Options,
    /// What another command needs on its line to find that state.
    pub state_flag: String,
    pub starts_console: bool,
}

pub struct Guard {
    _entry: NamedTempFile,
    pub envoy: Envoy,
    pub console: Option<Console>,
    /// Whether the console gets the records, by the config that it started with.
    pub sends_records: bool,
    pub url: Url,
    pub options: Options,
    pub config: PathBuf,
    /// The config that it started with.
    pub first: Input,
    gateway: Gateway,
}

impl Guard {
    pub fn start(config: &Path, input: Input, options: Options) -> Result<Self> {
        let folder = Folder::new()?;
        fs::write(folder.path().join(MODULE), module::bytes()?).context("cannot unpack the module")?;
        let listen = (Ipv4Addr::LOCALHOST, 0).into();
        let console = options
            .starts_console
            .then(|| Console::start(remit_console::Options { listen, ..options.console.clone() }));
        let console = console.transpose().context("cannot start the console (see --no-console)")?;
        let plugin = plugin(config, &input, &options, console.as_ref(), &folder);
        let gateway = Gateway {
            listen: (Ipv4Addr::LOCALHOST, options.port).into(),
            routes: options.upstreams.iter().map(|upstream| upstream.route.clone()).collect(),
            callouts: callouts(&plugin, console.as_ref())?,
            trusted_ca: options.trusted_ca.clone(),
            buffer_bytes: plugin.buffer_bytes(),
            access_log: Some(folder.access_log()),
            // Envoy drops its last batch when it stops, so `Watch` sends the records from the access log.
            export: None,
            admin: Some(folder.admin()),
        };
        let sends_records = plugin.sends_records();
        publish(plugin, &gateway, &folder)?;
        let bootstrap = gateway.live(&folder.path().join(FILTER));
        let credential =
            console.as_ref().map(|it| (remit_protocol::CREDENTIAL_VARIABLE.into(), it.filter_token.clone().into()));
        let envoy =
            Envoy::start(folder, &bootstrap, WORKERS, credential.as_slice()).map_err(|it| anyhow!(it.brief()))?;
        let url = format!("http://{}", envoy.address(Gateway::LISTENER)?).parse()?;
        let entry = registry::enter(config, &url)?;
        let config = config.into();
        let guard = Self { _entry: entry, envoy, console, sends_records, url, options, config, first: input, gateway };
        // No agent starts behind a listener that has not shown its guard.
        guard.await_live(guard.first.config.digest, 0)?;
        Ok(guard)
    }

    /// Makes a config live. Returns whether part of it has to wait for the next run.
    pub fn change(&self, input: &Input) -> Result<bool> {
        let plugin = plugin(&self.config, input, &self.options, self.console.as_ref(), self.envoy.folder());
        let needs_restart = plugin.buffer_bytes() > self.gateway.buffer_bytes
            || callouts(&plugin, self.console.as_ref())?.iter().any(|callout| !self.gateway.callouts.contains(callout));
        let rejected = self.rejections()?;
        publish(plugin, &self.gateway, self.envoy.folder())?;
        self.await_live(input.config.digest, rejected)?;
        Ok(needs_restart)
    }

    fn await_live(&self, digest: Digest, rejected: u64) -> Result<()> {
        let is_live = self.envoy.wait_for("the config to go live", || {
            if canary::digest(&self.url).is_ok_and(|live| live == digest.to_string()) {
                return Ok(Some(true));
            }
            Ok((self.rejections()? > rejected).then_some(false))
        })?;
        ensure!(is_live, "Envoy rejected it: {}", self.envoy.log()?.lines().last().unwrap_or_default());
        Ok(())
    }

    fn rejections(&self) -> Result<u64, remit_proxy::Error> {
        let stats = self.envoy.stats("extension_config_discovery.")?.into_iter();
        Ok(stats.filter(|(name, _)| name.ends_with("_rejected") || name.ends_with("_failure")).map(|it| it.1).sum())
    }
}

/// The config with this run's identity and console, and with the floor told where this run keeps things.
fn plugin(config: &Path, input: &Input, options: &Options, console: Option<&Console>, folder: &Folder) -> Plugin {
    let mut plugin = Plugin::new(input.json.clone(), input.config.digest, &options.upstreams);
    let (agent_type, subject) = (options.identity.agent_type(), options.identity.subject());
    *plugin.at(&["identity"]) = json!({"source": "static", "agent_type": agent_type, "subject": subject});
    match console {
        None => *plugin.at(&["console"]) = json!(null),
        Some(console) => {
            *plugin.at(&["console", "cluster"]) = json!("remit-console");
            *plugin.at(&["console", "authority"]) = json!(console.address);
            *plugin.at(&["console", "cosigner"]) = json!(console.cosigner.to_string());
            plugin.add(&["floor", "protect", "ports"], json!(console.address.port()));
        }
    }
    for glob in globs(config) {
        plugin.add(&["floor", "protect", "paths"], json!(glob));
    }
    let secrets = [folder.path().into(), options.console.state.path.clone(), registry::state(config)];
    for glob in secrets.into_iter().chain(child::secret_files()).flat_map(|secret| globs(&secret)) {
        plugin.add(&["floor", "protect", "keys"], json!(glob));
    }
    plugin
}

/// The filter does not know the agent's working folder, so a path is protected by its end: all that lies below that
/// folder, or else its last two names. A link and its target both count.
fn globs(path: &Path) -> Vec<String> {
    let here = env::current_dir().unwrap_or_default();
    let spellings = [std::path::absolute(path), path.canonicalize()].into_iter().flatten();
    let end = |path: PathBuf| {
        let path = path.strip_prefix(&here).unwrap_or(&path);
        let names = path.iter().rev().take_while(|&name| name != ".." && name != "/");
        let names = Vec::from_iter(names.take(if path.is_absolute() { 2 } else { usize::MAX }));
        PathBuf::from_iter(names.into_iter().rev()).display().to_string()
    };
    spellings.map(end).filter(|glob| !glob.is_empty()).collect()
}

fn callouts(plugin: &Plugin, console: Option<&Console>) -> Result<Vec<Callout>> {
    let address = console.map_or(remit_console::DEFAULT_ADDRESS, |console| console.address);
    plugin.callouts(&format!("http://{address}").parse()?)
}

fn publish(plugin: Plugin, gateway: &Gateway, folder: &Folder) -> Result<()> {
    let filter = plugin.filter(json!({"local": resource::file(&folder.path().join(MODULE))}), gateway.buffer_bytes)?;
    remit_proxy::write_live(&folder.path().join(FILTER), filter).context("cannot write the filter's config")
}
