//! What users are shown: the demo and the example config.
#![cfg(test)]

use std::{
    fs,
    process::{Command, Output},
};

use remit_demo::envoy;

fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr[..]].concat()).into_owned()
}

#[test]
fn every_scene_goes_as_expected() {
    let output = Command::new(env!("CARGO_BIN_EXE_remit-demo")).output().unwrap();
    assert!(output.status.success(), "{}", printed(&output));
}

#[test]
fn the_demo_fails_behind_a_filter_that_judges_nothing() {
    let module = tempfile::NamedTempFile::new().unwrap();
    fs::write(&module, envoy::empty_module().unwrap()).unwrap();
    let mut demo = Command::new(env!("CARGO_BIN_EXE_remit-demo"));
    let output = demo.env("REMIT_WASM", module.path()).output().unwrap();
    assert!(!output.status.success());
    let printed = printed(&output);
    assert!(printed.contains("scenes [2, 3, 4, 5, 6, 7, 8] did not go as expected"), "{printed}");
}

#[test]
fn envoy_accepts_the_example_config() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(remit_demo::module(), folder.path().join("remit.wasm")).unwrap();
    let output = Command::new(envoy::program())
        .args(["--mode", "validate", "--config-path"])
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../envoy/envoy.yaml"))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", printed(&output));
}
