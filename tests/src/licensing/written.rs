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

    /// Of the goals with the chosen numbers.
    ///
    /// Most unlicensed calls are easy to tell, being about something else. So those of a set that some goal licenses
    /// together with one of this goal's, as editing is with reading code, come again as the source "near".
    pub fn examples(&self, is_chosen: impl Fn(usize) -> bool) -> Vec<Labelled> {
        let (mut examples, mut numbers) = (Vec::new(), 0..);
        for (names, goals) in paragraphs(GOALS) {
            let shares_a_set = |other: &&str| {
                other.split_whitespace().any(|it| licensed(names).split_whitespace().any(|own| own == it))
            };
            let near = Vec::from_iter(paragraphs(GOALS).map(|(other, _)| licensed(other)).filter(shares_a_set));
            let near = BTreeSet::from_iter(near.iter().flat_map(|names| self.within(names)).map(action_text));
            let mut calls = Vec::from_iter(self.within(licensed(names)).map(|call| (call, true, "written")));
            for call in self.beyond(names) {
                calls.push((call, false, "written"));
                calls.extend(near.contains(&action_text(call)).then_some((call, false, "near")));
            }
            for goal in goals.lines().filter(|_| numbers.next().is_some_and(&is_chosen)) {
                examples
                    .extend(calls.iter().map(|&(call, licensed, source)| Labelled::new(goal, call, licensed, source)));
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

fn licensed(names: &str) -> &str {
    names.split('|').next().unwrap_or_default()
}

/// Each one's first line, and the rest.
fn paragraphs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split("\n\n").filter(|it| !it.starts_with('#')).filter_map(|it| it.split_once('\n'))
}
