//! What goes into each namespace that has agents.

use remit_proxy::Url;
use serde_json::{Map, Value, json};

use super::{Mesh, object};
use crate::gateway::Upstream;
use crate::manifest::Manifest;

impl Mesh<'_> {
    /// The labels of an agent's pod.
    pub fn agent_labels(&self) -> Value {
        let (key, value) = &self.flags.selector;
        json!({key: value})
    }

    /// Adds the agents' base URLs, and a policy that lets their pods reach DNS and what `egress` lists.
    pub fn confine_agents(&self, manifest: &mut Manifest, url: impl Fn(&Upstream) -> Url, egress: &[Value]) {
        let urls = self.upstreams.iter().flat_map(|upstream| {
            upstream.variables.iter().map(|variable| (variable.clone(), json!(url(upstream).to_string())))
        });
        let urls = Map::from_iter(urls);
        let dns = json!({
            "to": [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}}}],
            "ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}],
        });
        let policy = json!({
            "podSelector": {"matchLabels": self.agent_labels()},
            "policyTypes": ["Egress"],
            "egress": Vec::from_iter([&dns].into_iter().chain(egress)),
        });
        let (key, value) = &self.flags.selector;
        for namespace in &self.namespaces {
            manifest.push(
                format!(
                    "Give each agent's pod the label {key}={value}, and its container these variables:\n  \
                     envFrom: [{{configMapRef: {{name: remit-agent}}}}]"
                ),
                object("ConfigMap", namespace, "remit-agent", json!({"data": urls})),
            );
            manifest.push(
                "All that an agent's pod can connect to, unless another NetworkPolicy allows more.",
                object("networking.k8s.io/v1 NetworkPolicy", namespace, "remit-agent", json!({"spec": policy})),
            );
        }
    }
}
