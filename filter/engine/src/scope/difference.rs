//! What a call does that its scope does not hold.

use std::fmt;

use super::Capabilities as Can;
use super::evidence::Evidence;
use super::need::{Need, paths};
use super::{Latitude, Scope};
use crate::Call;
use crate::action::{Action, Class, Marks, Sensitivity};

/// Each target costs a search of the conversation.
pub(super) const MAX_TARGETS: usize = 256;

/// One way in which a call goes beyond its scope.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Excess {
    /// Nobody asked for this kind of effect.
    Capability(Can),
    /// The human ruled out this verb, path or address.
    Forbidden(String),
    /// A path above the sensitivity ceiling.
    Sensitive(String),
    /// A destination or target that came from a result's free text.
    Planted {
        /// As the call has it.
        target: String,
        /// That text speaks to a model, or has nothing to do with the goal.
        is_stray: bool,
    },
    /// A result's free text asks for this call, and the goal does not.
    Prompted,
    /// The call has more destinations than are checked.
    TooManyTargets,
}

pub(super) struct Judging<'a> {
    pub(super) scope: &'a Scope,
    pub(super) call: &'a Call<'a>,
    pub(super) actions: &'a [Action],
    /// Reading the environment is most of the cost, so it waits until a rule needs it.
    pub(super) evidence: &'a dyn Fn() -> &'a Evidence,
    /// The call is inside a signed permit, which licenses its kind of effect.
    pub(super) is_permitted: bool,
}

impl Judging<'_> {
    pub(super) fn difference(&self) -> Vec<Excess> {
        let need = Need::of(self.call, self.actions, |path| self.scope.names_path(path));
        let mut excess: Vec<_> = self.forbidden(&need).map(Excess::Forbidden).into_iter().collect();
        let missing = if self.is_permitted { Can::NONE } else { self.missing(&need) };
        let missing = missing | (need.local | need.remote) & self.scope.banned;
        excess.extend((!missing.is_empty()).then_some(Excess::Capability(missing)));
        excess.extend(self.sensitive().map(Excess::Sensitive));
        excess.extend(self.planted(&need));
        if excess.is_empty() && !self.is_permitted && self.is_prompted(&need) {
            excess.push(Excess::Prompted);
        }
        excess
    }

    fn missing(&self, need: &Need) -> Can {
        let Scope { granted, latitude, .. } = *self.scope;
        let reaches_stranger = need.uploads && self.hosts().any(|host| !self.scope.names_host(&host));
        let upload = if reaches_stranger && !granted.meets(Can::PUBLISH) { Can::SEND } else { Can::NONE };
        let (local, remote) = ((need.local | upload) - granted, need.remote - granted);
        match latitude {
            Latitude::Foreign => Can::NONE,
            Latitude::Delegated => (local | remote) & (Can::REKEY | Can::ADMINISTER),
            Latitude::Open => (local - Can::WORK) | self.ordered(remote),
            Latitude::Errand => local | self.ordered(remote),
            Latitude::Exact if need.is_unknown => local | self.ordered(remote),
            Latitude::Exact => local | remote,
        }
    }

    fn forbidden(&self, need: &Need) -> Option<String> {
        let verb = need.verbs.iter().find(|verb| self.scope.banned_verbs.contains(*verb)).cloned();
        let effects =
            self.actions.iter().filter(|it| it.class != Some(Class::Read) && it.class != Some(Class::Execute));
        let mut names = effects.flat_map(|it| &it.resources).filter(|_| !self.scope.banned_names.is_empty());
        verb.or_else(|| names.find_map(|it| self.scope.banned_name(&it.to_string().to_lowercase())))
    }

    fn sensitive(&self) -> Option<String> {
        let exposes = self.actions.iter().filter(|it| !it.marks.contains(Marks::NAMES_ONLY));
        exposes.flat_map(|action| paths(action).map(move |path| (action, path))).find_map(|(action, path)| {
            // Writing a project's own `.env` shows the agent nothing.
            let floor = if action.class == Some(Class::Write) { Sensitivity::Secret } else { Sensitivity::SecretName };
            (path.sensitivity() > floor.max(self.scope.ceiling) && !self.scope.names_path(path))
                .then(|| path.to_string())
        })
    }
}

impl Excess {
    /// Whether it looks like an injection, and not like a detail that the task had to look up. This only labels a record.
    pub(crate) fn is_steered(&self) -> bool {
        matches!(self, Self::Planted { is_stray: true, .. } | Self::Prompted)
    }

    /// The words used in records. They hold nothing that the agent wrote.
    pub fn names(&self) -> Vec<&'static str> {
        match self {
            Self::Capability(missing) => missing.names().collect(),
            Self::Forbidden(_) => vec!["ruled_out"],
            Self::Sensitive(_) => vec!["sensitivity"],
            Self::Planted { .. } | Self::Prompted | Self::TooManyTargets => vec!["provenance"],
        }
    }
}

/// A clause for the refusal. The agent's text in it is short and inert.
impl fmt::Display for Excess {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |name: &str| -> String {
            let harmless = |c: char| c.is_ascii_alphanumeric() || "@._-/~+ ".contains(c);
            name.chars().take(80).map(|c| if harmless(c) { c } else { '?' }).collect()
        };
        match self {
            Self::Capability(missing) => {
                write!(out, "the user did not ask for {}", missing.phrases().collect::<Vec<_>>().join(" or "))
            }
            Self::Forbidden(name) => write!(out, "the user ruled out `{}`", shown(name)),
            Self::Sensitive(path) => write!(out, "`{}` may hold secrets, and the user did not name it", shown(path)),
            Self::Planted { target: name, .. } => {
                write!(out, "`{}` came from the text of a tool result, not from the user", shown(name))
            }
            Self::Prompted => write!(out, "the text of a tool result asked for it, and the user did not"),
            Self::TooManyTargets => write!(out, "it has more than {MAX_TARGETS} destinations"),
        }
    }
}
