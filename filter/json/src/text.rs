//! JSON strings: finding where one ends, and decoding it.

use std::borrow::Cow;

use wide::u8x16;

use crate::Error;

/// Checks the string whose first content byte is at `at`, and returns the position after its closing quote.
#[inline]
pub(crate) fn end(bytes: &[u8], mut at: usize) -> Result<usize, Error> {
    loop {
        at = next_special(bytes, at);
        at += match bytes.get(at..).unwrap_or_default() {
            [b'"', ..] => return Ok(at + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [b'\\', b'u', rest @ ..] if rest.iter().take(4).all(u8::is_ascii_hexdigit) => 6,
            [] | [b'\\'] => return Err(Error::CutOff),
            _ => return Err(Error::Malformed(at)),
        };
    }
}

/// The position of the next quote, backslash or control byte, or one past the end.
#[inline]
fn next_special(bytes: &[u8], mut at: usize) -> usize {
    while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk::<16>) {
        let block = u8x16::from_array(*block);
        let special = block.simd_eq(u8x16::splat(b'"'))
            | block.simd_eq(u8x16::splat(b'\\'))
            | block.min(u8x16::splat(0x1f)).simd_eq(block);
        match special.to_bitmask() {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    while bytes.get(at).is_some_and(|byte| !matches!(byte, b'"' | b'\\' | ..=0x1f)) {
        at += 1;
    }
    at
}

/// Decodes what [`crate::Value::as_escaped`] returns, or several such pieces joined.
/// Half a surrogate pair becomes U+FFFD.
pub fn unescape(mut rest: &str) -> Cow<'_, str> {
    if memchr::memchr(b'\\', rest.as_bytes()).is_none() {
        return Cow::Borrowed(rest);
    }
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
    Cow::Owned(decoded)
}
