//! Judges a tool call against signed intent. Knows no wire format, clock or I/O.
//!
//! [`Policy::judge`] is the way in: [`action`] says what a call does, [`descriptor`] finds what
//! the caller's [`identity`] may do, [`drift`] compares the two, the [`floor`] refuses what
//! nobody may do, [`scope`] asks about what the human did not license, [`dynamic`] grades
//! the calls of agents that opt in, an [`approval`] can lift an ask, and a [`Decision`] comes out.

pub mod action;
pub mod approval;
pub mod classes;
mod decision;
pub mod descriptor;
pub mod drift;
pub mod dynamic;
pub mod floor;
mod glob;
pub mod identity;
mod jws;
mod policy;
pub mod scope;
pub mod session;
mod text;
pub mod trace;
pub mod typed;

pub use decision::{Decision, Reason, Stage, Verb};
pub use identity::Identity;
pub use policy::{Call, Facts, Health, Mode, Policy};
