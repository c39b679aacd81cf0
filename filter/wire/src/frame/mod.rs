//! Cuts a reply into frames, however its bytes are split, and writes frames back.

mod objects;
mod sse;

use std::borrow::Cow;

use remit_json::Value;

use crate::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    Sse,
    /// One JSON value, with the whole reply in it.
    Whole,
}

/// What a frame carries.
pub(crate) struct Frame<'a> {
    pub raw: &'a [u8],
    /// The event's name, where the framing has one.
    pub name: Option<Cow<'a, str>>,
    pub data: Cow<'a, [u8]>,
    /// The data came in a form that some clients skip.
    pub bare: bool,
}

/// A frame as a dialect sees it.
#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    pub frame: &'a Frame<'a>,
    /// Absent for comments, `[DONE]`, and other data that cannot hold a call.
    pub json: Option<Value<'a>>,
}

/// Remembers how far into the current frame it has looked, so that small chunks cost no more than large ones.
#[derive(Debug)]
pub(crate) enum Cutter {
    Sse(sse::Cutter),
    Objects(objects::Cutter),
}

impl Framing {
    pub fn cutter(self) -> Cutter {
        match self {
            Self::Sse => Cutter::Sse(sse::Cutter::default()),
            Self::Whole => Cutter::Objects(objects::Cutter::default()),
        }
    }

    pub fn open(self, raw: &[u8]) -> Result<Frame<'_>, Fault> {
        match self {
            Self::Sse => sse::open(raw),
            Self::Whole => Ok(Frame { raw, name: None, data: Cow::Borrowed(raw), bare: false }),
        }
    }

    pub fn write(self, out: &mut Vec<u8>, name: Option<&str>, json: &str) {
        match self {
            Self::Sse => sse::write(out, name, json),
            Self::Whole => out.extend_from_slice(json.as_bytes()),
        }
    }

    /// How many leading bytes are certainly whole frames, where that can be told from their end alone.
    pub fn whole_frames(self, bytes: &[u8]) -> usize {
        match self {
            Self::Sse => sse::whole_frames(bytes),
            Self::Whole => 0,
        }
    }
}

impl Cutter {
    /// Reads on, and returns how many of `bytes` complete the current frame. `None` means that it needs more.
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Sse(cutter) => cutter.cut(bytes),
            Self::Objects(cutter) => cutter.cut(bytes),
        }
    }
}
