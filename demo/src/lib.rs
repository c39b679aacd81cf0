//! A scripted provider and MCP server, an Envoy launcher, and the demo.

pub mod approver;
pub mod envoy;
pub mod http;
pub mod mcp;
pub mod policy;
pub mod provider;
pub mod upstream;

use std::{env, path::PathBuf};

/// The built module: `$REMIT_WASM`, else where `make module` leaves it.
pub fn module() -> PathBuf {
    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../dist/remit.wasm");
    env::var_os("REMIT_WASM").map_or(built.into(), PathBuf::from)
}
