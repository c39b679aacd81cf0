//! Commands and arithmetic inside a word.

use shuck_ast as ast;

use super::Shell;
use super::expand::{slice, unquote};
use super::mask::Masked;
use super::word::Word;
use crate::action::{Marks, UNKNOWN};

/// Ends the heredoc that text is put in to find its substitutions.
pub(super) const END: &str = "END_OF_EXPANSION";

impl Shell {
    pub(super) fn substitution(&mut self, body: &ast::StmtSeq, span: ast::Span, source: &Masked<'_>) -> Word {
        self.nested(body, span, source, &Word::default()).without_last_breaks()
    }

    /// Parses the body again by itself. Nested, the parser hides its errors and misplaces escapes.
    pub(super) fn nested(&mut self, body: &ast::StmtSeq, span: ast::Span, source: &Masked<'_>, input: &Word) -> Word {
        let text = slice(span, source);
        let ticked = text.strip_prefix('`').and_then(|it| it.strip_suffix('`'));
        let bracketed = text.strip_prefix(['$', '<', '>']).and_then(|it| it.strip_prefix('(')?.strip_suffix(')'));
        self.apart(|shell| match (ticked, bracketed) {
            (Some(inner), _) => shell.script(&unquote(&source.reveal(inner, None), "$`\\"), input),
            (_, Some(inner)) => shell.script_in(inner, source, input),
            _ => {
                shell.doubt(Marks::NONE);
                shell.deeper(|shell| shell.sequence(body, source, input))
            }
        })
    }

    pub(super) fn substitutions_at(&mut self, span: ast::Span, source: &Masked<'_>) {
        self.substitutions_in(&source.reveal(slice(span, source), None));
    }

    /// Reads the commands inside any `$(..)` or backticks of text that is otherwise only data.
    pub(super) fn substitutions_in(&mut self, text: &str) {
        if text.contains("@P}") {
            self.doubt(Marks::NONE);
        }
        if text.contains("<(") || text.contains(">(") || text.contains(END) {
            self.apart(|shell| shell.pieces(&format!(": {text}"), &Word::default()));
        }
        if text.contains("$(") || text.contains('`') || text.split("${").skip(1).any(is_braced_command) {
            self.apart(|shell| shell.script(&format!(": <<{END}\n{text}\n{END}"), &Word::default()));
        }
    }

    /// The parser loses the commands in `${ a; }`, and with them their end, so all that follows is read.
    pub(super) fn braced_command_at(&mut self, span: ast::Span, source: &Masked<'_>) {
        let body = source.text.get(span.start.offset()..).and_then(|it| it.strip_prefix("${"));
        if let Some(body) = body.filter(|it| is_braced_command(it)) {
            self.apart(|shell| shell.pieces(&source.reveal(body, None), &Word::default()));
        }
    }

    /// `$((a) )` and `$((a);(b))` are subshells, which the parser takes for arithmetic.
    pub(super) fn arithmetic_at(&mut self, span: ast::Span, source: &Masked<'_>) -> Word {
        let text = slice(span, source).trim_start_matches('$');
        let mut depth = 0_isize;
        let inner_end = text.bytes().position(|byte| {
            depth += isize::from(byte == b'(') - isize::from(byte == b')');
            byte == b')' && depth == 1
        });
        if !text.starts_with('(') || inner_end.is_some_and(|it| it + 2 == text.len()) {
            return self.arithmetic(&source.reveal(text, None));
        }
        self.doubt(Marks::NONE);
        self.apart(|shell| shell.script_in(&text.replacen('(', "( ", 1), source, &Word::default()))
    }

    /// Its result is some number, and so is each variable that it may set.
    pub(super) fn arithmetic(&mut self, expression: &str) -> Word {
        let number = Word::new(format!("0{UNKNOWN}"));
        self.substitutions_in(expression);
        if self.spend(expression.len()) && ["=", "++", "--"].iter().any(|it| expression.contains(it)) {
            let names = expression.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            for name in names.filter(|it| it.starts_with(|c: char| !c.is_ascii_digit())) {
                self.assign(name, vec![number.clone()]);
            }
        }
        number
    }
}

/// Whether what follows `${` is commands, as bash 5.3 and ksh allow.
fn is_braced_command(body: &str) -> bool {
    body.starts_with([' ', '\t', '\n', '|'])
}
