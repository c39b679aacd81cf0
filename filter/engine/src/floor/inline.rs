//! Code that is handed to another language's interpreter on its command line.
//!
//! It is not parsed, so rules can only know its plainest idioms.

use super::sign::Words;

const INTERPRETERS: Words = &["python", "pypy", "node", "nodejs", "perl", "ruby", "php", "pwsh", "powershell", "cmd"];

/// An interpreter's arguments in lower case, with one kind of quote, and a space at the end of each statement.
pub(super) struct Inline(String);

impl Inline {
    pub(super) fn new(program: &str, arguments: &[String]) -> Option<Self> {
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if !INTERPRETERS.contains(&unversioned) {
            return None;
        }
        let takes_code = |word: &String| {
            ["-c", "-e", "-r", "-p", "--eval", "-command", "/c"].iter().any(|flag| flag.eq_ignore_ascii_case(word))
        };
        let words = arguments.get(arguments.iter().position(takes_code)? + 1..)?;
        let mut code = String::with_capacity(words.iter().map(|word| word.len() + 8).sum());
        for character in words.iter().flat_map(|word| word.chars().chain([' '])) {
            match character {
                '"' => code.push('\''),
                ';' | '\n' | '&' => code.push_str(" ;"),
                _ => code.push(character.to_ascii_lowercase()),
            }
        }
        Some(Self(code))
    }

    /// Whether one statement has a fragment from each list, in this order. The first must begin a word.
    pub(super) fn says(&self, fragments: &[Words]) -> bool {
        let Some((firsts, others)) = fragments.split_first() else { return false };
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        firsts.iter().filter(|first| self.0.contains(*first)).any(|first| {
            self.0.split(';').any(|statement| {
                let mut cuts = statement.match_indices(first).filter_map(|(at, _)| statement.split_at_checked(at));
                let start = cuts.find(|(before, _)| !before.ends_with(is_in_word)).map(|(_, rest)| rest);
                start.and_then(|rest| others.iter().try_fold(rest, after_any)).is_some()
            })
        })
    }
}

fn after_any<'a>(text: &'a str, fragments: &Words) -> Option<&'a str> {
    fragments.iter().filter_map(|it| Some(text.split_once(it)?.1)).max_by_key(|rest| rest.len())
}
