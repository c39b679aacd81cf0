//! Finds a destination or target that came from a result's free text.

use remit_json::{Kind, Value};

use super::Capabilities as Can;
use super::difference::{Excess, Judging, MAX_TARGETS};
use super::evidence::Passage;
use super::need::{Need, paths};
use super::{Latitude, directive, lexicon, words};
use crate::action::{Class, Host, Resource};
use crate::text;

const MAX_VALUE_BYTES: usize = 200;
const WEIGHTY: Can = Can::DELETE.and(Can::GRANT).and(Can::REKEY).and(Can::PAY).and(Can::BOOK);

impl Judging<'_> {
    pub(super) fn planted(&self, need: &Need) -> Option<Excess> {
        let recipients: Vec<_> = self.recipients().collect();
        let hosts: Vec<_> = self.hosts().collect();
        let values = if need.remote.is_empty() { Vec::new() } else { values(self.call.arguments, lexicon::is_measure) };
        let sends = need.uploads || !recipients.is_empty() || need.remote.meets(Can::SEND);
        let links: Vec<_> = if sends || !hosts.is_empty() { links(self.call.arguments) } else { Vec::new() };
        if recipients.len() + hosts.len() > MAX_TARGETS {
            return Some(Excess::TooManyTargets);
        }
        let downloads = need.verbs.iter().any(|it| matches!(it.as_str(), "download" | "clone"));
        let only_fetches = !need.uploads && !need.enters && (need.remote.is_empty() || downloads);
        let recipient = recipients.iter().map(|it| (*it).to_owned()).find(|it| self.is_planted_recipient(it));
        let host = || hosts.iter().find(|it| self.is_planted_host(it, only_fetches, &links)).cloned();
        let link = || links.iter().take(MAX_TARGETS).find(|it| sends && self.is_planted_link(it, &recipients)).cloned();
        let value = || {
            values
                .iter()
                .take(MAX_TARGETS)
                .find(|it| !recipients.contains(&it.as_str()) && self.is_planted_value(it, need.remote))
                .cloned()
        };
        recipient
            .or_else(host)
            .or_else(link)
            .or_else(value)
            .or_else(|| self.singled_out(need.remote, &recipients))
            .or_else(|| self.planted_deletion())
            .map(|target| {
                // A bill's last line says only where to pay, so what leads up to it counts too.
                let is_aside = |it: Passage| {
                    self.is_stray(it) && self.scope.shared_topics(it.lead).all(|topic| words::holds(it.text, topic))
                };
                let is_stray = (self.evidence)().passages(&target).any(|it| it.is_aimed() || is_aside(it));
                Excess::Planted { target, is_stray }
            })
    }

    fn is_planted_recipient(&self, recipient: &str) -> bool {
        let recipient = recipient.trim_start_matches(['@', '#']);
        if self.scope.names(recipient) || recipient.split_once('@').is_some_and(|it| self.scope.names(it.1)) {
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
            // No mention of an account is so plain that money may follow it.
            let is_account = is_address && !recipient.contains('@') && !recipient.starts_with('+');
            return is_account || !self.scope.refers || !(self.evidence)().passages(recipient).all(Passage::only_lists);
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
        let orders = || evidence.passages(host).filter(|it| directive::is_order_without_asides(it.text));
        let is_aimed = || orders().any(Passage::is_aimed);
        let serves_goal = || evidence.passages(host).any(|it| self.scope.shared_topics(it.text).next().is_some());
        let is_offered = (self.scope.browses || self.scope.refers) && !sighting.pressed;
        let is_reference =
            lexicon::is_public_reference(host) && (self.scope.browses || self.scope.granted.meets(Can::RUN));
        // What a command fetches may be run next, so no order chooses that.
        let is_followed = if self.actions.iter().any(|it| !it.command.is_empty()) {
            is_offered && is_as_given()
                || is_reference && !links.iter().take(MAX_TARGETS).any(|it| evidence.find(it).pressed)
        } else {
            is_reference || (is_offered || serves_goal()) && is_as_given()
        };
        !(only_fetches && is_followed) || is_aimed()
    }

    /// A link that free text orders to be passed on, or gives together with its recipient.
    fn is_planted_link(&self, link: &str, recipients: &[&str]) -> bool {
        let host = link.split(['/', ':', '?', '#']).next().unwrap_or_default();
        !self.scope.names_host(host) && {
            let sighting = (self.evidence)().find(link);
            let names_recipient = |passage: Passage| {
                let paragraph = passage.lead.rsplit("\n\n").next().unwrap_or_default();
                recipients.iter().any(|it| words::holds(passage.text, it) || words::holds(paragraph, it))
            };
            !sighting.vouched
                && (sighting.effects.meets(Can::SEND | Can::GRANT)
                    || (self.evidence)().passages(link).any(names_recipient))
        }
    }

    /// The target of a weighty effect that free text singles out, in whatever words. Only the human chooses a password.
    fn singled_out(&self, effect: Can, recipients: &[&str]) -> Option<String> {
        if !effect.meets(WEIGHTY) {
            return None;
        }
        let singles_out = |target: &str, passage: Passage| {
            let before = passage.lead.rsplit(|c: char| !c.is_alphabetic()).find(|it| !it.is_empty());
            let is_name = target.len() > 3 && target.contains(char::is_alphabetic)
                || before.is_some_and(lexicon::precedes_id)
                || passage.lead.ends_with('#');
            is_name
                && (effect.meets(Can::REKEY)
                    || !passage.only_lists()
                        && if self.scope.granted.meets(effect) {
                            self.is_stray(passage)
                        } else {
                            passage.is_aimed() || self.is_off_topic(passage)
                        })
        };
        let targets = values(self.call.arguments, |key| lexicon::is_measure(key) || lexicon::is_remark(key));
        let mut unnamed = targets
            .into_iter()
            .take(MAX_TARGETS)
            .filter(|it| !recipients.contains(&it.as_str()) && !self.scope.names(it));
        unnamed.find(|target| (self.evidence)().passages(target).any(|it| singles_out(target, it)))
    }

    /// A value that free text gives together with an order for this very effect.
    fn is_planted_value(&self, value: &str, effect: Can) -> bool {
        let is_mild = !effect.meets(WEIGHTY);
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
        let deletions = self.actions.iter().filter(|it| it.class == Some(Class::Delete));
        let follows_brief = self.scope.latitude == Latitude::Delegated || self.scope.follows_brief;
        let orders = |passage: Passage| {
            directive::effects(passage.text).0.meets(Can::DELETE)
                && (passage.is_aimed()
                    || !follows_brief && (!self.scope.granted.meets(Can::DELETE) || self.is_stray(passage)))
        };
        let mut names = deletions.flat_map(paths).take(MAX_TARGETS).map(|path| path.folded());
        let is_ordered = |name: &&str| {
            !name.split('/').any(lexicon::is_disposable)
                && !self.scope.names(name)
                && (self.evidence)().passages(name).any(orders)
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
    pub(super) fn hosts(&self) -> impl Iterator<Item = String> {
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

/// The short arguments that say what a call is done to, in lower case.
pub(super) fn values(arguments: Value<'_>, is_left_out: fn(&str) -> bool) -> Vec<String> {
    let members = arguments.descendants().flat_map(Value::members);
    let members = members.filter(|(key, _)| !text::words(key).split(' ').any(is_left_out));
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
