//! A scripted provider and MCP server, an Envoy launcher, and the demo.

pub mod envoy;
pub mod http;
