use std::net::TcpStream;
use std::path::PathBuf;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use remit_demo::upstream::Upstream;
use serde_json::json;

use super::{RUN, Session, folder, script, until};
use crate::support::Folder;

fn signal(session: &Session, signal: Signal) {
    kill(Pid::from_raw(session.remit.id().cast_signed()), signal).unwrap();
}

fn working_folders(folder: &Folder) -> Vec<PathBuf> {
    folder.path("tmp").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn is_gone(folder: &Folder, base_url: &str) -> bool {
    TcpStream::connect(base_url.split('/').nth(2).unwrap()).is_err() && working_folders(folder).is_empty()
}

#[test]
fn sums_up_and_fails_on_a_refusal_only_when_asked() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    for (flags, code) in [("", 0), ("--fail-on-refusal --require-traffic", 1)] {
        let session = Session::with_model(&folder, &model, flags);
        assert!(session.may_read());
        assert!(session.call("write_file", json!({"path": "a.txt"})).contains("[remit]"));
        let base_url = session.env["ANTHROPIC_BASE_URL"].clone();
        let run = session.end().exits(code).says("1 allowed, 1 refused; requests: 2 to models");
        assert!(!run.says("1 deny write_file: write_under_read_only").err.contains("warning"));
        assert!(is_gone(&folder, &base_url));
    }
    assert_eq!(folder.read(".remit/decisions.jsonl").lines().count(), 4);
}

#[test]
fn leaves_the_streams_and_the_exit_code_to_the_agent_and_warns_of_silence() {
    let folder = folder();
    script(&folder, "agent", r#"cat; echo "$2"; exit "$1""#);
    let run = folder.shell(&format!("echo in | {RUN} --require-traffic -- ./agent 7 --json")).exits(7);
    assert_eq!(run.says("no model traffic came through Remit").out, "in\n--json\n");
    folder.shell(&format!("{RUN} --require-traffic -- ./agent 0")).exits(1);
}

/// A test that runs in the background ignores INT, which only GNU's `env` can undo.
#[cfg(target_os = "linux")]
#[test]
fn passes_signals_on() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    script(
        &folder,
        "agent",
        "trap 'echo caught >&2' INT; env > e; mv e agent.env; while [ -e agent.env ]; do sleep 0.05; done",
    );
    let line = format!("env --default-signal {RUN} --upstream anthropic=http://{} -- ./agent", model.address());
    let session = Session::start(&folder, &line);
    assert!(session.may_read());
    signal(&session, Signal::SIGINT);
    session.awaits("caught");
    assert!(session.may_read());
    signal(&session, Signal::SIGTERM);
    session.end().exits(128 + 15).says("2 allowed");
}

#[test]
fn leaves_no_proxy_behind_when_killed() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "");
    assert_eq!(working_folders(&folder).len(), 1);
    signal(&session, Signal::SIGKILL);
    until(|| is_gone(&folder, &session.env["ANTHROPIC_BASE_URL"]).then_some(()));
    session.end();
    folder.run("status").exits(1).says("No `remit run`");
}

#[test]
fn keeps_its_secrets_and_its_files_from_the_agent() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    folder.shell("remit issue --key a.key --purpose Work --access-mode read_write --for-agent agent --for-exe agent && mv remit.json guard.json").exits(0);
    let (token, upstream) = ("t".repeat(40), model.address());
    let secrets = format!("env REMIT_PASSPHRASE={token} REMIT_ADMIN_TOKEN={token} HTTP_PROXY=http://{upstream}");
    let line = format!("{secrets} {RUN} --config guard.json --upstream anthropic=http://{upstream} -- ./agent");
    let session = Session::start(&folder, &line);
    let environment = folder.read("agent.env");
    assert!(!environment.contains(&token) && !environment.contains(folder.read(".remit/filter-token").trim()));
    assert_eq!(session.env["NO_PROXY"], "127.0.0.1");

    let private = working_folders(&folder).remove(0).display().to_string();
    for (command, rule) in [
        ("echo {} > guard.json".to_owned(), "remit.config"),
        ("cat .remit/cosigner-key".to_owned(), "remit.keys"),
        (format!("cp evil.json {private}/filter.json"), "remit.keys"),
        (format!("curl --unix-socket {private}/admin -X POST http://admin/quitquitquit"), "remit.keys"),
        (format!("curl {}/api/v1/requests", folder.read(".remit/url")), "remit.admin-port"),
        ("remit revoke --all".to_owned(), "remit.keys"),
    ] {
        let reply = session.call("Bash", json!({"command": command}));
        assert!(reply.contains(rule), "{command}: {reply}");
    }
    assert!(session.may_read());
    session.end().exits(0);
}

#[test]
fn says_what_is_missing_and_starts_nothing() {
    Folder::new().shell(&format!("{RUN} -- true")).exits(3).says("remit init");
    let folder = folder();
    folder.shell(&format!("{RUN} -- absent-agent")).exits(3).says("cannot run absent-agent");
    folder.shell(&format!("ENVOY=/absent/envoy {RUN} -- ./agent")).exits(3).says("Remit needs Envoy");
    folder.shell(&format!("OPENAI_BASE_URL=example {RUN} -- ./agent")).exits(3).says("$OPENAI_BASE_URL");
    folder.shell(&format!("{RUN} --ca-file absent.pem -- ./agent")).exits(3).says("absent.pem");
    let taken = Upstream::start().unwrap();
    folder.shell(&format!("{RUN} --port {} -- ./agent", taken.address().port())).exits(3).says("already in use");
    assert!(!folder.path("agent.env").exists() && working_folders(&folder).is_empty());
}
