//! The module as an OCI image, in the form that Istio and Envoy Gateway pull: one gzip layer that holds `plugin.wasm`.
//!
//! No time or owner goes in, so `remit render` arrives at the digest of the image that `remit module` wrote.

use std::io::Write;

use anyhow::Result;
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const VERSION: &str = env!("CARGO_PKG_VERSION");

pub struct Image {
    /// The manifest's digest, which is what a mesh pins.
    pub sha256: String,
    /// An `oci-archive`, as skopeo calls it.
    pub archive: Vec<u8>,
}

impl Image {
    pub fn of(module: &[u8]) -> Result<Self> {
        let files = tar([("plugin.wasm".into(), module)])?;
        let mut layer = GzEncoder::new(Vec::new(), Compression::default());
        layer.write_all(&files)?;
        let layer = layer.finish()?;

        // The module runs on any platform, but an image must name one.
        let rootfs = json!({"type": "layers", "diff_ids": [format!("sha256:{}", sha256(&files))]});
        let config = json!({"architecture": "amd64", "os": "linux", "config": {}, "rootfs": rootfs}).to_string();
        let manifest = json!({
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": pointer("application/vnd.oci.image.config.v1+json", config.as_bytes(), json!({})),
            "layers": [pointer("application/vnd.oci.image.layer.v1.tar+gzip", &layer, json!({}))],
            "annotations": {
                "org.opencontainers.image.title": "remit",
                "org.opencontainers.image.version": VERSION,
                "org.opencontainers.image.licenses": env!("CARGO_PKG_LICENSE"),
            },
        })
        .to_string();
        let tag = json!({"annotations": {"org.opencontainers.image.ref.name": VERSION}});
        let index = json!({"schemaVersion": 2, "manifests": [pointer(MANIFEST, manifest.as_bytes(), tag)]}).to_string();

        let heads = [("oci-layout", r#"{"imageLayoutVersion":"1.0.0"}"#), ("index.json", &index)];
        let heads = heads.map(|(name, text)| (name.into(), text.as_bytes()));
        let blobs = [manifest.as_bytes(), config.as_bytes(), &layer];
        let blobs = blobs.map(|blob| (format!("blobs/sha256/{}", sha256(blob)), blob));
        Ok(Self { sha256: sha256(manifest.as_bytes()), archive: tar(heads.into_iter().chain(blobs))? })
    }
}

fn pointer(media_type: &str, blob: &[u8], more: Value) -> Value {
    let digest = format!("sha256:{}", sha256(blob));
    remit_proxy::resource::with(json!({"mediaType": media_type, "digest": digest, "size": blob.len()}), more)
}

fn tar<'a>(files: impl IntoIterator<Item = (String, &'a [u8])>) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, bytes)?;
    }
    Ok(archive.into_inner()?)
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
