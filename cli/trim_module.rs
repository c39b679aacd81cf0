//! The last step of building the module, for `build.rs` and, as a program, for `scripts/build-module`.

use std::path::Path;
use std::{env, fs, io};

const EXPORT: &[u8; 14] = b"\x0dproxy_on_done";
const UNUSED: &[u8; 14] = b"\x0dunused_export";

/// Copies the module without its `proxy_on_done`.
///
/// Each callback costs a request one more entry into the VM. The SDK's only says "done", which is what a host assumes
/// of a module without it. A name of the same length leaves the rest of the file as it is.
pub fn trim(from: &Path, to: &Path) -> io::Result<()> {
    let mut module = fs::read(from)?;
    for at in 0..module.len() {
        if let Some(name) = module.get_mut(at..at + EXPORT.len()).filter(|name| *name == EXPORT) {
            name.copy_from_slice(UNUSED);
        }
    }
    fs::write(to, module)
}

pub fn main() -> io::Result<()> {
    match env::args_os().collect::<Vec<_>>().as_slice() {
        [_, from, to] => trim(from.as_ref(), to.as_ref()),
        _ => Err(io::Error::other("usage: trim_module FROM TO")),
    }
}
