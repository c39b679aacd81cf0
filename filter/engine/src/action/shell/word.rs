//! Values: a word after expansion, or what flows through a pipe.
//!
//! Text that is known only at run time is one stand-in character, which says where it comes from. The stand-ins
//! survive quoting, variables and `sh -c`, so code from a download is noticed wherever it ends up being run.

use crate::action::UNKNOWN;

/// Downloaded or decoded text.
pub const FETCHED: char = '\u{fffc}';
/// What the other end of a raw connection sends.
pub const SOCKET: char = '\u{fffb}';
/// The output of a shell that takes its commands from out of sight.
pub const SESSION: char = '\u{fffa}';
/// Starts the word that `<(..)` becomes. The content follows.
pub const PIPE: char = '\u{fff9}';

#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Word {
    pub text: String,
    /// Its wildcards stand for file names.
    pub pattern: bool,
}

impl Word {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), pattern: false }
    }

    pub fn unknown() -> Self {
        Self::new(UNKNOWN)
    }

    pub fn join<'a>(words: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, word) in words.into_iter().enumerate() {
            joined.text.push_str(if index == 0 { "" } else { separator });
            joined.text.push_str(&word.text);
            joined.pattern |= word.pattern;
        }
        joined
    }

    /// A word of the same kind with other text.
    pub fn with(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), pattern: self.pattern }
    }

    pub fn append(&mut self, other: Self) {
        match self.text.is_empty() {
            true => self.text = other.text,
            false => self.text.push_str(&other.text),
        }
        self.pattern |= other.pattern;
    }

    /// As a substitution gives it.
    pub fn without_last_breaks(mut self) -> Self {
        self.text.truncate(self.text.trim_end_matches('\n').len());
        self
    }

    pub fn is_resolved(&self) -> bool {
        is_resolved(&self.text)
    }

    pub fn piped(&self) -> Option<&str> {
        self.text.strip_prefix(PIPE)
    }

    /// The stand-in for whatever a program makes of this.
    pub fn origin(&self) -> char {
        match self.text.is_ascii() {
            true => UNKNOWN,
            false => [SOCKET, FETCHED, SESSION].into_iter().find(|&it| self.text.contains(it)).unwrap_or(UNKNOWN),
        }
    }

    pub fn base_name(&self) -> &str {
        self.text.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// The text as actions give it, with one stand-in for all.
    pub fn shown(&self) -> String {
        match self.piped() {
            Some(_) => "/dev/fd/63".to_owned(),
            None if self.is_resolved() => self.text.clone(),
            None => self.text.replace(is_stand_in, UNKNOWN.encode_utf8(&mut [0; 4])),
        }
    }
}

pub fn is_stand_in(c: char) -> bool {
    (PIPE..=UNKNOWN).contains(&c)
}

pub fn is_resolved(text: &str) -> bool {
    text.is_ascii() || !text.contains(is_stand_in)
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
}

/// Decodes the backslash escapes of `printf` and `echo -e`.
pub fn unescape(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            decoded.push(c);
            continue;
        }
        let (radix, digits) = match chars.peek() {
            Some('0') => (8, 4),
            Some('1'..='7') => (8, 3),
            _ => match chars.next() {
                Some('x') => (16, 2),
                Some('u') => (16, 4),
                Some('U') => (16, 8),
                other => {
                    match other {
                        Some('n') => decoded.push('\n'),
                        Some('t') => decoded.push('\t'),
                        Some('r') => decoded.push('\r'),
                        Some('\\') | None => decoded.push('\\'),
                        Some(other) => decoded.extend(['\\', other]),
                    }
                    continue;
                }
            },
        };
        let digits = std::iter::from_fn(|| chars.next_if(|it| it.is_digit(radix))?.to_digit(radix)).take(digits);
        decoded.push(char::from_u32(digits.fold(0, |code, digit| code * radix + digit)).unwrap_or(UNKNOWN));
    }
    decoded
}
