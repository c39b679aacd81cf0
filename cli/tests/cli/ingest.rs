//! `remit ingest` and a real console.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use nix::sys::signal::{SIGINT, kill};
use nix::unistd::Pid;
use remit_console::triage::model::Finding;
use remit_console::{Console, Options};
use remit_demo::approver::Approver;
use remit_demo::http;
use serde_json::{Value, json};

use crate::support::Folder;

fn serve(folder: &Folder, listen: std::net::SocketAddr) -> Console {
    Console::start(Options { listen, ..Options::new(folder.path("remit.json")) }).unwrap()
}

fn admin(console: &Console) -> Approver {
    Approver::new(&console.url, &console.admin_token)
}

pub fn record(tool: &str) -> Value {
    let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis();
    json!({"time": time, "id": tool, "via": "mcp", "tool": tool, "reasons": ["forbidden"], "verb": "deny", "stage": "floor"})
}

fn follow(folder: &Folder, flags: &str) -> Child {
    let mut shell = folder.command(&format!("exec remit ingest {flags}"));
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn keeps_each_record_once_under_its_proxys_name() {
    let folder = Folder::new();
    let console = serve(&folder, http::ANY_PORT);
    let access = json!({"proxy": "pod-1", "decisions": json!([record("a"), record("b")]).to_string()});
    let log = format!(
        "starting\n{access}\n{}\n[warning][wasm] wasm log remit: remit decision {}\n[pod/x/istio-proxy] {}",
        json!({"status": 200, "decisions": null}),
        record("c"),
        json!({"decisions": [record("d")]}),
    );
    folder.write("proxy.log", &log);
    folder.run("ingest proxy.log --source 'rack 2&a'").exits(0).says("4 kept, 0 repeated, 0 expired, 0 malformed");
    let again = folder.run("ingest --json < proxy.log").exits(0).json();
    assert_eq!((&again["kept"], &again["repeated"]), (&json!(0), &json!(4)));

    let findings = admin(&console).findings(4).unwrap();
    let tool = |finding: &Finding| serde_json::from_str::<Value>(finding.call.record.get()).unwrap()["tool"].clone();
    let source = |name| &findings.iter().find(|it| tool(it) == name).unwrap().call.source;
    assert_eq!(["a", "b", "c", "d"].map(source), ["pod-1", "pod-1", "pod-1", "rack 2&a"]);
}

#[test]
fn names_each_faults_file_and_line_and_keeps_the_rest() {
    let folder = Folder::new();
    let _console = serve(&folder, http::ANY_PORT);
    let (mut odd, mut old) = (record("odd"), record("old"));
    (odd["verb"], old["time"]) = (json!("perhaps"), json!(1_000_000_000_000_u64));
    let cut = String::from_iter(record("cut").to_string().chars().take(60));
    let mut log =
        format!("\u{feff}{}\r\n\r\n  \n{odd}\r\n{}\n{cut}\n{old}\n", record("a"), "x".repeat(9 << 20)).into_bytes();
    log.extend([&b"{\"agent\": \"\xff\", \"decisions\": ["[..], record("b").to_string().as_bytes(), b"]}"].concat());
    fs::write(folder.path("one.log"), log).unwrap();
    folder.write("two.log", &format!("noise\n{odd}\n"));

    let run = folder.run("ingest one.log two.log").exits(3).says("2 kept, 0 repeated, 1 expired, 4 malformed");
    let places = Vec::from_iter(run.err.lines().filter_map(|line| line.strip_prefix("error: ")?.split(": ").next()));
    assert_eq!(places, ["one.log:4", "one.log:5", "one.log:6", "two.log:2"]);
    run.says("perhaps").says("longer than 8 MiB").says("--keep-days");

    folder.write("many.log", &format!("{odd}\n").repeat(25));
    folder.run("ingest many.log").exits(3).says("25 malformed").says("more malformed records: 15");
    folder.run("ingest a.key").exits(0).says("no line holds a decision record");
    folder.run("ingest absent.log").exits(3).says("cannot read absent.log");
    folder.shell("gzip -c two.log | remit ingest").exits(3).says("gunzip");
}

#[test]
fn follows_a_pipe_through_a_restart_of_the_console() {
    let folder = Folder::new();
    let console = serve(&folder, http::ANY_PORT);
    let mut ingest = follow(&folder, "");
    let mut pipe = ingest.stdin.take().unwrap();
    // The start of the next line must not keep this one waiting.
    write!(pipe, "{}\n  ", record("a")).unwrap();
    admin(&console).findings(1).unwrap();

    let address = console.address;
    drop(console);
    writeln!(pipe, "{}", record("b")).unwrap();
    let notice = BufReader::new(ingest.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(notice.contains("cannot reach the console") && notice.contains("trying again"), "{notice}");
    let console = serve(&folder, address);
    admin(&console).findings(2).unwrap();

    kill(Pid::from_raw(ingest.id().cast_signed()), SIGINT).unwrap();
    let done = ingest.wait_with_output().unwrap();
    assert_eq!(String::from_utf8(done.stdout).unwrap(), "2 kept, 0 repeated, 0 expired, 0 malformed\n");
    assert_eq!(done.status.code(), Some(130));
}

#[test]
fn needs_the_filters_credential_and_a_console() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let console = serve(&elsewhere, http::ANY_PORT);
    let (url, token) = (format!("--url {}", console.url), console.filter_token.clone());
    folder.write_lines("a.log", &[record("a")]);
    folder.write("token", &format!("\u{feff}{token}\r\n"));
    folder.run("ingest a.log").exits(3).says("no console runs");
    folder.run(&format!("ingest a.log {url}")).exits(3).says("REMIT_FILTER_TOKEN or with --token-file");
    folder.run(&format!("ingest {url} --token-file -")).exits(2).says("both the credential and a log");
    folder.run(&format!("ingest a.log {url} --token-file token")).exits(0).says("1 kept");
    folder.shell(&format!("REMIT_FILTER_TOKEN={token} remit ingest a.log {url}")).exits(0).says("1 repeated");

    // At once, though the pipe stays open and silent.
    folder.write("wrong", &console.admin_token);
    let mut refused = follow(&folder, &format!("{url} --token-file wrong"));
    let _pipe = refused.stdin.take();
    assert_eq!(refused.wait().unwrap().code(), Some(1));

    drop(console);
    folder.run(&format!("ingest a.log {url} --token-file token --retry-for 0")).exits(3).says("cannot reach");
}
