//! What Istio's manifests and Envoy Gateway's have in common.

mod agents;
mod console;
mod kube;
mod source;

use std::collections::BTreeSet;
use std::net::IpAddr;

use anyhow::{Context, Result, bail};
use remit_engine::identity::Source as Identities;
use remit_proxy::{Callout, Url, export, resource};
use serde_json::{Value, json};

pub use self::kube::{labelled, name, object, pods, ports, secret_variables, service};
pub use self::source::Source;
use super::{Input, Manifest};
use crate::gateway::{self, Plugin, Upstream};
use crate::report::Usage;
use crate::{config, time};

/// The gateway or waypoint that runs the filter.
pub const GATEWAY: &str = "remit-egress";
/// The proxy's buffer for a paused body, from which the filter's `hold_bytes` follows. It is also Istio's default,
/// which a waypoint has no way to change.
pub const BUFFER_BYTES: u32 = 1 << 20;
/// A model may think for a long time in silence, and the longest wait for a human is an hour.
pub const IDLE_TIMEOUT: &str = "3660s";
/// How long streams under way may go on when a gateway stops.
pub const DRAIN_SECONDS: u32 = 600;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Where the agents run; repeatable [default: the namespaces in the descriptors' SPIFFE ids, else default]
    #[arg(long, short, value_name = "NAME", value_parser = kube::name)]
    namespace: Vec<String>,

    /// The label that marks an agent's pod
    #[arg(long, value_name = "KEY=VALUE", default_value = "remit=agent", value_parser = kube::label)]
    selector: (String, String),

    #[command(flatten)]
    upstreams: gateway::Flags,

    #[command(flatten)]
    module: source::Flags,

    /// Also run the console, from this image of the remit command
    #[arg(long, value_name = "IMAGE")]
    console_image: Option<String>,

    /// The cluster's DNS domain
    #[arg(long, value_name = "DOMAIN", default_value = "cluster.local", value_parser = kube::domain)]
    cluster_domain: String,
}

/// One deployment in a cluster.
pub struct Mesh<'a> {
    flags: &'a Flags,
    /// The namespace of everything but the agents.
    pub home: &'a str,
    /// The agents' namespaces.
    pub namespaces: Vec<String>,
    pub upstreams: Vec<Upstream>,
}

impl<'a> Mesh<'a> {
    pub fn new(flags: &'a Flags, home: &'a str, input: &Input) -> Result<Self> {
        let mut upstreams = flags.upstreams.resolve(|_| None)?;
        upstreams.retain(|upstream| !upstream.is_local_default());
        for Url { host, .. } in upstreams.iter().map(|upstream| &upstream.route.url) {
            if host.parse::<IpAddr>().is_ok() || !host.contains('.') || kube::domain(host).is_err() {
                bail!(Usage(format!(
                    "a mesh needs an upstream's full DNS name, such as tools.mcp.svc.{}, which {host} is not",
                    flags.cluster_domain
                )));
            }
        }
        if upstreams.is_empty() {
            bail!(Usage("there is nothing to guard; add --upstream or --mcp".into()));
        }
        let mut namespaces = BTreeSet::from_iter(flags.namespace.iter().cloned());
        if namespaces.is_empty() {
            namespaces = signed_for(input)
                .iter()
                .filter_map(|id| kube::name(id.split("/ns/").nth(1)?.split('/').next()?).ok())
                .collect();
        }
        if namespaces.is_empty() {
            namespaces.insert("default".into());
        }
        Ok(Self { flags, home, namespaces: namespaces.into_iter().collect(), upstreams })
    }

    /// The DNS name of a Service in the home namespace.
    pub fn service(&self, name: &str) -> String {
        format!("{name}.{}.svc.{}", self.home, self.flags.cluster_domain)
    }

    pub fn is_service(&self, host: &str) -> bool {
        host.ends_with(&format!(".svc.{}", self.flags.cluster_domain))
    }

    /// The console and the coherence check's provider, where the config has them.
    pub fn callouts(&self, plugin: &Plugin) -> Result<Vec<Callout>> {
        plugin.callouts(&self.console_url())
    }

    /// Says where the proxies get the module, and adds a server for it unless a flag names another place.
    pub fn module(&self, manifest: &mut Manifest) -> Result<Source> {
        self.flags.module.source(self, manifest)
    }
}

/// The config for a proxy that is the agent's own sidecar, or else for one that agents connect to.
/// Both know a workload by the same SPIFFE id, so a config written for one serves the other.
pub fn plugin(input: &Input, upstreams: &[Upstream], is_sidecar: bool, manifest: &mut Manifest) -> Result<Plugin> {
    let mut plugin = Plugin::new(input.json.clone(), input.config.digest, upstreams);
    match &input.config.identity {
        Some(Identities::Workload { .. }) if !is_sidecar => *plugin.at(&["identity"]) = json!({"source": "peer"}),
        Some(Identities::Peer) if is_sidecar => {
            let ids = signed_for(input);
            let domains = BTreeSet::from_iter(ids.iter().filter_map(|id| id.split('/').nth(2)));
            let domain = domains.first().filter(|_| domains.len() == 1);
            let domain =
                domain.context("a sidecar has one trust domain; set identity.source to workload, and name it")?;
            *plugin.at(&["identity"]) = json!({"source": "workload", "trust_domain": domain});
        }
        Some(Identities::Static(only)) => manifest.warnings.push(format!(
            "the identity is static, so every selected pod is taken for {}; see `remit issue --for-workload`",
            crate::agent::display(only)
        )),
        _ => {}
    }
    Ok(plugin)
}

/// The fields of a line of the decision log.
pub fn log_fields() -> Value {
    json!({
        "time": "%START_TIME%",
        "host": "%REQ(:AUTHORITY)%",
        "status": "%RESPONSE_CODE%",
        "proxy": export::HOST_NAME,
        "decisions": resource::RECORDS,
    })
}

/// The SPIFFE ids that have a descriptor.
fn signed_for(input: &Input) -> Vec<String> {
    let identities = config::standings(&input.config, time::now()).into_iter().filter_map(|it| it.identity);
    identities.map(|it| it.subject().to_owned()).filter(|subject| subject.starts_with("spiffe://")).collect()
}
