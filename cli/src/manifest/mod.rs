//! What `remit render` writes.

mod envoy;
mod envoy_gateway;
mod istio;
mod mesh;
mod yaml;

use std::path::Path;

use anyhow::Result;
use remit_config::Config;
use serde_json::Value;

pub use self::envoy::Envoy;
pub use self::envoy_gateway::EnvoyGateway;
pub use self::istio::Istio;
pub use self::yaml::Manifest;
use crate::config;
use crate::input::BOM;

/// A config that the filter accepts, both loaded and as it was written.
pub struct Input {
    pub config: Config,
    pub json: Value,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, config::read(path)?)
    }

    pub fn parse(path: &Path, bytes: Vec<u8>) -> Result<Self> {
        let config = config::load(path, &bytes)?;
        Ok(Self { config, json: serde_json::from_str(String::from_utf8(bytes)?.trim_start_matches(BOM))? })
    }
}
