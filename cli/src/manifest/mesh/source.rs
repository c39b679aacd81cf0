//! Where a mesh gets the module.

use anyhow::{Result, bail};
use remit_proxy::Url;
use serde_json::json;

use super::{Mesh, kube};
use crate::manifest::Manifest;
use crate::report::Usage;
use crate::{image, module};

const SERVER: &str = "remit-module";
const PORT: u16 = 8080;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// The module's oci:// or https:// URL [default: a small server in the cluster, which is rendered too]
    #[arg(long, value_name = "URL", value_parser = location)]
    module: Option<String>,

    /// The digest to pin, of the file or of the image's manifest [default: that of this command's module]
    #[arg(long, value_name = "HEX", value_parser = digest)]
    module_sha256: Option<String>,

    /// The Secret with the registry's credentials
    #[arg(long, value_name = "NAME", requires = "module", value_parser = kube::domain)]
    pull_secret: Option<String>,
}

pub struct Source {
    pub url: String,
    pub sha256: String,
    pub pull_secret: Option<String>,
}

impl Source {
    /// The reference, if the URL is an image's.
    pub fn image(&self) -> Option<&str> {
        self.url.strip_prefix("oci://")
    }
}

impl Flags {
    pub(super) fn source(&self, mesh: &Mesh, manifest: &mut Manifest) -> Result<Source> {
        let image = self.module.as_ref().filter(|url| url.starts_with("oci://"));
        let in_url = image.and_then(|url| url.split_once("@sha256:")).map(|(_, hex)| hex.to_owned());
        let sha256 = match (self.module_sha256.clone(), in_url) {
            (Some(flag), Some(url)) if flag != url => {
                bail!(Usage("--module and --module-sha256 name two digests".into()))
            }
            (Some(given), _) | (_, Some(given)) => given,
            _ if image.is_some() => image::Image::of(&module::bytes()?)?.sha256,
            _ => module::sha256()?,
        };
        if self.pull_secret.is_some() && image.is_none() {
            bail!(Usage("--pull-secret is for an oci:// URL".into()));
        }
        let url = self.module.clone().unwrap_or_else(|| serve(mesh, &sha256, manifest));
        Ok(Source { url, sha256, pull_secret: self.pull_secret.clone() })
    }
}

/// The module is too large for a ConfigMap. Plain HTTP will do, since the digest is pinned.
fn serve(mesh: &Mesh, sha256: &str, manifest: &mut Manifest) -> String {
    let home = mesh.home;
    let container = json!({"image": "busybox:1.37", "command": ["httpd", "-f", "-p", PORT.to_string(), "-h", "/data"]});
    // Modules are fetched from outside the mesh.
    let labels = json!({"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none"});
    let steps = format!(
        "Serves the module. Fill it before you apply the rest, since a proxy that cannot get the module refuses traffic:\n  \
         kubectl apply -f THIS_FILE -l remit=first\n  \
         kubectl -n {home} rollout status statefulset/{SERVER}\n  \
         remit module --out remit.wasm\n  \
         kubectl -n {home} cp remit.wasm {SERVER}-0:/data/{sha256}.wasm"
    );
    manifest.push(steps, kube::labelled(kube::stateful(home, SERVER, labels, "1Gi", container), "remit", "first"));
    manifest.push("", kube::labelled(kube::service(home, SERVER, "http", PORT), "remit", "first"));
    manifest.warnings.push("upload the module first, as the comment on remit-module says, or give --module".into());
    format!("http://{}:{PORT}/{sha256}.wasm", mesh.service(SERVER))
}

fn location(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let Some(image) = typed.strip_prefix("oci://") else {
        return match typed.parse::<Url>() {
            Ok(url) => Ok(url.to_string()),
            Err(cause) if typed.starts_with("http") => bail!(cause),
            Err(_) => bail!("expected an oci://, https:// or http:// URL; a mesh checks the digest of no other kind"),
        };
    };
    let (name, pin) = image.split_once('@').map_or((image, None), |(name, pin)| (name, Some(pin)));
    let is_name = name.contains('/') && name.chars().all(|it| it.is_ascii_alphanumeric() || "./:_-".contains(it));
    if !is_name || pin.is_some_and(|pin| digest(pin).map(|hex| format!("sha256:{hex}")).as_deref() != Ok(pin)) {
        bail!("expected oci://REGISTRY/NAME:TAG or oci://REGISTRY/NAME@sha256:HEX");
    }
    Ok(typed.into())
}

fn digest(typed: &str) -> Result<String, &'static str> {
    let hex = typed.trim().trim_start_matches("sha256:").to_ascii_lowercase();
    (hex.len() == 64 && hex::decode(&hex).is_ok()).then_some(hex).ok_or("expected 64 hex digits")
}
