//! Ranks decision records for a reviewer. It decides nothing about a call, and knows no clock or I/O.

pub mod record;

pub use record::Record;
