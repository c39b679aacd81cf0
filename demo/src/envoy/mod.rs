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

pub use bootstrap::{Bootstrap, Export};
pub use listener::{Listener, MutualTls, Protocol};
pub use process::{Envoy, Exchange};
pub use remit_proxy::{Error, program};
pub use wasm::{empty_module, wasm_filter};
