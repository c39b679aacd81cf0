//! When two object keys count as one.

/// Whether a decoder that ignores letter case, such as Go's, reads the two keys as the same field.
pub fn same_key(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() { a.eq_ignore_ascii_case(b) } else { fold(a).eq(fold(b)) }
}

pub(crate) fn fold(key: &str) -> impl Iterator<Item = char> {
    key.chars().map(|letter| match letter {
        'ſ' => 's',
        // The Kelvin sign.
        '\u{212a}' => 'k',
        other => other.to_ascii_lowercase(),
    })
}
