//! A config file, with what the filter must know of the gateway around it.

use anyhow::{Context, Result};
use remit_config::Digest;
use remit_engine::typed;
use remit_protocol::coherence::Api;
use remit_proxy::resource::Wasm;
use remit_proxy::{Callout, Url};
use serde_json::{Map, Value, json};

use super::Upstream;

/// How much of a call is held in place for a human, unless the config says.
const HOLD_BYTES: u32 = 4 << 20;

pub struct Plugin {
    json: Value,
    source: Digest,
}

impl Plugin {
    /// `json` is a config that loads, and `source` its digest.
    pub fn new(json: Value, source: Digest, upstreams: &[Upstream]) -> Self {
        let mut plugin = Self { json, source };
        for upstream in upstreams {
            let url = &upstream.route.url;
            let host = if url.host.contains(':') { format!("[{}]", url.host) } else { url.host.clone() };
            if upstream.is_guarded() {
                plugin.add(&["guarded_hosts"], json!(host));
            } else if upstream.is_mcp && !url.path().trim_matches('/').is_empty() {
                plugin.add(&["routes"], json!({"host": host, "path_suffix": url.path(), "dialect": "mcp"}));
            }
        }
        plugin
    }

    /// The value at `path`, which is made null if there is none.
    pub fn at(&mut self, path: &[&str]) -> &mut Value {
        path.iter().fold(&mut self.json, |value, key| &mut value[key])
    }

    /// Adds to the list at `path`.
    pub fn add(&mut self, path: &[&str], item: Value) {
        match self.at(path) {
            Value::Array(items) if items.contains(&item) => {}
            Value::Array(items) => items.push(item),
            absent => *absent = json!([item]),
        }
    }

    pub fn has_console(&self) -> bool {
        self.text("/console/cluster").is_some()
    }

    /// Whether the records go to the console, for triage.
    pub fn sends_records(&self) -> bool {
        self.has_console() && self.json.pointer("/records/triage") != Some(&Value::Bool(false))
    }

    /// A buffer limit that leaves room for a held call and for what is written in its place.
    pub fn buffer_bytes(&self) -> u32 {
        self.hold_bytes().max(HOLD_BYTES).saturating_mul(2).min(i32::MAX.cast_unsigned())
    }

    /// The clusters that the filter calls, with the console at `console`.
    pub fn callouts(&self, console: &Url) -> Result<Vec<Callout>> {
        let console = self.text("/console/cluster").map(|name| Callout { cluster: name.into(), url: console.clone() });
        let mut callouts = Vec::from_iter(console);
        if let Some(name) = self.text("/dynamic/coherence/cluster") {
            let authority = self.text("/dynamic/coherence/authority").unwrap_or_default();
            let url = format!("https://{authority}").parse().context("cannot use dynamic.coherence.authority")?;
            callouts.push(Callout { cluster: name.into(), url });
        }
        Ok(callouts)
    }

    /// What the VM needs of Envoy's environment.
    pub fn variables(&self) -> Vec<String> {
        let key = self.text("/dynamic/coherence/key_variable");
        let api = self
            .json
            .pointer("/dynamic/coherence/api")
            .and_then(|api| typed::from_json(api.to_string().as_bytes()).ok());
        let key = key.unwrap_or(Api::default_key_variable(api.unwrap_or_default()));
        let key = self.text("/dynamic/coherence/cluster").map(|_| key);
        let credential = self.has_console().then_some(remit_protocol::CREDENTIAL_VARIABLE);
        credential.into_iter().chain(key).map(str::to_owned).collect()
    }

    /// The HTTP filter, for a gateway that buffers `buffer_bytes` and gets the module from `code`.
    pub fn filter(self, code: Value, buffer_bytes: u32) -> Result<Value> {
        let variables = self.variables();
        let config = format!("{:#}\n", self.config(buffer_bytes)?);
        Ok(Wasm { vm_id: "remit", code, config: &config, reloads: true, variables: &variables }.filter())
    }

    /// The finished config, for a gateway that buffers `buffer_bytes`.
    pub fn config(mut self, buffer_bytes: u32) -> Result<Value> {
        if self.has_console() {
            *self.at(&["console", "hold_bytes"]) = json!(self.hold_bytes().min(buffer_bytes / 2));
        }
        let mut members: Map<_, _> = serde_json::from_value(self.json)?;
        self.source.stamp(&mut members);
        let config = Value::from(members);
        remit_config::load(config.to_string().as_bytes())
            .context("the filter would reject the config with this gateway's parts")?;
        Ok(config)
    }

    fn hold_bytes(&self) -> u32 {
        self.json.pointer("/console/hold_bytes").and_then(Value::as_f64).map_or(HOLD_BYTES, |bytes| bytes as u32)
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.json.pointer(pointer)?.as_str().map(str::trim)
    }
}
