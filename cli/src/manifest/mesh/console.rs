//! The console in the cluster.

use remit_proxy::Url;
use serde_json::{Value, json};

use super::{Mesh, kube};
use crate::gateway::Plugin;
use crate::manifest::Manifest;

const NAME: &str = "remit-console";
const PORT: u16 = 8790;
/// Room for as many records as the console keeps by default, at about 1 KB each, and as much again.
const VOLUME: &str = "10Gi";

impl Mesh<'_> {
    pub fn console_url(&self) -> Url {
        Url { tls: false, host: self.service(NAME), port: PORT, rest: String::new() }
    }

    /// Adds the console's Service if the config has a console, and its pod, with `labels`, if a flag names an image.
    pub fn console(&self, manifest: &mut Manifest, plugin: &Plugin, labels: Value) {
        let (variables, secret) = (plugin.variables().join(", "), kube::FILTER_SECRET);
        if !variables.is_empty() {
            manifest.warnings.push(format!("the filter's proxy needs the Secret {secret}, with {variables}"));
        }
        if plugin.has_console() {
            // Istio goes by the port's name, and records travel by gRPC.
            let service = kube::service(self.home, NAME, "http2", PORT);
            manifest.push("Where the filter asks a human, and its records go.", service);
        }
        match (&self.flags.console_image, plugin.has_console()) {
            (Some(image), true) => {
                let container = json!({
                    "image": image.trim(),
                    "command": ["remit", "serve", "--listen", format!("0.0.0.0:{PORT}"), "--state", "/data/console"],
                    "envFrom": [{"secretRef": {"name": NAME}}],
                    "readinessProbe": {"httpGet": {"path": "/healthz", "port": PORT}},
                });
                let comment =
                    format!("The Secret {NAME} holds REMIT_FILTER_TOKEN, REMIT_ADMIN_TOKEN and REMIT_COSIGNER_KEY.");
                manifest.push(comment, kube::stateful(self.home, NAME, labels, VOLUME, container));
            }
            (None, true) => manifest.warnings.push(format!(
                "asked calls are refused until a console runs in {} with the label app={NAME}; see --console-image",
                self.home
            )),
            (Some(_), false) => {
                manifest.warnings.push("the config has no `console`, so --console-image is unused".into())
            }
            (None, false) => {}
        }
    }
}
