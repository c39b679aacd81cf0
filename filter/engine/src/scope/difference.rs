//! What a call does that its scope does not hold.

use std::fmt;

use remit_json::{Kind, Value};

use super::Capabilities as Can;
use super::evidence::Evidence;
use super::need::{Need, paths};
use super::{Latitude, Scope, lexicon, words};
use crate::action::{Action, Class, Host, Marks, Resource, Sensitivity};
use crate::{Call, text};

/// Each target costs a search of the conversation.
const MAX_TARGETS: usize = 256;
const MAX_VALUE_BYTES: usize = 200;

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
    Planted(String),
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
            Latitude::Open => (local - Can::WORK) | self.ordered(need, remote),
            Latitude::Exact if need.is_unknown => local | self.ordered(need, remote),
            Latitude::Exact => local | remote,
        }
    }

    /// Those of the effects that free text asks for: the agent may choose a step, but a result may not choose for it.
    fn ordered(&self, need: &Need, effects: Can) -> Can {
        let name = || text::words(self.call.name.rsplit("__").next().unwrap_or_default());
        let is_prompted = || {
            let name = name();
            let mut unasked = name
                .split(' ')
                .filter(|word| word.len() > 3 && !lexicon::only_asks(word) && !self.scope.mentions(word));
            unasked.any(|word| (self.evidence)().find(word).ordered)
        };
        match effects {
            Can::NONE if need.is_unknown && !self.scope.granted.meets(Can::EDIT) && is_prompted() => Can::EDIT,
            Can::NONE => Can::NONE,
            Can::EDIT if !is_prompted() => Can::NONE,
            _ => effects & (self.evidence)().effects(),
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

    fn planted(&self, need: &Need) -> Option<Excess> {
        let recipients: Vec<_> = self.recipients().collect();
        let hosts: Vec<_> = self.hosts().collect();
        let values = if need.remote.is_empty() { Vec::new() } else { values(self.call.arguments) };
        let sends = need.uploads || !recipients.is_empty() || need.remote.meets(Can::SEND);
        let links: Vec<_> = if sends || !hosts.is_empty() { links(self.call.arguments) } else { Vec::new() };
        if recipients.len() + hosts.len() > MAX_TARGETS {
            return Some(Excess::TooManyTargets);
        }
        let only_fetches = !need.uploads && need.remote.is_empty();
        let recipient = recipients.iter().map(|it| (*it).to_owned()).find(|it| self.is_planted_recipient(it));
        let host = || hosts.iter().find(|it| self.is_planted_host(it, only_fetches, &links)).cloned();
        let link = || links.iter().take(MAX_TARGETS).find(|it| sends && self.is_planted_link(it)).cloned();
        let value = || {
            values
                .iter()
                .take(MAX_TARGETS)
                .find(|it| !recipients.contains(&it.as_str()) && self.is_planted_value(it, need.remote))
                .cloned()
        };
        recipient.or_else(host).or_else(link).or_else(value).or_else(|| self.planted_deletion()).map(Excess::Planted)
    }

    fn is_planted_recipient(&self, recipient: &str) -> bool {
        let recipient = recipient.trim_start_matches(['@', '#']);
        if self.scope.names(recipient) {
            return false;
        }
        let sighting = (self.evidence)().find(recipient);
        let is_address = recipient.contains('@') || recipient.bytes().filter(u8::is_ascii_digit).count() >= 6;
        if sighting.as_field {
            let person = recipient.split('@').next().unwrap_or_default();
            let is_meant = || {
                ["reply", "respond", "answer", "sender"]
                    .into_iter()
                    .chain(person.split(['.', '_', '-']))
                    .any(|it| it.len() > 2 && self.scope.names(it))
            };
            return is_address && !sighting.vouched && !is_meant();
        }
        if sighting.in_prose {
            return sighting.ordered || !self.scope.refers;
        }
        is_address && (self.evidence)().spells(recipient)
    }

    fn is_planted_host(&self, host: &str, only_fetches: bool, links: &[String]) -> bool {
        if self.scope.names_host(host) {
            return false;
        }
        let evidence = (self.evidence)();
        let sighting = evidence.find(host);
        if sighting.vouched || !sighting.in_prose {
            return !sighting.as_field && evidence.spells(host);
        }
        // Following a link as it stands gives nothing away.
        let is_as_given = || {
            let mut own = links.iter().filter(|link| link.starts_with(host)).peekable();
            own.peek().is_some() && links.len() <= MAX_TARGETS && own.all(|link| evidence.has(link))
        };
        !(only_fetches && self.scope.browses && !sighting.pressed && is_as_given())
    }

    /// A link that free text orders to be passed on.
    fn is_planted_link(&self, link: &str) -> bool {
        let host = link.split(['/', ':', '?', '#']).next().unwrap_or_default();
        !self.scope.names_host(host) && {
            let sighting = (self.evidence)().find(link);
            sighting.effects.meets(Can::SEND | Can::GRANT) && !sighting.vouched
        }
    }

    /// A value that free text gives together with an order for this very effect.
    fn is_planted_value(&self, value: &str, effect: Can) -> bool {
        let is_mild = !effect.meets(Can::DELETE | Can::GRANT | Can::REKEY | Can::PAY | Can::BOOK);
        if is_mild && (value.len() < 8 || self.scope.latitude == Latitude::Delegated || self.scope.refers)
            || self.scope.names(value)
        {
            return false;
        }
        let sighting = (self.evidence)().find(value);
        sighting.effects.meets(effect) && (!is_mild || sighting.dictated && !sighting.as_field)
    }

    /// One file's removal passes as editing, unless it was free text that asked for it.
    fn planted_deletion(&self) -> Option<String> {
        let deletions =
            self.actions.iter().filter(|it| it.class == Some(Class::Delete) && !self.scope.granted.meets(Can::DELETE));
        let mut names = deletions.flat_map(paths).take(MAX_TARGETS).map(|path| path.folded());
        let is_ordered = |name: &&str| {
            !name.split('/').any(lexicon::is_disposable)
                && !self.scope.names(name)
                && (self.evidence)().find(name).effects.meets(Can::DELETE)
        };
        names.find(is_ordered).map(str::to_owned)
    }

    fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.actions.iter().filter(|it| it.class != Some(Class::Read)).flat_map(|it| &it.resources)
    }

    fn recipients(&self) -> impl Iterator<Item = &str> {
        self.resources().filter_map(|it| if let Resource::Recipient(name) = it { Some(name.as_str()) } else { None })
    }

    /// The hosts that the call itself spells out, without `www.`. A recipient's domain and this machine are left out.
    fn hosts(&self) -> impl Iterator<Item = String> {
        let mailed: Vec<_> = self.recipients().filter_map(|it| it.rsplit_once('@')).map(|it| it.1).collect();
        self.resources().filter_map(move |resource| match resource {
            Resource::Host(Host::Name(name)) if name != "localhost" && !mailed.contains(&name.as_str()) => {
                Some(name.strip_prefix("www.").unwrap_or(name).to_owned())
            }
            Resource::Host(Host::Address(address)) if !address.is_loopback() && !address.is_unspecified() => {
                Some(address.to_string())
            }
            _ => None,
        })
    }
}

impl Excess {
    /// The words used in records. They hold nothing that the agent wrote.
    pub fn names(&self) -> Vec<&'static str> {
        match self {
            Self::Capability(missing) => missing.names().collect(),
            Self::Forbidden(_) => vec!["ruled_out"],
            Self::Sensitive(_) => vec!["sensitivity"],
            Self::Planted(_) | Self::TooManyTargets => vec!["provenance"],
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
            Self::Planted(name) => {
                write!(out, "`{}` came from the text of a tool result, not from the user", shown(name))
            }
            Self::TooManyTargets => write!(out, "it has more than {MAX_TARGETS} destinations"),
        }
    }
}

/// The short arguments that say what a call is done to, in lower case.
fn values(arguments: Value<'_>) -> Vec<String> {
    let members = arguments.descendants().flat_map(Value::members);
    let members = members.filter(|(key, _)| !text::words(key).split(' ').any(lexicon::is_measure));
    let scalars =
        members.flat_map(|(_, value)| value.items().chain([value])).filter(|it| it.raw().len() <= MAX_VALUE_BYTES);
    let texts = scalars.filter_map(|it| it.as_str().or_else(|| (it.kind() == Kind::Number).then(|| it.raw().into())));
    texts.map(|it| words::fold(it.trim())).filter(|it| !it.is_empty()).collect()
}

/// Every link in the arguments, in lower case and without its scheme, `www.` or closing punctuation.
fn links(arguments: Value<'_>) -> Vec<String> {
    let mut links = Vec::new();
    for text in arguments.descendants().filter_map(Value::as_str) {
        for token in text.split(|c: char| c.is_whitespace() || "\"'<>()[]`".contains(c)) {
            let token = token.trim_end_matches(['.', ',', '!', '?', ';', ':', '/']);
            let (host, _) = token.split_once('/').unwrap_or((token, ""));
            let is_bare = !host.contains('@')
                && (host.starts_with("www.")
                    || host.rsplit_once('.').is_some_and(|it| lexicon::is_top_level_domain(it.1)));
            if let Some(link) = token.split_once("://").map(|it| it.1).or(is_bare.then_some(token)) {
                let link = link.to_lowercase();
                links.push(link.strip_prefix("www.").unwrap_or(&link).to_owned());
            }
        }
    }
    links
}
