use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ed25519_compact::{KeyPair, Seed};
use serde_json::{Value, json};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

pub const BOT: &str = "--for-agent bot --for-exe /opt/absent/bot";

/// A scratch folder holding two plain keys, `a.key` and `b.key`.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in ['a', 'b'] {
            let key = PrivateKey::from(Ed25519Keypair::from_bytes(&pair(name).sk).unwrap());
            folder.write(&format!("{name}.key"), &key.to_openssh(LineEnding::LF).unwrap());
        }
        folder
    }

    pub fn trusting_a() -> Self {
        let folder = Self::new();
        folder.run(&format!("enable --pubkey {}", public('a'))).exits(0);
        folder
    }

    pub fn issue(&self, flags: &str) -> Run {
        self.run(&format!("issue --key a.key --purpose Audit --access-mode read_only {flags}"))
    }

    /// `line` is shell syntax, for the sake of quotes and redirections.
    pub fn run(&self, line: &str) -> Run {
        self.shell(&format!("remit {line}"))
    }

    pub fn shell(&self, script: &str) -> Run {
        let done = self.command(script).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { code: done.status.code(), out: text(done.stdout), err: text(done.stderr) }
    }

    /// A shell that knows only where `remit`, Envoy and the module are.
    pub fn command(&self, script: &str) -> Command {
        let binary = PathBuf::from(env!("CARGO_BIN_EXE_remit"));
        let path = format!("{}:/usr/bin:/bin", binary.parent().unwrap().display());
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).env_clear().env("PATH", path).current_dir(&self.0);
        shell.env("ENVOY", remit_proxy::program()).env("REMIT_WASM", remit_demo::module());
        if script.contains("remit run") {
            fs::create_dir_all(self.path("tmp")).unwrap();
            shell.env("TMPDIR", self.path("tmp"));
        }
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write_lines(&self, name: &str, lines: &[Value]) {
        self.write(name, &String::from_iter(lines.iter().map(|line| format!("{line}\n"))));
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }
}

pub fn bash(command: &str) -> Value {
    json!({"tool": "Bash", "arguments": {"command": command}})
}

pub fn public(name: char) -> String {
    hex::encode(*pair(name).pk)
}

fn pair(name: char) -> KeyPair {
    KeyPair::from_seed(Seed::new([name as u8; 32]))
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.out.contains(text) || self.err.contains(text), "no {text:?} in {self:?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}
