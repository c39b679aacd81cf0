//! Ranks decision records for a reviewer. It decides nothing about a call, and knows no clock or I/O.
//!
//! [`lines`] finds a [`Record`] in a log, [`history`] gives it [`Signal`]s, [`severity`] weighs those with what the
//! filter found, [`finding`] puts it in the queue, and [`words`] says why. [`licence`] scores a call against
//! its goal; it and [`calibrate`] learn from a reviewer's marks.

pub mod calibrate;
mod feature;
pub mod finding;
pub mod history;
pub mod learn;
pub mod licence;
pub mod lines;
pub mod record;
pub mod severity;
mod signal;
pub mod words;

pub use record::Record;
pub use signal::Signal;
