//! Puts the filter's module into a release build. A dev build reads it from disk, and so builds none.

#[expect(dead_code, reason = "its `main` is for scripts/build-module")]
mod trim_module;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";
/// Names a module that is built already.
const PREBUILT: &str = "REMIT_EMBED_WASM";

fn main() -> ExitCode {
    println!("cargo::rustc-check-cfg=cfg(embedded)");
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("PROFILE").as_deref() == Ok("release")
        && let Err(error) = embed()
    {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn embed() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={PREBUILT}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let module = env::var_os(PREBUILT).map_or_else(|| build(&out), |path| Ok(path.into()))?;
    if env::var_os(PREBUILT).is_some() {
        println!("cargo::rerun-if-changed={}", module.display());
    }
    fs::copy(&module, out.join("remit.wasm")).map_err(|cause| format!("cannot copy {}: {cause}", module.display()))?;
    println!("cargo::rustc-cfg=embedded");
    Ok(())
}

fn build(out: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let found = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if !Path::new(String::from_utf8(found.stdout)?.trim()).is_dir() {
        return Err(format!(
            "remit carries its Envoy module, which needs Rust's {TARGET} target, and this toolchain lacks it.\n\
             Run `rustup target add {TARGET}` and try again, or run `make install` in a clone, which fetches it."
        )
        .into());
    }
    for input in ["filter", "Cargo.toml", "Cargo.lock", ".cargo"] {
        println!("cargo::rerun-if-changed=../{input}");
    }
    let status = Command::new(env::var("CARGO")?)
        .args(["build", "--locked", "--package", "remit-filter", "--profile", "module", "--target", TARGET])
        .arg("--target-dir")
        .arg(out)
        .current_dir("..")
        // These are meant for the host, and would replace the module's own flags in .cargo/config.toml.
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        // The outer build holds the lock on its own folder.
        .env("CARGO_BUILD_BUILD_DIR", out)
        .status()?;
    if !status.success() {
        return Err("the module did not build".into());
    }
    let trimmed = out.join("trimmed.wasm");
    trim_module::trim(&out.join(TARGET).join("module/remit_filter.wasm"), &trimmed)?;
    Ok(trimmed)
}
