//! A bootstrap for Envoy on its own.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use remit_engine::identity::Source;
use remit_proxy::{Callout, Gateway, Url, resource};
use serde_json::json;

use super::{Input, Manifest};
use crate::gateway::{self, Plugin};
use crate::module;
use crate::report::{Refusal, Usage};

const MODULE_CLUSTER: &str = "remit-module";

/// A bootstrap for Envoy on its own, in front of one agent
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit module --out remit.wasm
  remit render envoy > envoy.yaml && envoy -c envoy.yaml
  remit render envoy --live /etc/remit/filter.json > envoy.yaml")]
pub struct Envoy {
    /// Where the agent connects. Whoever can connect is taken for the agent
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:10000")]
    listen: SocketAddr,

    #[command(flatten)]
    upstreams: gateway::Flags,

    /// Where Envoy gets the module: a file, or a URL, for which this command's module is pinned by digest
    #[arg(long, value_name = "FILE|URL", default_value = "remit.wasm")]
    module: String,

    /// The certificate authorities that Envoy trusts for upstreams
    #[arg(long, value_name = "FILE", default_value = gateway::CA_BUNDLES[0])]
    ca_file: PathBuf,

    /// Where Envoy reaches the console, if the config has one
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:8790")]
    console: Url,

    /// Open Envoy's admin port, for metrics. The agent must not be able to reach it
    #[arg(long, value_name = "IP:PORT")]
    admin: Option<SocketAddr>,

    /// Write the filter's config to this file, which Envoy follows; render again to make a change live
    #[arg(long, value_name = "FILE")]
    live: Option<PathBuf>,
}

impl Envoy {
    pub fn render(&self, input: &Input) -> Result<Manifest> {
        if matches!(input.config.identity, Some(Source::Peer | Source::Workload { .. })) {
            bail!(Refusal(
                "this listener has no client certificates and no mesh, so `identity.source` must be static; \
                 for a workload, use `remit render istio` or `envoy-gateway`"
                    .into()
            ));
        }
        let upstreams = self.upstreams.resolve(|_| None)?;
        let mut plugin = Plugin::new(input.json.clone(), input.config.digest, &upstreams);
        if let Some(admin) = self.admin.filter(|admin| admin.port() > 0) {
            plugin.add(&["floor", "protect", "ports"], json!(admin.port()));
        }
        let mut gateway = Gateway {
            listen: self.listen,
            routes: upstreams.iter().map(|upstream| upstream.route.clone()).collect(),
            callouts: plugin.callouts(&self.console)?,
            trusted_ca: self.ca_file.clone(),
            buffer_bytes: plugin.buffer_bytes(),
            access_log: None,
            export: plugin.sends_records().then(|| self.console.clone()),
            admin: self.admin.map(resource::address),
        };

        let mut comment = vec!["Remit in front of one agent, written by `remit render envoy`. Give the agent:".into()];
        let origin = format!("http://{}", self.listen).replace("//0.0.0.0", "//ENVOY").replace("//[::]", "//ENVOY");
        for upstream in &upstreams {
            comment.extend(upstream.variables.iter().map(|name| format!("  {name}={}", upstream.through(&origin))));
        }
        comment.extend(plugin.variables().iter().map(|name| format!("Set {name} in Envoy's environment.")));
        let code = if self.module.contains("://") {
            let url: Url = self.module.parse().map_err(|cause| Usage(format!("--module: {cause}")))?;
            let from = json!({"uri": url.to_string(), "cluster": MODULE_CLUSTER, "timeout": "60s"});
            gateway.callouts.push(Callout { cluster: MODULE_CLUSTER.into(), url });
            json!({"remote": {"http_uri": from, "sha256": module::sha256()?}})
        } else {
            comment.push(format!("Write the module with: remit module --out {}", self.module));
            json!({"local": resource::file(Path::new(&self.module))})
        };
        comment.push("Each exchange is one line on standard output, where `decisions` holds its records.".into());
        comment
            .extend(gateway.export.iter().map(|console| format!("The records also go to the console at {console}.")));

        let filter = plugin.filter(code, gateway.buffer_bytes)?;
        let bootstrap = match &self.live {
            None => gateway.fixed(filter),
            Some(file) => {
                remit_proxy::write_live(file, filter).with_context(|| format!("cannot write {}", file.display()))?;
                gateway.live(&std::path::absolute(file)?)
            }
        };
        let mut manifest = Manifest::default();
        manifest.push(comment.join("\n"), bootstrap);
        if !self.listen.ip().is_loopback() {
            manifest.warnings.push(format!("whoever can reach {} is taken for the agent", self.listen));
        }
        Ok(manifest)
    }
}
