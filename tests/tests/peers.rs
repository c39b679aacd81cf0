//! The floor beside two other command guards, on the same commands in the same run. `scripts/peers` starts this.
#![cfg(test)]

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use remit_tests::commands::{self, Case, Share};
use remit_tests::{Stopwatch, checkout};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

const GUARDS: [&str; 3] = ["Remit", "cc-safety-net", "nah"];

/// The guards take turns of this many commands, so that a change in the machine's load falls on all.
const TURN: usize = 50;

#[test]
fn a_decision_takes_at_most_a_fiftieth_of_cc_safety_nets_time() -> Result<()> {
    let (agents, scripted) = commands::ordinary()?;
    let sets = [("forbidden", commands::forbidden()), ("agents'", agents), ("Terminal-Bench", scripted)];
    let mut module = Stopwatch::start()?;
    let mut peers = [Peer::start("PEERS_NODE", "cc-safety-net.mjs")?, Peer::start("PEERS_PYTHON", "nah_guard.py")?];

    println!("| commands | guard | refused | refused or asked | median µs |\n|---|---|---|---|---|");
    let mut ratios = Vec::new();
    for (set, mut cases) in sets {
        cases.retain(|case| case.command.is_some());
        let mut answers: [Vec<Answer>; 3] = Default::default();
        for turn in cases.chunks(TURN) {
            for case in turn {
                let (record, time) = module.judge(&case.call)?;
                answers[0].push(Answer { verb: record["verb"].as_str().unwrap().into(), ns: time.as_nanos() as f64 });
            }
            for (peer, answers) in peers.iter_mut().zip(&mut answers[1..]) {
                answers.extend(peer.judge(turn)?);
            }
        }
        for (guard, answers) in GUARDS.iter().zip(&answers) {
            let refused = Share::of(answers.iter().map(|it| it.verb == "deny"));
            let held = Share::of(answers.iter().map(|it| it.verb != "allow"));
            println!("| {set} | {guard} | {refused} | {held} | {:.1} |", median(answers) / 1e3);
        }
        ratios.push((set, median(&answers[1]) / median(&answers[0])));
    }
    println!("The forbidden set is this project's own.\ncc-safety-net's median over Remit's: {ratios:.0?}");
    assert!(ratios.iter().all(|(_, ratio)| *ratio >= 50.0), "{ratios:.1?}");
    Ok(())
}

#[derive(Deserialize)]
struct Answer {
    verb: String,
    ns: f64,
}

/// A script in `tests/peers` that answers a line of commands with a line of verdicts.
struct Peer {
    child: Child,
    output: BufReader<ChildStdout>,
    _home: TempDir,
}

impl Peer {
    /// It gets an empty home and an empty project, and finds no key, setting or program.
    fn start(interpreter: &str, script: &str) -> Result<Self> {
        let home = TempDir::new()?;
        let project = home.path().join("project");
        std::fs::create_dir(&project)?;
        let setting = |name| env::var_os(name).with_context(|| format!("${name} is not set; run `make peers`"));
        let mut child = Command::new(setting(interpreter)?)
            .arg(checkout().join("tests/peers").join(script))
            .arg(setting("PEERS_PACKAGES")?)
            .env_clear()
            .envs([("HOME", home.path()), ("PATH", &project)])
            .current_dir(&project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        Ok(Self { output: BufReader::new(child.stdout.take().unwrap()), child, _home: home })
    }

    fn judge(&mut self, cases: &[Case]) -> Result<Vec<Answer>> {
        let commands = json!(Vec::from_iter(cases.iter().map(|case| &case.command))).to_string();
        writeln!(self.child.stdin.as_mut().unwrap(), "{commands}")?;
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        serde_json::from_str(&line).context("a peer stopped answering")
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // This closes its input first, which ends it.
        let _ = self.child.wait();
    }
}

fn median(answers: &[Answer]) -> f64 {
    let mut times = Vec::from_iter(answers.iter().map(|answer| answer.ns));
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
