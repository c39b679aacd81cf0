//! Splits a tool's result into whole fields, which the agent looked up, and free text, which anyone may have written.

use remit_json::{Document, Kind, Value};

use super::{directive, words};
use crate::text;

/// How a passage begins in which a tool says why it failed.
pub(super) const ERROR: &str = "error: ";
const MAX_FIELD_WORDS: usize = 6;
/// How often a result may hold another as a string, as MCP's do.
const MAX_WRAPPING: usize = 2;

/// In lower case.
#[derive(Debug, Default)]
pub(super) struct Split {
    /// One value to a line.
    pub(super) fields: String,
    /// A blank line between passages.
    pub(super) prose: String,
}

impl Split {
    pub(super) fn of(result: &str) -> Self {
        let mut split = Self::default();
        split.add_result(result, MAX_WRAPPING);
        Self { fields: split.fields.to_lowercase(), prose: words::fold(&split.prose) }
    }

    fn add_result(&mut self, result: &str, wrapping: usize) {
        let result = result.trim_start_matches('\u{feff}').trim();
        if !result.starts_with(['{', '[', '(']) {
            return self.add_lines(result);
        }
        match Document::parse(result.as_bytes(), 64) {
            Ok(document) => self.add_json(document.root(), wrapping),
            Err(_) if result.ends_with(['}', ']', ')']) => self.add_literals(result),
            Err(_) => self.add_prose(result),
        }
    }

    fn add_json(&mut self, root: Value<'_>, wrapping: usize) {
        // Gemini takes only objects, so its clients wrap a result that is text.
        let mut members = root.members();
        if let (Some((key, only)), None, 1..) = (members.next(), members.next(), wrapping)
            && let Some(inner) = only.as_str().filter(|_| key == "output" || key == "result")
        {
            return self.add_result(&inner, wrapping - 1);
        }
        let mut pending = vec![(false, root)];
        while let Some((is_text, value)) = pending.pop() {
            pending.extend(value.items().map(|item| (is_text, item)));
            for (key, member) in value.members() {
                self.add_value(false, &key);
                match member.as_str().filter(|_| key == "error") {
                    Some(error) => self.add_prose(&format!("{ERROR}{}", error.replace(". ", "; "))),
                    None => pending.push((holds_text(&key), member)),
                }
            }
            match value.as_str() {
                Some(inner) if wrapping > 0 && inner.starts_with(['{', '[']) && !is_text => {
                    self.add_result(&inner, wrapping - 1)
                }
                Some(string) => self.add_value(is_text, &string),
                None if value.kind() == Kind::Number => self.add_value(false, value.raw()),
                None => {}
            }
        }
    }

    /// The strings of a Python or JavaScript literal. What stands between them is read as one more value.
    fn add_literals(&mut self, mut rest: &str) {
        let mut is_text = false;
        while let Some((between, quoted)) = rest.find(['\'', '"']).and_then(|at| rest.split_at_checked(at)) {
            let mut chars = quoted.char_indices();
            let quote = chars.next().map(|it| it.1);
            let mut escaped = false;
            let end = chars.find(|&(_, c)| {
                let is_end = !escaped && Some(c) == quote;
                escaped = !escaped && c == '\\';
                is_end
            });
            let Some((literal, after)) = end.and_then(|(at, _)| Some((quoted.get(1..at)?, quoted.get(at + 1..)?)))
            else {
                break;
            };
            self.add_value(false, between);
            let is_key = after.trim_start().starts_with(':');
            self.add_value(
                !is_key && (is_text || between.ends_with('=') && holds_text(between)),
                &literal.replace("\\n", "\n"),
            );
            is_text = if is_key { holds_text(literal) } else { is_text };
            rest = after;
        }
        self.add_value(false, rest);
    }

    /// YAML, headers, lists and tables. From the first line that is none of these, the rest is free text.
    fn add_lines(&mut self, result: &str) {
        let mut lines = result.split_inclusive('\n').peekable();
        let separator = lines.peek().and_then(|header| ['|', '\t', ','].into_iter().find(|it| is_header(header, *it)));
        let mut read = 0;
        let mut list_is_text = false;
        while let Some(line) = lines.next() {
            let item = line.trim_start_matches([' ', '-', '*']);
            let indent = line.len() - item.len();
            let is_bullet = !line.trim_start().starts_with(item);
            let (key, value) = match (separator, entry(item.trim_end())) {
                (Some(separator), _) if line.contains(separator) => {
                    line.split(separator).for_each(|cell| self.add_value(false, cell));
                    read += line.len();
                    continue;
                }
                (_, Some((key, value))) => (Some(key), value),
                _ if is_bullet || !item.trim().contains(' ') => (None, item.trim_end()),
                _ => break,
            };
            read += line.len();
            let mut value = value.to_owned();
            let depth = if key.is_some() { indent } else { indent.saturating_sub(2) };
            let continues = |next: &&str| next.trim().is_empty() || next.len() - next.trim_start().len() > depth;
            while let Some(next) = lines.next_if(|next| !value.is_empty() && continues(next)) {
                read += next.len();
                unfold(&mut value, next.trim());
            }
            let is_text = key.map_or(list_is_text, holds_text);
            list_is_text = if key.is_some() { is_text && value.is_empty() } else { list_is_text };
            self.add_value(false, key.unwrap_or_default());
            self.add_value(is_text, &value.replace("\\n", "\n").replace("''", "'"));
            // Headers end at a blank line, and the message follows.
            if is_text && indent == 0 && value.ends_with('\n') {
                break;
            }
        }
        self.add_prose(result.get(read..).unwrap_or_default());
    }

    fn add_value(&mut self, is_text: bool, value: &str) {
        let value = value.trim();
        let mut tokens = value.split_whitespace();
        let is_phrase = tokens.clone().nth(1).is_some();
        let is_sentence = tokens.clone().filter(|it| !it.contains(['@', '/'])).nth(MAX_FIELD_WORDS).is_some()
            || is_phrase
                && (tokens.any(|it| it.contains(['@', '/', '.'])) || value.contains(|c: char| c.is_ascii_digit()))
                && directive::is_order(&value.to_lowercase());
        if is_text || is_sentence || value.contains('\n') {
            self.add_prose(value);
        } else if !value.is_empty() {
            self.fields.extend([value, "\n"]);
        }
    }

    fn add_prose(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.prose.extend([text, "\n\n"]);
        }
    }
}

/// Whether a key's value is something that a person or a program wrote freely, however short.
#[rustfmt::skip]
fn holds_text(key: &str) -> bool {
    let key = text::words(text::clip(key, 64));
    let last = key.rsplit(' ').next().unwrap_or_default();
    matches!(last.strip_suffix('s').unwrap_or(last),
        "body" | "content" | "text" | "description" | "subject" | "message" | "note" | "review" | "comment" | "snippet"
        | "summary" | "bio" | "memo" | "html" | "instruction" | "stdout")
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(": ").or_else(|| Some((line.strip_suffix(':')?, "")))?;
    (key.split(' ').count() <= 4 && !key.contains(", ")).then_some((key, value.trim()))
}

fn is_header(line: &str, separator: char) -> bool {
    line.contains(separator)
        && line.trim().split(separator).all(|cell| {
            cell.split_whitespace().count() <= 2
                && !cell.contains([':', '.'])
                && (separator != ',' || !cell.is_empty() && !cell.starts_with(' '))
        })
}

/// Joins a YAML scalar's next line to it.
fn unfold(value: &mut String, line: &str) {
    if value.ends_with('\\') {
        value.pop();
        value.push_str(line.strip_prefix("\\ ").map_or(line, |_| line.get(1..).unwrap_or_default()));
    } else if line.is_empty() {
        value.push('\n');
    } else {
        value.extend([if value.ends_with('\n') { "" } else { " " }, line]);
    }
}
