//! A request's or reply's headers.

/// Names are in lower case, as Envoy gives them, with pseudo-headers such as `:path` among them.
#[derive(Clone, Copy, Debug)]
pub struct Head<'a>(pub &'a [(String, Vec<u8>)]);

impl<'a> Head<'a> {
    /// Every value of a header.
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_slice())
    }

    /// A header's first value, or nothing if it is absent or not text.
    pub(crate) fn text(self, name: &str) -> &'a str {
        self.all(name).next().and_then(|value| str::from_utf8(value).ok()).unwrap_or_default().trim_ascii()
    }

    /// Whether any value of a header holds `word`, in any letter case.
    pub(crate) fn mentions(self, name: &str, word: &str) -> bool {
        let is_word = |part: &[u8]| part.iter().zip(word.bytes()).all(|(a, b)| a.eq_ignore_ascii_case(&b));
        self.all(name).any(|value| value.windows(word.len()).any(is_word))
    }

    pub(crate) fn length(self) -> Option<usize> {
        self.text("content-length").parse::<u64>().ok().map(|length| length.try_into().unwrap_or(usize::MAX))
    }
}
