//! Keeps long quoted text and heredoc bodies away from the parser, whose time grows with brackets times length.
//!
//! This scan only guesses where quotes start and end. The parser has the last word: unless each token that replaced
//! a stretch comes back inside the same kind of quotes, the command is parsed again whole.

use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

/// Surrounds the number of a hidden stretch.
const TOKEN: char = '\u{f8f0}';
const MIN_HIDDEN: usize = 16;

/// The text that the parser reads.
pub(super) struct Masked<'a> {
    pub text: Cow<'a, str>,
    /// It has had its second reading, in pieces.
    pub is_reread: Cell<bool>,
    hidden: Option<Rc<[Hidden<'a>]>>,
}

struct Hidden<'a> {
    text: &'a str,
    quoting: Quoting,
    confirmed: Cell<bool>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Quoting {
    Single,
    Double,
    Heredoc,
    ExpandingHeredoc,
}

impl<'a> Masked<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text: text.into(), is_reread: Cell::new(false), hidden: None }
    }

    pub fn new(source: &'a str) -> Self {
        if source.contains(TOKEN) {
            return Self::whole(source);
        }
        let mut scan = Scan { bytes: source.as_bytes(), at: 0, found: Vec::new() };
        scan.code();
        let (mut text, mut hidden, mut copied) = (String::new(), Vec::new(), 0);
        for (range, quoting) in scan.found {
            if let (Some(before), Some(inside)) = (source.get(copied..range.start), source.get(range.clone())) {
                text.extend([before, &format!("{TOKEN}{}{TOKEN}", hidden.len())]);
                hidden.push(Hidden { text: inside, quoting, confirmed: Cell::new(false) });
                copied = range.end;
            }
        }
        text.push_str(source.get(copied..).unwrap_or_default());
        Self { text: text.into(), is_reread: Cell::new(false), hidden: Some(hidden.into()) }
    }

    /// A stretch of the masked text, to be parsed by itself.
    pub fn part(&self, text: &str) -> Self {
        Self { text: text.to_owned().into(), is_reread: Cell::new(false), hidden: self.hidden.clone() }
    }

    /// Puts hidden text back into a piece that the parser found under this quoting.
    pub fn reveal<'t>(&self, piece: &'t str, quoting: Option<Quoting>) -> Cow<'t, str> {
        let Some(all) = &self.hidden else { return piece.into() };
        let parts = piece.split(TOKEN).enumerate().map(|(index, part)| {
            let hidden = part.parse().ok().filter(|_| index % 2 == 1).and_then(|it: usize| all.get(it));
            hidden.map_or(part, |hidden| {
                hidden.confirmed.set(hidden.confirmed.get() || Some(hidden.quoting) == quoting);
                hidden.text
            })
        });
        parts.collect::<String>().into()
    }

    pub fn is_confirmed(&self) -> bool {
        self.hidden.iter().flat_map(|it| it.iter()).all(|it| it.confirmed.get())
    }
}

struct Scan<'a> {
    bytes: &'a [u8],
    at: usize,
    found: Vec<(Range<usize>, Quoting)>,
}

struct Heredoc<'a> {
    delimiter: &'a [u8],
    quoted: bool,
}

impl<'a> Scan<'a> {
    fn code(&mut self) {
        // For each open parenthesis, whether double quotes resume after it.
        let mut open = Vec::new();
        let mut heredocs = Vec::new();
        let mut previous = b'\n';
        while let Some(&byte) = self.rest().first() {
            self.at += 1;
            match byte {
                b'\\' => self.at += 1,
                b'#' if b" \t\n;".contains(&previous) => self.at += self.until(b"\n"),
                b'\'' if previous == b'$' => {
                    while self.skip_to(b"'\\") == Some(b'\\') {
                        self.at += 1;
                    }
                }
                b'\'' => {
                    self.hide(self.at + self.until(b"'"), Quoting::Single);
                    self.at += 1;
                }
                b'(' => open.push(false),
                b'"' => open.extend(self.double_quotes()),
                b')' if open.pop() == Some(true) => open.extend(self.double_quotes()),
                b'<' if self.rest().starts_with(b"<<") => self.at += 2,
                b'<' if self.rest().starts_with(b"<") => heredocs.extend(self.heredoc()),
                b'\n' => heredocs.drain(..).for_each(|it| self.body(&it)),
                _ => {}
            }
            previous = byte;
        }
    }

    /// Reads to the closing quote, or to a `$(`, for which it gives `true`.
    fn double_quotes(&mut self) -> Option<bool> {
        loop {
            self.plain(self.at + self.until(b"\"\\$`"), Quoting::Double);
            match self.skip_to(b"\"\\$`")? {
                b'"' => return None,
                b'$' if self.rest().starts_with(b"(") => {
                    self.at += 1;
                    return Some(true);
                }
                special => self.skip_expansion(special),
            }
        }
    }

    /// Steps over what follows a `\`, `$` or backtick.
    fn skip_expansion(&mut self, special: u8) {
        match (special, self.rest().first()) {
            (b'\\', _) => self.at += 1,
            (b'`', _) => drop(self.skip_to(b"`")),
            (_, Some(b'{')) => drop(self.skip_to(b"}")),
            (_, Some(b'(')) => self.at += self.until(b"\n"),
            _ => {
                self.at +=
                    self.rest().iter().take_while(|it| it.is_ascii_alphanumeric() || b"_@*#?![".contains(it)).count()
            }
        }
    }

    fn heredoc(&mut self) -> Option<Heredoc<'a>> {
        self.at += 1 + usize::from(self.rest().starts_with(b"<-"));
        self.at += self.rest().iter().take_while(|it| b" \t".contains(it)).count();
        let word = self.rest().get(..self.until(b" \t\n;|&<>()"))?;
        self.at += word.len();
        let (delimiter, quoted) = match word {
            [b'\'', name @ .., b'\''] | [b'"', name @ .., b'"'] | [b'\\', name @ ..] => (name, true),
            name => (name, false),
        };
        let simple = !delimiter.is_empty() && !delimiter.iter().any(|it| b"'\"\\$`".contains(it));
        if !simple {
            self.at = self.bytes.len();
        }
        simple.then_some(Heredoc { delimiter, quoted })
    }

    fn body(&mut self, heredoc: &Heredoc<'_>) {
        let ends = |line: &[u8]| {
            let after = line.trim_ascii().strip_prefix(heredoc.delimiter);
            after.is_some_and(|it| it.is_empty() || it.contains(&b')'))
        };
        let lines = self.rest().split_inclusive(|&it| it == b'\n').take_while(|line| !ends(line));
        let end = self.at + lines.map(<[u8]>::len).sum::<usize>();
        if heredoc.quoted {
            self.hide(end.saturating_sub(1), Quoting::Heredoc);
        }
        let whole = self.bytes;
        self.bytes = whole.get(..end.saturating_sub(1)).unwrap_or_default();
        while !self.rest().is_empty() {
            self.plain(self.at + self.until(b"\\$`"), Quoting::ExpandingHeredoc);
            if let Some(special) = self.skip_to(b"\\$`") {
                self.skip_expansion(special);
            }
        }
        (self.bytes, self.at) = (whole, end);
    }

    /// Hides text without expansions. Its first byte stays, since what precedes may depend on it.
    fn plain(&mut self, end: usize, quoting: Quoting) {
        self.at = end.min(self.at + 1);
        self.hide(end, quoting);
    }

    fn hide(&mut self, end: usize, quoting: Quoting) {
        if end >= self.at + MIN_HIDDEN {
            self.found.push((self.at..end, quoting));
        }
        self.at = end.max(self.at);
    }

    fn skip_to(&mut self, any: &[u8]) -> Option<u8> {
        self.at += self.until(any);
        let found = self.rest().first().copied();
        self.at += 1;
        found
    }

    fn until(&self, any: &[u8]) -> usize {
        self.rest().iter().position(|it| any.contains(it)).unwrap_or(self.rest().len())
    }

    fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.at..).unwrap_or_default()
    }
}
