//! Puts single calls to the built module, as fast as the harness can.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use remit_host_harness::{Direction, Frame, Properties, Proxy, Settings};
use serde_json::Value;

use crate::dialect::Call;
use crate::{mcp, plugin};

/// The module under an empty config, where only the floor judges.
pub struct Stopwatch(Proxy);

impl Stopwatch {
    pub fn start() -> Result<Self> {
        Ok(Self(Proxy::start(plugin()?, Settings::default(), b"{}")?))
    }

    /// Sends the call to an MCP server, and gives its record. The time runs from the body's arrival until it has been
    /// forwarded or refused, and includes reading the JSON, the record, the metrics and the harness's own work.
    pub fn judge(&mut self, call: &Call) -> Result<(Value, Duration)> {
        let request = mcp::call(call);
        let headers = Frame::Headers { headers: request.body.framed(&request.headers), end: false };
        let body = Frame::Data { bytes: request.body.bytes(), end: true };
        let stream = self.0.open(0, Properties::default())?;
        self.0.send(stream, Direction::Request, headers)?;
        let start = Instant::now();
        self.0.send(stream, Direction::Request, body)?;
        let time = start.elapsed();
        let state = self.0.close(stream)?;
        let [record] = serde_json::from_slice(state.get("wasm.remit").context("the call has no record")?)?;
        Ok((record, time))
    }
}
