//! Finds where a JSON object or array ends while it is still arriving. It checks nothing else.

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Nesting {
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Place {
    #[default]
    Between,
    InString,
    AfterBackslash,
}

impl Nesting {
    /// Reads on, and returns how many of `bytes` it took to close the outermost bracket.
    pub fn close(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            if self.place == Place::InString {
                at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
            }
            let byte = *bytes.get(at)?;
            at += 1;
            match (self.place, byte) {
                (Place::AfterBackslash, _) | (Place::Between, b'"') => self.place = Place::InString,
                (Place::InString, b'"') => self.place = Place::Between,
                (Place::InString, _) => self.place = Place::AfterBackslash,
                (Place::Between, b'{' | b'[') => self.depth += 1,
                (Place::Between, b'}' | b']') => {
                    self.depth = self.depth.saturating_sub(1);
                    if self.depth == 0 {
                        return Some(at);
                    }
                }
                (Place::Between, _) => {}
            }
        }
    }
}
