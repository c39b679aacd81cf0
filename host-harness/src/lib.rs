//! A proxy-wasm host (ABI 0.2.1) that treats a module as Envoy does, without sockets, threads or real time.
//!
//! A test starts a [`Proxy`], opens a stream on one of its workers, sends [`Frame`]s in either [`Direction`] and reads
//! the [`Message`] that came out at the far side. Whatever would crash Envoy or corrupt a body there is a [`Fault`].

mod abi;
mod fault;
mod message;
mod plugin;
mod process;
mod proxy;
mod stream;
#[cfg(test)]
mod tests;
mod vm;
mod worker;

pub use fault::Fault;
pub use message::{Direction, End, Frame, Headers, Message};
pub use plugin::Plugin;
pub use process::{Level, LogLine, Properties, Settings};
pub use proxy::{Callout, Proxy, StreamId};
