//! How much a goal leaves to the agent.

use super::lexicon;
use super::words::{self, Word};

/// From least to most.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Latitude {
    /// It says what to do.
    #[default]
    Exact,
    /// It may be asking for an answer or for an act, as "get me a taxi" does. It is open for services, and exact for
    /// files and programs.
    Errand,
    /// It states a wish and leaves the steps open. The agent may choose them, but text that it reads may not.
    Open,
    /// It says to do what some document says.
    Delegated,
    /// It is in a language that the lexicon lacks, so its capabilities are unknown.
    Foreign,
}

/// The latitude that the word at `at` gives.
pub(super) fn of_word(words: &[Word], at: usize, is_question: bool) -> Latitude {
    let Some((word, later)) = words.get(at..).and_then(<[Word]>::split_first) else { return Latitude::Exact };
    let soon = |count, test: fn(&str) -> bool| later.iter().take(count).any(|it| words::is(it.text, test));
    let stands_as_verb = words::stands_as_verb(words, at);
    let points_here = || soon(3, |it| matches!(it, "following" | "these" | "below"));
    if stands_as_verb && lexicon::obeys(word.text) && soon(6, lexicon::is_task_list) && !points_here() {
        return Latitude::Delegated;
    }
    let is_own = matches!(words::before(words, at, 1), "i" | "id" | "we" | "would" | "im" | "also" | "just" | "really");
    let is_open = match word.text {
        "care" => true,
        "help" => stands_as_verb && !soon(3, is_known),
        "do" => is_command(words, at, is_question) && later.first().is_some_and(|it| it.text != "not"),
        text if lexicon::is_vague(text) => stands_as_verb,
        text if is_own && words::is(text, lexicon::wishes) => !soon(4, lexicon::is_knowledge),
        text => is_command(words, at, is_question) && is_unknown_verb(text),
    };
    match is_open || is_phrasal(word, later) && stands_as_verb {
        true => Latitude::Open,
        false if is_errand(words, at, later) && !soon(6, lexicon::is_knowledge) => Latitude::Errand,
        false => Latitude::Exact,
    }
}

/// Whether a sentence asks for anything outright. A turn without such a sentence only says how things stand, or answers
/// the agent, and what to do about it is the agent's to work out.
pub(super) fn is_request(words: &[Word], is_question: bool) -> bool {
    let asks = |(at, word): (usize, &Word)| {
        let is_imperative =
            word.opens_clause || words::before(words, at, 1) != "to" && words::stands_as_verb(words, at);
        is_imperative && is_known(word.text) && word.text != "be"
            || words::is(word.text, lexicon::wishes)
                && words.iter().skip(at + 1).take(6).any(|it| words::is(it.text, lexicon::is_knowledge))
    };
    let is_polite =
        || words.iter().take(2).any(|it| matches!(it.text, "can" | "could" | "may" | "possible" | "chance"));
    let opens_question = words.first().is_some_and(|it| lexicon::opens_question(it.text));
    (is_question || opens_question) && !is_polite() || words.iter().enumerate().any(asks)
}

/// Whether the word at `at` leaves something to be seen to, without saying how.
pub(super) fn hands_over(words: &[Word], at: usize) -> bool {
    let Some((word, later)) = words.get(at..).and_then(<[Word]>::split_first) else { return false };
    word.text == "care" && words::before(words, at, 1) == "take"
        || words::stands_as_verb(words, at)
            && (matches!(word.text, "handle" | "deal" | "work" | "act")
                || word.text == "sort" && is_phrasal(word, later))
}

/// Greetings, thanks and a bare yes or no.
pub(super) fn is_courtesy(words: &[Word]) -> bool {
    words.iter().all(|it| lexicon::agrees(it.text) || lexicon::is_courtesy(it.text))
}

/// "Sort it out" and "get it running" mean something else than their verbs.
fn is_phrasal(word: &Word, later: &[Word]) -> bool {
    let text = |at: usize| later.get(at).map_or("", |it| it.text);
    matches!((text(0), text(1)), ("it" | "this" | "that" | "them" | "these", "out" | "off" | "away" | "back"))
        && !matches!(word.text, "check" | "print" | "read")
        || word.text == "get"
            && later.iter().take(4).any(|it| matches!(it.text, "running" | "working" | "going" | "done"))
}

fn is_errand(words: &[Word], at: usize, later: &[Word]) -> bool {
    let (word, next) = (words::before(words, at + 1, 1), later.first().map_or("", |it| it.text));
    let has_object = matches!(next, "me" | "it" | "them" | "him" | "her" | "the" | "my" | "a" | "an" | "our");
    match word {
        "should" | "must" => at > 0 && !matches!(next, "i" | "we") && words::before(words, at, 1) != "you",
        "possible" => next == "to",
        _ if !words::stands_as_verb(words, at) => false,
        "go" if matches!(next, "through" | "over") => false,
        "make" => next == "sure",
        _ => lexicon::may_act(word) || (has_object || words::before(words, 1, 1) == "if") && is_unknown_verb(word),
    }
}

/// Whether a turn is in another language. It takes a positive sign, since a foreign turn is checked least.
pub(super) fn is_foreign(text: &str) -> bool {
    let count = |test: fn(&str) -> bool| text.split(|c: char| !c.is_alphabetic()).filter(|word| test(word)).count();
    let foreign = count(|word| lexicon::is_foreign(word) || !word.is_ascii());
    foreign > count(|word| lexicon::is_english(word) || is_known(word))
        || text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count() * 8 > text.len()
}

/// Whether the word stands where an imperative's verb does.
fn is_command(words: &[Word], at: usize, is_question: bool) -> bool {
    let is_subject = || words.iter().skip(1).take(2).any(|it| matches!(it.text, "is" | "are" | "was" | "has"));
    match (words::before(words, at, 2), words::before(words, at, 1)) {
        (_, "please" | "kindly" | "lets") | ("as", "to") | ("can" | "could" | "would", "you") => true,
        _ => at == 0 && !is_question && words.len() > 1 && !is_subject(),
    }
}

fn is_unknown_verb(word: &str) -> bool {
    let is_other = [lexicon::opens_statement, lexicon::leads_to_verb, lexicon::obeys].iter().any(|test| test(word));
    !is_other && !word.ends_with("ed") && !words::is(word, is_known)
}

fn is_known(word: &str) -> bool {
    lexicon::verb(word).is_some() || lexicon::only_asks(word)
}
