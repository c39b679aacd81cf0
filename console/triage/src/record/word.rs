//! Names that are safe in a tag, a query and a sentence.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_WORD_BYTES: usize = 64;

/// A name from one of the filter's lists: ASCII letters, digits, `_` and `-`. A newer filter may know more of them.
#[derive(Clone, Debug, Default, Deserialize, Eq, Hash, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(try_from = "String")]
pub struct Word(String);

impl Word {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Word {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let fits = (1..=MAX_WORD_BYTES).contains(&text.len());
        if is_plain && fits { Ok(Self(text)) } else { Err("expected a name of letters, digits, _ and -") }
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.0 == other
    }
}

impl fmt::Display for Word {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
