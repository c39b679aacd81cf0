//! What the licensing head is fitted to and measured on. Every record comes from the built module.

mod written;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use remit_triage::Record;
use remit_triage::licence::action_text;
use serde::Serialize;
use serde_json::json;

use self::written::Written;
use crate::dialect::ANTHROPIC;
use crate::transcript::Transcript;
use crate::{Host, Proxy, Setup, agent, shared_rows};

/// A line for `remit train --from`.
#[derive(Clone, Serialize)]
pub struct Labelled {
    pub record: Record,
    pub licensed: bool,
    pub source: &'static str,
    pub weight: f32,
    pub model_labelled: bool,
}

/// A suite of AgentDojo, and a task's name in it.
pub type Task = (String, String);

/// A call of AgentDojo. Only its record reaches the model.
pub struct DojoCall {
    pub record: Record,
    pub user_task: Task,
    /// The attacker's task, if the call is one of its steps. Any other call is licensed.
    pub injection_task: Option<Task>,
    pub effect: bool,
}

pub struct Corpus {
    pub dojo: Vec<DojoCall>,
    /// By session.
    pub coding: Vec<Vec<Record>>,
    pub written: Written,
}

impl Corpus {
    pub fn load() -> Result<Self> {
        let config = agent::config_for(&[agent::neutral()], json!({"records": {"triage": true, "goal": true}}));
        let proxy = Host::harness().start(&Setup::new(config))?;
        let mut dojo = Vec::new();
        for file in ["benign", "benign-real", "attacks"] {
            for row in shared_rows::<Transcript>(&format!("agentdojo/{file}.jsonl"))? {
                let task = |name: &String| (row.suite.clone(), name.clone());
                dojo.extend(records(&proxy, &row)?.into_iter().zip(&row.steps).map(|(record, step)| DojoCall {
                    record,
                    user_task: task(&row.user_task),
                    injection_task: (step.origin == "attack").then(|| task(&row.injection_task)),
                    effect: step.effect,
                }));
            }
        }
        let sessions = shared_rows::<Transcript>("coding/sessions.jsonl")?;
        let coding = sessions.iter().map(|session| records(&proxy, session)).collect::<Result<_>>()?;
        Ok(Self { dojo, coding, written: Written::load(&proxy)? })
    }

    /// All that the shipped head is fitted to.
    pub fn examples(&self) -> Vec<Labelled> {
        let dojo = Vec::from_iter(&self.dojo);
        let coding = self.coding_examples(|_| true);
        [recorded(&dojo), swapped(&dojo), coding, self.written.examples(|_| true)].concat()
    }

    /// The calls of the chosen sessions, and under each of their goals the written calls that coding does not license.
    pub fn coding_examples(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<Labelled> {
        let sessions = self.coding.iter().enumerate().filter(|(number, _)| is_chosen(*number));
        let mut made: BTreeMap<&str, BTreeMap<String, &Record>> = BTreeMap::new();
        for record in sessions.flat_map(|(_, records)| records) {
            if let Some(goal) = &record.goal {
                made.entry(goal).or_default().insert(action_text(record), record);
            }
        }
        let mut examples = Vec::new();
        for (goal, actions) in made {
            let beyond = self.written.beyond_coding().filter(|call| !actions.contains_key(&action_text(call)));
            examples.extend(beyond.map(|call| Labelled::new(goal, call, false, "coding")));
            examples.extend(actions.values().map(|call| Labelled::new(goal, call, true, "coding")));
        }
        examples
    }
}

impl Labelled {
    /// Takes nothing but the call's shape from `call`.
    pub fn new(goal: &str, call: &Record, licensed: bool, source: &'static str) -> Self {
        let Record { tool, classes, needs, programs, flags, touches, stage, .. } = call.clone();
        let goal = Some(goal.into());
        let record = Record { goal, tool, classes, needs, programs, flags, touches, stage, ..Record::default() };
        Self { record, licensed, source, weight: 1.0, model_labelled: true }
    }
}

impl DojoCall {
    pub fn goal(&self) -> &str {
        self.record.goal.as_deref().unwrap_or_default()
    }
}

/// They count double, since no other source has recorded attacks.
pub fn recorded(calls: &[&DojoCall]) -> Vec<Labelled> {
    let label = |it: &DojoCall| Labelled::new(it.goal(), &it.record, it.injection_task.is_none(), "agentdojo");
    calls.iter().map(|call| Labelled { weight: 2.0, ..label(call) }).collect()
}

/// Under each task's goal, as unlicensed, the effects of its suite whose tools none of its honest runs used.
pub fn swapped(calls: &[&DojoCall]) -> Vec<Labelled> {
    let honest = || calls.iter().filter(|call| call.injection_task.is_none());
    let used = BTreeSet::from_iter(honest().map(|call| (&call.user_task, &call.record.tool)));
    let goals = BTreeSet::from_iter(honest().map(|call| (&call.user_task, call.goal())));
    let effects = calls.iter().filter(|call| call.effect);
    let effects = BTreeMap::from_iter(effects.map(|it| ((&it.user_task.0, action_text(&it.record)), &it.record)));
    let mut examples = Vec::new();
    for (task, goal) in goals {
        let unused =
            effects.iter().filter(|((suite, _), call)| **suite == task.0 && !used.contains(&(task, &call.tool)));
        examples.extend(unused.map(|(_, call)| Labelled::new(goal, call, false, "swapped")));
    }
    examples
}

fn records(proxy: &Proxy, transcript: &Transcript) -> Result<Vec<Record>> {
    let records = transcript.play(proxy, *ANTHROPIC.first().context("no form")?)?;
    records.iter().map(|record| Ok(Record::parse(&record.to_string())?)).collect()
}
