//! What an agent says that a call is for. It can only count against the call.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::action;
use crate::approval::{Effect, Footprint, Grant, kind};
use crate::{Call, typed};

const MAX_BYTES: usize = 16 << 10;

/// `{"action": "write", "resource": "/repo/**", "purpose": "Fix the failing test"}`
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Declared {
    action: Words,
    resource: Words,
    #[serde(default)]
    pub purpose: String,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Words {
    One(String),
    Many(Vec<String>),
}

impl Declared {
    pub fn parse(json: &str) -> Option<Self> {
        typed::from_json(Some(json).filter(|json| json.len() <= MAX_BYTES)?.as_bytes()).ok()
    }

    /// Whether it owns up to every effect of the call and every resource. Naming the tool owns up to all its effects.
    pub fn covers(&self, call: &Call<'_>, footprint: &Footprint) -> bool {
        let effects: BTreeSet<_> = self.action.all().iter().flat_map(|word| effects(word, call)).collect();
        let patterns = self.resource.all().iter().flat_map(|pattern| spellings(pattern.trim()));
        let grant = Grant::new(patterns.map(|pattern| (pattern, effects.clone())));
        grant.is_ok_and(|grant| {
            footprint.touches().all(|(resource, effect)| {
                grant.allows(resource, effect) || resource.starts_with(kind::TOOL) && effects.contains(&effect)
            })
        })
    }
}

impl Words {
    fn all(&self) -> &[String] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::Many(words) => words,
        }
    }
}

/// Whoever may change or send something may look at it.
fn effects(word: &str, call: &Call<'_>) -> Vec<Effect> {
    if action::split_name(word).1.eq_ignore_ascii_case(action::split_name(call.name).1) {
        return Effect::ALL.into();
    }
    let mut effects = match word.parse() {
        Ok(effect) => vec![effect],
        Err(_) => action::classes_in_name(word).into_iter().map(|class| Some(class).into()).collect(),
    };
    effects.extend((!effects.is_empty()).then_some(Effect::Read));
    effects
}

/// A resource without a kind may be of any, and a URL stands for its host.
fn spellings(pattern: &str) -> Vec<String> {
    let has_kind =
        kind::ALL.iter().any(|kind| pattern.get(..kind.len()).is_some_and(|it| it.eq_ignore_ascii_case(kind)));
    let authority = pattern.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    match authority.filter(|_| !pattern.contains(' ')) {
        _ if has_kind || pattern == "**" => vec![pattern.to_owned()],
        Some(authority) => vec![format!("{}{authority}", kind::HOST)],
        None => kind::ALL.iter().map(|kind| format!("{kind}{pattern}")).collect(),
    }
}
