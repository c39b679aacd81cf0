//! Compiles the human's turns and the signed purpose into a scope.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use remit_conversation::{Conversation, History, HumanText, Part};

use super::Capabilities as Can;
use super::Latitude;
use super::reading::Reading;
use super::{directive, lexicon, words};
use crate::action::{Path, Sensitivity};

/// A "yes" answers the end of what the agent said, which is what a person reads.
const PROPOSAL_BYTES: usize = 800;
/// No "yes" licenses these: the human has to say them.
const NEVER_BY_ASSENT: Can = Can::REKEY.and(Can::ADMINISTER);
const MAX_BANNED_NAMES: usize = 64;

/// What the human licensed.
#[derive(Debug, Default)]
pub struct Scope {
    /// The kinds of effect that were asked for.
    pub granted: Can,
    /// Those that were ruled out, which wins over `granted` and over any latitude.
    pub banned: Can,
    /// The most sensitive kind of file that may be read without being named.
    pub ceiling: Sensitivity,
    /// How much is left to the agent.
    pub latitude: Latitude,
    /// Where the earlier turns were.
    pub history: History,
    pub(super) banned_verbs: BTreeSet<String>,
    pub(super) banned_names: BTreeSet<String>,
    pub(super) browses: bool,
    pub(super) refers: bool,
    /// The goal is to carry out a plan, an issue or a review.
    pub(super) follows_brief: bool,
    /// The affirming text of the purpose and of trusted turns, in lower case.
    said: String,
    /// The same for untrusted turns. They can name a destination, but no file.
    asked: String,
    /// The words of both that say what the goal is about.
    topics: OnceCell<BTreeSet<String>>,
}

/// What a descriptor adds to every scope of its agent.
#[derive(Debug, Default)]
pub(crate) struct Purpose {
    reading: Reading,
    /// The agent talks to the public.
    untrusted_turns: bool,
}

impl Purpose {
    pub(crate) fn new(text: &str, untrusted_turns: bool) -> Self {
        Self { reading: Reading::of_purpose(text), untrusted_turns }
    }
}

impl Scope {
    pub(super) fn compile(conversation: &Conversation<'_>, purpose: &Purpose) -> Self {
        let mut scope = Self { history: conversation.history(), ..Self::default() };
        scope.add(&purpose.reading);
        let (mut heard_human, mut lost_goal) = (false, false);
        let (mut narration, mut brief) = (None, None);
        for part in conversation.parts() {
            match part {
                Part::Human(text) => {
                    scope.hear(text, narration.take(), purpose);
                    (heard_human, brief) = (true, None);
                }
                Part::Narration(text) => narration = Some(text.as_ref()),
                Part::Brief(text) => (lost_goal, brief) = (lost_goal || !heard_human, Some(text.as_ref())),
                Part::Call { .. } | Part::Environment(_) => {}
            }
        }
        if !purpose.untrusted_turns {
            if lost_goal || !heard_human {
                scope.granted |= Can::WORK;
                scope.browses = true;
            }
            if scope.history == History::Lost {
                scope.latitude = Latitude::Foreign;
            }
        }
        // What an agent tells the user not to do does not bind the agent.
        let promise = narration.filter(|it| ["I won", "I will not"].iter().any(|start| it.contains(start)));
        [brief, promise].into_iter().flatten().for_each(|text| scope.narrow(text));
        scope
    }

    /// The paths, hosts and addresses that were named.
    pub fn resources(&self) -> BTreeSet<&str> {
        let tokens = [&self.said, &self.asked].into_iter().flat_map(|it| it.split_whitespace());
        let tokens = tokens.map(|it| {
            it.trim_start_matches(|c: char| !c.is_alphanumeric() && !"./~".contains(c))
                .trim_end_matches(|c: char| !c.is_alphanumeric())
        });
        tokens.filter(|it| it.contains(['.', '/', '@']) && it.contains(char::is_alphabetic)).collect()
    }

    /// The capabilities, verbs, paths and addresses that were forbidden.
    pub fn ruled_out(&self) -> BTreeSet<&str> {
        let mut all = BTreeSet::from_iter(self.banned_verbs.iter().chain(&self.banned_names).map(String::as_str));
        self.banned.names().for_each(|name| _ = all.insert(name));
        all
    }

    pub(super) fn names(&self, value: &str) -> bool {
        words::holds(&self.said, value) || words::holds(&self.asked, value)
    }

    /// Whether any word begins like this one.
    pub(super) fn mentions(&self, word: &str) -> bool {
        self.said.contains(word.strip_suffix(['s', 'e']).unwrap_or(word))
    }

    /// The words of a passage that the goal is about too.
    pub(super) fn shared_topics<'a>(&self, passage: &'a str) -> impl Iterator<Item = &'a str> {
        let own =
            || [&self.said, &self.asked].into_iter().flat_map(|it| words::topics(it)).map(str::to_owned).collect();
        let own = self.topics.get_or_init(own);
        words::topics(passage).filter(|it| own.contains(*it))
    }

    /// Naming a domain names the hosts under it.
    pub(super) fn names_host(&self, host: &str) -> bool {
        let parents = host.match_indices('.').filter_map(|(at, _)| host.get(at + 1..));
        let is_domain = |name: &&str| name.split_once('.').is_some_and(|(label, _)| label.len() > 3);
        self.names(host) || parents.filter(is_domain).any(|it| self.names(it))
    }

    /// By its last two segments, or by its last where that is no everyday word.
    pub(super) fn names_path(&self, path: &Path) -> bool {
        let path = path.folded();
        let tail = |segments: usize| {
            path.rmatch_indices('/').nth(segments - 1).and_then(|(at, _)| path.get(at + 1..)).unwrap_or(path)
        };
        let is_distinct = tail(1).contains(['.', '_']) && tail(1) != "config.json";
        tail(2).contains('/') && words::holds(&self.said, tail(2)) || is_distinct && words::holds(&self.said, tail(1))
    }

    pub(super) fn banned_name(&self, resource: &str) -> Option<String> {
        self.banned_names.iter().find(|name| words::holds(resource, name)).cloned()
    }

    fn hear(&mut self, text: &HumanText<'_>, proposal: Option<&str>, purpose: &Purpose) {
        let reading = Reading::of(text.as_str());
        if purpose.untrusted_turns {
            self.asked.extend([&reading.affirmed, "\n"]);
            return;
        }
        // A refusal is no proposal: agreeing with one names nothing.
        if !proposal.is_some_and(|it| it.contains("[remit]")) {
            if let Some(proposal) = proposal.filter(|_| reading.agrees) {
                self.accept(proposal);
            }
            self.latitude = self.latitude.max(reading.unspoken_latitude());
        }
        self.add(&reading);
    }

    /// Takes a "yes" to the steps that the agent offered. What it says that it did not do is no offer.
    fn accept(&mut self, proposal: &str) {
        let end = proposal.get(proposal.ceil_char_boundary(proposal.len().saturating_sub(PROPOSAL_BYTES))..);
        let end = words::fold(end.unwrap_or_default());
        for sentence in words::sentences(&end) {
            let words = words::words(sentence);
            if words.iter().any(|it| lexicon::negates(it.text)) {
                continue;
            }
            let (named, implied) = directive::effects(sentence);
            self.granted |= (named | implied) - NEVER_BY_ASSENT;
            self.banned = self.banned - (named & Can::WORK);
            if sentence.ends_with('?') || words.iter().any(|it| matches!(it.text, "can" | "could" | "confirm")) {
                self.banned = self.banned - named;
                self.banned_verbs.retain(|verb| !words::holds(sentence, verb));
                self.latitude = self.latitude.max(Latitude::Errand);
            }
        }
    }

    /// A later turn lifts an earlier one's ban by asking for the same thing.
    fn add(&mut self, reading: &Reading) {
        self.granted |= reading.grants;
        self.banned = (self.banned - reading.asks) | reading.bans;
        if reading.agrees && reading.bans.is_empty() {
            self.banned = self.banned - Can::WORK;
        }
        self.banned_verbs.retain(|verb| !reading.asked_verbs.contains(verb));
        self.banned_verbs.extend(reading.banned_verbs.iter().cloned());
        self.banned_names.retain(|name| !words::holds(&reading.affirmed, name));
        let room = MAX_BANNED_NAMES.saturating_sub(self.banned_names.len());
        self.banned_names.extend(reading.banned_names.iter().take(room).cloned());
        self.ceiling = self.ceiling.max(reading.ceiling);
        self.latitude = self.latitude.max(reading.latitude);
        self.browses |= reading.browses || reading.latitude >= Latitude::Delegated;
        self.refers |= reading.refers || reading.latitude == Latitude::Delegated;
        self.follows_brief |= reading.follows_brief;
        self.said.extend([&reading.affirmed, "\n"]);
    }

    /// Holds a model to what it says that it will not do, unless it says so only for the moment.
    fn narrow(&mut self, text: &str) {
        let is_for_now = ["yet", "first", "now", "until", "before"].iter().any(|it| text.contains(it));
        if !is_for_now {
            self.banned |= Reading::of(text).bans;
        }
    }
}
