//! `remit module`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use crate::module;
use crate::report::Report;

/// Print the SHA-256 of the Envoy module that this command carries, or write the module out
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit module --out remit.wasm")]
pub struct Module {
    /// Where to write it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Module {
    pub fn run(self) -> Result<Report> {
        if let Some(out) = &self.out {
            fs::write(out, module::bytes()?).with_context(|| format!("cannot write {}", out.display()))?;
        }
        let sha256 = module::sha256()?;
        let mut report = Report::new(json!({"sha256": sha256, "path": self.out.map(|it| it.display().to_string())}));
        report.line(sha256);
        Ok(report)
    }
}
