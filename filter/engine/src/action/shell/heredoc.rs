//! Heredocs, which the parser misreads in several ways.

use shuck_ast::{Heredoc, HeredocBodyPart};

use super::Shell;
use super::expand::{slice, unquote};
use super::mask::{Masked, Quoting};
use super::word::Word;
use crate::action::Marks;

impl Shell {
    pub(super) fn heredoc(&mut self, heredoc: &Heredoc, source: &Masked<'_>) -> Word {
        self.read_again_if_misread(heredoc, source);
        let quoting = if heredoc.delimiter.expands_body { Quoting::ExpandingHeredoc } else { Quoting::Heredoc };
        let mut body = Word::default();
        for part in &heredoc.body.parts {
            self.braced_command_at(part.span, source);
            let piece = match &part.kind {
                HeredocBodyPart::Literal(text) => {
                    Word::new(source.reveal(text.as_str(&source.text, part.span), Some(quoting)))
                }
                HeredocBodyPart::Variable(name) => Word::join(&self.lookup(name.as_str()), " "),
                HeredocBodyPart::CommandSubstitution { body, .. } => self.substitution(body, part.span, source),
                HeredocBodyPart::ArithmeticExpansion { .. } => self.arithmetic_at(part.span, source),
                HeredocBodyPart::Parameter(parameter) => Word::join(&self.parameter(parameter, source), " "),
            };
            if self.spend(piece.text.len() + 1) {
                body.append(piece);
            }
        }
        body
    }

    fn read_again_if_misread(&mut self, heredoc: &Heredoc, source: &Masked<'_>) {
        let (delimiter, text) = (&heredoc.delimiter, &*source.text);
        let line_from = |at: usize| text.get(at..).and_then(|it| it.split('\n').next()).unwrap_or_default();
        let (tail, closing) = (line_from(delimiter.span.end.offset()), line_from(heredoc.body.span.end.offset()));

        if !self.spend(tail.len()) {
            return;
        }

        // Bash joins continued lines before it looks for the delimiter, and the parser does not.
        let raw = slice(heredoc.body.span, source);
        if delimiter.expands_body && raw.contains("\\\n") {
            let joined = unquote(raw, "\\");
            if !joined.ends_with('\n') || joined.lines().any(|it| it.trim() == delimiter.cooked) {
                self.doubt(Marks::UNPARSED);
                self.script_in(&text.replace("\\\n", ""), source, &Word::default());
            }
        }

        // The parser drops a descriptor, takes `END ` for `END`, and stumbles on a second heredoc or an escaped quote.
        let before = text.get(..delimiter.span.start.offset()).unwrap_or_default().trim_end_matches([' ', '\t', '-']);
        let is_misread = before.trim_end_matches('<').ends_with(|c: char| c.is_ascii_digit() || c == '}')
            || closing.ends_with([' ', '\t'])
            || ["<<", "\\'", "\\\""].iter().any(|it| tail.contains(it));
        if is_misread && !source.is_reread.replace(true) {
            self.apart(|shell| shell.pieces(&source.reveal(text, None), &Word::default()));
        }

        // Here it is unclear where the body starts or ends, so any line may be a command.
        if slice(delimiter.span, source).trim_start_matches('\\').contains(['\\', '$'])
            || [("${", '}'), ("$(", ')')].iter().any(|it| tail.matches(it.0).count() > tail.matches(it.1).count())
        {
            self.doubt(Marks::NONE);
            let rest = source.reveal(text.get(heredoc.body.span.start.offset()..).unwrap_or_default(), None);
            rest.lines().for_each(|line| _ = self.apart(|shell| shell.script(line, &Word::default())));
        }
    }
}
