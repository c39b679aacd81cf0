//! A set of actions on resource patterns.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::kind::{self, COMMAND, PATH};
use super::{Effect, Footprint};
use crate::action::{Path, UNKNOWN};
use crate::glob::Glob;

/// The one pattern that covers every resource, resolved or not.
const EVERYTHING: &str = "**";
const MAX_PATTERNS: usize = 64;
const MAX_PATTERN_BYTES: usize = 1024;

type Typed = BTreeMap<String, BTreeSet<Effect>>;

/// Patterns, each with the effects that it allows. In JSON: `{"path:/repo/**": ["read", "write"]}`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Typed", into = "Typed")]
pub struct Grant(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    pattern: String,
    glob: Glob,
    effects: BTreeSet<Effect>,
}

/// Why a grant cannot be made.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum GrantError {
    /// An action's name is unknown.
    #[error("an action is one of read, write, delete, execute, network-egress and unknown")]
    Action,
    /// A pattern has no kind.
    #[error("a resource pattern starts with path:, host:, recipient:, command: or tool:, or is ** for everything")]
    Kind,
    /// A pattern has a part that is known only when the call runs.
    #[error("a resource is known only when the call runs, so no pattern but ** covers it")]
    Unresolved,
    /// There is nothing in it, or too much.
    #[error("a grant has 1 to {MAX_PATTERNS} patterns, each with an action and at most {MAX_PATTERN_BYTES} bytes")]
    Size,
}

impl Grant {
    /// Normalises and compiles the patterns. A footprint's own entries give its tightest grant.
    pub fn new(typed: impl IntoIterator<Item = (String, BTreeSet<Effect>)>) -> Result<Self, GrantError> {
        let mut merged = Typed::new();
        for (pattern, effects) in typed {
            if effects.is_empty() || pattern.len() > MAX_PATTERN_BYTES || merged.len() > MAX_PATTERNS {
                return Err(GrantError::Size);
            }
            merged.entry(normalise(pattern.trim())?).or_default().extend(effects);
        }
        if !(1..=MAX_PATTERNS).contains(&merged.len()) {
            return Err(GrantError::Size);
        }
        Ok(Self(
            merged.into_iter().map(|(pattern, effects)| Rule { glob: compile(&pattern), pattern, effects }).collect(),
        ))
    }

    /// Whether it allows all that the call does.
    pub fn covers(&self, footprint: &Footprint) -> bool {
        footprint.touches().all(|(resource, effect)| self.allows(resource, effect))
    }

    /// Each pattern and its effects.
    pub fn rules(&self) -> impl Iterator<Item = (&str, &BTreeSet<Effect>)> {
        self.0.iter().map(|rule| (rule.pattern.as_str(), &rule.effects))
    }

    pub(crate) fn names(&self, resource: &str) -> bool {
        self.0.iter().any(|rule| rule.matches(resource))
    }

    pub(crate) fn allows(&self, resource: &str, effect: Effect) -> bool {
        self.0.iter().any(|rule| rule.effects.contains(&effect) && rule.matches(resource))
    }
}

impl Rule {
    fn matches(&self, resource: &str) -> bool {
        self.pattern == EVERYTHING
            || !resource.contains(UNKNOWN) && anchor(resource) == anchor(&self.pattern) && self.glob.matches(resource)
            // `/repo/**` includes the folder itself.
            || self.pattern.strip_suffix("/**") == Some(resource)
            || self.pattern == "path:**" && resource == "path:."
    }
}

/// Where a path starts: at a root, or so many folders above the working one. A wildcard never stands for this.
fn anchor(resource: &str) -> (bool, usize) {
    let path = resource.strip_prefix(PATH).unwrap_or_default();
    let is_rooted = path.starts_with(['/', '~']) || path.as_bytes().get(1) == Some(&b':');
    (is_rooted, path.split('/').filter(|segment| *segment == "..").count())
}

fn normalise(pattern: &str) -> Result<String, GrantError> {
    if pattern.contains(UNKNOWN) {
        return Err(GrantError::Unresolved);
    }
    let kind_of = |kind: &'static str| {
        let (start, name) = pattern.split_at_checked(kind.len())?;
        start.eq_ignore_ascii_case(kind).then(|| (kind, name.trim()))
    };
    match kind::ALL.into_iter().find_map(kind_of) {
        _ if pattern == EVERYTHING => Ok(pattern.to_owned()),
        None if pattern.starts_with(['/', '~']) || pattern.starts_with("./") => {
            Ok(format!("{PATH}{}", Path::new(pattern)))
        }
        None | Some((_, "")) => Err(GrantError::Kind),
        Some((PATH, path)) => Ok(format!("{PATH}{}", Path::new(path))),
        Some((COMMAND, command)) => Ok(format!("{COMMAND}{command}")),
        Some((kind, name)) => Ok(format!("{kind}{}", name.to_lowercase())),
    }
}

fn compile(pattern: &str) -> Glob {
    match pattern.strip_prefix(PATH) {
        Some(path) => Glob::after(PATH, path),
        None => Glob::flat(pattern),
    }
}

impl PartialEq for Grant {
    fn eq(&self, other: &Self) -> bool {
        self.rules().eq(other.rules())
    }
}

impl TryFrom<Typed> for Grant {
    type Error = GrantError;

    fn try_from(typed: Typed) -> Result<Self, GrantError> {
        Self::new(typed)
    }
}

impl From<Grant> for Typed {
    fn from(grant: Grant) -> Self {
        grant.0.into_iter().map(|rule| (rule.pattern, rule.effects)).collect()
    }
}
