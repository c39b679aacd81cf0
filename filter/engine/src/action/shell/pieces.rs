//! Reads what the parser rejects or is known to misread, one simple command at a time.
//!
//! This follows quotes, substitutions and heredocs, and cuts at every operator. Branches and loops are lost, but no
//! syntax around a command hides it.

use std::mem;
use std::rc::Rc;

use super::Shell;
use super::program::listed;
use super::scope::Kind;
use super::substitution::END;
use super::word::{PIPE, Word};
use crate::action::Marks;

/// Words of bash, zsh and fish after which a command starts.
const OPENERS: &str = "if then elif else while until do ! { time coproc begin and or not";
/// Words that start a piece which runs nothing itself.
const IDLE: &str = "fi done esac } end for select case [[";

impl Shell {
    pub(super) fn pieces(&mut self, mut text: &str, input: &Word) -> Word {
        self.doubt(Marks::NONE);
        self.deeper(|shell| Cutter::new(shell, &mut text, input).read(None))
    }

    fn piece(&mut self, mut text: &str, input: &Word) -> Word {
        loop {
            let (first, rest) = text.trim_start().split_once([' ', '\t']).unwrap_or((text.trim(), ""));
            match first {
                "" => return input.clone(),
                _ if listed(OPENERS, first) => text = rest,
                // Its redirections still count.
                _ if listed(IDLE, first) => return self.piece(&format!(": {rest}"), input),
                _ => break,
            }
        }
        match self.parse(text, input) {
            (output, None) => output,
            (_, Some(_)) => {
                let words = text.split_whitespace().map(|it| Word::new(it.replace(['"', '\'', '\\'], "")));
                self.run(&words.collect::<Vec<_>>(), input)
            }
        }
    }
}

struct Cutter<'a, 't> {
    shell: &'a mut Shell,
    rest: &'a mut &'t str,
    input: &'a Word,
    /// The command so far, with a variable in place of each substitution and heredoc.
    piece: String,
    /// Where its last lone `{` ends. After `function f`, a command starts there.
    brace: Option<usize>,
    /// What closes each `"`, `${` and `@(` that is open. Inside them there are no operators.
    closers: Vec<char>,
    /// The subshells and the `case` commands that are open, whose `)` ends no substitution.
    subshells: usize,
    cases: usize,
    /// How many bytes after this line are heredocs that have been read.
    bodies: usize,
    piped: Option<Word>,
    output: Word,
}

impl<'a, 't> Cutter<'a, 't> {
    fn new(shell: &'a mut Shell, rest: &'a mut &'t str, input: &'a Word) -> Self {
        let (piece, brace, closers, piped, output) = Default::default();
        Self { shell, rest, input, piece, brace, closers, subshells: 0, cases: 0, bodies: 0, piped, output }
    }

    fn read(mut self, end: Option<char>) -> Word {
        while let Some(c) = self.advance(self.rest.ceil_char_boundary(1)).chars().next()
            && self.shell.spend(1 + self.closers.len())
        {
            let quoted = self.closers.contains(&'"');
            match c {
                '\\' if self.eat("\n") => {}
                '\\' => self.keep(c, self.rest.ceil_char_boundary(1)),
                '\'' if !quoted => self.keep(c, self.quoted_length(c, self.piece.ends_with('$'))),
                '`' => self.keep(c, self.quoted_length(c, true)),
                '$' if self.eat("(") => self.substitution(""),
                '<' | '>' if !quoted && self.eat("(") => self.substitution(PIPE.encode_utf8(&mut [0; 4])),
                _ if self.closers.pop_if(|it| *it == c).is_some() => self.piece.push(c),
                '"' => self.open(c, '"'),
                '{' if self.piece.ends_with('$') => self.open(c, '}'),
                '(' if !quoted && self.continues_word() => self.open(c, ')'),
                _ if !self.closers.is_empty() => self.piece.push(c),
                ')' if self.subshells == 0 && end == Some(c) && !self.is_in_case() => break,
                _ => self.bare(c),
            }
        }
        self.flush();
        self.output
    }

    /// Takes a character that stands outside all quotes.
    fn bare(&mut self, c: char) {
        let starts_word = self.piece.is_empty() || self.piece.ends_with([' ', '\t']);
        match c {
            '#' if starts_word => _ = self.advance(self.rest.find('\n').unwrap_or(self.rest.len())),
            '<' if self.eat("<<") => self.piece.push_str("<<<"),
            '<' if self.eat("<") => self.heredoc(),
            '&' | '|' if self.piece.ends_with(['<', '>']) => self.piece.push(c),
            '&' if self.rest.starts_with('>') => self.piece.push(c),
            '|' if !self.eat("|") => self.piped = Some(self.run()),
            '|' | '&' | ';' | '(' | ')' | '\n' => {
                self.flush();
                self.subshells = (self.subshells + usize::from(c == '(')).saturating_sub(usize::from(c == ')'));
                let bodies = if c == '\n' { mem::take(&mut self.bodies) } else { 0 };
                self.advance(bodies);
            }
            _ => {
                self.piece.push(c);
                if c == '{' && starts_word && self.rest.starts_with([' ', '\t']) {
                    self.brace = Some(self.piece.len());
                }
            }
        }
    }

    fn flush(&mut self) {
        // What is piped into `(sh)` has not been taken yet.
        if !self.piece.trim().is_empty() {
            let output = self.run();
            self.output.append(output);
        }
    }

    fn run(&mut self) -> Word {
        let (piece, piped) = (mem::take(&mut self.piece), self.piped.take());
        let input = piped.as_ref().unwrap_or(self.input);
        self.cases = self.cases_after(&piece);
        let output = self.shell.piece(&piece, input);
        match self.brace.take().and_then(|at| piece.get(at..)) {
            Some(body) => self.shell.piece(body, input),
            None => output,
        }
    }

    fn substitution(&mut self, lead: &str) {
        let inner = |shell: &mut Shell| Cutter::new(shell, self.rest, &Word::default()).read(Some(')'));
        let output = self.shell.apart(|shell| shell.deeper(inner)).without_last_breaks();
        let variable = self.variable(output.with(format!("{lead}{}", output.text)));
        self.piece.push_str(&if lead.is_empty() { variable } else { format!("\"{variable}\"") });
    }

    /// Without a closing line it is taken for a shift, as in `((a << 2))`, so that the lines after it are still read.
    fn heredoc(&mut self) {
        let operator = if self.eat("-") { "<<-" } else { "<<" };
        let start = self.rest.trim_start_matches([' ', '\t']);
        let (word, tail) = start.split_at(start.find(|c| " \t\n;|&<>()".contains(c)).unwrap_or(start.len()));
        let delimiter = word.replace(['"', '\'', '\\'], "");
        let after = tail.split_once('\n').and_then(|it| it.1.get(self.bodies..)).unwrap_or_default();
        let mut length = 0;
        let ends = |line: &str| {
            length += line.len();
            line.trim_start_matches(|c| c == '\t' && operator == "<<-").trim_end_matches('\n') == delimiter
        };
        if self.shell.spend(tail.len() / 8) && after.split_inclusive('\n').any(ends) {
            // The parser gets the body under a delimiter that it cannot mistake.
            let lines = after.split_at(length).0;
            let body = lines.strip_suffix('\n').unwrap_or(lines).rsplit_once('\n').map_or("", |it| it.0);
            if body.contains(END) {
                self.shell.doubt(Marks::TOO_DEEP);
            }
            let quote = if word == delimiter { "" } else { "\\" };
            let body =
                self.shell.script(&format!("command cat {operator}{quote}{END}\n{body}\n{END}"), &Word::default());
            let variable = self.variable(body);
            self.piece.push_str(&format!("<<<\"{variable}\""));
            (*self.rest, self.bodies) = (tail, self.bodies + length);
        }
    }

    /// The text that expands to this value.
    fn variable(&mut self, value: Word) -> String {
        let (name, values) = (format!("_piece{}", self.shell.work), Rc::new(vec![value]));
        self.shell.in_each_world(|shell| {
            shell.define(Kind::Variable, &name, Some(values.clone()));
            Word::default()
        });
        format!("${{{name}}}")
    }

    fn is_in_case(&self) -> bool {
        self.cases_after(&self.piece) > 0
    }

    fn cases_after(&self, piece: &str) -> usize {
        match piece.split_whitespace().find(|it| !listed(OPENERS, it)) {
            Some("case") => self.cases + 1,
            Some("esac") => self.cases.saturating_sub(1),
            _ => self.cases,
        }
    }

    /// Whether a `(` here opens an array or a pattern such as `@(a|b)`.
    fn continues_word(&self) -> bool {
        self.piece.ends_with(['=', '@', '*', '+', '?', '!']) && self.piece.trim_start() != "!"
    }

    /// The bytes through the closing quote.
    fn quoted_length(&self, quote: char, has_escapes: bool) -> usize {
        let mut escaped = false;
        let end = self.rest.find(|c| {
            let ends = c == quote && !escaped;
            escaped = has_escapes && !escaped && c == '\\';
            ends
        });
        end.map_or(0, |at| at + 1)
    }

    fn open(&mut self, opener: char, closer: char) {
        self.piece.push(opener);
        self.closers.push(closer);
    }

    fn keep(&mut self, first: char, length: usize) {
        let more = self.advance(length);
        self.piece.push(first);
        self.piece.push_str(more);
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| *self.rest = rest).is_some()
    }

    fn advance(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or(("", self.rest));
        *self.rest = rest;
        taken
    }
}
