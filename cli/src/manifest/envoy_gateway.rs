//! Envoy Gateway's resources.

use std::path::Path;

use anyhow::{Result, bail};
use remit_engine::identity::Source as Identities;
use remit_proxy::{Route, Url, export, resource};
use serde_json::{Value, json};

use super::mesh::{self, BUFFER_BYTES, DRAIN_SECONDS, GATEWAY, IDLE_TIMEOUT, Mesh, Source, object, pods, ports};
use super::{Input, Manifest};
use crate::gateway::{CA_BUNDLES, Plugin, Upstream};
use crate::report::Usage;

const GATEWAY_API: &str = "gateway.networking.k8s.io";
const OWN_API: &str = "gateway.envoyproxy.io";
/// Envoy Gateway adds this to a privileged port, for the container.
const PORT_SHIFT: u16 = 10000;
const METRICS_PORT: u16 = 19001;

/// An egress gateway of Envoy Gateway's
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit render envoy-gateway > remit.yaml
  remit render envoy-gateway --module oci://registry.example/remit:0.1.0 | kubectl apply -f -")]
pub struct EnvoyGateway {
    /// The namespace in which Envoy Gateway starts its proxies; the console and the module's server join them
    #[arg(long, value_name = "NAME", default_value = "envoy-gateway-system", value_parser = mesh::name)]
    gateway_namespace: String,

    #[command(flatten)]
    mesh: mesh::Flags,
}

impl EnvoyGateway {
    pub fn render(&self, input: &Input) -> Result<Manifest> {
        let mesh = Mesh::new(&self.mesh, &self.gateway_namespace, input)?;
        let tls = matches!(input.config.identity, Some(Identities::Peer | Identities::Workload { .. }));
        if let Some(bad) = mesh.upstreams.iter().find(|upstream| mesh::name(&name(upstream)).is_err()) {
            bail!(Usage(format!("{} cannot be a Service's name; choose a shorter, plainer variable", name(bad))));
        }
        // An agent reaches each upstream under a name of the gateway's, which is then the host that the filter sees.
        let alias = |upstream: &Upstream| Url {
            tls,
            host: mesh.service(&name(upstream)),
            port: port(tls),
            rest: upstream.route.url.rest.clone(),
        };
        let aliased = mesh.upstreams.iter().map(|upstream| Upstream {
            route: Route { name: upstream.route.name.clone(), url: alias(upstream) },
            variables: Vec::new(),
            is_mcp: upstream.is_mcp,
        });

        let mut manifest = Manifest::default();
        let source = mesh.module(&mut manifest)?;
        let mut plugin = mesh::plugin(input, &Vec::from_iter(aliased), false, &mut manifest)?;
        for upstream in &mesh.upstreams {
            repeat_routes(input, &mut plugin, &upstream.route.url.host, &alias(upstream).host);
        }
        mesh.console(&mut manifest, &plugin, json!({}));
        manifest.push(
            "The proxy's pods, its decision logs and the clusters that the filter calls.",
            proxy(&mesh, &plugin)?,
        );
        manifest.push("", extension(&mesh, &source, plugin)?);
        gateway(&mesh, tls, &mut manifest);
        for upstream in &mesh.upstreams {
            route(&mesh, upstream, &mut manifest);
        }

        let labels = json!({format!("{OWN_API}/owning-gateway-name"): GATEWAY});
        let listener = ports([PORT_SHIFT + port(tls)]);
        let agents = Vec::from_iter(mesh.namespaces.iter().map(|namespace| pods(namespace, mesh.agent_labels())));
        let ingress = json!([{"from": agents, "ports": listener}, {"ports": ports([METRICS_PORT])}]);
        let spec = json!({"podSelector": {"matchLabels": labels}, "policyTypes": ["Ingress"], "ingress": ingress});
        manifest.push(
            "Only agents can use the gateway.",
            object("networking.k8s.io/v1 NetworkPolicy", mesh.home, GATEWAY, json!({"spec": spec})),
        );
        mesh.confine_agents(&mut manifest, alias, &[json!({"to": [pods(mesh.home, labels)], "ports": listener})]);
        Ok(manifest)
    }
}

/// Has the operator's routes for `host` hold for `alias` too.
fn repeat_routes(input: &Input, plugin: &mut Plugin, host: &str, alias: &str) {
    for list in ["routes", "unchecked_routes"] {
        for route in input.json.get(list).and_then(Value::as_array).into_iter().flatten() {
            if route.get("host").and_then(Value::as_str).is_some_and(|named| named.trim().eq_ignore_ascii_case(host)) {
                plugin.add(&[list], resource::with(route.clone(), json!({"host": alias})));
            }
        }
    }
}

fn extension(mesh: &Mesh, source: &Source, plugin: Plugin) -> Result<Value> {
    let secret = source.pull_secret.as_ref().map(|name| json!({"name": name}));
    let code = match source.image() {
        Some(url) => json!({"type": "Image", "image": {"url": url, "sha256": source.sha256, "pullSecretRef": secret}}),
        None => json!({"type": "HTTP", "http": {"url": source.url, "sha256": source.sha256}}),
    };
    let variables = plugin.variables();
    let wasm = json!({
        "name": "remit",
        "code": code,
        "failOpen": false,
        "env": (!variables.is_empty()).then(|| json!({"hostKeys": variables})),
        "config": plugin.config(BUFFER_BYTES)?,
    });
    Ok(own("EnvoyExtensionPolicy", mesh, GATEWAY, json!({"targetRefs": on_gateway(), "wasm": [wasm]})))
}

fn proxy(mesh: &Mesh, plugin: &Plugin) -> Result<Value> {
    // No policy has a field for a module's clusters, so they go into the bootstrap.
    let clusters = Vec::from_iter(mesh.callouts(plugin)?.iter().map(|it| it.resource(Path::new(CA_BUNDLES[0]))));
    let mut bootstrap = Manifest::default();
    bootstrap.push("", json!({"static_resources": {"clusters": clusters}}));
    let bootstrap = json!({"type": "Merge", "value": bootstrap.yaml()?});
    let log = json!({
        "format": {"type": "JSON", "json": mesh::log_fields()},
        "sinks": [{"type": "File", "file": {"path": "/dev/stdout"}}],
    });
    // A host, since Envoy Gateway gives up the whole gateway when a Service in `backendRefs` is missing.
    let Url { host, port, .. } = mesh.console_url();
    let export = plugin.sends_records().then(|| {
        json!({
            "format": {"type": "JSON", "json": export::attributes(export::HOST_NAME)},
            "matches": [resource::HAS_RECORDS],
            "sinks": [{"type": "OpenTelemetry", "openTelemetry": {"host": host, "port": port}}],
        })
    });
    // Replicas share no sessions, so each agent's pod keeps to one of them.
    let affinity = json!({"type": "StrategicMerge", "value": {"spec": {"sessionAffinity": "ClientIP"}}});
    let kubernetes = json!({
        "envoyService": {"name": GATEWAY, "type": "ClusterIP", "patch": affinity},
        "envoyDeployment": mesh::secret_variables(&plugin.variables()).map(|env| json!({"container": {"env": env}})),
    });
    let spec = json!({
        "provider": {"type": "Kubernetes", "kubernetes": kubernetes},
        "bootstrap": (!clusters.is_empty()).then_some(bootstrap),
        "shutdown": {"drainTimeout": format!("{DRAIN_SECONDS}s")},
        "telemetry": {"accessLog": {"settings": Value::from_iter([log].into_iter().chain(export))}},
    });
    Ok(own("EnvoyProxy", mesh, GATEWAY, spec))
}

fn gateway(mesh: &Mesh, tls: bool, manifest: &mut Manifest) {
    let class = json!({"spec": {"controllerName": format!("{OWN_API}/gatewayclass-controller")}});
    manifest.push("", object(&format!("{GATEWAY_API}/v1 GatewayClass"), "", GATEWAY, class));
    let listener = json!({
        "name": "agents",
        "port": port(tls),
        "protocol": if tls { "HTTPS" } else { "HTTP" },
        "tls": tls.then(|| json!({"mode": "Terminate", "certificateRefs": [{"name": "remit-egress-tls"}]})),
    });
    let spec = json!({
        "gatewayClassName": GATEWAY,
        "infrastructure": {"parametersRef": {"group": OWN_API, "kind": "EnvoyProxy", "name": GATEWAY}},
        "listeners": [listener],
    });
    manifest.push("", standard("Gateway", mesh, GATEWAY, spec));

    let authority = json!([{"group": "", "kind": "ConfigMap", "name": "remit-agents-ca"}]);
    let spec = json!({
        "targetRefs": on_gateway(),
        "connection": {"bufferLimit": BUFFER_BYTES.to_string()},
        "http2": {"initialStreamWindowSize": BUFFER_BYTES.to_string()},
        "timeout": {"http": {"streamIdleTimeout": IDLE_TIMEOUT}},
        "tls": tls.then(|| json!({"clientValidation": {"caCertificateRefs": authority}})),
    });
    manifest.push(
        "Among these is the buffer that `hold_bytes` relies on.",
        own("ClientTrafficPolicy", mesh, GATEWAY, spec),
    );
    if tls {
        manifest.warnings.push(format!(
            "agents are known by their client certificates, so {} needs the Secret remit-egress-tls, for {}, \
             and the ConfigMap remit-agents-ca",
            mesh.home,
            mesh.service("*")
        ));
    }
}

fn route(mesh: &Mesh, upstream: &Upstream, manifest: &mut Manifest) {
    let (name, Url { host, port, tls, .. }) = (name(upstream), &upstream.route.url);
    let spec = json!({"spec": {"type": "ExternalName", "externalName": mesh.service(GATEWAY)}});
    manifest.push(format!("The way to {host}."), object("Service", mesh.home, &name, spec));
    let backend = json!([{"group": OWN_API, "kind": "Backend", "name": name}]);
    let rule = json!({
        "filters": [{"type": "URLRewrite", "urlRewrite": {"hostname": host}}],
        "backendRefs": backend,
        // The default would cut a reply off after 15 seconds.
        "timeouts": {"request": "0s"},
    });
    let spec = json!({"parentRefs": [{"name": GATEWAY}], "hostnames": [mesh.service(&name)], "rules": [rule]});
    manifest.push("", standard("HTTPRoute", mesh, &name, spec));
    manifest.push("", own("Backend", mesh, &name, json!({"endpoints": [{"fqdn": {"hostname": host, "port": port}}]})));
    if *tls {
        let spec =
            json!({"targetRefs": backend, "validation": {"hostname": host, "wellKnownCACertificates": "System"}});
        manifest.push("", standard("BackendTLSPolicy", mesh, &name, spec));
    }
}

fn name(upstream: &Upstream) -> String {
    format!("remit-to-{}", upstream.route.name)
}

fn port(tls: bool) -> u16 {
    if tls { 443 } else { 80 }
}

fn on_gateway() -> Value {
    json!([{"group": GATEWAY_API, "kind": "Gateway", "name": GATEWAY}])
}

fn own(kind: &str, mesh: &Mesh, name: &str, spec: Value) -> Value {
    object(&format!("{OWN_API}/v1alpha1 {kind}"), mesh.home, name, json!({"spec": spec}))
}

fn standard(kind: &str, mesh: &Mesh, name: &str, spec: Value) -> Value {
    object(&format!("{GATEWAY_API}/v1 {kind}"), mesh.home, name, json!({"spec": spec}))
}
