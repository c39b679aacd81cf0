use std::os::unix::fs::{MetadataExt, symlink};

use crate::support::{BOT, Folder};

const ISSUE: &str = "issue --purpose Audit --access-mode read_only --for-agent bot --for-exe /opt/bot";

#[test]
fn goes_from_a_new_key_to_a_verdict() {
    let folder = Folder::new();
    let script = format!(
        r#"export REMIT_PASSPHRASE='two words'
        remit enable --pubkey "$(remit keygen --out k)" && remit {ISSUE} --key k && remit verify"#
    );
    folder.shell(&script).exits(0).says("1 of 1 descriptors bound");
    assert_eq!(folder.path("k").metadata().unwrap().mode() & 0o777, 0o600);
    folder.run(r#"check write_file '{"path":"a"}'"#).exits(1).says("write_under_read_only");

    let unlock = |text: &str| {
        folder.write("pass", text);
        folder.run(&format!("{ISSUE} --key k --passphrase-file - < pass"))
    };
    unlock("\u{feff}two words\r\n\r\n").exits(0);
    unlock("two swords").exits(3).says("wrong passphrase");
    unlock("two words \n").exits(3).says("ends with white space");
}

#[test]
fn writes_no_plain_key_to_temp_or_boot_even_through_a_link() {
    let folder = Folder::new();
    folder.run("keygen --out k").exits(1).says("--passphrase");
    symlink("/usr", folder.path("link")).unwrap();
    folder.run("keygen --out link/remit-test.key").exits(1).says("/usr/remit-test.key");
    assert!(!folder.path("k").exists() && !folder.path("link/remit-test.key").exists());
}

#[test]
fn never_overwrites_a_file_or_writes_through_a_link() {
    let folder = Folder::new();
    let before = folder.read("a.key");
    symlink("elsewhere", folder.path("link")).unwrap();
    for out in ["a.key", "link"] {
        folder.shell(&format!("REMIT_PASSPHRASE=x remit keygen --out {out}")).exits(1).says("never overwrites");
    }
    assert_eq!(folder.read("a.key"), before);
    assert!(!folder.path("elsewhere").exists());
}

#[test]
fn names_the_fault_in_a_passphrase() {
    let folder = Folder::new();
    for (text, fault) in [("", "empty"), ("\u{feff} \r\n", "empty"), ("a\nb", "one line"), (" a", "white space")] {
        folder.write("pass", text);
        folder.run("keygen --out k --passphrase-file pass").exits(3).says(fault);
    }
    folder.shell("REMIT_PASSPHRASE= remit keygen --out k").exits(3).says("empty");
    folder.run("keygen --out k --passphrase secret").exits(2);
    assert!(!folder.path("k").exists());
}

#[test]
fn reads_a_key_as_people_paste_it() {
    let folder = Folder::trusting_a();
    folder.write("a.key", &format!("\u{feff}\r\n{}\r\n", folder.read("a.key").replace('\n', " \r\n  ")));
    folder.issue(BOT).exits(0);
    folder.write("a.key", "ssh-ed25519 AAAA");
    folder.issue(BOT).exits(3).says("not an OpenSSH private key");
}

#[test]
fn exchanges_keys_with_ssh_keygen() {
    let folder = Folder::new();
    if folder.shell("command -v ssh-keygen").code != Some(0) {
        eprintln!("skipped: ssh-keygen is not installed");
        return;
    }
    let public = |file: &str| {
        let line = folder.shell(&format!("ssh-keygen -y -P secret -f {file}")).exits(0).out;
        hex::encode(ssh_key::PublicKey::from_openssh(&line).unwrap().key_data().ed25519().unwrap().0)
    };
    let ours = folder.shell("REMIT_PASSPHRASE=secret remit keygen --out ours").exits(0).out;
    assert_eq!(public("ours"), ours.trim());
    assert_ne!(folder.shell("ssh-keygen -y -P wrong -f ours").code, Some(0));

    for (file, passphrase) in [("locked", "secret"), ("plain", "''")] {
        folder.shell(&format!("ssh-keygen -q -t ed25519 -N {passphrase} -f {file}")).exits(0);
        folder.run(&format!("enable --pubkey {}", public(file))).exits(0);
        folder.shell(&format!("REMIT_PASSPHRASE=secret remit {ISSUE} --key {file}")).exits(0);
    }
}
