//! Wasm modules as HTTP filters.

use std::path::Path;

use serde_json::{Value, json};

use super::listener::file;

/// The HTTP filter that runs `module` with the text of its plugin config.
///
/// It fails closed and is never reloaded, so a trap shows on every later request.
pub fn wasm_filter(vm_id: &str, module: &Path, config: &str) -> Value {
    json!({
        "name": "envoy.filters.http.wasm",
        "typed_config": {
            "@type": "type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm",
            "config": {
                "name": "remit",
                "failure_policy": "FAIL_CLOSED",
                "configuration": {
                    "@type": "type.googleapis.com/google.protobuf.StringValue",
                    "value": config,
                },
                "vm_config": {
                    "vm_id": vm_id,
                    "runtime": "envoy.wasm.runtime.v8",
                    "code": {"local": file(module)},
                },
            },
        },
    })
}

/// A module that does nothing, to compare Remit with.
pub fn empty_module() -> wat::Result<Vec<u8>> {
    wat::parse_str(include_str!("empty.wat"))
}
