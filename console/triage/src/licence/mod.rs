//! The licensing score: how well a goal licenses an action.
//!
//! An encoder, which is not in this crate, embeds the goal and the [`action_text`]. A [`Head`] scores the two.

mod fit;
mod head;
#[cfg(test)]
mod tests;
mod text;

pub use fit::{Example, fit};
pub use head::{Encoder, Head, HeadError, dot};
pub use text::{action_text, goal_text};
