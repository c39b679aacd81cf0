//! Borrowed JSON reading that keeps byte positions and repeated keys.
//!
//! A guard needs three things that a tree of values throws away: where each value lies, so that a rewrite leaves every
//! other byte alone; every spelling of a key, since clients disagree on which one wins; and strings left undecoded, so
//! that a file's contents cost one scan. Property tests hold this reader equal to `serde_json`.

mod block;
mod key;
mod nesting;
mod parse;
mod text;
mod value;

pub use key::same_key;
pub use nesting::Nesting;
pub use parse::{Document, Error, MAX_VALUES};
pub use text::unescape;
pub use value::{Ambiguous, Kind, Value};
