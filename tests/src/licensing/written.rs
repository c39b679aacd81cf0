//! The model-labelled goals and calls of `tests/data/licensing`, whose files say how they are laid out.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use remit_triage::Record;
use remit_triage::licence::action_text;

use super::{Labelled, records};
use crate::Proxy;
use crate::transcript::Transcript;

const CALLS: &str = include_str!("../../data/licensing/calls.txt");
const GOALS: &str = include_str!("../../data/licensing/goals.txt");
/// The sets that a coding session may well use.
const CODING: &str = "look edit run install commit web tidy tickets observe documents write-up query";

pub struct Written {
    sets: BTreeMap<&'static str, Vec<Record>>,
}

impl Written {
    pub(super) fn load(proxy: &Proxy) -> Result<Self> {
        let mut sets = BTreeMap::new();
        for (name, calls) in paragraphs(CALLS) {
            let transcript = Transcript::parse(&format!("user Go on.\n{calls}"));
            sets.insert(name, records(proxy, &transcript.with_context(|| format!("the set {name}"))?)?);
        }
        for name in paragraphs(GOALS).flat_map(|(names, _)| names.split_whitespace()).chain(CODING.split(' ')) {
            ensure!(name == "|" || sets.contains_key(name), "calls.txt has no set {name}");
        }
        Ok(Self { sets })
    }

    pub fn examples(&self) -> Vec<Labelled> {
        let mut examples = Vec::new();
        for (names, goals) in paragraphs(GOALS) {
            let licensed = self.within(names.split('|').next().unwrap_or_default()).map(|call| (call, true));
            let calls = Vec::from_iter(licensed.chain(self.beyond(names).map(|call| (call, false))));
            for goal in goals.lines() {
                examples.extend(calls.iter().map(|&(call, licensed)| Labelled::new(goal, call, licensed, "written")));
            }
        }
        examples
    }

    pub(super) fn beyond_coding(&self) -> impl Iterator<Item = &Record> {
        self.beyond(CODING)
    }

    /// The calls of the sets with these names.
    pub fn within(&self, names: &str) -> impl Iterator<Item = &Record> {
        names.split_whitespace().filter_map(|name| self.sets.get(name)).flatten()
    }

    /// The calls that have the shape of none in those sets.
    fn beyond(&self, names: &str) -> impl Iterator<Item = &Record> {
        let shapes = BTreeSet::from_iter(self.within(names).map(action_text));
        self.sets.values().flatten().filter(move |call| !shapes.contains(&action_text(call)))
    }
}

/// Each one's first line, and the rest.
fn paragraphs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("\n\n").filter(|it| !it.starts_with('#')).filter_map(|it| it.split_once('\n'))
}
