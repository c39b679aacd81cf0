//! A word under expansion, and the fields that it is split into.

use super::Shell;
use super::word::Word;
use crate::action::Marks;

/// In a draft, ends a field. After a backslash it stands for empty quotes.
pub(super) const BREAK: char = '\0';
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

    pub(super) fn push(&mut self, text: &str, special: &[char]) {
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
    pub(super) fn add_fields(&mut self, draft: Draft, fields: &mut Vec<Word>) {
        match !draft.text.contains('{') {
            true => finish(&draft.text, fields),
            false => self.braces(draft.text).iter().for_each(|it| finish(it, fields)),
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
