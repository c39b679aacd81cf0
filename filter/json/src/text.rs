//! JSON strings: finding where one ends, and decoding it.

use std::borrow::Cow;

use wide::u8x16;

use crate::{
    Error,
    block::{BLOCK, Block, is},
};

/// Checks the string whose first content byte is at `at`, and returns the position after its closing quote.
#[inline]
pub(crate) fn end(bytes: &[u8], at: usize) -> Result<usize, Error> {
    // Most strings are short and have no escape.
    if let Some(start) = bytes.get(at..).and_then(<[u8]>::first_chunk) {
        let start = u8x16::from_array(*start);
        let quotes = is(start, b'"');
        let first = (quotes | is(start, b'\\') | is_control(start)).to_bitmask().trailing_zeros();
        if quotes.to_bitmask().checked_shr(first).is_some_and(|rest| rest & 1 == 1) {
            return Ok(at + first as usize + 1);
        }
    }
    end_of_long(bytes, at)
}

/// Takes a block at a time, one bit a byte. Source code has an escape every few bytes, too many to branch on each.
fn end_of_long(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    let mut starts_escaped = false;
    loop {
        let rest = bytes.get(at..).unwrap_or_default();
        // The padding is control bytes, which stop the scan.
        let block = Block::of(rest);
        let escaped = block.escaped(&mut starts_escaped);
        let ends = block.bits(|lanes| is(lanes, b'"') | is_control(lanes));
        let usual = block.bits(|lanes| is(lanes, b'"') | is(lanes, b'\\') | is(lanes, b'n') | is(lanes, b't'));
        let mut stops = (ends & !escaped) | (escaped & !usual);
        while stops != 0 {
            let offset = stops.trailing_zeros() as usize;
            match (escaped >> offset & 1 == 1, rest.get(offset..).unwrap_or_default()) {
                (false, [b'"', ..]) => return Ok(at + offset + 1),
                (true, [b'/' | b'b' | b'f' | b'r', ..]) => {}
                (true, [b'u', digits @ ..]) if digits.iter().take(4).all(u8::is_ascii_hexdigit) => {}
                (_, []) => return Err(Error::CutOff),
                _ => return Err(Error::Malformed(at + offset)),
            }
            stops &= stops - 1;
        }
        at += BLOCK;
    }
}

#[inline]
fn is_control(lanes: u8x16) -> u8x16 {
    lanes.min(u8x16::splat(0x1f)).simd_eq(lanes)
}

/// Decodes what [`crate::Value::as_escaped`] returns, or several such pieces joined.
/// Half a surrogate pair becomes U+FFFD.
pub fn unescape(rest: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\\', rest.as_bytes()).is_none() { Cow::Borrowed(rest) } else { Cow::Owned(decode(rest)) }
}

#[inline(never)]
fn decode(mut rest: &str) -> String {
    let mut decoded = String::with_capacity(rest.len());
    while let Some((plain, escaped)) = memchr::memchr(b'\\', rest.as_bytes()).and_then(|at| rest.split_at_checked(at)) {
        decoded.push_str(plain);
        rest = escaped;
        if escaped.starts_with("\\u") {
            let units = std::iter::from_fn(|| {
                let (digits, after) = rest.strip_prefix("\\u")?.split_at_checked(4)?;
                rest = after;
                u16::from_str_radix(digits, 16).ok()
            });
            decoded.extend(char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)));
        } else {
            decoded.extend(escaped.as_bytes().get(1).map(|letter| match letter {
                b'b' => '\u{8}',
                b'f' => '\u{c}',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                &itself => char::from(itself),
            }));
            rest = escaped.get(2..).unwrap_or_default();
        }
    }
    decoded.push_str(rest);
    decoded
}
