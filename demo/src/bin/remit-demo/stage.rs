//! The servers that the demo plays on.

use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use remit_console::{Console, Options};
use remit_demo::{
    approver,
    envoy::{Bootstrap, Envoy, Export, Listener},
    http, policy,
    upstream::Upstream,
};
use remit_proxy::Url;
use serde::Deserialize;
use serde_json::{Map, Value, json};

const LISTENER: &str = "agent";

/// How a stage differs from the demo's. [`USAGE`](crate::USAGE) describes the members.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Changes {
    pub config: Map<String, Value>,
    pub claims: Map<String, Value>,
    pub upstream: Option<SocketAddr>,
    pub console: Which,
    pub proxy: Option<String>,
}

/// The console that gets the asks and the records.
#[derive(Deserialize)]
#[serde(untagged, expecting = "`console` must be true, false or an object with `url`, `filter_token` and `cosigner`")]
pub enum Which {
    Own(bool),
    Outside(Link),
}

impl Default for Which {
    fn default() -> Self {
        Self::Own(false)
    }
}

/// What a proxy knows of a console.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    url: String,
    filter_token: String,
    cosigner: String,
}

/// Envoy with the module and the audit bot's descriptor, in front of the scripted servers.
pub struct Stage {
    pub envoy: Envoy,
    pub upstream: Upstream,
    pub proxy_url: String,
    pub upstream_url: String,
    pub console: Option<Console>,
    /// Holds the console's state.
    _folder: tempfile::TempDir,
}

impl Stage {
    pub fn start(changes: Changes) -> Result<Self> {
        let upstream = Upstream::start()?;
        let behind = changes.upstream.unwrap_or(upstream.address());
        ensure!(behind.ip().is_loopback(), "the upstream must be on loopback, which {behind} is not");
        let config = policy::signed_config(changed(audit_bot(), changes.claims)?)?;
        let folder = tempfile::tempdir()?;
        let options = Options { listen: http::ANY_PORT, ..Options::new(folder.path().join("remit.json")) };
        let console = matches!(changes.console, Which::Own(true)).then(|| Console::start(options)).transpose()?;
        let link = match changes.console {
            Which::Own(_) => console.as_ref().map(Link::to),
            Which::Outside(link) => Some(link),
        };
        let section = link.as_ref().map(|link| ("console".to_owned(), approver::section(&link.cosigner)));
        let config = changed(serde_json::from_str(&config)?, section.into_iter().chain(changes.config).collect())?;
        let listener = Listener::new(LISTENER, behind).module(&remit_demo::module(), &config.to_string());
        let proxy = changes.proxy.unwrap_or_else(|| format!("demo-{}", std::process::id()));
        let bootstrap = match link {
            Some(link) => link.wire(listener, proxy)?,
            None => Bootstrap::new([listener]),
        };
        let envoy = bootstrap.start()?;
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

impl Link {
    fn to(console: &Console) -> Self {
        let Console { url, filter_token, cosigner, .. } = console;
        Self { url: url.clone(), filter_token: filter_token.clone(), cosigner: cosigner.to_string() }
    }

    fn wire(self, listener: Listener, proxy: String) -> Result<Bootstrap> {
        let console: Url = self.url.parse()?;
        let address = console.authority().parse::<SocketAddr>().ok().filter(|it| it.ip().is_loopback() && !console.tls);
        let address =
            address.with_context(|| format!("the console must be at http://127.0.0.1:PORT, not {console}"))?;
        let credential = self.filter_token.trim().to_owned();
        Ok(Bootstrap::new([listener.console(address, &credential)]).export(Export { console, credential, proxy }))
    }
}

fn changed(object: Value, changes: Map<String, Value>) -> Result<Value> {
    let mut members: Map<_, _> = serde_json::from_value(object)?;
    members.extend(changes);
    members.retain(|_, value| !value.is_null());
    Ok(members.into())
}

pub fn audit_bot() -> Value {
    json!({
        "purpose": "Nightly dependency-audit bot: read the lockfile, query the vuln DB, open issues",
        "access_mode": "read_only",
        "tool_classes": ["fs.read", "http.get"],
        "egress_classes": ["vuln-db"],
        "data_classes": ["dependency-manifest"],
        "permits": [{"tool": "create_issue", "arguments": {"repo": {"equal": "acme/app"}}}],
    })
}
