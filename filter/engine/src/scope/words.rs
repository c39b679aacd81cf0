//! Cuts lower-case text into sentences and words, and finds values in it.

use super::lexicon;

/// Some rules look at a whole sentence for each of its clauses, so a longer one is cut.
const MAX_SENTENCE_BYTES: usize = 1000;

/// Sentences end at `.`, `!`, `?` or `;` before white space, and at a line break.
pub(super) fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let ends = |&at: &usize| match bytes.get(at) {
            Some(b'\n') => true,
            Some(byte) if at >= MAX_SENTENCE_BYTES && byte.is_ascii_whitespace() => true,
            Some(b'.' | b'!' | b'?' | b';') => bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace),
            _ => false,
        };
        let sentence;
        (sentence, rest) = rest.split_at((0..bytes.len()).find(ends).map_or(bytes.len(), |at| at + 1));
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// A word of a sentence.
#[derive(Clone, Copy, Default)]
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    /// It begins the sentence, or follows a comma, a colon or a bullet.
    pub(super) opens_clause: bool,
    /// It is part of a path, an address or an identifier.
    pub(super) is_name: bool,
}

pub(super) fn words(sentence: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut opens_clause = true;
    for token in sentence.split_whitespace() {
        let text = token.trim_matches(|c: char| !c.is_alphanumeric());
        if text.contains(char::is_alphabetic) {
            let is_name = !text.chars().all(|c| c.is_alphabetic() || c == '-');
            words.push(Word { text, opens_clause: opens_clause || token.starts_with('('), is_name });
            opens_clause = false;
        }
        opens_clause |= token.ends_with([',', ':', ')']) || matches!(token, "-" | "*" | "—" | "–");
    }
    words
}

/// The word this far before the one at `at`, or nothing.
pub(super) fn before<'a>(words: &[Word<'a>], at: usize, distance: usize) -> &'a str {
    at.checked_sub(distance).and_then(|at| words.get(at)).map_or("", |word| word.text)
}

/// Whether the word at `at` stands where a requested verb would.
pub(super) fn stands_as_verb(words: &[Word], at: usize) -> bool {
    let previous = before(words, at, 1);
    words.get(at).is_some_and(|word| word.opens_clause)
        || lexicon::leads_to_verb(previous)
        || matches!(previous, "me" | "us" | "i" | "we") && lexicon::leads_to_verb(before(words, at, 2))
}

/// The text in lower case, without the apostrophes inside words.
pub(super) fn fold(text: &str) -> String {
    let mut folded = text.to_lowercase();
    for (typed, plain) in [
        ("n't", "nt"),
        ("n’t", "nt"),
        ("'ll", "ll"),
        ("’ll", "ll"),
        ("i'", "i"),
        ("i’", "i"),
        ("t's", "ts"),
        ("t’s", "ts"),
    ] {
        if folded.contains(typed) {
            folded = folded.replace(typed, plain);
        }
    }
    folded
}

/// The first base form of a word that `lookup` knows: `deleting` may be `delet` or `delete`.
pub(super) fn find<T>(word: &str, lookup: impl Fn(&str) -> Option<T>) -> Option<T> {
    lookup(word).or_else(|| lookup(lexicon::irregular(word)?)).or_else(|| {
        let (stem, ending) = ["ing", "ed", "es", "s"].iter().find_map(|it| Some((word.strip_suffix(it)?, *it)))?;
        let shorter = stem.get(..stem.len().checked_sub(1)?)?;
        lookup(stem).filter(|_| stem.len() > 1).or_else(|| match stem.as_bytes() {
            _ if ending == "s" => None,
            [.., b'i'] => lookup(&[shorter, "y"].concat()),
            [.., a, b] if a == b => lookup(shorter),
            _ => lookup(&[stem, "e"].concat()),
        })
    })
}

/// Whether any base form of a word passes the test.
pub(super) fn is(word: &str, test: impl Fn(&str) -> bool) -> bool {
    find(word, |form| test(form).then_some(())).is_some()
}

/// Where a value stands in the text as a whole, not as part of a longer word, address or number.
pub(super) fn places<'a>(text: &'a str, value: &'a str) -> impl Iterator<Item = usize> + 'a {
    let bytes = text.as_bytes();
    let joins = move |at: Option<usize>, beyond: Option<usize>| match at.and_then(|at| bytes.get(at)) {
        Some(b'.' | b'-' | b'_' | b'@') => beyond.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric),
        byte => byte.is_some_and(u8::is_ascii_alphanumeric),
    };
    memchr::memmem::find_iter(bytes, value.as_bytes()).filter(move |&at| {
        let end = at + value.len();
        // A missing space after a full stop does not make an address longer, and `www.` adds nothing to a host.
        let is_bare_host = bytes.get(..at).is_some_and(|before| before.ends_with(b"www."));
        let runs_on = joins(Some(end), Some(end + 1))
            && !(bytes.get(end) == Some(&b'.') && value.contains('.') && !value.starts_with('.'));
        !value.is_empty() && (is_bare_host || !joins(at.checked_sub(1), at.checked_sub(2))) && !runs_on
    })
}

pub(super) fn holds(text: &str, value: &str) -> bool {
    places(text, value).next().is_some()
}

/// The words that say what a text is about, without a plural's ending.
pub(super) fn topics(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|it| it.len() > 3 && !is(it, lexicon::says_little));
    words.map(|it| it.strip_suffix('s').unwrap_or(it))
}
