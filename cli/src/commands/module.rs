//! `remit module`

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use crate::image::Image;
use crate::module;
use crate::report::Report;

/// Print the SHA-256 of the Envoy module that this command carries, or write the module out
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  remit module --out remit.wasm
  remit module --oci --out remit.tar
  skopeo copy --preserve-digests oci-archive:remit.tar docker://registry.example/remit:0.1.0")]
pub struct Module {
    /// Where to write it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    /// Write it as an OCI archive, for skopeo to push; the SHA-256 is then the image's
    #[arg(long, requires = "out")]
    oci: bool,
}

impl Module {
    pub fn run(self) -> Result<Report> {
        let (bytes, sha256) = if self.oci {
            let image = Image::of(&module::bytes()?)?;
            (image.archive.into(), image.sha256)
        } else {
            (module::bytes()?, module::sha256()?)
        };
        if let Some(out) = &self.out {
            fs::write(out, bytes).with_context(|| format!("cannot write {}", out.display()))?;
        }
        let mut report = Report::new(json!({"sha256": sha256, "path": self.out.map(|it| it.display().to_string())}));
        report.line(sha256);
        Ok(report)
    }
}
