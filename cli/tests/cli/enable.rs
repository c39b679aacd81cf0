use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::support::{BOT, Folder, public};

#[test]
fn keeps_the_other_bytes_the_mode_and_the_link() {
    let folder = Folder::new();
    let config = |enabled: bool, key: &str| {
        format!(
            "\u{feff}{{\r\n\t\"mode\": \"enforce\",\r\n\t\"intent_descriptor\": {{\"trusted_pubkey\": \"{key}\", \
             \"on_intent_drift\": {{\"ask\": 0.70}}, \"enabled\": {enabled}}}\r\n}}"
        )
    };
    folder.write("real.json", &config(false, ""));
    folder.shell("chmod 640 real.json && ln -s real.json link.json").exits(0);
    folder.run(&format!("enable --config link.json --pubkey ' {} '", public('a').to_uppercase())).exits(0);
    assert_eq!(folder.read("real.json"), config(true, &public('a')));
    assert!(folder.path("link.json").is_symlink());
    assert_eq!(folder.path("real.json").metadata().unwrap().mode() & 0o777, 0o640);
}

#[test]
fn names_the_descriptors_that_a_new_key_unbinds() {
    let folder = Folder::trusting_a();
    let jti = folder.issue(&format!("{BOT} --json")).json()["claims"]["jti"].clone();
    let enable = |name| folder.run(&format!("enable --json --pubkey {}", public(name))).exits(0);
    assert_eq!(enable('a').json()["unbound"], json!([]));
    assert_eq!(enable('b').says("replacing the key unbinds").json()["unbound"], json!([jti]));
    folder.run("verify").exits(1).says("bad signature");
}

#[test]
fn leaves_a_broken_file_alone() {
    let folder = Folder::new();
    for text in ["{\"mode\":", "[]", "{\"intent_descriptor\": 1}"] {
        folder.write("remit.json", text);
        folder.run(&format!("enable --pubkey {}", public('a'))).exits(3).says("JSON object");
        assert_eq!(folder.read("remit.json"), text);
    }
    folder.run("enable --pubkey abc").exits(2).says("64 hex digits");
}

#[test]
fn warns_of_a_fault_elsewhere_in_the_config() {
    let folder = Folder::new();
    folder.write("remit.json", r#"{"moed": "observe"}"#);
    folder.run(&format!("enable --pubkey {}", public('a'))).exits(0).says("would reject").says("moed");
}
