//! Istio's resources.

use anyhow::Result;
use serde_json::json;

use super::{Input, Manifest};

/// Resources for an Istio mesh
#[derive(clap::Args)]
pub struct Istio {
    /// Where the proxy gets the module
    #[arg(long, value_name = "URL", default_value = "file:///var/lib/remit/remit.wasm")]
    module_url: String,
}

impl Istio {
    pub fn render(&self, input: &Input) -> Result<Manifest> {
        let mut manifest = Manifest::default();
        let spec = json!({"url": self.module_url, "failStrategy": "FAIL_RELOAD", "pluginConfig": input.json});
        let plugin = json!({
            "apiVersion": "extensions.istio.io/v1alpha1", "kind": "WasmPlugin", "metadata": {"name": "remit"}, "spec": spec,
        });
        manifest.push("", plugin);
        Ok(manifest)
    }
}
