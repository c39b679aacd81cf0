//! The filter chains that are compared.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use remit_demo::{
    envoy::{empty_module, wasm_filter},
    policy,
};
use serde_json::{Map, Value, json};

pub const MANY_DESCRIPTORS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chain {
    Plain,
    Empty,
    /// Remit's host calls for ordinary HTTP, and nothing else.
    HollowPass,
    /// Remit's host calls for an MCP call, and nothing else.
    HollowJudge,
    Remit,
    /// With [`MANY_DESCRIPTORS`], each for an identity of its own.
    CrowdedRemit,
    /// With `records.triage`, and a key for its hashes.
    TracingRemit,
    McpAndRbac,
    SseToMetadata,
    JsonAndSseToMetadata,
}

impl Chain {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain Envoy",
            Self::Empty => "the empty filter",
            Self::HollowPass | Self::HollowJudge => "Remit's host calls alone",
            Self::Remit | Self::CrowdedRemit => "Remit",
            Self::TracingRemit => "with `records.triage`",
            Self::McpAndRbac => "MCP + RBAC",
            Self::SseToMetadata => "`sse_to_metadata`",
            Self::JsonAndSseToMetadata => "`json_to_metadata` + `sse_to_metadata`",
        }
    }

    /// Small modules are written to `folder`.
    pub fn filters(self, folder: &Path) -> Result<Vec<Value>> {
        let small = |wasm: Vec<u8>, config| -> Result<_> {
            let path = folder.join(format!("{self:?}.wasm"));
            fs::write(&path, wasm)?;
            Ok(vec![wasm_filter("small", &path, config)])
        };
        let hollow = || wat::parse_str(include_str!("hollow.wat"));
        Ok(match self {
            Self::Plain => Vec::new(),
            Self::Empty => small(empty_module()?, "")?,
            Self::HollowPass => small(hollow()?, "")?,
            Self::HollowJudge => small(hollow()?, "judge")?,
            Self::Remit => vec![remit(&config(0)?)],
            Self::CrowdedRemit => vec![remit(&config(MANY_DESCRIPTORS - 1)?)],
            Self::TracingRemit => vec![tracing_remit()?],
            Self::McpAndRbac => mcp_and_rbac(),
            Self::SseToMetadata => vec![sse_to_metadata()],
            Self::JsonAndSseToMetadata => vec![json_to_metadata(), sse_to_metadata()],
        })
    }

    /// Prefixes of counters. Those under each prefix together rise by one for each call that the chain worked on.
    pub fn counters(self) -> &'static [&'static str] {
        const SSE: &str = "sse_to_metadata.resp.json.metadata_added";
        match self {
            Self::Plain | Self::Empty | Self::HollowPass => &[],
            Self::HollowJudge => &["wasmcustom.hollow"],
            Self::Remit | Self::CrowdedRemit | Self::TracingRemit => &["wasmcustom.remit.decisions.verb.allow."],
            Self::McpAndRbac => &["http.http1.rbac.allowed"],
            Self::SseToMetadata => &[SSE],
            Self::JsonAndSseToMetadata => &["json_to_metadata.rq.success", SSE],
        }
    }
}

fn remit(config: &str) -> Value {
    wasm_filter("remit", &remit_demo::module(), config)
}

fn tracing_remit() -> Result<Value> {
    let mut config: Map<String, Value> = serde_json::from_str(&config(0)?)?;
    config.insert("records".into(), json!({"triage": true}));
    let mut filter = remit(&json!(config).to_string());
    let variables = filter.pointer_mut("/typed_config/config/vm_config/environment_variables");
    *variables.context("the VM has no environment")? = json!({"key_values": {"REMIT_FILTER_TOKEN": "for-hashes"}});
    Ok(filter)
}

/// Default settings, and a descriptor that constrains every class axis.
fn config(other_agents: usize) -> Result<String> {
    let intent = json!({
        "purpose": "Coding agent: read, write and test this project's source files",
        "access_mode": "read_write",
        "tool_classes": ["fs.read", "fs.write", "exec"],
        "egress_classes": ["code-host"],
        "data_classes": ["source-code", "dependency-manifest"],
    });
    policy::signed_config_among(intent, other_agents)
}

/// Allows two tools by name, so a request passes only if the MCP filter has parsed it.
fn mcp_and_rbac() -> Vec<Value> {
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
    vec![mcp, rbac]
}

/// Takes the model's name from a request.
fn json_to_metadata() -> Value {
    json!({"name": "envoy.filters.http.json_to_metadata", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.json_to_metadata.v3.JsonToMetadata",
        "request_rules": {"rules": [{
            "selectors": [{"key": "model"}],
            "on_present": {"metadata_namespace": "bench", "key": "model"},
        }]},
    }})
}

/// Takes the token count from a Chat stream.
fn sse_to_metadata() -> Value {
    json!({"name": "envoy.filters.http.sse_to_metadata", "typed_config": {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.sse_to_metadata.v3.SseToMetadata",
        "response_rules": {"content_parser": {"name": "envoy.content_parsers.json", "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.content_parsers.json.v3.JsonContentParser",
            "rules": [{"rule": {
                "selectors": [{"key": "usage"}, {"key": "total_tokens"}],
                "on_present": {"metadata_namespace": "bench", "key": "tokens", "type": "NUMBER"},
            }}],
        }}},
    }})
}
