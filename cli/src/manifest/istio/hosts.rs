//! Upstreams as Istio knows them. The filter cannot read an agent's own TLS, so the agent speaks HTTP to the same
//! host name and the proxy adds the TLS.

use anyhow::{Result, bail};
use remit_proxy::Url;
use serde_json::{Value, json};

use super::networking;
use crate::gateway::Plugin;
use crate::manifest::Manifest;
use crate::manifest::mesh::{Mesh, labelled};
use crate::report::Usage;

pub struct Host {
    pub url: Url,
    /// Where the agent connects.
    pub port: u16,
    /// A Service of this cluster, which Istio knows already.
    pub is_service: bool,
}

impl Host {
    /// Each upstream's host once, and that of the coherence check.
    pub fn all(mesh: &Mesh, plugin: &Plugin) -> Result<Vec<Self>> {
        let callouts = mesh.callouts(plugin)?.into_iter().map(|it| it.url).filter(|url| *url != mesh.console_url());
        let mut hosts: Vec<Self> = Vec::new();
        for url in mesh.upstreams.iter().map(|it| it.route.url.clone()).chain(callouts) {
            let is_service = mesh.is_service(&url.host);
            if is_service && url.tls {
                bail!(Usage(format!("give {} with http://; the mesh encrypts that traffic itself", url.host)));
            }
            match hosts.iter().find(|known| known.url.host == url.host) {
                Some(known) if known.url.origin() == url.origin() => {}
                Some(known) => {
                    bail!(Usage(format!("{} and {} share a host; choose one", known.url.origin(), url.origin())))
                }
                None => hosts.push(Self { port: in_clear(&url).port, is_service, url }),
            }
        }
        Ok(hosts)
    }

    pub fn name(&self) -> String {
        format!("remit-{}", self.url.host)
    }

    pub fn destination(&self) -> Value {
        json!({"destination": {"host": self.url.host, "port": {"number": self.port}}})
    }

    /// Adds the host to the mesh for the namespaces in `visible`, and has the proxies of `namespace` add the TLS.
    pub fn declare(&self, namespace: &str, visible: &Value, waypoint: Option<&str>, manifest: &mut Manifest) {
        if self.is_service {
            return;
        }
        let Url { host, port, tls, .. } = &self.url;
        let ports = json!([{"name": "http", "number": self.port, "protocol": "HTTP", "targetPort": port}]);
        let spec = json!({"hosts": [host], "exportTo": visible, "resolution": "DNS", "ports": ports});
        let entry = networking("ServiceEntry", namespace, &self.name(), spec);
        manifest.push("", waypoint.iter().fold(entry, |entry, name| labelled(entry, "istio.io/use-waypoint", name)));
        if *tls {
            // With no `caCertificates`, Istio checks the certificate against the system's authorities.
            let tls = json!({"mode": "SIMPLE", "sni": host, "subjectAltNames": [host]});
            let policy = json!({"portLevelSettings": [{"port": {"number": self.port}, "tls": tls}]});
            let spec = json!({"host": host, "exportTo": ["."], "trafficPolicy": policy});
            manifest.push("", networking("DestinationRule", namespace, &self.name(), spec));
        }
    }
}

/// What the agent uses in place of `url`.
pub fn in_clear(url: &Url) -> Url {
    Url { tls: false, port: if url.tls { 80 } else { url.port }, ..url.clone() }
}

/// The name that istiod makes up for the cluster of `url`.
pub fn outbound(url: &Url) -> String {
    format!("outbound|{}||{}", url.port, url.host)
}

/// Gives the filter's clusters the names that istiod makes up.
pub fn name_clusters(mesh: &Mesh, plugin: &mut Plugin, is_waypoint: bool) -> Result<()> {
    for callout in mesh.callouts(plugin)? {
        let url = in_clear(&callout.url);
        if callout.url == mesh.console_url() {
            *plugin.at(&["console", "cluster"]) = json!(outbound(&url));
        } else {
            let name = if is_waypoint { format!("inbound-vip|{}|http|{}", url.port, url.host) } else { outbound(&url) };
            *plugin.at(&["dynamic", "coherence", "cluster"]) = json!(name);
        }
    }
    Ok(())
}
