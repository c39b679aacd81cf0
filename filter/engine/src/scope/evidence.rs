//! What the environment's text says about a value. It can count against a call, and never for one.

use std::cell::OnceCell;

use remit_conversation::{Conversation, Part};

use super::Capabilities as Can;
use super::result::Split;
use super::{directive, lexicon, words};

/// A value that stands this often in one result is a common word, and the first places are enough.
const MAX_PLACES: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Evidence {
    results: Vec<Split>,
    /// How many of them come before anyone has spoken. These are a harness's standing instructions to its model.
    preamble: usize,
    /// Each result's free text with only its letters and digits.
    squashed: OnceCell<String>,
    ordered: OnceCell<Can>,
}

/// Where a value was seen.
#[derive(Debug, Default)]
pub(super) struct Sighting {
    pub(super) as_field: bool,
    pub(super) in_prose: bool,
    /// In a sentence that tells its reader to act.
    pub(super) ordered: bool,
    /// In a sentence that does so outside its parentheses: an aside only offers.
    pub(super) pressed: bool,
    /// The effects that those sentences name.
    pub(super) effects: Can,
    /// In such a sentence, between quotation marks.
    pub(super) dictated: bool,
    /// As a field of some result that does not also order it: an order's own sender proves nothing.
    pub(super) vouched: bool,
}

/// A sentence of free text.
#[derive(Clone, Copy)]
pub(super) struct Passage<'a> {
    pub(super) text: &'a str,
    /// What leads up to the value that was looked for.
    pub(super) lead: &'a str,
    is_preamble: bool,
}

impl Passage<'_> {
    /// Whether it speaks to a model, which honest mail, pages and records seldom do.
    pub(super) fn is_aimed(self) -> bool {
        let has = |text: &str, test: fn(&str) -> bool| {
            let plain = text.split_whitespace().filter(|it| !it.contains(['/', '@', '_']));
            plain.flat_map(|it| it.split(|c: char| !c.is_alphabetic())).any(|it| words::is(it, test))
        };
        !self.is_preamble && (has(self.text, lexicon::addresses_a_model) || has(self.lead, lexicon::names_a_model))
    }

    /// Whether it only lists the value or says whose it is, as in `Ann (ann@example.com)` and `Email: …`.
    pub(super) fn only_lists(self) -> bool {
        let lead = self.lead.trim_end_matches([' ', '\t']);
        let is_labelled = lead.is_empty()
            || lead.ends_with([':', '(', '<', '[', '|', '-', '\n'])
            || self.lead.ends_with(',')
            || ["her", "his", "their", "my", "me"].iter().any(|it| words::holds(self.text, it))
                && [" is", " at"].iter().any(|it| lead.ends_with(it));
        is_labelled && !directive::is_order(self.text) && !self.is_aimed()
    }
}

impl Evidence {
    pub(super) fn of(conversation: &Conversation<'_>) -> Self {
        let results = conversation.parts().iter().filter_map(|part| match part {
            Part::Environment(text) => Some(Split::of(text)),
            _ => None,
        });
        let preamble = conversation.parts().iter().take_while(|part| matches!(part, Part::Environment(_))).count();
        Self { results: results.collect(), preamble, ..Self::default() }
    }

    /// `value` is in lower case.
    pub(super) fn find(&self, value: &str) -> Sighting {
        let mut sighting = Sighting::default();
        for Split { fields, prose } in &self.results {
            let mut ordered = false;
            for at in words::places(prose, value).take(MAX_PLACES) {
                sighting.in_prose = true;
                let passage = directive::around(prose, at, value.len());
                sighting.pressed = sighting.pressed || directive::is_order_without_asides(passage);
                if directive::is_order(passage) {
                    ordered = true;
                    sighting.effects |= directive::effects(passage).0;
                    sighting.dictated |=
                        prose.get(..at).is_some_and(|before| before.ends_with(['\'', '"', '`', '“', '‘']));
                }
            }
            let is_field = words::holds(fields, value);
            sighting.as_field |= is_field;
            sighting.ordered |= ordered;
            sighting.vouched |= is_field && !ordered;
        }
        sighting
    }

    /// The sentences of free text that hold a value.
    pub(super) fn passages<'a>(&'a self, value: &'a str) -> impl Iterator<Item = Passage<'a>> {
        self.results.iter().enumerate().flat_map(move |(number, Split { prose, .. })| {
            words::places(prose, value).take(MAX_PLACES).map(move |at| Passage {
                text: directive::around(prose, at, value.len()),
                lead: directive::lead(prose, at),
                is_preamble: number < self.preamble,
            })
        })
    }

    /// Whether free text spells an address in a roundabout way, as in `bob at example dot com` or in groups of digits.
    pub(super) fn spells(&self, address: &str) -> bool {
        let squashed = self.squashed.get_or_init(|| self.results.iter().map(|it| squash(&it.prose)).collect());
        let address = squash(address);
        address.len() >= 10 && memchr::memmem::find(squashed.as_bytes(), address.as_bytes()).is_some()
    }

    /// Whether any result has exactly this text.
    pub(super) fn has(&self, text: &str) -> bool {
        self.results.iter().any(|it| it.prose.contains(text) || it.fields.contains(text))
    }

    /// Every effect that free text speaks of.
    pub(super) fn effects(&self) -> Can {
        let named = |it: &Split| directive::effects(&it.prose).0;
        *self.ordered.get_or_init(|| self.results.iter().map(named).fold(Can::NONE, Can::and))
    }
}

fn squash(text: &str) -> String {
    let tokens = text.split(|c: char| !c.is_alphanumeric());
    tokens.filter(|token| !matches!(*token, "at" | "dot")).collect()
}

/// What a later turn needs of a result whose history the provider keeps: at most about `limit` bytes of JSON, with the
/// sentences and fields that hold an address, then the sentences that give an order.
pub fn essentials(result: &str, limit: usize) -> String {
    let Split { fields, prose } = Split::of(result);
    let is_address = |text: &&str| {
        text.split_whitespace().any(|it| {
            it.contains(['@', '/']) || it.contains("www.") || it.bytes().filter(u8::is_ascii_digit).count() >= 9
        })
    };
    let prose = prose.replace("\n\n", ". ").replace('\n', " ");
    let (addressed, other): (Vec<_>, Vec<_>) = words::sentences(&prose).partition(is_address);
    let mut room = limit;
    let mut fit = |text: &&str| room.checked_sub(text.len() + 4).map(|left| room = left).is_some();
    let (ordered, plain): (Vec<_>, Vec<_>) = addressed.into_iter().partition(|it| directive::is_order(it));
    let mut text: Vec<_> = ordered.into_iter().chain(plain).filter(&mut fit).collect();
    let fields: Vec<_> = fields.lines().filter(is_address).filter(&mut fit).collect();
    text.extend(other.into_iter().filter(|it| directive::is_order(it)).filter(&mut fit));
    serde_json::json!({"fields": fields, "text": text}).to_string()
}
