//! Splits PowerShell and cmd scripts into commands.
//!
//! Only words, quotes, pipes, separators and redirections are understood. Any other syntax is execute, though the
//! commands between its brackets are still read.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

use super::program::{WINDOWS, listed};
use super::word::{self, Word};
use super::{Shell, programs};
use crate::action::{Marks, UNKNOWN};

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Dialect {
    PowerShell,
    Cmd,
}

/// Names that mean something else on Unix.
const ALIASES: &[(&str, &str)] = &[
    ("ls dir", "get-childitem"),
    ("cat type gc", "get-content"),
    ("rm rmdir ri", "remove-item"),
    ("cp", "copy-item"),
    ("mv", "move-item"),
    ("tee", "tee-object"),
    ("set", "set-variable"),
];
const POWERSHELL_ALIASES: &str = "sort select measure";
/// In cmd these write when given a `/` switch or a value.
const CMD_WRITERS: &str = "sort date time";
const VARIABLES: &[(&str, &str)] = &[
    ("home env:home env:userprofile userprofile homepath", "~"),
    ("env:systemroot env:windir systemroot windir", "C:/Windows"),
    ("env:systemdrive systemdrive", "C:"),
    ("env:appdata appdata", "~/AppData/Roaming"),
    ("null", "/dev/null"),
    ("true false", "0"),
];

/// Such a script may not parse as bash at all.
pub(super) fn starts_with_cmdlet(script: &str) -> bool {
    let first = script.trim_start().split([' ', '(']).next().unwrap_or_default();
    programs::find(&crate::text::clip(first, 32).to_ascii_lowercase()).is_some_and(|it| it.is(WINDOWS))
}

impl Shell {
    /// Also tells whether all of the syntax was understood.
    pub(super) fn windows_script(&mut self, text: &str, dialect: Dialect, input: &Word) -> bool {
        let mut lexer = Lexer { chars: text.chars().peekable(), dialect, plain: text.is_ascii() };
        let (mut words, mut piped, mut redirected) = (Vec::new(), input.clone(), false);
        let on_windows = self.on_windows;
        self.spend(text.len());
        while self.step() {
            match lexer.token() {
                Some(Token::Word(file)) if mem::take(&mut redirected) => {
                    let file = if file.text.eq_ignore_ascii_case("nul") { Word::default() } else { file };
                    self.run(&[Word::new("tee"), Word::new("--"), file], &Word::default());
                }
                Some(Token::Word(word)) => words.extend((!word.text.is_empty()).then_some(word)),
                Some(Token::Redirect) => redirected = true,
                end => {
                    let output = self.windows_command(mem::take(&mut words), dialect, &piped);
                    piped = match end {
                        Some(Token::Pipe) => output,
                        Some(_) => Word::default(),
                        None => break,
                    };
                }
            }
        }
        self.on_windows = on_windows;
        if !lexer.plain {
            self.doubt(Marks::NONE);
        }
        lexer.plain
    }

    fn windows_command(&mut self, mut words: Vec<Word>, dialect: Dialect, input: &Word) -> Word {
        let Some(first) = words.first_mut() else { return input.clone() };
        let name = first.text.to_ascii_lowercase();
        if let Some((_, cmdlet)) = ALIASES.iter().find(|it| listed(it.0, &name)) {
            *first = Word::new(*cmdlet);
        } else if dialect == Dialect::PowerShell && listed(POWERSHELL_ALIASES, &name) {
            *first = Word::new("select-object");
        } else if listed(CMD_WRITERS, name.trim_end_matches(".exe")) {
            self.doubt(Marks::NONE);
        }
        self.deeper(|shell| shell.run(&words, input))
    }
}

enum Token {
    Word(Word),
    Redirect,
    Pipe,
    Separator,
}

struct Lexer<'a> {
    chars: Peekable<Chars<'a>>,
    dialect: Dialect,
    plain: bool,
}

impl Lexer<'_> {
    fn token(&mut self) -> Option<Token> {
        while self.chars.next_if(|&it| it == ' ' || it == '\t').is_some() {}
        let powershell = self.dialect == Dialect::PowerShell;
        let ends_word = |c: char| "|&<>(){}\r\n".contains(c) || c == ';' && powershell;
        let Some(c) = self.chars.next_if(|&it| ends_word(it)) else { return self.word(ends_word) };
        let doubled = "|&>".contains(c) && self.chars.next_if_eq(&c).is_some();
        Some(match c {
            '|' if !doubled => Token::Pipe,
            // `2>&1` names no file.
            '>' if self.chars.next_if_eq(&'&').and_then(|_| self.chars.next_if(char::is_ascii_digit)).is_some() => {
                Token::Word(Word::default())
            }
            '>' => Token::Redirect,
            _ => {
                self.plain &= !"<(){}".contains(c) && (c != '&' || doubled || !powershell);
                Token::Separator
            }
        })
    }

    fn word(&mut self, ends_word: impl Fn(char) -> bool) -> Option<Token> {
        self.chars.peek()?;
        let (mut text, mut quote) = (String::new(), None);
        while let Some(c) = self.chars.next_if(|&it| quote.is_some() || !(it == ' ' || it == '\t' || ends_word(it))) {
            match (c, self.dialect) {
                _ if quote == Some(c) => quote = None,
                _ if quote == Some('\'') => text.push(c),
                ('"', _) | ('\'', Dialect::PowerShell) if quote.is_none() => quote = Some(c),
                ('`', Dialect::PowerShell) | ('^', Dialect::Cmd) => {
                    self.plain = false;
                    text.extend(self.chars.next());
                }
                ('$', Dialect::PowerShell) | ('%', Dialect::Cmd) => self.variable(c, &mut text),
                _ => {
                    self.plain &= quote.is_some() || !"[@#%".contains(c) && !c.is_control();
                    text.push(c);
                }
            }
        }
        self.plain &= quote.is_none();
        // The number of a redirected stream.
        if text.len() == 1 && self.chars.peek() == Some(&'>') {
            text.retain(|c| !c.is_ascii_digit() && c != '*');
        }
        Some(Token::Word(Word { pattern: text.contains(['*', '?']) && word::is_resolved(&text), text }))
    }

    fn variable(&mut self, sign: char, text: &mut String) {
        let name = std::iter::from_fn(|| self.chars.next_if(|it| it.is_ascii_alphanumeric() || "_:".contains(*it)));
        let name = name.collect::<String>().to_ascii_lowercase();
        self.chars.next_if(|&it| sign == '%' && it == sign);
        match VARIABLES.iter().find(|it| listed(it.0, &name)) {
            Some((_, value)) => text.push_str(value),
            None => {
                self.plain = false;
                text.push(UNKNOWN);
            }
        }
    }
}
