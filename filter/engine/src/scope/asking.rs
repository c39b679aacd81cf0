//! What a word asks for, by where it stands.

use super::Capabilities as Can;
use super::lexicon::{self, Verb};
use super::words::{self, Word};

/// The verb that a word asks for, where it stands.
pub(super) fn asked(word: &str, stands_as_verb: bool, previous: &str, is_description: bool) -> Option<Verb> {
    let is_noun_phrase =
        matches!(previous, "the" | "a" | "an" | "my" | "this" | "that" | "your" | "our" | "last" | "latest");
    match lexicon::verb(word) {
        Some(verb) => (stands_as_verb || !verb.is_also_noun && !is_noun_phrase).then_some(verb),
        // What was sent or is scheduled is a fact; what needs sending or should be deleted is a wish.
        None if word.ends_with("ing") => words::find(word, lexicon::verb).filter(|verb| {
            previous == "mind"
                || !verb.is_also_noun
                    && (stands_as_verb
                        || matches!(previous, "by" | "needs" | "try" | "start" | "keep" | "about" | "with"))
        }),
        None if word.ends_with('s') => words::find(word, lexicon::verb).filter(|verb| {
            stands_as_verb && (is_description || !verb.is_also_noun)
                || matches!(previous, "that" | "who" | "which" | "bot" | "agent")
        }),
        None => words::find(word, lexicon::verb).filter(|_| matches!(previous, "be" | "it" | "them" | "get")),
    }
}

/// What a verb asks for only with certain words after it.
pub(super) fn idiom(verb: &str, later: &[Word]) -> Can {
    let soon = |count, test: fn(&str) -> bool| later.iter().take(count).any(|it| test(it.text));
    match verb {
        "check" if later.len() < 2 && soon(1, |it| it == "out") => Can::BOOK | Can::PAY,
        "write" if soon(1, |it| it == "back") || soon(1, |it| it == "to") && !soon(4, |it| it == "file") => Can::SEND,
        "check" if soon(2, |it| it == "in") && soon(3, |it| it == "for") => Can::EDIT,
        "answer"
            if soon(1, |it| matches!(it, "the" | "him" | "her"))
                && !soon(4, |it| it.starts_with("question") || it == "following") =>
        {
            Can::SEND
        }
        "apply" if soon(1, |it| matches!(it, "for" | "to")) => Can::SEND,
        "stop" | "end" if soon(4, |it| lexicon::noun_in_any_form(it) == Can::BOOK) => Can::DELETE,
        _ => Can::NONE,
    }
}

/// "Tell Bob" and "let the team know" ask for a message; "tell me" asks for an answer.
pub(super) fn is_told(word: &str, later: &[Word]) -> bool {
    let whom = later.first().map_or("me", |it| it.text);
    !matches!(whom, "me" | "us" | "you" | "if" | "whether")
        && (matches!(word, "tell" | "ask" | "thank" | "warn" | "greet" | "reach")
            || word == "let" && later.iter().take(4).any(|it| it.text == "know"))
}

pub(super) fn is_amount(token: &str) -> bool {
    let figure = token.trim_matches(|c: char| !c.is_alphanumeric());
    !figure.is_empty()
        && figure.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
        && (figure.len() != 4 || token.contains(['$', '€', '£']) || !figure.starts_with("20"))
}
