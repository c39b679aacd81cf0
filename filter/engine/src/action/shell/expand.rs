//! Turns the parser's words into values.

use shuck_ast as ast;
use shuck_ast::WordPart;

use super::Shell;
use super::draft::{BREAK, Draft};
use super::mask::{Masked, Quoting};
use super::word::{PIPE, Word};
use crate::action::Marks;

impl Shell {
    /// The fields that words expand to.
    pub(super) fn fields<'a>(
        &mut self,
        words: impl IntoIterator<Item = &'a ast::Word>,
        source: &Masked<'_>,
    ) -> Vec<Word> {
        let (mut fields, mut words) = (Vec::new(), words.into_iter().peekable());
        while let Some(mut word) = words.next() {
            if !self.spend(slice(word.span, source).len() + 32) {
                break;
            }
            if let [ast::WordPartNode { kind: WordPart::Literal(text), span }] = word.parts.as_slice()
                && let text = text.as_str(&source.text, *span)
                && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-./_=,:+".contains(&it))
            {
                fields.extend((!text.is_empty()).then(|| Word::new(text)));
                continue;
            }
            let mut draft = Draft::new(true);
            self.parts(&word.parts, false, source, &mut draft);
            // The parser cuts `{a,b}'c'` in two.
            while let Some(rest) = words.next_if(|it| it.span.start.offset() == word.span.end.offset()) {
                self.parts(&rest.parts, false, source, &mut draft);
                word = rest;
            }
            self.add_fields(draft, &mut fields);
        }
        fields
    }

    /// A word's value where it is not split, as in an assignment.
    pub(super) fn value(&mut self, word: &ast::Word, source: &Masked<'_>) -> Word {
        let mut draft = Draft::new(false);
        self.parts(&word.parts, false, source, &mut draft);
        draft.value()
    }

    fn parts(&mut self, parts: &[ast::WordPartNode], quoted: bool, source: &Masked<'_>, draft: &mut Draft) {
        for part in parts {
            self.braced_command_at(part.span, source);
            let values = match &part.kind {
                WordPart::Literal(text) => {
                    self.literal(text, part.span, quoted, source, draft);
                    continue;
                }
                WordPart::SingleQuoted { value, dollar } => {
                    let text = source.reveal(value.slice(&source.text), (!dollar).then_some(Quoting::Single));
                    self.spend(text.len());
                    draft.quoted(text.split(BREAK).next().unwrap_or_default(), false);
                    continue;
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    if parts.is_empty() {
                        draft.quoted("", false);
                    }
                    self.parts(parts, true, source, draft);
                    continue;
                }
                WordPart::ProcessSubstitution { body, is_input } => {
                    let input = if *is_input { Word::default() } else { Word::new(self.written) };
                    let content = self.nested(body, part.span, source, &input);
                    draft.quoted(&format!("{PIPE}{}", content.text), content.pattern);
                    continue;
                }
                WordPart::Variable(name) => self.lookup(name.as_str()),
                WordPart::Parameter(parameter) => self.parameter(parameter, source),
                WordPart::CommandSubstitution { body, .. } => vec![self.substitution(body, part.span, source)],
                WordPart::ArithmeticExpansion { .. } => vec![self.arithmetic_at(part.span, source)],
                _ => {
                    self.substitutions_in(slice(part.span, source).trim_start_matches('$'));
                    vec![Word::unknown()]
                }
            };
            self.insert(&values, quoted, draft);
        }
    }

    fn literal(
        &mut self,
        text: &ast::LiteralText,
        span: ast::Span,
        quoted: bool,
        source: &Masked<'_>,
        draft: &mut Draft,
    ) {
        // Where the parser has taken the backslash off `\$`, it has left an unquoted word's other ones in.
        let is_half_cooked = !quoted && matches!(text, ast::LiteralText::CookedSource(cooked) if cooked.contains('\\'));
        let raw = is_half_cooked || matches!(text, ast::LiteralText::Source);
        let text = if raw { slice(span, source) } else { text.as_str(&source.text, span) };
        let text = source.reveal(text, quoted.then_some(Quoting::Double));
        self.spend(text.len());
        if quoted {
            return draft.quoted(&if raw { unquote(&text, "$`\"\\") } else { text.into_owned() }, false);
        }
        if raw && !text.contains('\\') {
            // The parser leaves what it does not understand as plain text.
            self.substitutions_in(&text);
            if text.split('$').skip(1).any(|it| it.starts_with(|c: char| c.is_ascii_alphabetic() || "_{".contains(c))) {
                self.doubt(Marks::NONE);
            }
        }
        if raw && text.contains('(') {
            // A pattern that is not followed, or zsh's `=(command)` or `*(e:command:)`.
            let command = text.strip_prefix("=(").and_then(|it| it.strip_suffix(')'));
            self.apart(|shell| shell.pieces(command.unwrap_or_default(), &Word::default()));
        }
        match raw {
            true => draft.push(&text.replace("\\\n", ""), &[]),
            false => draft.push(&text, &['\\']),
        }
    }
}

pub(super) fn slice<'a>(span: ast::Span, source: &'a Masked<'_>) -> &'a str {
    source.text.get(span.start.offset()..span.end.offset()).unwrap_or_default()
}

/// Removes the backslash before each of these characters, and joins continued lines.
pub(super) fn unquote(text: &str, escaped: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|&next| c == '\\' && (next == '\n' || escaped.contains(next))) {
            Some('\n') => {}
            next => plain.push(next.unwrap_or(c)),
        }
    }
    plain
}
