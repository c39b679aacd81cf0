//! The filter in each agent's own sidecar.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Filter, Host, filter, networking};
use crate::manifest::Manifest;
use crate::manifest::mesh::{Mesh, ports, secret_variables};

/// Gives the rules for what an agent's pod may reach.
pub fn render(mesh: &Mesh, hosts: &[Host], filter: &Filter, manifest: &mut Manifest) -> Vec<Value> {
    let labels = mesh.agent_labels();
    let comment = secret_variables(&filter.variables).map(|env| {
        let container = json!({"name": "istio-proxy", "image": "auto", "env": env});
        format!("Add this container to each agent's pod. It gives the sidecar, and not the agent, its secrets:\n  {container}")
    });
    for namespace in &mesh.namespaces {
        let target = json!({"selector": {"matchLabels": labels}, "match": [{"mode": "CLIENT"}]});
        manifest.push(comment.clone().unwrap_or_default(), filter.resource(namespace, target));
        manifest.push(filter::TUNING, filter::tuning(filter, namespace, labels.clone(), "SIDECAR_OUTBOUND"));
        let spec = json!({"workloadSelector": {"labels": labels}, "outboundTrafficPolicy": {"mode": "REGISTRY_ONLY"}});
        manifest.push(
            "An SDK that ignores its base URL gets no connection, where it would have had an unguarded one.",
            networking("Sidecar", namespace, "remit-agent", spec),
        );
        for host in hosts {
            host.declare(namespace, &json!(["."]), None, manifest);
        }
    }

    // A policy cannot tell the sidecar from the agent. Port 80 stays shut, so a pod without a sidecar sends no key in clear.
    let outside = BTreeSet::from_iter(hosts.iter().filter(|host| !host.is_service).map(|host| host.url.port));
    let internet = json!({
        "to": [
            {"ipBlock": {"cidr": "0.0.0.0/0", "except": ["169.254.0.0/16"]}},
            {"ipBlock": {"cidr": "2000::/3"}},
        ],
        "ports": ports(outside.into_iter().chain([443]).collect::<BTreeSet<_>>()),
    });
    vec![json!({"to": [{"namespaceSelector": {}}]}), internet]
}
