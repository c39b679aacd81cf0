//! What `remit run` does around the agent.

mod asks;
pub mod child;
mod guard;
pub mod registry;
mod screen;
pub mod standing;
mod tally;
mod triage;
mod watch;

pub use self::guard::{Guard, Options};
pub use self::screen::Screen;
pub use self::watch::Watch;
