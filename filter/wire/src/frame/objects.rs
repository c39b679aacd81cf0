//! Frames that are bare JSON values.

use crate::nesting::Nesting;

/// A frame is one bracketed value, or one byte of the white space between two.
#[derive(Debug, Default)]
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
