//! The rules that grade a call.

use std::collections::BTreeSet;

use super::tables;
use crate::action::{Action, Class, Path, Resource, Sensitivity};
use crate::approval::{Envelope, Footprint, kind};
use crate::{Call, text};

/// How much backing a call needs under the default policies.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Risk {
    /// None.
    Low,
    /// A human's approval, or an envelope.
    Medium,
    /// An envelope.
    High,
}

impl Risk {
    /// The word used in records and policies.
    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

/// One ground for a grade.
#[derive(Debug)]
pub struct Rule {
    /// Names it in records.
    pub id: &'static str,
    /// A clause for a person.
    pub explanation: &'static str,
    /// The least grade of a call that it applies to.
    pub risk: Risk,
    applies: fn(&Evidence<'_>) -> bool,
}

pub(super) struct Evidence<'a> {
    pub call: &'a Call<'a>,
    pub actions: &'a [Action],
    pub footprint: &'a Footprint,
    pub is_out_of_hours: bool,
    pub recent: &'a [&'a Envelope],
}

const RULES: &[Rule] = &[
    Rule {
        id: "sensitive_path",
        explanation: "it touches a file of secrets or credentials",
        risk: Risk::High,
        applies: |it| it.sensitivity() >= Sensitivity::Secret,
    },
    Rule {
        id: "org_admin",
        explanation: "it changes who may do what, or an organisation's settings",
        risk: Risk::High,
        applies: administers,
    },
    Rule {
        id: "secret_name",
        explanation: "it touches a file whose name suggests a secret",
        risk: Risk::Medium,
        applies: |it| it.sensitivity() == Sensitivity::SecretName,
    },
    Rule {
        id: "write",
        explanation: "it may change or run something",
        risk: Risk::Medium,
        applies: |it| it.actions.iter().any(may_change),
    },
    Rule {
        id: "out_of_hours",
        explanation: "it comes outside working hours",
        risk: Risk::Medium,
        applies: |it| it.is_out_of_hours,
    },
    Rule {
        id: "out_of_pattern",
        explanation: "it is unlike what this agent's latest envelopes allow",
        risk: Risk::Medium,
        applies: is_out_of_pattern,
    },
];

impl Evidence<'_> {
    pub fn rules(&self) -> Vec<&'static Rule> {
        RULES.iter().filter(|rule| (rule.applies)(self)).collect()
    }

    fn sensitivity(&self) -> Sensitivity {
        let of = |action: &Action, resource: &Resource| match resource {
            Resource::Path(path) => action.sensitivity_of(path),
            _ => Sensitivity::Ordinary,
        };
        let all = self.actions.iter().flat_map(|action| action.resources.iter().map(move |it| of(action, it)));
        all.max().unwrap_or_default()
    }
}

fn may_change(action: &Action) -> bool {
    action.class.is_none_or(Class::mutates)
}

fn administers(evidence: &Evidence<'_>) -> bool {
    let name = text::words(evidence.call.name.rsplit("__").next().unwrap_or_default());
    let is_admin_tool =
        name.split(' ').any(|word| tables::ADMIN_WORDS.contains(&word.strip_suffix('s').unwrap_or(word)));
    evidence.actions.iter().filter(|action| may_change(action)).any(|action| match action.command.split_first() {
        None => is_admin_tool,
        Some((program, rest)) => tables::ADMIN_COMMANDS.iter().any(|(programs, words)| {
            programs.contains(&program.as_str())
                && (words.is_empty() || rest.iter().any(|word| words.iter().any(|it| word.contains(it))))
        }),
    })
}

/// For each kind of place that the envelopes name, whether the call goes to a neighbourhood that none of them does.
fn is_out_of_pattern(evidence: &Evidence<'_>) -> bool {
    let patterns = evidence.recent.iter().flat_map(|envelope| envelope.grant.rules());
    let known: BTreeSet<_> = patterns.filter_map(|(pattern, _)| neighbourhood(pattern)).collect();
    let is_granted = |resource| evidence.recent.iter().any(|envelope| envelope.grant.names(resource));
    evidence.footprint.0.keys().any(|resource| {
        neighbourhood(resource).is_some_and(|place| {
            known.iter().any(|(kind, _)| *kind == place.0) && !known.contains(&place) && !is_granted(resource)
        })
    })
}

/// A path's top folder (below a home, if it is in one), a host's last two labels, or a recipient's domain.
fn neighbourhood(resource: &str) -> Option<(&'static str, String)> {
    if let Some(path) = resource.strip_prefix(kind::PATH) {
        let path = Path::new(path);
        let below = path.in_home().or_else(|| path.folded().strip_prefix('/'))?;
        return Some((kind::PATH, below.split('/').next()?.to_owned()));
    }
    if let Some(host) = resource.strip_prefix(kind::HOST) {
        return Some((kind::HOST, host.split(':').next()?.rsplit('.').take(2).collect()));
    }
    Some((kind::RECIPIENT, resource.strip_prefix(kind::RECIPIENT)?.rsplit_once('@')?.1.to_owned()))
}
