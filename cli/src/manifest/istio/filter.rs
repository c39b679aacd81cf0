//! The resources that put the filter into a proxy.

use anyhow::Result;
use remit_proxy::resource::{self, typed, with};
use remit_proxy::{Url, export};
use serde_json::{Value, json};

use super::hosts;
use crate::gateway::Plugin;
use crate::manifest::mesh::{self, BUFFER_BYTES, IDLE_TIMEOUT, Source, object};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Api {
    /// Istio 1.27 or later
    WasmPlugin,
    /// Istio 1.30 or later
    TrafficExtension,
}

pub struct Filter {
    api: Api,
    wasm: Value,
    /// What the VM needs of the proxy's environment.
    pub variables: Vec<String>,
    /// The console to which the proxy sends the records.
    pub export: Option<Url>,
}

impl Filter {
    pub fn new(api: Api, source: Source, plugin: Plugin, console: Url) -> Result<Self> {
        let export = plugin.sends_records().then_some(console);
        let variables = plugin.variables();
        let env = Vec::from_iter(variables.iter().map(|name| json!({"name": name, "valueFrom": "HOST"})));
        let wasm = json!({
            "url": source.url,
            "sha256": source.sha256,
            "imagePullSecret": source.pull_secret,
            // Fails closed: a failed VM answers 503 until Envoy has replaced it.
            "failStrategy": "FAIL_RELOAD",
            "vmConfig": (!env.is_empty()).then(|| json!({"env": env})),
            "pluginConfig": plugin.config(BUFFER_BYTES)?,
        });
        Ok(Self { api, wasm, variables, export })
    }

    /// `target` holds the members that choose the proxy. With no phase, the filter comes last and so sees
    /// what the upstream gets.
    pub fn resource(&self, namespace: &str, target: Value) -> Value {
        let (kind, module) = match self.api {
            Api::WasmPlugin => ("WasmPlugin", self.wasm.clone()),
            Api::TrafficExtension => ("TrafficExtension", json!({"wasm": self.wasm})),
        };
        object(
            &format!("extensions.istio.io/v1alpha1 {kind}"),
            namespace,
            "remit",
            json!({"spec": with(target, module)}),
        )
    }
}

pub const TUNING: &str =
    "The decision logs, the buffer that `hold_bytes` relies on, and an end to streams that have hung.";

/// An EnvoyFilter, since Istio's own resources reach these settings only through the mesh's config.
pub fn tuning(filter: &Filter, namespace: &str, labels: Value, context: &str) -> Value {
    const MANAGER: &str = "envoy.filters.network.http_connection_manager";
    let log = resource::if_records(resource::access_log(None, mesh::log_fields()));
    let export =
        filter.export.iter().map(|console| export::logger(&hosts::outbound(console), console, export::HOST_NAME));
    let manager = typed(
        "filters.network.http_connection_manager.v3.HttpConnectionManager",
        json!({
            "access_log": Value::from_iter([log].into_iter().chain(export)),
            "stream_idle_timeout": IDLE_TIMEOUT,
            "http2_protocol_options": {"initial_stream_window_size": BUFFER_BYTES},
        }),
    );
    let patches = json!([
        {
            "applyTo": "LISTENER",
            "match": {"context": context},
            "patch": {"operation": "MERGE", "value": {"per_connection_buffer_limit_bytes": BUFFER_BYTES}},
        },
        {
            "applyTo": "NETWORK_FILTER",
            "match": {"context": context, "listener": {"filterChain": {"filter": {"name": MANAGER}}}},
            "patch": {"operation": "MERGE", "value": {"name": MANAGER, "typed_config": manager}},
        },
    ]);
    let spec = json!({"workloadSelector": {"labels": labels}, "configPatches": patches});
    object("networking.istio.io/v1alpha3 EnvoyFilter", namespace, "remit", json!({"spec": spec}))
}
