//! The one glob syntax of tool names, permits and path classes.

/// A pattern over a whole text. `?` is one character and `*` any run, neither crossing `/`;
/// `**` crosses it, and `**/` may also match nothing. All else is literal.
///
/// Matching takes time linear in the text: it tracks every position in the pattern at once.
#[derive(Clone, Debug)]
pub(crate) struct Glob {
    prefix: String,
    middle: Vec<Token>,
    suffix: String,
}

impl Glob {
    pub(crate) fn new(pattern: &str) -> Self {
        let start = pattern.find(['*', '?']).unwrap_or(pattern.len());
        let (prefix, mut rest) = pattern.split_at(start);
        let mut middle = Vec::new();
        let mut at_segment_start = prefix.is_empty() || prefix.ends_with('/');
        while rest.contains(['*', '?']) {
            let mut characters = rest.chars();
            let (token, after) = if let Some(after) = rest.strip_prefix("**") {
                match after.strip_prefix('/').filter(|_| at_segment_start) {
                    Some(after) => (Token::Folders, after),
                    None => (Token::Anything, after),
                }
            } else {
                let token = match characters.next() {
                    Some('*') => Token::Run,
                    Some('?') | None => Token::One,
                    Some(literal) => Token::Literal(literal),
                };
                (token, characters.as_str())
            };
            at_segment_start = matches!(token, Token::Folders | Token::Literal('/'));
            middle.push(token);
            rest = after;
        }
        Self { prefix: prefix.to_owned(), middle, suffix: rest.to_owned() }
    }

    /// For a text that has no folders, so that `*` also crosses `/`.
    pub(crate) fn flat(pattern: &str) -> Self {
        Self::new(&pattern.replace('*', "***"))
    }

    /// The pattern, behind a literal lead.
    pub(crate) fn after(lead: &str, pattern: &str) -> Self {
        let mut glob = Self::new(pattern);
        glob.prefix.insert_str(0, lead);
        glob
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        text.strip_prefix(&self.prefix)
            .and_then(|rest| rest.strip_suffix(&self.suffix))
            .is_some_and(|rest| self.middle_matches(rest))
    }

    fn middle_matches(&self, text: &str) -> bool {
        // `ends[i]`: the text so far matches the pattern up to and including token `i`.
        let mut open = true;
        let mut ends: Vec<State> = (self.middle.iter())
            .map(|token| {
                open &= matches!(token, Token::Run | Token::Anything | Token::Folders);
                State { matched: open, entered: open }
            })
            .collect();
        let mut at_start = true;
        for character in text.chars() {
            // Whether the tokens before this one matched without, and with, this character.
            let (mut before, mut now) = (at_start, false);
            for (token, end) in self.middle.iter().zip(&mut ends) {
                let matched = match *token {
                    Token::Literal(literal) => before && character == literal,
                    Token::One => before && character != '/',
                    Token::Run => now || end.matched && character != '/',
                    Token::Anything => now || end.matched,
                    Token::Folders => now || end.entered && character == '/',
                };
                end.entered |= now;
                (before, now) = (end.matched, matched);
                end.matched = matched;
            }
            at_start = false;
        }
        ends.last().map_or(at_start, |end| end.matched)
    }
}

#[derive(Clone, Copy, Debug)]
enum Token {
    Literal(char),
    One,
    Run,
    Anything,
    Folders,
}

struct State {
    matched: bool,
    /// The tokens before this one have matched some earlier part of the text.
    entered: bool,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{ProptestConfig, prop_assert_eq, proptest};
    use proptest::test_runner::RngSeed;

    use super::Glob;

    /// The syntax's definition, by backtracking.
    fn reference(pattern: &[u8], text: &[u8], segment_start: bool) -> bool {
        let mut cuts = (0..=text.len()).map(|at| text.split_at(at));
        match pattern {
            [] => text.is_empty(),
            [b'*', b'*', b'/', rest @ ..] if segment_start => {
                cuts.any(|(head, tail)| head.last().is_none_or(|&last| last == b'/') && reference(rest, tail, true))
            }
            [b'*', b'*', rest @ ..] => cuts.any(|(_, tail)| reference(rest, tail, false)),
            [b'*', rest @ ..] => cuts.any(|(head, tail)| !head.contains(&b'/') && reference(rest, tail, false)),
            [wanted, rest @ ..] => text.split_first().is_some_and(|(first, tail)| {
                (first == wanted || *wanted == b'?' && *first != b'/') && reference(rest, tail, *wanted == b'/')
            }),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_backtracking(pattern in r"(a|b|/|\?|\*|\*\*/){0,5}", text in "[ab/]{0,6}") {
            prop_assert_eq!(Glob::new(&pattern).matches(&text), reference(pattern.as_bytes(), text.as_bytes(), true));
        }
    }
}
