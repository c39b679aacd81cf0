use std::process::Command;

use crate::support::{BOT, Folder};

#[test]
fn errors_are_json_when_asked() {
    let folder = Folder::new();
    for (line, code, kind) in [("keygen --out k", 1, "refused"), ("disable", 2, "usage"), ("verify", 3, "failed")] {
        let run = folder.run(&format!("{line} --json")).exits(code);
        assert_eq!((run.json()["error"]["kind"].as_str(), run.err.as_str()), (Some(kind), ""));
    }
}

#[test]
fn text_from_descriptors_and_calls_stays_inert() {
    let folder = Folder::trusting_a();
    let text = "caf\u{e9}\u{1b}[2J\u{9b}\u{202e}\u{e0041}\r\nforged";
    for line in [
        format!("issue --key a.key --access-mode read_only {BOT} --purpose '{text}'"),
        "show".into(),
        "show --json".into(),
        format!("show '{text}'"),
        format!("check '{text}'"),
    ] {
        let run = folder.run(&line).says("caf\u{e9}\\u001b[2J\\u009b\\u202e\\udb40\\udc41");
        let printed = run.out + &run.err;
        assert!(!printed.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']) && !printed.contains("\nforged"));
    }
    assert_eq!(folder.run("show --json").json()["claims"]["purpose"], text);
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let folder = Folder::trusting_a();
    folder.issue(BOT).exits(0);
    for (words, code) in [(&["--help"][..], 0), (&["verify"], 0), (&["check", "write_file", "{}"], 1)] {
        let (_, writer) = std::io::pipe().unwrap();
        let mut remit = Command::new(env!("CARGO_BIN_EXE_remit"));
        let done = remit.args(words).current_dir(folder.path("")).stdout(writer).output().unwrap();
        assert_eq!((done.status.code(), done.stderr), (Some(code), Vec::new()));
    }
}

#[test]
fn every_command_shows_examples() {
    for command in ["keygen", "enable", "issue", "verify", "show", "check", "replay", "suggest"] {
        Folder::new().run(&format!("{command} --help")).exits(0).says(&format!("Examples:\n  remit {command}"));
    }
}
