//! Frames that are bare JSON values: one alone, one to a line, or the items of an array.

use std::borrow::Cow;

use remit_json::Nesting;

use super::{Form, Frame};

/// A frame is one bracketed value, or one byte of the white space between two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cutter(Option<Nesting>);

impl Cutter {
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        if self.0.is_none() && bytes.first()?.is_ascii_whitespace() {
            return Some(1);
        }
        let end = self.0.get_or_insert_default().close(bytes)?;
        self.0 = None;
        Some(end)
    }
}

/// A frame is the opening bracket, an item with the comma before it, or the closing bracket.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ArrayCutter {
    opened: bool,
    items: Cutter,
}

impl ArrayCutter {
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        if !self.opened && !bytes.is_empty() {
            self.opened = true;
            return Some(1);
        }
        self.items.cut(bytes)
    }
}

pub(super) fn open_item(raw: &[u8]) -> Frame<'_> {
    match raw.strip_prefix(b",").unwrap_or(raw) {
        b"[" => Frame::plain(raw, b""),
        b"]" => Frame { raw, name: None, data: Cow::Borrowed(b""), form: Form::Last },
        item => Frame::plain(raw, item),
    }
}
