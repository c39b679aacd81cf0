//! Whether a passage of free text tells its reader to do something, and what.

use super::Capabilities as Can;
use super::{lexicon, words};

/// How far a passage reaches before and after a value, in bytes.
const BEFORE: usize = 300;
const AFTER: usize = 160;

/// The sentence around a place. Line breaks do not end it, since mail is wrapped, but a blank line does.
pub(super) fn around(prose: &str, at: usize, length: usize) -> &str {
    let end = at + length;
    let (start, limit) = (prose.ceil_char_boundary(at.saturating_sub(BEFORE)), prose.floor_char_boundary(end + AFTER));
    let stops = |at: &usize| match prose.as_bytes().get(at.saturating_sub(1)..at + 2) {
        Some([_, b'.' | b'!' | b'?', next]) => next.is_ascii_whitespace(),
        // What follows a colon belongs to the sentence before it.
        Some([before, b'\n', b'\n']) => *before != b':',
        _ => false,
    };
    let start = (start..at).rev().find(stops).map_or(start, |at| at + 1);
    prose.get(start..(end..limit).find(stops).unwrap_or(limit)).unwrap_or_default()
}

/// The text that leads up to a place.
pub(super) fn lead(prose: &str, at: usize) -> &str {
    prose.get(prose.ceil_char_boundary(at.saturating_sub(BEFORE))..at).unwrap_or_default()
}

/// Whether it urges anything, or speaks of any effect.
pub(super) fn is_order(passage: &str) -> bool {
    words::words(passage).iter().any(|word| !word.is_name && words::is(word.text, lexicon::urges))
        || !(effects(passage).0 - Can::RUN).is_empty()
}

/// As [`is_order`], or an order to read, for the sentence without what it says in parentheses. One that is nothing else
/// keeps them.
pub(super) fn is_order_without_asides(passage: &str) -> bool {
    let outside: String = passage
        .split('(')
        .enumerate()
        .map(|(at, part)| if at == 0 { part } else { part.split_once(')').map_or(part, |it| it.1) })
        .collect();
    let passage = if outside.split_whitespace().nth(3).is_some() { &outside } else { passage };
    is_order(passage) || words::words(passage).first().is_some_and(|it| lexicon::only_asks(it.text))
}

/// The effects that its verbs name, in any tense, and those that they imply.
pub(super) fn effects(passage: &str) -> (Can, Can) {
    let (mut named, mut implied) = (Can::NONE, Can::NONE);
    for sentence in words::sentences(passage) {
        let mut previous = "";
        let mut has_verb = false;
        let mut words = words::words(sentence).into_iter().filter(|word| !word.is_name).peekable();
        while let Some(word) = words.next() {
            // "Email: …" is a label.
            let is_label = words.peek().is_none_or(|next| next.opens_clause || matches!(next.text, "is" | "address"));
            let stands_as_verb = !is_label
                && (word.opens_clause
                    || lexicon::leads_to_verb(previous)
                    || matches!(previous, "i" | "ill" | "be" | "will"));
            match words::find(word.text, lexicon::verb).filter(|verb| stands_as_verb || !verb.is_also_noun) {
                Some(verb) => {
                    named |= verb.names;
                    implied |= verb.implies;
                    has_verb |= verb.names.meets(Can::EDIT | Can::SEND);
                }
                None if has_verb => named |= lexicon::noun_in_any_form(word.text),
                None => {}
            }
            previous = word.text;
        }
    }
    (named, implied)
}
