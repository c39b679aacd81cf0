//! The policy floor: what no agent may do, whatever its descriptor says.

mod custom;
mod inline;
mod place;
mod rules;
mod sign;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use serde::Deserialize;

use crate::Call;
use crate::action::{Action, Knowledge};
use crate::classes::Pattern;
use custom::Custom;
use sign::{Protected, Subject};

/// The rules in force. The default has every built-in rule.
#[derive(Debug)]
pub struct Floor {
    /// Each sign of each rule.
    built_in: Vec<(&'static Rule, &'static sign::Sign, sign::Cues)>,
    custom: Vec<Custom>,
    protected: Protected,
}

impl Floor {
    /// Compiles the `floor` section of a config, and tries the examples of the operator's rules.
    pub fn new(settings: Settings, known: &Knowledge) -> Result<Self, Error> {
        let mut floor = Self { protected: settings.protect.compile()?, ..Self::default() };
        for (index, rule) in settings.rules.into_iter().enumerate() {
            let rule = rule.compile(known).map_err(|error| error.within(&format!("rules[{index}]")))?;
            if floor.ids().any(|id| id == rule.breach.id) {
                let problem = format!("another rule has the id `{}`; choose a new one", rule.breach.id);
                return Err(Error::new(format!("rules[{index}].id"), problem));
            }
            floor.custom.push(rule);
        }
        let disabled: Vec<_> = settings.disable.iter().map(|id| id.trim().to_ascii_lowercase()).collect();
        if let Some((index, id)) = disabled.iter().enumerate().find(|(_, id)| !floor.ids().any(|it| it == *id)) {
            let ids: Vec<_> = floor.ids().collect();
            let problem = format!("no rule has the id `{}`; the ids are {}", id.escape_debug(), ids.join(", "));
            return Err(Error::new(format!("disable[{index}]"), problem));
        }
        floor.built_in.retain(|(rule, ..)| !disabled.iter().any(|id| id == rule.id));
        floor.custom.retain(|rule| !disabled.iter().any(|id| *id == rule.breach.id));
        Ok(floor)
    }

    /// The rules that a call breaks, each once.
    pub(crate) fn breaches(&self, call: &Call<'_>, actions: &[Action]) -> Vec<Breach> {
        let subjects: Vec<_> = actions.iter().enumerate().map(Subject::new).collect();
        let in_call = subjects.iter().fold(0, |cues, it| cues | it.cues);
        let mut broken: Vec<&Rule> = Vec::new();
        for &(rule, sign, cues) in self.built_in.iter().filter(|it| it.2 & in_call != 0) {
            let shows = |it: &Subject<'_>| it.cues & cues != 0 && sign.shows(it, &subjects, &self.protected);
            if broken.last().is_none_or(|last| last.id != rule.id) && subjects.iter().any(shows) {
                broken.push(rule);
            }
        }
        let custom = self.custom.iter().filter(|rule| rule.matches(call, actions));
        (broken.into_iter().map(|rule| Breach { id: rule.id.into(), reason: rule.reason.into() }))
            .chain(custom.map(|rule| rule.breach.clone()))
            .collect()
    }

    fn ids(&self) -> impl Iterator<Item = &str> {
        Rule::all().map(|rule| rule.id).chain(self.custom.iter().map(|rule| &*rule.breach.id))
    }
}

impl Default for Floor {
    fn default() -> Self {
        let signs = Rule::all().flat_map(|rule| rule.signs.iter().map(move |sign| (rule, sign, sign.cues())));
        Self { built_in: signs.collect(), custom: Vec::new(), protected: Protected::default() }
    }
}

/// A built-in rule.
#[derive(Debug)]
pub struct Rule {
    /// Names it in records and in `floor.disable`.
    pub id: &'static str,
    /// A clause that tells a person what is wrong.
    pub reason: &'static str,
    /// Shell commands that break it.
    pub refuses: &'static [&'static str],
    /// Similar commands that break no rule.
    pub passes: &'static [&'static str],
    /// Any one of them breaks it.
    signs: &'static [sign::Sign],
}

impl Rule {
    /// Every built-in rule.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        rules::GROUPS.iter().copied().flatten()
    }
}

/// A rule that a call breaks.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Breach {
    /// The rule's id.
    pub id: Cow<'static, str>,
    /// The rule's reason, on one line.
    pub reason: Cow<'static, str>,
}

/// The `floor` section of a config.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    disable: Vec<String>,
    protect: Protect,
    rules: Vec<custom::Settings>,
}

/// What is wrong with the `floor` section.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// The path to the value, from inside the section.
    pub place: String,
    /// What is wrong, and the fix.
    pub problem: String,
}

impl Error {
    fn new(place: impl Into<String>, problem: impl Into<String>) -> Self {
        Self { place: place.into(), problem: problem.into() }
    }

    fn within(self, parent: &str) -> Self {
        let dot = if self.place.is_empty() { "" } else { "." };
        Self { place: format!("{parent}{dot}{}", self.place), ..self }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Protect {
    paths: Vec<String>,
    keys: Vec<String>,
    ports: Vec<u16>,
}

impl Protect {
    fn compile(self) -> Result<Protected, Error> {
        let (paths, keys) = (patterns("protect.paths", &self.paths)?, patterns("protect.keys", &self.keys)?);
        Ok(Protected { paths, keys, ports: self.ports })
    }
}

fn patterns(place: &str, globs: &[String]) -> Result<Vec<Pattern>, Error> {
    each(place, globs, Pattern::new, "a path glob must not be empty")
}

/// Reads every entry of a list, or names the first that cannot be read.
fn each<T>(place: &str, typed: &[String], read: impl Fn(&str) -> Option<T>, problem: &str) -> Result<Vec<T>, Error> {
    (typed.iter().enumerate())
        .map(|(index, entry)| read(entry.trim()).ok_or_else(|| Error::new(format!("{place}[{index}]"), problem)))
        .collect()
}
