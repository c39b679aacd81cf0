//! The console: it keeps the calls that wait for a human, signs what they approve, and serves their page.
//!
//! [`Console::start`] is the way in. `http` says who may do what, `store` holds every rule about requests and
//! envelopes, and `news` wakes whoever waits on them. `triage` ranks decision records, apart from all of that.

mod client;
mod database;
mod encoder;
mod failure;
mod http;
pub mod model;
mod news;
mod options;
mod secrets;
mod server;
mod store;
pub mod thresholds;
pub mod triage;
mod webhook;

pub use encoder::{Embedding, Scorer};
pub use options::{Clock, DEFAULT_ADDRESS, Options, TriageOptions, WebUrl};
pub use secrets::{Secret, Secrets, StateFolder};
pub use server::Console;
