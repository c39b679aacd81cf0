//! AWS's binary event stream: two lengths and a checksum, headers, a payload, and another checksum.

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use remit_json::Document;

use super::Frame;
use crate::{Fault, json::Fields};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;
const STRING: u8 = 7;
const MALFORMED: Fault = Fault::Unclear("an event stream frame is malformed");

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cutter {
    seen: usize,
    /// The frame's first four bytes, as far as they have come.
    length: u32,
}

impl Cutter {
    pub fn cut(&mut self, bytes: &[u8]) -> Option<usize> {
        for byte in bytes.iter().take(4usize.saturating_sub(self.seen)) {
            self.length = self.length << 8 | u32::from(*byte);
        }
        let missing = (self.length as usize).max(4) - self.seen;
        if self.seen + bytes.len() < 4 || bytes.len() < missing {
            self.seen += bytes.len();
            return None;
        }
        *self = Self::default();
        Some(missing)
    }
}

/// Checksums are the client's to verify: it rejects a frame that fails them.
pub(super) fn open(raw: &[u8]) -> Result<Frame<'_>, Fault> {
    let (&[a, b, c, d, e, f, g, h, ..], rest) = raw.split_first_chunk::<PRELUDE>().ok_or(Fault::CutOff)?;
    if u32::from_be_bytes([a, b, c, d]) as usize != raw.len() {
        return Err(Fault::CutOff);
    }
    let (rest, _) = rest.split_last_chunk::<CHECKSUM>().ok_or(MALFORMED)?;
    let (mut headers, data) = rest.split_at_checked(u32::from_be_bytes([e, f, g, h]) as usize).ok_or(MALFORMED)?;
    let mut name = None;
    while !headers.is_empty() {
        let (key, value) = header(&mut headers).ok_or(MALFORMED)?;
        if matches!(key, b":event-type" | b":exception-type") && name.replace(event_name(value)).is_some() {
            return Err(MALFORMED);
        }
    }
    Ok(Frame { raw, name, data: Cow::Borrowed(data), form: super::Form::Plain })
}

/// Nearly every frame of InvokeModel has this one name, which then needs no check.
fn event_name(bytes: &[u8]) -> Cow<'_, str> {
    if bytes == b"chunk" { Cow::Borrowed("chunk") } else { String::from_utf8_lossy(bytes) }
}

/// Opens an InvokeModel frame, whose payload is the model's own event in base64.
pub(super) fn unwrap(raw: &[u8]) -> Result<Frame<'_>, Fault> {
    let frame = open(raw)?;
    if !frame.is_named("chunk") {
        return Ok(Frame { data: Cow::Borrowed(b""), ..frame });
    }
    let data = decode_usual(&frame.data).map_or_else(|| decode(&frame.data), Ok)?;
    Ok(Frame { raw, name: None, data: Cow::Owned(data), form: super::Form::Wrapped })
}

fn decode(payload: &[u8]) -> Result<Vec<u8>, Fault> {
    let payload = Document::parse(payload, 4)?;
    let data = base64_simd::STANDARD.decode_to_vec(payload.root().text("bytes")?.unwrap_or_default().as_bytes());
    data.map_err(|_| Fault::Shape { field: "bytes", expected: "base64" })
}

/// Decodes a payload as Bedrock writes it, with or without padding in `p`. `None` for any other.
fn decode_usual(payload: &[u8]) -> Option<Vec<u8>> {
    let inner = payload.strip_prefix(br#"{"bytes":""#)?.strip_suffix(br#""}"#)?;
    let (encoded, rest) = inner.split_at(memchr::memchr(b'"', inner).unwrap_or(inner.len()));
    let padding = if rest.is_empty() { rest } else { rest.strip_prefix(br#"","p":""#)? };
    padding.iter().all(u8::is_ascii_alphanumeric).then(|| base64_simd::STANDARD.decode_to_vec(encoded).ok())?
}

pub(super) fn write(out: &mut Vec<u8>, name: &str, json: &str) {
    write_message(out, [(":event-type", name), (":message-type", "event")], json);
}

pub(super) fn wrap(out: &mut Vec<u8>, json: &str) {
    write(out, "chunk", &format!(r#"{{"bytes":"{}"}}"#, BASE64_STANDARD.encode(json)));
}

pub(crate) fn write_exception(out: &mut Vec<u8>, name: &str, json: &str) {
    write_message(out, [(":exception-type", name), (":message-type", "exception")], json);
}

fn write_message(out: &mut Vec<u8>, kind: [(&str, &str); 2], json: &str) {
    let mut headers = Vec::new();
    for (key, value) in kind.into_iter().chain([(":content-type", "application/json")]) {
        headers.push(key.len() as u8);
        headers.extend_from_slice(key.as_bytes());
        headers.push(STRING);
        headers.extend_from_slice(&(value.len() as u16).to_be_bytes());
        headers.extend_from_slice(value.as_bytes());
    }
    let start = out.len();
    let seal = |out: &mut Vec<u8>| out.extend(crc32fast::hash(out.get(start..).unwrap_or_default()).to_be_bytes());
    out.extend(((PRELUDE + headers.len() + json.len() + CHECKSUM) as u32).to_be_bytes());
    out.extend((headers.len() as u32).to_be_bytes());
    seal(out);
    out.append(&mut headers);
    out.extend_from_slice(json.as_bytes());
    seal(out);
}

fn header<'a>(headers: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let size = *headers.split_off_first()?;
    let key = headers.split_off(..usize::from(size))?;
    let size = match *headers.split_off_first()? {
        0 | 1 => 0,
        2 => 1,
        3 => 2,
        4 => 4,
        5 | 8 => 8,
        9 => 16,
        6 | STRING => usize::from(u16::from_be_bytes(headers.split_off(..2)?.try_into().ok()?)),
        _ => return None,
    };
    Some((key, headers.split_off(..size)?))
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{decode, decode_usual};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_short_cut_decodes_what_serde_json_reads(
            event in "[ -~]{0,80}",
            padding in "(\",\"p\":\"[a-z0-9]{0,20})?",
            flaw in r#"|||\\/|\\u0041|\\|"|","bytes":"QQ==|","BYTES":"|=| "#,
            place in any::<prop::sample::Index>(),
        ) {
            let mut inner = BASE64_STANDARD.encode(&event) + &padding;
            inner.insert_str(place.index(inner.len() + 1), &flaw);
            let payload = format!(r#"{{"bytes":"{inner}"}}"#);
            let usual = decode_usual(payload.as_bytes());
            prop_assert!(usual.is_some() || !flaw.is_empty());
            if let Some(usual) = usual {
                let plain: serde_json::Value = serde_json::from_str(&payload).unwrap();
                prop_assert_eq!(&usual, &BASE64_STANDARD.decode(plain["bytes"].as_str().unwrap()).unwrap());
                prop_assert_eq!(Ok(usual), decode(payload.as_bytes()));
            }
        }
    }
}
