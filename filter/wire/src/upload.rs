//! Collects a request's body.

use crate::{Fault, Limits, budget::Lease, nesting::Nesting};

#[derive(Debug)]
pub(crate) struct Upload {
    pub body: Vec<u8>,
    pub lease: Lease,
    /// The Content-Length, if there is one.
    length: Option<usize>,
    nesting: Nesting,
}

impl Upload {
    pub fn new(length: Option<usize>, lease: Lease) -> Self {
        Self { body: Vec::new(), lease, length, nesting: Nesting::default() }
    }

    /// Adds a chunk, and returns whether the body is now complete.
    ///
    /// It does not wait for the end of the stream: when trailers follow, no chunk is marked as the last, and the
    /// trailer callback cannot write a body.
    pub fn push(&mut self, chunk: Vec<u8>, end: bool, limits: &Limits) -> Result<bool, Fault> {
        let size = self.body.len() + chunk.len();
        limits.check_body(size)?;
        let complete = end || self.length.map_or_else(|| self.nesting.close(&chunk).is_some(), |length| size >= length);
        if self.body.is_empty() {
            self.lease.resize(size)?;
            self.body = chunk;
            return Ok(complete);
        }
        if size > self.body.capacity() {
            let capacity = size.saturating_mul(2).min(self.length.unwrap_or(limits.request_bytes)).max(size);
            self.lease.resize(capacity)?;
            self.body.reserve_exact(capacity - self.body.len());
        }
        self.body.extend_from_slice(&chunk);
        Ok(complete)
    }
}

/// Whether a byte may come before a body's content: white space, or part of a byte order mark.
pub(crate) fn is_lead(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0xef | 0xbb | 0xbf)
}
