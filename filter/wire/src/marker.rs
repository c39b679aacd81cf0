//! Rules out, without parsing, that some bytes hold a call.
//!
//! Each dialect names words without which no event of its own can carry a call. A word counts in any letter case, and
//! so does any `\u` escape of a letter, which could spell one. A word that is part of a key must hold no `s` or `k`:
//! those have further spellings outside ASCII.

use wide::u8x16;

/// Lower-case words of at least [`PROBE`] + 1 bytes.
pub(crate) type Markers = &'static [&'static [u8]];

/// A word's candidates are the places where its first byte and the byte this far on both match.
const PROBE: usize = 3;
const LOWER: u8 = 0x20;

/// The position of the first marker.
pub(crate) fn find(bytes: &[u8], markers: Markers) -> Option<usize> {
    match *markers {
        [a] => scan(bytes, [a]),
        [a, b] => scan(bytes, [a, b]),
        [a, b, c] => scan(bytes, [a, b, c]),
        _ => (0..bytes.len()).find(|&at| starts_marker(bytes, at, markers)),
    }
}

fn scan<const N: usize>(bytes: &[u8], words: [&[u8]; N]) -> Option<usize> {
    let lanes = |word: &[u8], at: usize| u8x16::splat(word.get(at).map_or(0, |byte| byte | LOWER));
    let probes = words.map(|word| (lanes(word, 0), lanes(word, PROBE)));
    let mut at = 0;
    while let Some(window) = bytes.get(at..).and_then(<[u8]>::first_chunk::<{ 16 + PROBE }>) {
        let (near, far) = (u8x16::from_array(*window.first_chunk()?), u8x16::from_array(*window.last_chunk()?));
        let mut hits = near.simd_eq(u8x16::splat(b'\\')) & far.simd_eq(u8x16::splat(b'0'));
        let (near, far) = (near | u8x16::splat(LOWER), far | u8x16::splat(LOWER));
        for (first, later) in probes {
            hits |= near.simd_eq(first) & far.simd_eq(later);
        }
        let mut hits = hits.to_bitmask();
        while hits != 0 {
            let candidate = at + hits.trailing_zeros() as usize;
            if starts_marker(bytes, candidate, &words) {
                return Some(candidate);
            }
            hits &= hits - 1;
        }
        at += 16;
    }
    (at..bytes.len()).find(|&at| starts_marker(bytes, at, &words))
}

fn starts_marker(bytes: &[u8], at: usize, words: &[&[u8]]) -> bool {
    let rest = bytes.get(at..).unwrap_or_default();
    matches!(rest, [b'\\', b'u', b'0', b'0', b'4'..=b'7', ..])
        || words.iter().any(|word| rest.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word)))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::find;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_every_spelling_that_serde_json_reads_as_the_word(
            before in "[a-z_ ]{0,40}",
            after in "[a-z_ ]{0,40}",
            styles in prop::collection::vec(0..4u8, 5),
        ) {
            let spelling: String = "_call".chars().zip(styles).map(|(letter, style)| {
                let letter = if style & 1 == 0 { letter } else { letter.to_ascii_uppercase() };
                if style & 2 == 0 { letter.to_string() } else { format!("\\u{:04X}", u32::from(letter)) }
            }).collect();
            let text = format!("\"{before}{spelling}{after}\"");
            prop_assert!(serde_json::from_str::<String>(&text).unwrap().to_lowercase().contains("_call"));
            prop_assert!(find(text.as_bytes(), &[b"tool_u", b"_call"]).is_some_and(|at| at < 1 + before.len() + 5));
        }
    }

    #[test]
    fn skips_plain_text_and_escaped_markup() {
        assert_eq!(find(br#"{"content":"a call to \u003cb\u003e, caf\u00e9","_cell":1}"#, &[b"_call"]), None);
    }
}
