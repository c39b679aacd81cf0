//! The filter in an egress gateway of its own.

use serde_json::{Value, json};

use super::{Filter, Host, admit_agents, filter, networking};
use crate::manifest::Manifest;
use crate::manifest::mesh::{self, DRAIN_SECONDS, GATEWAY, Mesh, object, pods, ports};

const PORT: u16 = 8443;

/// Gives the rule that lets an agent's pod reach the gateway.
pub fn render(mesh: &Mesh, hosts: &[Host], filter: &Filter, manifest: &mut Manifest) -> Value {
    let (home, service, labels) = (mesh.home, mesh.service(GATEWAY), json!({"app": GATEWAY}));
    let target = json!({"selector": {"matchLabels": labels}});
    manifest.push("", filter.resource(home, target.clone()));
    manifest.push(filter::TUNING, filter::tuning(filter, home, labels.clone(), "GATEWAY"));
    admit_agents(mesh, target, manifest);

    manifest.push("", object("ServiceAccount", home, GATEWAY, json!({})));
    manifest.push("Istio's injector fills in the image.", deployment(home, &filter.variables));
    manifest.push("", mesh::service(home, GATEWAY, "https", PORT));
    let port = json!({"name": "https", "number": PORT, "protocol": "HTTPS"});
    let server = json!({"hosts": ["./*"], "port": port, "tls": {"mode": "ISTIO_MUTUAL"}});
    manifest.push(
        "The certificate that an agent's sidecar presents here is the agent's identity.",
        networking("Gateway", home, GATEWAY, json!({"selector": labels, "servers": [server]})),
    );
    let policy = json!({"tls": {"mode": "ISTIO_MUTUAL"}, "loadBalancer": {"consistentHash": {"useSourceIp": true}}});
    manifest.push(
        "Replicas share no sessions, so each agent's pod keeps to one of them.",
        networking("DestinationRule", home, GATEWAY, json!({"host": service, "trafficPolicy": policy})),
    );

    let others = mesh.namespaces.iter().map(String::as_str).filter(|namespace| *namespace != home);
    let visible = Value::from_iter(["."].into_iter().chain(others));
    for host in hosts {
        host.declare(home, &visible, None, manifest);
        // Only the gateway adds TLS, so every pod must use it for an outside host. A Service keeps its other callers.
        let callers = host.is_service.then(|| mesh.agent_labels());
        let from_agents = json!({
            "match": [{"gateways": ["mesh"], "port": host.port, "sourceLabels": callers}],
            "route": [{"destination": {"host": service, "port": {"number": PORT}}}],
        });
        let onwards = json!({"route": [host.destination()]});
        let spec = json!({
            "hosts": [host.url.host], "exportTo": visible, "gateways": ["mesh", GATEWAY], "http": [from_agents, onwards],
        });
        manifest.push("", networking("VirtualService", home, &host.name(), spec));
    }
    json!({"to": [pods(home, labels)], "ports": ports([PORT])})
}

fn deployment(home: &str, variables: &[String]) -> Value {
    let metadata = json!({
        "labels": {"app": GATEWAY, "sidecar.istio.io/inject": "true"},
        "annotations": {
            "inject.istio.io/templates": "gateway",
            "proxy.istio.io/config": format!("terminationDrainDuration: {DRAIN_SECONDS}s"),
        },
    });
    let proxy = json!({
        "name": "istio-proxy",
        "image": "auto",
        "env": mesh::secret_variables(variables),
        "securityContext": {
            "runAsUser": 1337, "runAsGroup": 1337, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]},
        },
    });
    let pod = json!({"serviceAccountName": GATEWAY, "terminationGracePeriodSeconds": DRAIN_SECONDS + 5, "containers": [proxy]});
    let spec = json!({"selector": {"matchLabels": {"app": GATEWAY}}, "template": {"metadata": metadata, "spec": pod}});
    object("apps/v1 Deployment", home, GATEWAY, json!({"spec": spec}))
}
