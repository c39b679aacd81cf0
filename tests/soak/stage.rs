//! Envoy with a config that can change, between the agents, the upstream and the console.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result};
use remit_demo::http::ANY_PORT;
use remit_protocol::CREDENTIAL_VARIABLE;
use remit_proxy::resource::{self, Wasm, with};
use remit_proxy::{Envoy, Folder, write_live};
use remit_tests::{agent, console::CLUSTER};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

use crate::console::{Console, Human, WAIT_SECONDS};
use crate::{Tally, upstream};

pub struct Stage {
    pub runtime: Runtime,
    pub world: Arc<World>,
    pub envoy: Envoy,
    pub console: Console,
    filter: Filter,
    _folder: TempDir,
}

/// What the agents and the upstream share.
pub struct World {
    pub proxy: SocketAddr,
    pub human: Arc<Human>,
    pub tally: Tally,
}

struct Filter {
    file: PathBuf,
    module: PathBuf,
    reloads: bool,
    cosigner: String,
    version: u32,
}

impl Stage {
    /// Unless it `reloads`, a trap shows on every later request.
    pub fn start(module: &Path, workers: usize, reloads: bool) -> Result<Self> {
        let (folder, files) = (TempDir::with_prefix("remit-soak-")?, Folder::new()?);
        let console = Console::start(folder.path())?;
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind(ANY_PORT))?;
        let (file, cosigner) = (files.path().join("filter.json"), console.secrets.cosigner().to_string());
        let mut filter = Filter { file, module: module.into(), reloads, cosigner, version: 0 };
        filter.write()?;
        let bootstrap = bootstrap(&files, &filter.file, listener.local_addr()?, console.address);
        let credential = (CREDENTIAL_VARIABLE.to_owned(), console.secrets.filter_token.clone().into());
        let envoy = Envoy::start(files, &bootstrap, workers, &[credential])?;
        let world =
            World { proxy: envoy.address("agent")?, human: Arc::clone(&console.human), tally: Tally::default() };
        let world = Arc::new(world);
        runtime.spawn(upstream::serve(listener, Arc::clone(&world)));
        Ok(Self { runtime, world, envoy, console, filter, _folder: folder })
    }

    /// Issues a new descriptor, and returns once the module has loaded it.
    pub fn change_config(&mut self) -> Result<()> {
        const DIGEST: &str = "wasmcustom.remit.config_digest";
        let before = self.stat(DIGEST)?;
        self.filter.write()?;
        Ok(self
            .envoy
            .wait_for("the new config", || Ok(self.stat(DIGEST).ok().filter(|now| *now != before).map(drop)))?)
    }

    pub fn stat(&self, name: &str) -> Result<u64> {
        let page = self.envoy.admin(&format!("/stats?filter={name}$"))?;
        Ok(page.trim().rsplit_once(": ").with_context(|| format!("Envoy has no {name}"))?.1.parse()?)
    }

    pub fn resident_kib(&self) -> Result<u64> {
        let listed = Command::new("ps").args(["-o", "rss=", "-p", &self.envoy.pid().to_string()]).output()?;
        Ok(str::from_utf8(&listed.stdout)?.trim().parse()?)
    }

    /// The lines of Envoy's log that tell of a failed VM.
    pub fn traps(&self) -> Result<Vec<String>> {
        let is_trap = |line: &&str| line.contains("[error][wasm]") || line.contains("[critical]");
        Ok(self.envoy.log()?.lines().filter(is_trap).map(String::from).collect())
    }
}

impl Filter {
    fn write(&mut self) -> Result<()> {
        self.version += 1;
        let mut claims = agent::claims();
        claims.jti = format!("version-{}", self.version);
        let console = json!({"cluster": CLUSTER, "cosigner": self.cosigner});
        let changes = json!({"console": console, "limits": {"approval_wait_seconds": WAIT_SECONDS}});
        let wasm = Wasm {
            vm_id: "remit",
            code: json!({"local": resource::file(&self.module)}),
            config: &agent::config_for(&[claims], changes).to_string(),
            reloads: self.reloads,
            variables: &[CREDENTIAL_VARIABLE.into()],
        };
        Ok(write_live(&self.file, wasm.filter())?)
    }
}

fn bootstrap(files: &Folder, filter: &Path, upstream: SocketAddr, console: SocketAddr) -> Value {
    let source = json!({"path_config_source": {"path": filter.to_string_lossy()}});
    let discovery = json!({"config_source": source, "type_urls": [resource::type_url(Wasm::TYPE)]});
    let filter = json!({"name": Wasm::NAME, "config_discovery": discovery});
    let manager = json!({
        "route_config": {"virtual_hosts": [resource::virtual_host("all", "*", "upstream")]},
        "http2_protocol_options": {"initial_stream_window_size": 64 << 10},
    });
    let listener = with(
        resource::listener("agent", ANY_PORT, &[filter], manager, None),
        // The smallest buffer that a mesh sets, and both workers in use.
        json!({"per_connection_buffer_limit_bytes": 32 << 10, "connection_balance_config": {"exact_balance": {}}}),
    );
    let clusters = [("upstream", upstream), (CLUSTER, console)].map(|(name, at)| {
        with(resource::cluster(name, &at.ip().to_string(), at.port()), json!({"circuit_breakers": resource::roomy()}))
    });
    json!({
        "node": {"id": "remit", "cluster": "remit"},
        "admin": {"address": files.admin()},
        "static_resources": {"listeners": [listener], "clusters": clusters},
    })
}
