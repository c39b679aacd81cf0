//! Wasm modules as HTTP filters.

use std::path::Path;

use remit_proxy::resource::{Wasm, file};
use serde_json::{Value, json};

/// The HTTP filter that runs `module` with the text of its plugin config.
///
/// It fails closed and is never reloaded, so a trap shows on every later request.
pub fn wasm_filter(vm_id: &str, module: &Path, config: &str) -> Value {
    Wasm { vm_id, code: json!({"local": file(module)}), config, reloads: false, variables: &[] }.filter()
}

/// A module that does nothing, to compare Remit with.
pub fn empty_module() -> wat::Result<Vec<u8>> {
    wat::parse_str(include_str!("empty.wat"))
}
