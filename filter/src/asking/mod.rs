//! Everything that waits on a callout: asks to the console, its envelopes, and the coherence check.
//!
//! A callout made by a stream dies with it, and an ask must outlive its stream. So streams only leave errands at the
//! [`Desk`]. The root context runs them, and wakes a stream when its errand has news.

mod callout;
mod desk;
mod envelopes;
mod errand;
mod passes;
mod pending;

pub use callout::read_answer;
pub use desk::Desk;
pub use envelopes::Shelf;
pub use pending::{Pending, Subject};
