//! Server-sent events, with any of the three line endings.

use std::borrow::Cow;

use super::{Form, Frame};
use crate::Fault;

/// A frame runs to the end of its first blank line.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Cutter {
    #[default]
    LineStart,
    InLine,
    AfterCr,
    AfterCrLf,
    /// The blank line has begun with CR, and since the line before ended in CRLF, its LF is worth waiting for.
    Closing,
}

impl Cutter {
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        let end = loop {
            if matches!(self, Self::InLine) {
                at += memchr::memchr2(b'\n', b'\r', bytes.get(at..)?)?;
            }
            *self = match (*self, *bytes.get(at)?) {
                (Self::Closing, byte) => break at + usize::from(byte == b'\n'),
                (Self::InLine, b'\n') => Self::LineStart,
                (Self::InLine, _) => Self::AfterCr,
                (Self::AfterCr, b'\n') => Self::AfterCrLf,
                (Self::AfterCrLf, b'\r') => Self::Closing,
                (_, b'\n' | b'\r') => break at + 1,
                _ => Self::InLine,
            };
            at += 1;
        };
        *self = Self::LineStart;
        Some(end)
    }
}

/// How many leading bytes are certainly whole frames, as told from their end alone.
pub(crate) fn whole_frames(bytes: &[u8]) -> usize {
    let ends_frame = |at: &usize| matches!(bytes.get(..*at), Some([.., b'\n'] | [.., b'\r', b'\n', b'\r']));
    memchr::memrchr_iter(b'\n', bytes).find(ends_frame).map_or(0, |at| at + 1)
}

pub(super) fn open(raw: &[u8]) -> Result<Frame<'_>, Fault> {
    let (mut name, mut data, mut bare) = (None, None::<Cow<[u8]>>, false);
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', b'\r', raw).chain([raw.len()]) {
        let line = raw.get(start..end).unwrap_or_default();
        start = end + 1;
        let (field, value) = line.split_at(line.iter().position(|&byte| byte == b':').unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.get(1..)).unwrap_or_default();
        match (field, &mut data) {
            (b"data", None) => data = Some(Cow::Borrowed(value)),
            (b"data", Some(data)) => data.to_mut().extend([b'\n'].iter().chain(value)),
            (b"event", _) => name = Some(String::from_utf8_lossy(value)),
            _ => bare |= !field.is_empty() && line.iter().any(|byte| matches!(byte, b'{' | b'"')),
        }
    }
    match data {
        Some(_) if bare => Err(Fault::Unclear("an event mixes data lines with JSON outside them")),
        None if bare => Ok(Frame { raw, name, data: Cow::Borrowed(raw), form: Form::Bare }),
        data => Ok(Frame { raw, name, data: data.unwrap_or_default(), form: Form::Plain }),
    }
}

pub(super) fn write(out: &mut Vec<u8>, name: Option<&str>, json: &str) {
    if let Some(name) = name {
        out.extend_from_slice(["event: ", name, "\n"].concat().as_bytes());
    }
    out.extend_from_slice(b"data: ");
    // In valid JSON a line break is only ever white space.
    out.extend(json.bytes().filter(|byte| !matches!(byte, b'\n' | b'\r')));
    out.extend_from_slice(b"\n\n");
}
