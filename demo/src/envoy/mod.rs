//! Real Envoy on loopback, for the demo, the tests and the benchmark.
//!
//! ```no_run
//! use remit_demo::envoy::{Bootstrap, Listener};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let agent = Listener::new("agent", "127.0.0.1:8000".parse()?)
//!     .module("dist/remit.wasm".as_ref(), r#"{"mode": "observe"}"#);
//! let envoy = Bootstrap::new([agent]).workers(2).start()?;
//! println!("send traffic to {}", envoy.address("agent")?);
//! println!("{:?}", envoy.exchanges(1)?);
//! # Ok(())
//! # }
//! ```

mod bootstrap;
mod listener;
mod process;
mod wasm;

use std::{io, path::PathBuf};

pub use bootstrap::Bootstrap;
pub use listener::{Listener, MutualTls, Protocol};
pub use process::{Envoy, Exchange, program};
pub use wasm::{empty_module, wasm_filter};

/// Why Envoy could not be started or read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run {}: {source}; set $ENVOY to an Envoy binary, or go through make", program.display())]
    Spawn { program: PathBuf, source: io::Error },
    #[error("Envoy ended ({status}); its log:\n{log}")]
    Ended { status: std::process::ExitStatus, log: String },
    #[error("gave up waiting for {awaited}; Envoy's log:\n{log}")]
    Timeout { awaited: String, log: String },
    #[error("Envoy has no listener named {0:?}")]
    NoListener(String),
    #[error("cannot reach Envoy's admin port: {0}")]
    Admin(#[from] ureq::Error),
    #[error("cannot use Envoy's working files: {0}")]
    Files(#[from] io::Error),
    #[error("Envoy wrote unexpected JSON: {0}")]
    Json(#[from] serde_json::Error),
}
