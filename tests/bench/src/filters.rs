//! The filter chains that are compared.

use std::path::Path;

use anyhow::Result;
use remit_demo::{envoy::wasm_filter, policy};
use serde_json::{Value, json};

pub struct Chain {
    pub name: &'static str,
    pub filters: Vec<Value>,
    /// The prefix of the counters that together rise by one for each request that the chain worked on.
    pub counter: Option<&'static str>,
}

impl Chain {
    pub fn plain() -> Self {
        Self { name: "no filter", filters: Vec::new(), counter: None }
    }

    pub fn empty(module: &Path) -> Self {
        Self { name: "the empty module", filters: vec![wasm_filter("empty", module, "")], counter: None }
    }

    /// Default settings, and a descriptor that constrains every class axis.
    pub fn remit() -> Result<Self> {
        let config = policy::signed_config(json!({
            "purpose": "Coding agent: read and write this project's source files",
            "access_mode": "read_write",
            "tool_classes": ["fs.read", "fs.write"],
            "egress_classes": ["code-host"],
            "data_classes": ["source-code", "dependency-manifest"],
        }))?;
        Ok(Self {
            name: "Remit",
            filters: vec![wasm_filter("remit", &remit_demo::module(), &config)],
            counter: Some("wasmcustom.remit.decisions.verb.allow."),
        })
    }

    /// Allows two tools by name, so a request passes only if the MCP filter has parsed it.
    pub fn mcp_and_rbac() -> Self {
        let permissions = ["read_file", "write_file"].map(|tool| {
            json!({"sourced_metadata": {"metadata_matcher": {
                "filter": "envoy.filters.http.mcp",
                "path": [{"key": "params"}, {"key": "name"}],
                "value": {"string_match": {"exact": tool}},
            }}})
        });
        let mcp = json!({"name": "envoy.filters.http.mcp", "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.mcp.v3.Mcp",
            "traffic_mode": "REJECT_NO_MCP",
            "max_request_body_size": 1 << 20,
        }});
        let rbac = json!({"name": "envoy.filters.http.rbac", "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.rbac.v3.RBAC",
            "rules": {
                "action": "ALLOW",
                "policies": {"tools": {"principals": [{"any": true}], "permissions": permissions}},
            },
        }});
        Self { name: "MCP + RBAC", filters: vec![mcp, rbac], counter: Some("http.bench.rbac.allowed") }
    }

    /// Takes the token count from a Chat stream.
    pub fn sse_to_metadata() -> Self {
        let filter = json!({"name": "envoy.filters.http.sse_to_metadata", "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.sse_to_metadata.v3.SseToMetadata",
            "response_rules": {"content_parser": {"name": "envoy.content_parsers.json", "typed_config": {
                "@type": "type.googleapis.com/envoy.extensions.content_parsers.json.v3.JsonContentParser",
                "rules": [{"rule": {
                    "selectors": [{"key": "usage"}, {"key": "total_tokens"}],
                    "on_present": {"metadata_namespace": "bench", "key": "tokens", "type": "NUMBER"},
                }}],
            }}},
        }});
        Self {
            name: "`sse_to_metadata`",
            filters: vec![filter],
            counter: Some("sse_to_metadata.resp.json.metadata_added"),
        }
    }
}
