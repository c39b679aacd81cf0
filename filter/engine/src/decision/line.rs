//! Writes a JSON object in printable ASCII. Every call pays for a record, so plain text takes a short cut past serde.

use std::io;

use serde::Serialize;
use serde_json::ser::Formatter;

/// Keys are written as they are given.
pub(super) struct Object<'a> {
    out: &'a mut Vec<u8>,
    /// What comes before the next key.
    lead: u8,
}

impl<'a> Object<'a> {
    /// It must get at least one member.
    pub(super) fn open(out: &'a mut Vec<u8>) -> Self {
        Self { out, lead: b'{' }
    }

    pub(super) fn close(self) {
        self.out.push(b'}');
    }

    pub(super) fn object(&mut self, key: &str) -> Object<'_> {
        Object::open(self.key(key))
    }

    pub(super) fn text(&mut self, key: &str, text: &str) {
        quote(self.key(key), text);
    }

    pub(super) fn text_or_null(&mut self, key: &str, text: Option<&str>) {
        match text {
            Some(text) => self.text(key, text),
            None => self.literal(key, "null"),
        }
    }

    #[inline(never)]
    pub(super) fn list(&mut self, key: &str, items: &mut dyn Iterator<Item = &str>) {
        let out = self.key(key);
        out.push(b'[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                out.push(b',');
            }
            quote(out, item);
        }
        out.push(b']');
    }

    pub(super) fn objects<T>(&mut self, key: &str, items: &[T], write: impl Fn(&T, &mut Object<'_>)) {
        let out = self.key(key);
        out.push(b'[');
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            let mut object = Object::open(out);
            write(item, &mut object);
            object.close();
        }
        out.push(b']');
    }

    pub(super) fn hex(&mut self, key: &str, bytes: &[u8]) {
        let out = self.key(key);
        let start = out.len() + 1;
        out.resize(start + 2 * bytes.len() + 1, b'"');
        // The room is just what it takes.
        let _ = hex::encode_to_slice(bytes, out.get_mut(start..start + 2 * bytes.len()).unwrap_or_default());
    }

    pub(super) fn flag(&mut self, key: &str, flag: bool) {
        self.literal(key, if flag { "true" } else { "false" });
    }

    pub(super) fn number(&mut self, key: &str, number: u64) {
        serialize(self.key(key), number);
    }

    pub(super) fn fraction(&mut self, key: &str, fraction: Option<f64>) {
        match fraction {
            None => self.literal(key, "null"),
            Some(zero) if zero.to_bits() == 0 => self.literal(key, "0.0"),
            Some(fraction) => serialize(self.key(key), fraction),
        }
    }

    #[inline(never)]
    fn literal(&mut self, key: &str, json: &str) {
        self.key(key).extend_from_slice(json.as_bytes());
    }

    #[inline(never)]
    fn key(&mut self, key: &str) -> &mut Vec<u8> {
        self.out.extend_from_slice(&[std::mem::replace(&mut self.lead, b','), b'"']);
        self.out.extend_from_slice(key.as_bytes());
        self.out.extend_from_slice(b"\":");
        self.out
    }
}

#[inline(never)]
fn quote(out: &mut Vec<u8>, text: &str) {
    if !text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        return serialize(out, text);
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

#[inline(never)]
fn serialize(out: &mut Vec<u8>, value: impl Serialize) {
    // Writing strings and numbers to a Vec has no way to fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(out, Ascii));
}

/// Also escapes what JSON allows but terminals and log viewers act on, such as C1 controls and
/// direction marks.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W>(&mut self, out: &mut W, fragment: &str) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        fragment.encode_utf16().try_for_each(|unit| match unit {
            ..0x7f => out.write_all(&[unit as u8]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::{Value, json};

    use super::Object;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

        #[test]
        fn serde_json_reads_back_what_was_written(
            texts in prop::collection::vec("[ -~]{0,8}|[\\x00-\\x7f]{0,3}|\\PC{0,3}", 0..4),
            hundredths in prop::option::of(0..3u8),
            number: u64,
            flag: bool,
        ) {
            let (first, fraction) = (texts.first().map(String::as_str), hundredths.map(|it| f64::from(it) / 100.0));
            let mut out = Vec::new();
            let mut outer = Object::open(&mut out);
            outer.text_or_null("a", first);
            let mut inner = outer.object("b");
            inner.list("c", &mut texts.iter().map(String::as_str));
            inner.fraction("d", fraction);
            inner.close();
            outer.number("e", number);
            outer.flag("f", flag);
            outer.close();
            prop_assert!(out.iter().all(|byte| matches!(byte, b' '..=b'~')));
            let expected = json!({"a": first, "b": {"c": texts, "d": fraction}, "e": number, "f": flag});
            prop_assert_eq!(serde_json::from_slice::<Value>(&out).unwrap(), expected);
        }
    }
}
