//! The means to take back the reading of one frame.

use super::body::Body;
use crate::wait::Tape;

/// A dialect's state when nothing was held, and the frames that it has read since.
pub(super) struct Rewind {
    /// `None` once those frames are more than could be held.
    start: Option<Body>,
    bytes: Vec<u8>,
    sizes: Vec<usize>,
    limit: usize,
}

impl Rewind {
    pub fn new(hold_bytes: usize) -> Self {
        Self { start: None, bytes: Vec::new(), sizes: Vec::new(), limit: hold_bytes.saturating_mul(2) }
    }

    /// Gets ready for a frame. The state is copied only once the frames outweigh it, which keeps the cost linear.
    pub fn prepare(&mut self, body: &Body, holds_nothing: bool, frame_size: usize, tape: &Tape) {
        if holds_nothing && (self.start.is_none() || self.bytes.len() >= body.size()) {
            self.bytes.clear();
            self.sizes.clear();
            self.start = (body.size() + frame_size <= self.limit).then(|| body.clone());
            tape.cut(self.start.is_some());
        } else if self.start.is_some() && self.bytes.len() + frame_size > self.limit {
            (self.start, self.bytes, self.sizes) = Default::default();
            tape.cut(false);
        }
    }

    pub fn add(&mut self, frame: &[u8]) {
        if self.start.is_some() {
            self.bytes.extend_from_slice(frame);
            self.sizes.push(frame.len());
        }
    }

    pub fn start(&self) -> Option<Body> {
        self.start.clone()
    }

    pub fn frames(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = self.bytes.as_slice();
        self.sizes.iter().map_while(move |size| rest.split_off(..*size))
    }

    pub fn size(&self) -> usize {
        self.bytes.capacity() + self.sizes.capacity() * size_of::<usize>() + self.start.as_ref().map_or(0, Body::size)
    }
}
