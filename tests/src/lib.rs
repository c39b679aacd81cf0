//! A rig that plays one story against the built module, on the wasmtime harness and on real Envoy alike.
//!
//! A story takes a [`Host`], starts a [`Proxy`] from a [`Setup`], sends a [`Request`] that the upstream answers with a
//! scripted [`Reply`], and asserts on what was [`Seen`]. [`stories!`] turns stories into tests.

pub mod agent;
pub mod commands;
pub mod console;
pub mod dialect;
mod envoy;
mod harness;
mod host;
pub mod licensing;
pub mod mcp;
mod proxy;
mod script;
mod stopwatch;
pub mod transcript;

pub use harness::{counting, plugin};
pub use host::{Host, Setup, Story, checkout, shared_rows};
pub use proxy::{Proxy, Seen};
pub use remit_demo::envoy::Protocol;
pub use remit_host_harness::End;
pub use script::{Body, Reply, Request};
pub use stopwatch::Stopwatch;
