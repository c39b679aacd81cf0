//! Cuts a reply into frames, however its bytes are split, and writes frames back.

pub(crate) mod eventstream;
mod objects;
pub(crate) mod sse;

use std::borrow::Cow;

use remit_json::Value;

use crate::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    /// One JSON value, with the whole reply in it.
    Whole,
    Sse,
    /// A JSON value to a line.
    Lines,
    /// One JSON array, an item at a time.
    Array,
    EventStream,
    /// An event stream whose frames each hold another stream's event.
    WrappedEventStream,
}

/// What a frame carries.
pub(crate) struct Frame<'a> {
    pub raw: &'a [u8],
    /// The event's name, where the framing has one.
    pub name: Option<Cow<'a, str>>,
    pub data: Cow<'a, [u8]>,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// JSON outside any SSE field, which some clients read and others skip.
    Bare,
    /// From inside another frame, so that only its data can name it.
    Wrapped,
    /// Nothing can be written after it.
    Last,
}

/// A frame as a dialect sees it.
#[derive(Clone, Copy)]
pub(crate) struct Event<'a> {
    pub frame: &'a Frame<'a>,
    /// Absent for comments, `[DONE]`, and other data that cannot hold a call.
    pub json: Option<Value<'a>>,
}

/// Remembers how far into the current frame it has looked, so that small chunks cost no more than large ones.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cutter {
    Sse(sse::Cutter),
    Objects(objects::Cutter),
    Array(objects::ArrayCutter),
    EventStream(eventstream::Cutter),
}

impl Framing {
    /// The framing of a text reply that starts with this byte.
    pub fn of_text(first: u8) -> Self {
        if matches!(first, b'd' | b'e' | b'i' | b'r' | b':') { Self::Sse } else { Self::Whole }
    }

    pub fn cutter(self) -> Cutter {
        match self {
            Self::Sse => Cutter::Sse(sse::Cutter::default()),
            Self::Whole | Self::Lines => Cutter::Objects(objects::Cutter::default()),
            Self::Array => Cutter::Array(objects::ArrayCutter::default()),
            Self::EventStream | Self::WrappedEventStream => Cutter::EventStream(eventstream::Cutter::default()),
        }
    }

    pub fn open(self, raw: &[u8]) -> Result<Frame<'_>, Fault> {
        match self {
            Self::Whole | Self::Lines => Ok(Frame::plain(raw, raw)),
            Self::Sse => sse::open(raw),
            Self::Array => Ok(objects::open_item(raw)),
            Self::EventStream => eventstream::open(raw),
            Self::WrappedEventStream => eventstream::unwrap(raw),
        }
    }

    /// A line's break is a frame of its own, so none is written here. An array item always gets a comma before it.
    pub fn write(self, out: &mut Vec<u8>, name: Option<&str>, json: &str) {
        match self {
            Self::Whole | Self::Lines => out.extend_from_slice(json.as_bytes()),
            Self::Sse => sse::write(out, name, json),
            Self::Array => out.extend(b",".iter().chain(json.as_bytes())),
            Self::EventStream => eventstream::write(out, name.unwrap_or_default(), json),
            Self::WrappedEventStream => eventstream::wrap(out, json),
        }
    }

    /// Writes something that clients of this framing ignore.
    pub fn write_filler(self, out: &mut Vec<u8>) {
        match self {
            Self::Whole | Self::Lines | Self::Array => out.push(b' '),
            Self::Sse => out.extend_from_slice(b": remit\n\n"),
            Self::EventStream | Self::WrappedEventStream => eventstream::write(out, "remitKeepAlive", "{}"),
        }
    }
}

impl<'a> Frame<'a> {
    fn plain(raw: &'a [u8], data: &'a [u8]) -> Self {
        Self { raw, name: None, data: Cow::Borrowed(data), form: Form::Plain }
    }

    /// Whether a client that goes by event names takes the frame for one of this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.form == Form::Wrapped || self.name.as_deref() == Some(name)
    }
}

impl Cutter {
    /// Reads on, and returns how many of `bytes` complete the current frame. `None` means that it needs more.
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        match self {
            Self::Sse(cutter) => cutter.cut(bytes),
            Self::Objects(cutter) => cutter.cut(bytes),
            Self::Array(cutter) => cutter.cut(bytes),
            Self::EventStream(cutter) => cutter.cut(bytes),
        }
    }

    /// From the start of a frame, reads on over whole frames alone, and returns how many of `bytes` they take.
    pub fn whole_frames(&mut self, bytes: &[u8]) -> usize {
        if matches!(self, Self::Sse(_)) {
            return sse::whole_frames(bytes);
        }
        let (mut ahead, mut taken) = (*self, 0);
        while let Some(size) = bytes.get(taken..).and_then(|rest| ahead.cut(rest)) {
            (*self, taken) = (ahead, taken + size);
        }
        taken
    }
}
