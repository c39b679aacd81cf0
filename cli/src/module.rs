//! The filter's module, which a release build carries.

use std::borrow::Cow;

use anyhow::Result;
use sha2::{Digest, Sha256};

#[cfg(embedded)]
pub fn bytes() -> Result<Cow<'static, [u8]>> {
    Ok(Cow::Borrowed(include_bytes!(concat!(env!("OUT_DIR"), "/remit.wasm"))))
}

/// `$REMIT_WASM`, else where `make module` leaves it.
#[cfg(not(embedded))]
pub fn bytes() -> Result<Cow<'static, [u8]>> {
    use anyhow::Context;

    let built = concat!(env!("CARGO_MANIFEST_DIR"), "/../dist/remit.wasm");
    let path = std::path::PathBuf::from(std::env::var_os("REMIT_WASM").unwrap_or(built.into()));
    let missing = || format!("a dev build carries no module, and cannot read {}; run `make module`", path.display());
    Ok(std::fs::read(&path).with_context(missing)?.into())
}

pub fn sha256() -> Result<String> {
    Ok(hex::encode(Sha256::digest(bytes()?)))
}
