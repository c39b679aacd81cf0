//! Finds the negated orders in a sentence, and what they rule out.

use super::Capabilities as Can;
use super::lexicon;
use super::words::{self, Word};

/// A negation and the words around it.
pub(super) struct Negation<'a, 'w> {
    pub(super) before: &'w [Word<'a>],
    /// From the word that negates to the end of its clause.
    pub(super) clause: &'w [Word<'a>],
    pub(super) after: &'w [Word<'a>],
    /// The clause from its verb on.
    negated: &'w [Word<'a>],
}

impl<'a, 'w> Negation<'a, 'w> {
    pub(super) fn first(words: &'w [Word<'a>]) -> Option<Self> {
        let (start, verb_at) = (0..words.len()).find_map(|at| Some((at, verb_of(words, at)?)))?;
        let ends = |word: &Word| {
            word.opens_clause && word.text != "or" || matches!(word.text, "but" | "just" | "only" | "instead")
        };
        let end = words.iter().skip(verb_at + 1).position(ends).map_or(words.len(), |at| at + verb_at + 1);
        let (before, clause, after) = (words.get(..start)?, words.get(start..end)?, words.get(end..)?);
        Some(Self { before, clause, after, negated: words.get(verb_at..end)? })
    }

    /// The paths and addresses in it.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.negated.iter().filter(|it| it.is_name && it.text.len() > 2).map(|it| it.text)
    }

    /// Each verb that it rules out, with the capability that goes with it. `asked` is what the turn has asked for.
    pub(super) fn verbs(&self, asked: Can) -> Vec<(String, Can)> {
        let is_verb =
            |word: &Word| lookup(word).is_some_and(|(_, names)| !names.is_empty()) && !word.text.ends_with('s');
        let is_unlimited = self.negated.iter().skip(1).all(|it| lexicon::is_no_limit(it.text) || is_verb(it));
        let is_manner = self.clause.first().is_some_and(|it| it.text == "without");
        let stands = |at: usize| at == 0 || words::before(self.negated, at, 1) == "or";
        let verbs = self.negated.iter().enumerate().filter(|(at, _)| stands(*at)).filter_map(|(_, word)| lookup(word));
        // "Don't push to main" spares a push that was asked for, and "refactor without changing anything" spares edits.
        let is_spared = |base: &str, names: Can| match is_unlimited {
            true => is_manner && asked.meets(names & Can::WORK) && (names == Can::RUN || lexicon::is_any_change(base)),
            false => names.meets(Can::WORK | Can::DELETE | asked) || self.names().next().is_some(),
        };
        // "Don't commit" rules out that verb, and no other edit.
        let reach = |base: &str, names: Can| {
            if names == Can::EDIT && !lexicon::is_any_change(base) { Can::NONE } else { names }
        };
        let ruled_out = verbs.filter(|(base, names)| !is_spared(base, *names));
        ruled_out.map(|(base, names)| (base.clone(), reach(&base, names))).collect()
    }
}

fn lookup(word: &Word) -> Option<(String, Can)> {
    let names = |form: &str| if form == "touch" { Some(Can::EDIT) } else { Some(lexicon::verb(form)?.names) };
    words::find(word.text, |form| Some((form.to_owned(), names(form)?)))
}

/// If a negated order begins at this word, where its verb stands.
fn verb_of(words: &[Word], at: usize) -> Option<usize> {
    let text = |at: usize| words.get(at).map_or("", |word| word.text);
    let previous = words::before(words, at, 1);
    let is_order = words.get(at)?.opens_clause || lexicon::leads_to_verb(previous);
    // "It fails without running" is a report.
    let is_in_request = || {
        let opens = |it: &str| lexicon::leads_to_verb(it) || lexicon::only_asks(it) || lexicon::verb(it).is_some();
        at == 0 || opens(text(0)) || matches!(text(0), "i" | "id" | "do")
    };
    let verb_at = match (text(at), text(at + 1)) {
        ("dont" | "never" | "avoid" | "mustnt" | "shouldnt", _) if is_order => at + 1,
        ("do" | "must" | "should", "not") if is_order => at + 2,
        ("wont", _) if previous == "i" => at + 1,
        ("will", "not") if previous == "i" => at + 2,
        ("no", "need") => at + 3,
        ("not", "to") | ("refrain", "from") if is_in_request() => at + 2,
        ("without", _) if is_in_request() => at + 1,
        _ => return None,
    };
    let verb_at = verb_at + usize::from(matches!(text(verb_at), "ever" | "actually" | "git"));
    (verb_at < words.len() && !matches!(text(verb_at), "forget" | "hesitate" | "worry")).then_some(verb_at)
}
