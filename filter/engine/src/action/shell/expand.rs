//! Turns the parser's words into values: quotes, variables, substitutions, braces, splitting and globs.

use shuck_ast as ast;
use shuck_ast::{BourneParameterExpansion, HeredocBodyPart, ParameterExpansionSyntax, ParameterOp, WordPart};

use super::Shell;
use super::mask::{Masked, Quoting};
use super::scope::Kind;
use super::word::{self, PIPE, Word};
use crate::action::{Marks, UNKNOWN};

/// In a draft, ends a field. After a backslash it stands for empty quotes.
const BREAK: char = '\0';
/// Inside more `${` than this, the parser takes a substitution for plain text.
const MAX_INNER_PARAMETERS: usize = 4;
const MAX_SEPARATORS: usize = 64;

/// A word under expansion, in which a backslash protects each quoted character that would otherwise be special.
pub(super) struct Draft {
    text: String,
    /// Unquoted values are split into fields.
    splits: bool,
}

impl Draft {
    pub(super) fn new(splits: bool) -> Self {
        Self { text: String::with_capacity(64), splits }
    }

    pub(super) fn value(self) -> Word {
        let mut fields = Vec::new();
        finish(&self.text, &mut fields);
        Word::join(&fields, " ")
    }

    fn push(&mut self, text: &str, special: &[char]) {
        for c in text.chars().filter(|&c| c != BREAK) {
            if special.contains(&c) {
                self.text.push('\\');
            }
            self.text.push(c);
        }
    }

    pub(super) fn quoted(&mut self, text: &str, pattern: bool) {
        self.text.extend(['\\', BREAK]);
        self.push(text, if pattern { &['\\', '{', '}', ','] } else { &['\\', '{', '}', ',', '*', '?', '['] });
    }
}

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

    pub(super) fn add_fields(&mut self, draft: Draft, fields: &mut Vec<Word>) {
        match !draft.text.contains('{') {
            true => finish(&draft.text, fields),
            false => self.braces(draft.text).iter().for_each(|it| finish(it, fields)),
        }
    }

    /// A word's value where it is not split, as in an assignment.
    pub(super) fn value(&mut self, word: &ast::Word, source: &Masked<'_>) -> Word {
        let mut draft = Draft::new(false);
        self.parts(&word.parts, false, source, &mut draft);
        draft.value()
    }

    pub(super) fn heredoc(&mut self, heredoc: &ast::Heredoc, source: &Masked<'_>) -> Word {
        let quoting = if heredoc.delimiter.expands_body { Quoting::ExpandingHeredoc } else { Quoting::Heredoc };
        // Bash joins continued lines before it looks for the delimiter, and the parser does not.
        let raw = slice(heredoc.body.span, source);
        if heredoc.delimiter.expands_body && raw.contains("\\\n") {
            let joined = unquote(raw, "\\");
            if !joined.ends_with('\n') || joined.lines().any(|it| it.trim() == heredoc.delimiter.cooked) {
                self.doubt(Marks::UNPARSED);
                self.script_in(&source.text.replace("\\\n", ""), source, &Word::default());
            }
        }
        let mut body = Word::default();
        for part in &heredoc.body.parts {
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

    pub(super) fn substitutions_at(&mut self, span: ast::Span, source: &Masked<'_>) {
        self.substitutions_in(&source.reveal(slice(span, source), None));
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

    fn parts(&mut self, parts: &[ast::WordPartNode], quoted: bool, source: &Masked<'_>, draft: &mut Draft) {
        for part in parts {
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
        let raw = matches!(text, ast::LiteralText::Source);
        let text = source.reveal(text.as_str(&source.text, span), quoted.then_some(Quoting::Double));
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
        match raw {
            true => draft.push(&text.replace("\\\n", ""), &[]),
            false => draft.push(&text, &['\\']),
        }
    }

    pub(super) fn insert(&mut self, values: &[Word], quoted: bool, draft: &mut Draft) {
        let separators = (draft.splits && !quoted).then(|| Word::join(self.scope().variable("IFS").iter(), ""));
        match &separators {
            Some(it) if it.text.len() > MAX_SEPARATORS => return self.doubt(Marks::TOO_DEEP),
            Some(it) if !it.is_resolved() => self.doubt(Marks::NONE),
            _ => {}
        }
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                draft.text.push(BREAK);
            }
            let Some(separators) = &separators else {
                draft.quoted(&value.text, value.pattern);
                continue;
            };
            for (index, field) in value.text.split(|c| separators.text.contains(c)).enumerate() {
                if index > 0 && self.spend(32) {
                    draft.text.push(BREAK);
                }
                draft.push(field, &['\\', '{', '}', ',']);
            }
        }
    }

    pub(super) fn lookup(&mut self, name: &str) -> Vec<Word> {
        let position = name.parse::<usize>().ok().and_then(|it| it.checked_sub(1));
        let all = matches!(name, "@" | "*");
        let values = self.scope().variable(if all || position.is_some() { "@" } else { name });
        let chosen = match (all, values.get(position.unwrap_or(0))) {
            (true, _) => values.as_slice(),
            (false, Some(value)) => std::slice::from_ref(value),
            // An unresolved value may have been several.
            (false, None) if values.iter().any(|it| !it.is_resolved()) => &[Word::unknown()],
            (false, None) => &[Word::default()],
        };
        self.copy(chosen)
    }

    fn copy(&mut self, values: &[Word]) -> Vec<Word> {
        match self.spend(values.iter().map(|it| it.text.len() + 32).sum()) {
            true => values.to_vec(),
            false => Vec::new(),
        }
    }

    fn parameter(&mut self, parameter: &ast::ParameterExpansion, source: &Masked<'_>) -> Vec<Word> {
        let body = parameter.raw_body.slice(&source.text);
        if word::is_name(body) || matches!(body, "@" | "*") {
            return self.lookup(body);
        }
        if let Some(name) = body.strip_suffix("%/").filter(|it| word::is_name(it)) {
            let value = Word::join(&self.lookup(name), " ");
            return vec![value.with(value.text.strip_suffix('/').unwrap_or(&value.text))];
        }
        if let Some(name) = body.strip_suffix("[@]").or(body.strip_suffix("[*]")).filter(|it| word::is_name(it)) {
            return self.copy(&self.scope().variable(name));
        }
        if body.ends_with("@P") || body.starts_with([' ', '|', '\n']) {
            self.doubt(Marks::NONE);
        }
        if body.matches("${").count() > MAX_INNER_PARAMETERS && body.contains(['(', '`']) {
            self.doubt(Marks::TOO_DEEP);
        }
        self.substitutions_in(&source.reveal(body, None));
        let ParameterExpansionSyntax::Bourne(BourneParameterExpansion::Operation {
            reference, operator, operand, ..
        }) = &parameter.syntax
        else {
            return vec![if body.starts_with('#') { Word::new(format!("0{UNKNOWN}")) } else { Word::unknown() }];
        };
        let name = reference.name.as_str();
        let value = Word::join(&self.lookup(name), " ");
        let known = value.is_resolved() && reference.subscript.is_none();
        match **operator {
            ParameterOp::Error if known => vec![value],
            ParameterOp::UseDefault | ParameterOp::AssignDefault if known && !value.text.is_empty() => vec![value],
            ParameterOp::UseDefault | ParameterOp::AssignDefault => {
                // The agent's own environment is taken not to set it, but what the command set is unresolved.
                let default = operand.as_ref().map_or("", |it| it.slice(&source.text)).replace("$HOME", "~");
                let set = !known && self.scope().get(Kind::Variable, name).is_some();
                let plain = !set && !default.contains(['$', '`', '\\', '"', '\'']);
                let likely = Word::new(if plain { default } else { value.origin().into() });
                if matches!(**operator, ParameterOp::AssignDefault) {
                    self.assign(name, vec![likely.clone()]);
                }
                vec![likely]
            }
            _ => vec![Word::new(value.origin())],
        }
    }

    fn substitution(&mut self, body: &ast::StmtSeq, span: ast::Span, source: &Masked<'_>) -> Word {
        self.nested(body, span, source, &Word::default()).without_last_breaks()
    }

    /// Parses the body again by itself. Nested, the parser hides its errors and misplaces escapes.
    fn nested(&mut self, body: &ast::StmtSeq, span: ast::Span, source: &Masked<'_>, input: &Word) -> Word {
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

    /// `$((a) )` and `$((a);(b))` are subshells, which the parser takes for arithmetic.
    fn arithmetic_at(&mut self, span: ast::Span, source: &Masked<'_>) -> Word {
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
}

pub(super) fn slice<'a>(span: ast::Span, source: &'a Masked<'_>) -> &'a str {
    source.text.get(span.start.offset()..span.end.offset()).unwrap_or_default()
}

/// Removes the backslash before each of these characters, and joins continued lines.
fn unquote(text: &str, escaped: &str) -> String {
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

fn finish(draft: &str, fields: &mut Vec<Word>) {
    let mut field = Word::new(String::with_capacity(draft.len().min(128)));
    let mut present = false;
    let mut chars = draft.chars().chain([BREAK]);
    while let Some(c) = chars.next() {
        match c {
            BREAK if present => fields.push(std::mem::take(&mut field)),
            BREAK => {}
            '\\' => field.text.extend(chars.next().filter(|&it| it != BREAK)),
            _ => {
                field.pattern |= matches!(c, '*' | '?') || c == '[' && draft.len() > 1;
                field.text.push(c);
            }
        }
        present = c != BREAK;
    }
    fields.extend(present.then_some(field));
}
