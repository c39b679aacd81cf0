//! Recognises the plain part of the shell's grammar, and declines all the rest.

use shuck_ast::RedirectKind;

use crate::action::shell::word;

const MAX_DEPTH: usize = 3;
/// Longer ones first.
const REDIRECTIONS: &[(&str, RedirectKind)] = &[
    ("<<<", RedirectKind::HereString),
    (">>", RedirectKind::Append),
    (">&", RedirectKind::DupOutput),
    (">", RedirectKind::Output),
    ("<", RedirectKind::Input),
];

pub type List<'a> = Vec<Link<'a>>;

/// A command, and the operator after it.
pub struct Link<'a> {
    pub body: Body<'a>,
    pub redirects: Vec<(Option<i32>, RedirectKind, Token<'a>)>,
    pub joint: Joint,
}

pub enum Body<'a> {
    Simple { assignments: Vec<(&'a str, Token<'a>)>, words: Vec<Token<'a>> },
    Group(List<'a>),
    Subshell(List<'a>),
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Joint {
    Pipe,
    And,
    Or,
    End,
}

/// A word as it was typed. It has no parts if it stands for itself.
pub struct Token<'a> {
    pub text: &'a str,
    pub parts: Vec<Part<'a>>,
}

pub enum Part<'a> {
    Text(&'a str),
    Wildcard(&'a str),
    Variable { name: &'a str, quoted: bool },
    Output { of: List<'a>, quoted: bool },
}

/// `None` unless all of the text is plain.
pub fn recognise(text: &str) -> Option<List<'_>> {
    let is_text = |byte: u8| matches!(byte, b' '..=b'~' | b'\t' | b'\n');
    text.bytes().all(is_text).then_some(())?;
    Cursor { rest: text, depth: 0 }.list(None)
}

struct Cursor<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Cursor<'a> {
    fn list(&mut self, closer: Option<u8>) -> Option<List<'a>> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())?;
        let mut links = List::new();
        loop {
            self.take(|it| matches!(it, b' ' | b'\t' | b'\n'));
            if closer.is_none() && self.peek() == Some(b'#') {
                self.take(|it| it != b'\n');
            } else if self.peek() == closer {
                self.advance(1);
                self.depth -= 1;
                return (links.last()?.joint == Joint::End).then_some(links);
            } else {
                links.push(self.link(closer)?);
            }
        }
    }

    fn link(&mut self, closer: Option<u8>) -> Option<Link<'a>> {
        let mut body = match self.rest.as_bytes() {
            [b'(', b'(', ..] => return None,
            [b'(', ..] => Body::Subshell(self.inner(b')')?),
            [b'{', b' ', ..] => Body::Group(self.inner(b'}')?),
            _ => Body::Simple { assignments: Vec::new(), words: Vec::with_capacity(8) },
        };
        let mut redirects = Vec::new();
        let (joint, length) = loop {
            self.take(is_blank);
            match (self.rest.as_bytes(), &mut body) {
                ([b'&', b'&', ..], _) => break (Joint::And, 2),
                ([b'|', b'|', ..], _) => break (Joint::Or, 2),
                ([b'|', ..], _) => break (Joint::Pipe, 1),
                ([b';' | b'\n', ..], _) => break (Joint::End, 1),
                ([] | [b')', ..], _) if self.peek() == closer => break (Joint::End, 0),
                ([b'<' | b'>', ..] | [b'0'..=b'9', b'<' | b'>', ..], _) => redirects.push(self.redirection()?),
                (_, Body::Simple { assignments, words }) if words.is_empty() => match self.assigned() {
                    Some(name) => assignments.push((name, self.token()?)),
                    None => words.push(self.token().filter(|it| !is_special(it.text))?),
                },
                (_, Body::Simple { words, .. }) => words.push(self.token()?),
                _ => return None,
            }
        };
        self.advance(length);
        let is_empty =
            matches!(&body, Body::Simple { assignments, words } if assignments.is_empty() && words.is_empty());
        (!is_empty).then_some(Link { body, redirects, joint })
    }

    fn inner(&mut self, closer: u8) -> Option<List<'a>> {
        self.advance(1);
        self.list(Some(closer))
    }

    /// Steps over `NAME=`.
    fn assigned(&mut self) -> Option<&'a str> {
        let mut ahead = Cursor { ..*self };
        let name = ahead.name().filter(|_| ahead.eat("="))?;
        *self = ahead;
        Some(name)
    }

    fn redirection(&mut self) -> Option<(Option<i32>, RedirectKind, Token<'a>)> {
        let descriptor = self.take(|it| it.is_ascii_digit()).parse().ok();
        let &(_, kind) = REDIRECTIONS.iter().find(|it| self.eat(it.0))?;
        self.take(is_blank);
        let target = self.token()?;
        let is_number = matches!(target.text.as_bytes(), [b'0'..=b'9']);
        (kind != RedirectKind::DupOutput || is_number).then_some((descriptor, kind, target))
    }

    fn token(&mut self) -> Option<Token<'a>> {
        let (start, mut parts) = (self.rest, Vec::new());
        loop {
            let bare = self.take(is_bare);
            let ends = self.peek().is_none_or(|it| b" \t\n;|&)".contains(&it));
            if !(bare.is_empty() || ends && parts.is_empty()) {
                parts.push(Part::Text(bare));
            }
            let part = match self.rest.as_bytes() {
                _ if ends => break,
                [b'*' | b'?', ..] => Part::Wildcard(self.advance(1)),
                [b'{', b'}', ..] => Part::Text(self.advance(2)),
                [b'\\', b' '..=b'~', ..] => Part::Text(self.advance(2).get(1..)?),
                [b'$', ..] => self.expansion(false)?,
                [b'\'', ..] => {
                    self.advance(1);
                    let text = self.take(|it| it != b'\'');
                    self.eat("'").then_some(Part::Text(text))?
                }
                [b'"', ..] => {
                    self.double_quoted(&mut parts)?;
                    continue;
                }
                _ => return None,
            };
            parts.push(part);
        }
        Some(Token { text: start.get(..start.len() - self.rest.len()).filter(|it| !it.is_empty())?, parts })
    }

    fn double_quoted(&mut self, parts: &mut Vec<Part<'a>>) -> Option<()> {
        self.advance(1);
        let before = parts.len();
        while !self.eat("\"") {
            parts.push(match self.rest.as_bytes() {
                [] | [b'`', ..] | [b'\\', b'\n', ..] => return None,
                [b'$', ..] => self.expansion(true)?,
                [b'\\', b'$' | b'`' | b'"' | b'\\', ..] => Part::Text(self.advance(2).get(1..)?),
                [b'\\', ..] => Part::Text(self.advance(1)),
                _ => Part::Text(self.take(|it| !matches!(it, b'"' | b'$' | b'`' | b'\\'))),
            });
        }
        parts.extend((parts.len() == before).then_some(Part::Text("")));
        Some(())
    }

    fn expansion(&mut self, quoted: bool) -> Option<Part<'a>> {
        self.advance(1);
        if self.peek() == Some(b'(') && !self.rest.starts_with("((") {
            return Some(Part::Output { of: self.inner(b')')?, quoted });
        }
        let braced = self.eat("{");
        let name = self.name()?;
        (!braced || self.eat("}")).then_some(Part::Variable { name, quoted })
    }

    fn name(&mut self) -> Option<&'a str> {
        let name = self.take(|it| it.is_ascii_alphanumeric() || it == b'_');
        (word::is_name(name) && !name.starts_with(|c: char| c.is_ascii_digit())).then_some(name)
    }

    fn peek(&self) -> Option<u8> {
        self.rest.as_bytes().first().copied()
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, fits: impl Fn(u8) -> bool) -> &'a str {
        self.advance(self.rest.bytes().position(|it| !fits(it)).unwrap_or(self.rest.len()))
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_bare(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'+'..=b':' | b'_' | b'=' | b'@' | b'%' | b'~')
}

/// Whether a command's first word is more than a program's name.
#[rustfmt::skip]
fn is_special(name: &str) -> bool {
    name.bytes().any(|it| it == b'=' || it == b'{') || matches!(
        name,
        "if" | "then" | "elif" | "else" | "fi" | "for" | "select" | "while" | "until" | "do" | "done" | "case" | "in"
        | "esac" | "function" | "time" | "coproc" | "export" | "declare" | "typeset" | "local" | "readonly" | "nameref"
        | "break" | "continue" | "return" | "exit"
    )
}
