//! The filter in an egress waypoint of an ambient mesh.

use anyhow::{Result, bail};
use remit_proxy::resource::{HAS_RECORDS, with};
use remit_proxy::{Url, export};
use serde_json::{Value, json};

use super::{Filter, Host, admit_agents, networking};
use crate::manifest::Manifest;
use crate::manifest::mesh::{self, GATEWAY, Mesh, object, pods, ports};
use crate::report::Usage;

const HBONE: u16 = 15008;
/// A name that leads nowhere but to the console's cluster.
const CONSOLE_ALIAS: &str = "remit-console.invalid";

/// Gives the rule that lets an agent's pod reach the waypoint.
pub fn render(mesh: &Mesh, hosts: &[Host], filter: &Filter, manifest: &mut Manifest) -> Result<Value> {
    let home = mesh.home;
    if let Some(Host { url, .. }) = hosts.iter().find(|host| host.is_service) {
        bail!(Usage(format!(
            "a Service chooses its own waypoint, so leave {} out and give it the labels \
             istio.io/use-waypoint={GATEWAY} and istio.io/use-waypoint-namespace={home}",
            url.host
        )));
    }
    let target = json!({"targetRefs": [{"group": "gateway.networking.k8s.io", "kind": "Gateway", "name": GATEWAY}]});
    manifest.push("", filter.resource(home, target.clone()));
    admit_agents(mesh, target.clone(), manifest);

    telemetry(home, target, filter, manifest);

    let proxy = mesh::secret_variables(&filter.variables).map(|env| json!([{"name": "istio-proxy", "env": env}]));
    let pod = proxy.map(|containers| json!({"template": {"spec": {"containers": containers}}}));
    let patch = json!({"spec": with(json!({"replicas": 1}), pod.unwrap_or_else(|| json!({})))});
    manifest.push(
        "One replica: replicas share no sessions, and ztunnel does not keep a caller to one of them.",
        object("ConfigMap", home, GATEWAY, json!({"data": {"deployment": patch.to_string()}})),
    );
    let spec = json!({
        "gatewayClassName": "istio-waypoint",
        "infrastructure": {"parametersRef": {"group": "", "kind": "ConfigMap", "name": GATEWAY}},
        "listeners": [{"name": "mesh", "port": HBONE, "protocol": "HBONE", "allowedRoutes": {"namespaces": {"from": "All"}}}],
    });
    manifest.push("", object("gateway.networking.k8s.io/v1 Gateway", home, GATEWAY, json!({"spec": spec})));

    for host in hosts {
        host.declare(home, &Value::Null, Some(GATEWAY), manifest);
    }
    if filter.variables.iter().any(|name| name == remit_protocol::CREDENTIAL_VARIABLE) {
        let console = mesh.console_url();
        let alias =
            Host { port: console.port, is_service: false, url: Url { host: CONSOLE_ALIAS.into(), ..console.clone() } };
        let route = Host { port: console.port, is_service: true, url: console }.destination();
        let spec = json!({"hosts": [CONSOLE_ALIAS], "http": [{"route": [route]}]});
        manifest.push(
            "A waypoint has a cluster for another service only if one of its own is routed there.",
            networking("VirtualService", home, &alias.name(), spec),
        );
        alias.declare(home, &Value::Null, Some(GATEWAY), manifest);
    }
    Ok(json!({"to": [pods(home, json!({"gateway.networking.k8s.io/gateway-name": GATEWAY}))], "ports": ports([HBONE])}))
}

/// Adds the decision logs. A waypoint takes no EnvoyFilter, so the mesh's config must define them.
fn telemetry(home: &str, target: Value, filter: &Filter, manifest: &mut Manifest) {
    let file = json!({"path": "/dev/stdout", "logFormat": {"labels": mesh::log_fields()}});
    let mut providers = vec![json!({"name": "remit", "envoyFileAccessLog": file})];
    let mut logs = vec![json!({"providers": [{"name": "remit"}]})];
    if let Some(Url { host, port, .. }) = &filter.export {
        // Without a text, Istio sends its usual line, whose path may hold an API key.
        let format = json!({"text": "remit", "labels": export::attributes(export::HOST_NAME)});
        let service = json!({"service": host, "port": port, "logFormat": format});
        providers.push(json!({"name": export::CLUSTER, "envoyOtelAls": service}));
        logs.push(json!({"providers": [{"name": export::CLUSTER}], "filter": {"expression": HAS_RECORDS}}));
    }
    let providers = String::from_iter(providers.iter().map(|provider| format!("\n  - {provider}")));
    let spec = with(target, json!({"accessLogging": logs}));
    manifest.push(
        format!(
            "The decision logs. A waypoint takes no EnvoyFilter, so add to meshConfig.extensionProviders:{providers}"
        ),
        object("telemetry.istio.io/v1 Telemetry", home, "remit", json!({"spec": spec})),
    );
}
