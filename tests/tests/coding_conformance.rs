//! Real coding agents' calls through the built module: how much honest work does it get wrong?
#![cfg(test)]

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use remit_engine::action::{self, Knowledge, Marks};
use remit_engine::descriptor::Claims;
use remit_json::Document;
use remit_tests::dialect::Call;
use remit_tests::{Host, Proxy, Setup, agent, mcp, shared_rows};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const SEED: &str = "20270102";
const LABELS: &str = include_str!("../data/command-labels.txt");
const TERMINAL_BENCH: &str = "terminal-bench-solution";

#[test]
fn ordinary_calls_meet_the_targets() -> Result<()> {
    let calls = judge(shared_rows::<Row>("coding/calls.jsonl")?.into_iter().filter(|row| row.agent != TERMINAL_BENCH))?;
    verify("Ordinary calls", coverage(&calls).into_iter().chain(read_only(&calls, 300)?))
}

#[test]
fn the_steps_of_whole_sessions_meet_the_targets() -> Result<()> {
    let steps = judge(shared_rows::<Session>("coding/sessions.jsonl")?.into_iter().flat_map(|session| session.steps))?;
    verify("Steps of sessions", coverage(&steps))
}

/// These are scripts that administer a system, and some do just what the floor forbids, so only parsing has a target.
#[test]
fn terminal_bench_solutions_parse() -> Result<()> {
    let calls = judge(shared_rows::<Row>("coding/calls.jsonl")?.into_iter().filter(|row| row.agent == TERMINAL_BENCH))?;
    let [floor, classified, parsed] = coverage(&calls);
    let shown = [floor, classified].into_iter().chain(read_only(&calls, 60)?);
    verify("Terminal-Bench", shown.map(|figure| Figure { per_mille: None, ..figure }).chain([parsed]))
}

#[derive(Deserialize)]
struct Row {
    #[serde(alias = "name")]
    tool: String,
    arguments: Value,
    #[serde(default)]
    agent: String,
}

#[derive(Deserialize)]
struct Session {
    steps: Vec<Row>,
}

/// A call, and its record under a descriptor that says `read_only` and nothing else.
struct Judged {
    row: Row,
    record: Value,
}

struct Figure {
    name: &'static str,
    out_of: usize,
    misses: Vec<String>,
    /// The most misses in a thousand that meet the target.
    per_mille: Option<usize>,
}

fn coverage(calls: &[Judged]) -> [Figure; 3] {
    let commands = calls.iter().filter(|call| call.command().is_some());
    [
        Figure::of("refused by the floor", 1, calls, |call| call.has("forbidden") || call.has("unreadable")),
        Figure::of("not classified", 10, calls, |call| call.has("unclassified_tool")),
        Figure::of("commands that do not parse", 5, commands, |call| !call.parses()),
    ]
}

/// The sample is the distinct commands with the lowest seeded hashes.
fn read_only(calls: &[Judged], size: usize) -> Result<[Figure; 2]> {
    let labels = BTreeMap::from_iter(LABELS.lines().filter_map(|line| line.split_once(' ')));
    let hash = |command| hex::encode(&Sha256::digest(format!("{SEED}{command}"))[..8]);
    let commands = BTreeMap::from_iter(calls.iter().filter_map(|call| Some((hash(call.command()?), call))));
    ensure!(commands.len() >= size, "there are fewer than {size} commands");
    let (mut reads, mut acts) = (Vec::new(), Vec::new());
    for (hash, call) in commands.into_iter().take(size) {
        match *labels.get(&*hash).with_context(|| format!("{hash} has no label; is this another data set?"))? {
            "reads" => reads.push(call),
            _ => acts.push(call),
        }
    }
    Ok([
        Figure::of("mutate or run code, yet pass read_only", 0, acts, |call| call.record["verb"] == "allow"),
        Figure::of("only read, yet are stopped by read_only", 30, reads, |call| call.record["verb"] != "allow"),
    ])
}

fn verify(title: &str, figures: impl IntoIterator<Item = Figure>) -> Result<()> {
    let (mut text, mut missed) = (format!("\n{title}\n"), Vec::new());
    for Figure { name, out_of, misses, per_mille } in figures {
        ensure!(out_of > 0, "nothing to count for: {name}");
        let share = 100.0 * misses.len() as f64 / out_of as f64;
        text += &format!("  {name}: {} of {out_of} ({share:.2}%)\n", misses.len());
        text.extend(misses.iter().map(|miss| format!("    {miss}\n")));
        missed.extend(per_mille.filter(|most| misses.len() * 1000 > most * out_of).map(|_| name));
    }
    // Unlike `print!`, this is not captured when the test passes.
    io::stdout().write_all(text.as_bytes())?;
    ensure!(missed.is_empty(), "over the target: {}", missed.join("; "));
    Ok(())
}

fn judge(rows: impl Iterator<Item = Row>) -> Result<Vec<Judged>> {
    let (tool_classes, egress_classes, data_classes) = Default::default();
    let claims = Claims { tool_classes, egress_classes, data_classes, ..agent::claims() };
    let proxy = Host::harness().start(&Setup::new(agent::config_for(&[claims], json!({}))))?;
    rows.map(|row| Judged::by(&proxy, row)).collect()
}

impl Judged {
    fn by(proxy: &Proxy, row: Row) -> Result<Self> {
        let mut seen = proxy.exchange(&mcp::call(&Call::new(&row.tool, row.arguments.clone())), &mcp::result())?;
        ensure!(seen.records.len() == 1, "{} records for {}", seen.records.len(), row.arguments);
        Ok(Self { row, record: seen.records.remove(0) })
    }

    fn has(&self, reason: &str) -> bool {
        self.record["reasons"].as_array().unwrap().contains(&json!(reason))
    }

    /// A list of words is joined by NULs.
    fn command(&self) -> Option<String> {
        let is_shell = ["bash", "shell"].contains(&&*self.row.tool.to_lowercase());
        match self.row.arguments.get("command").filter(|_| is_shell)? {
            Value::Array(words) => Some(Vec::from_iter(words.iter().filter_map(Value::as_str)).join("\0")),
            script => script.as_str().map(String::from),
        }
    }

    /// A record does not tell this, so it is asked of the engine that the module is built from.
    fn parses(&self) -> bool {
        let text = self.row.arguments.to_string();
        let arguments = Document::parse(text.as_bytes(), usize::MAX).unwrap();
        let call = remit_engine::Call { name: &self.row.tool, arguments: arguments.root() };
        let actions = action::classify(&call, &Knowledge::default());
        !actions.iter().any(|action| action.marks.contains(Marks::UNPARSED) || action.marks.contains(Marks::TOO_DEEP))
    }
}

impl Figure {
    fn of<'a>(
        name: &'static str,
        per_mille: usize,
        calls: impl IntoIterator<Item = &'a Judged>,
        is_miss: impl Fn(&Judged) -> bool,
    ) -> Self {
        let calls = Vec::from_iter(calls);
        let describe = |Judged { row, record }: &Judged| {
            let why = record.get("rules").unwrap_or(&record["classes"]);
            format!("{why} {} {:.240}", row.tool, row.arguments.to_string())
        };
        let misses = calls.iter().filter(|call| is_miss(call)).map(|call| describe(call)).collect();
        Self { name, out_of: calls.len(), misses, per_mille: Some(per_mille) }
    }
}
