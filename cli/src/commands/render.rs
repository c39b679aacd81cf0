//! `remit render`

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::verify::Verify;
use crate::manifest::{self, Input};
use crate::report::Report;

/// Write ready manifests as YAML, after checking the config as `verify` does
///
/// Exits with 1, and writes nothing, where `verify` would exit with 1.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit render envoy > envoy.yaml
  remit render istio > remit.yaml")]
pub struct Render {
    #[command(subcommand)]
    target: Target,
}

#[derive(clap::Subcommand)]
enum Target {
    Envoy(manifest::Envoy),
    Istio(manifest::Istio),
    EnvoyGateway(manifest::EnvoyGateway),
}

impl Render {
    pub fn run(self, path: &Path) -> Result<Report> {
        let input = Input::read(path)?;
        let mut warnings = Verify::require(path, &input.config)?;
        let manifest = match self.target {
            Target::Envoy(target) => target.render(&input)?,
            Target::Istio(target) => target.render(&input)?,
            Target::EnvoyGateway(target) => target.render(&input)?,
        };
        let mut report = Report::new(json!({"documents": manifest.documents()}));
        manifest.yaml()?.lines().for_each(|line| report.line(line));
        warnings.extend(manifest.warnings);
        report.warnings = warnings;
        Ok(report)
    }
}
