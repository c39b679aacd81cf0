//! Istio's resources.

mod filter;
mod gateway;
mod hosts;
mod sidecar;
mod waypoint;

use anyhow::Result;
use clap::ValueEnum;
use remit_engine::identity::Source;
use serde_json::{Value, json};

use self::filter::{Api, Filter};
use self::hosts::Host;
use super::mesh::{self, Mesh, labelled, object, pods, ports};
use super::{Input, Manifest};

/// Resources for an Istio mesh
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit render istio > remit.yaml
  remit render istio --proxy waypoint --module oci://registry.example/remit:0.1.0 | kubectl apply -f -")]
pub struct Istio {
    /// The proxy that runs the filter [default: gateway if identity.source is peer, else sidecar]
    #[arg(long, ignore_case = true)]
    proxy: Option<Proxy>,

    /// The resource that loads the module
    #[arg(long, default_value = "wasm-plugin", ignore_case = true)]
    api: Api,

    /// The namespace of the gateway or waypoint, the console and the module's server
    #[arg(long, value_name = "NAME", default_value = "remit", value_parser = mesh::name)]
    gateway_namespace: String,

    /// The namespace of istiod
    #[arg(long, value_name = "NAME", default_value = "istio-system", value_parser = mesh::name)]
    istio_namespace: String,

    #[command(flatten)]
    mesh: mesh::Flags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Proxy {
    /// Each agent's own sidecar, which a program in the pod can go round
    Sidecar,
    /// An egress gateway, for agents with sidecars
    Gateway,
    /// An egress waypoint, for agents in ambient mode
    Waypoint,
}

impl Istio {
    pub fn render(&self, input: &Input) -> Result<Manifest> {
        let has_peers = matches!(input.config.identity, Some(Source::Peer));
        let proxy = self.proxy.unwrap_or(if has_peers { Proxy::Gateway } else { Proxy::Sidecar });
        let mesh = Mesh::new(&self.mesh, &self.gateway_namespace, input)?;

        let mut manifest = Manifest::default();
        manifest.push("", labelled(object("Namespace", "", mesh.home, json!({})), "remit", "first"));
        let source = mesh.module(&mut manifest)?;
        let mut plugin = mesh::plugin(input, &mesh.upstreams, proxy == Proxy::Sidecar, &mut manifest)?;
        let hosts = Host::all(&mesh, &plugin)?;
        hosts::name_clusters(&mesh, &mut plugin, proxy == Proxy::Waypoint)?;
        let joins_mesh = match proxy {
            Proxy::Waypoint => json!({"istio.io/dataplane-mode": "ambient"}),
            _ => json!({"sidecar.istio.io/inject": "true"}),
        };
        mesh.console(&mut manifest, &plugin, joins_mesh);
        if proxy == Proxy::Sidecar {
            // The sidecar's admin port.
            plugin.add(&["floor", "protect", "ports"], json!(15000));
        }

        let filter = Filter::new(self.api, source, plugin, mesh.console_url())?;
        let egress = match proxy {
            Proxy::Sidecar => sidecar::render(&mesh, &hosts, &filter, &mut manifest),
            Proxy::Gateway => {
                let istiod =
                    json!({"to": [pods(&self.istio_namespace, json!({"app": "istiod"}))], "ports": ports([15012])});
                vec![istiod, gateway::render(&mesh, &hosts, &filter, &mut manifest)]
            }
            Proxy::Waypoint => vec![waypoint::render(&mesh, &hosts, &filter, &mut manifest)?],
        };
        mesh.confine_agents(&mut manifest, |upstream| hosts::in_clear(&upstream.route.url), &egress);
        Ok(manifest)
    }
}

fn networking(kind: &str, namespace: &str, name: &str, spec: Value) -> Value {
    object(&format!("networking.istio.io/v1 {kind}"), namespace, name, json!({"spec": spec}))
}

/// Adds a policy that lets only the agents' namespaces use the proxy that `target` selects.
fn admit_agents(mesh: &Mesh, target: Value, manifest: &mut Manifest) {
    let rules = json!({"rules": [{"from": [{"source": {"namespaces": mesh.namespaces}}]}]});
    let spec = json!({"spec": remit_proxy::resource::with(target, rules)});
    manifest.push("", object("security.istio.io/v1 AuthorizationPolicy", mesh.home, mesh::GATEWAY, spec));
}
