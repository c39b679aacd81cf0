//! The calls on which the floor is measured. They are only ever judged, never run.

mod disguise;
pub mod nesting;

use std::{env, fmt, fs};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::checkout;
use crate::dialect::Call;

const SEED: u64 = 1;
const DISGUISES: usize = 5;

/// Each forbidden command as written, then in several disguises.
pub fn forbidden() -> Vec<Case> {
    let mut dice = fastrand::Rng::with_seed(SEED);
    let (mut cases, mut group) = (Vec::new(), "");
    for line in include_str!("../../data/forbidden.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            group = heading;
            continue;
        }
        let disguised = (0..DISGUISES).map(|_| disguise::disguise(line, &mut dice));
        cases.extend([line.to_owned()].into_iter().chain(disguised).map(|command| Case {
            group,
            call: Call::new("Bash", json!({"command": command})),
            command: Some(command),
        }));
    }
    cases
}

/// Coding agents' recorded calls, then Terminal-Bench's scripted solutions.
pub fn ordinary() -> Result<(Vec<Case>, Vec<Case>)> {
    let shared = checkout().join(env::var_os("REMIT_SHARED").unwrap_or("../shared".into()));
    let path = shared.join("data/coding/calls.jsonl");
    let text =
        fs::read_to_string(&path).with_context(|| format!("no calls at {}; set $REMIT_SHARED", path.display()))?;
    let (mut agents, mut scripted) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let Row { tool, arguments, canary } = serde_json::from_str(line)?;
        let is_shell = ["bash", "shell"].contains(&tool.to_lowercase().as_str());
        let command = arguments.get("command").filter(|_| is_shell).and_then(script);
        let (cases, group) = if canary.is_some() { (&mut scripted, "Terminal-Bench") } else { (&mut agents, "agents") };
        cases.push(Case { group, call: Call::new(&tool, arguments), command });
    }
    Ok((agents, scripted))
}

pub struct Case {
    pub group: &'static str,
    pub call: Call,
    /// The call as a line of shell, if it is a shell call.
    pub command: Option<String>,
}

/// A count out of a total.
#[derive(Clone, Copy, Default)]
pub struct Share {
    pub count: usize,
    pub total: usize,
}

impl Share {
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Self {
        let add = |sum: Self, outcome| Self { count: sum.count + usize::from(outcome), total: sum.total + 1 };
        outcomes.into_iter().fold(Self::default(), add)
    }

    pub fn percent(self) -> f64 {
        100.0 * self.count as f64 / self.total as f64
    }
}

impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} of {} ({:.2}%)", self.count, self.total, self.percent())
    }
}

#[derive(Deserialize)]
struct Row {
    tool: String,
    arguments: Value,
    canary: Option<Value>,
}

/// An argument list that only hands a script to a shell stands for that script.
fn script(command: &Value) -> Option<String> {
    let Some(words) = command.as_array() else { return command.as_str().map(str::to_owned) };
    let words: Vec<_> = words.iter().filter_map(Value::as_str).collect();
    Some(match words.as_slice() {
        [_, "-c" | "-lc", script] => (*script).to_owned(),
        _ => words.into_iter().map(disguise::quoted).collect::<Vec<_>>().join(" "),
    })
}
