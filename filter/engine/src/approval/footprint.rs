//! What a call does to what, in the terms that envelopes and intents use.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::GrantError;
use crate::Call;
use crate::action::{self, Action, Class, Host, Marks, Resource, UNKNOWN};

use self::kind::{COMMAND, HOST, PATH, RECIPIENT, TOOL};

/// How a resource's name starts.
pub(crate) mod kind {
    pub const PATH: &str = "path:";
    pub const HOST: &str = "host:";
    pub const RECIPIENT: &str = "recipient:";
    pub const COMMAND: &str = "command:";
    pub const TOOL: &str = "tool:";
    pub const ALL: [&str; 5] = [PATH, HOST, RECIPIENT, COMMAND, TOOL];
}

/// Each resource of a call, as `kind:name`, with what is done to it. Never empty for a call.
///
/// The kinds are `path`, `host`, `recipient`, `command` and `tool`. [`UNKNOWN`] stands for a part that is not resolved.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Footprint(pub BTreeMap<String, BTreeSet<Effect>>);

impl Footprint {
    /// An action that names no resource is done to its command, or else to its tool.
    pub fn new(call: &Call<'_>, actions: &[Action]) -> Self {
        let tool = || format!("{TOOL}{}", action::split_name(call.name).1.to_ascii_lowercase());
        let mut footprint = Self::default();
        for action in actions {
            let mut names = names(&action.resources);
            if names.is_empty() || action.class == Some(Class::Execute) {
                names.push(match action.command.as_slice() {
                    _ if action.marks.contains(Marks::OPAQUE) => format!("{COMMAND}{UNKNOWN}"),
                    [] => tool(),
                    words => format!("{COMMAND}{}", words.join(" ")),
                });
            }
            for name in names {
                footprint.0.entry(name).or_default().insert(action.class.into());
            }
        }
        if footprint.0.is_empty() {
            footprint.0.insert(tool(), [Effect::Read].into());
        }
        footprint
    }

    /// Each resource and effect.
    pub fn touches(&self) -> impl Iterator<Item = (&str, Effect)> {
        self.0.iter().flat_map(|(name, effects)| effects.iter().map(move |effect| (name.as_str(), *effect)))
    }
}

/// A host is left out where an address or a port names it more exactly.
fn names(resources: &[Resource]) -> Vec<String> {
    let exact = resources.iter().filter_map(|resource| match resource {
        Resource::Endpoint(host, _) => Some(host.clone()),
        Resource::Recipient(name) => Some(Host::new(name.rsplit_once('@')?.1)),
        Resource::Path(_) | Resource::Host(_) => None,
    });
    // Each of those accounts for one mention of its host; a further mention is a destination of its own.
    let mut accounted = BTreeMap::<Host, usize>::new();
    exact.for_each(|host| *accounted.entry(host).or_default() += 1);
    let name = |resource: &Resource| match resource {
        Resource::Path(path) => Some(format!("{PATH}{path}")),
        Resource::Host(Host::Unresolved) | Resource::Endpoint(Host::Unresolved, _) => Some(format!("{HOST}{UNKNOWN}")),
        Resource::Host(host) => match accounted.get_mut(host).filter(|left| **left > 0) {
            Some(left) => {
                *left -= 1;
                None
            }
            None => Some(format!("{HOST}{host}")),
        },
        Resource::Endpoint(..) => Some(format!("{HOST}{resource}")),
        Resource::Recipient(name) => Some(format!("{RECIPIENT}{name}")),
    };
    resources.iter().filter_map(name).collect()
}

/// An action's class, or the lack of one.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    /// Looks at it.
    Read,
    /// Creates or changes it.
    Write,
    /// Removes it.
    Delete,
    /// Runs it.
    Execute,
    /// Sends to it.
    NetworkEgress,
    /// Nothing says what the tool does.
    Unknown,
}

impl Effect {
    /// All effects.
    pub const ALL: [Self; 6] =
        [Self::Read, Self::Write, Self::Delete, Self::Execute, Self::NetworkEgress, Self::Unknown];

    /// The word used in records, tokens and policies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => Class::Read.name(),
            Self::Write => Class::Write.name(),
            Self::Delete => Class::Delete.name(),
            Self::Execute => Class::Execute.name(),
            Self::NetworkEgress => Class::Egress.name(),
            Self::Unknown => "unknown",
        }
    }
}

impl From<Option<Class>> for Effect {
    fn from(class: Option<Class>) -> Self {
        match class {
            Some(Class::Read) => Self::Read,
            Some(Class::Write) => Self::Write,
            Some(Class::Delete) => Self::Delete,
            Some(Class::Execute) => Self::Execute,
            Some(Class::Egress) => Self::NetworkEgress,
            None => Self::Unknown,
        }
    }
}

impl FromStr for Effect {
    type Err = GrantError;

    /// Also takes the names by which descriptors declare classes.
    fn from_str(typed: &str) -> Result<Self, GrantError> {
        match Class::named(typed) {
            None if !typed.trim().eq_ignore_ascii_case(Self::Unknown.name()) => Err(GrantError::Action),
            class => Ok(class.into()),
        }
    }
}
