//! Collects a request's body.

use remit_json::Nesting;

use crate::{Fault, Head, Limits, budget::Lease, encoding::Coding};

#[derive(Debug)]
pub(crate) struct Upload {
    pub body: Vec<u8>,
    pub lease: Lease,
    /// The Content-Length, if there is one.
    pub length: Option<usize>,
    pub coding: Option<Coding>,
    nesting: Nesting,
}

impl Upload {
    pub fn new(head: Head, lease: Lease) -> Result<Self, Fault> {
        Ok(Self {
            body: Vec::new(),
            lease,
            length: head.length(),
            coding: Coding::of(head)?,
            nesting: Nesting::default(),
        })
    }

    /// Adds a chunk, and returns whether the body is now complete.
    ///
    /// It does not wait for the end of the stream: when trailers follow, no chunk is marked as the last, and the
    /// trailer callback cannot write a body.
    pub fn push(&mut self, chunk: Vec<u8>, end: bool, limits: &Limits) -> Result<bool, Fault> {
        let size = self.body.len() + chunk.len();
        limits.check_body(size.max(self.length.unwrap_or(0)))?;
        let complete = match self.length {
            _ if end => true,
            Some(length) => size >= length,
            None => self.coding.is_none() && self.nesting.close(&chunk).is_some(),
        };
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

    /// The complete body, decoded.
    pub fn decode(&mut self, limits: Limits) -> Result<Option<Vec<u8>>, Fault> {
        let Some(coding) = self.coding.filter(|_| !self.body.is_empty()) else { return Ok(None) };
        let decoded = coding.decode(&self.body, limits)?;
        self.lease.resize(self.body.capacity() + decoded.capacity())?;
        Ok(Some(decoded))
    }
}

/// Whether a byte may come before a body's content: white space, or part of a byte order mark.
pub(crate) fn is_lead(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | 0xef | 0xbb | 0xbf)
}

/// Whether a body that starts like this cannot be a JSON object or array, in any Unicode encoding.
pub(crate) fn is_not_json(start: &[u8]) -> bool {
    start.iter().find(|byte| !is_lead(**byte)).is_some_and(|byte| !matches!(byte, b'{' | b'[' | 0 | 0xfe | 0xff))
}
