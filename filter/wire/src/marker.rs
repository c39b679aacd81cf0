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
const STEP: usize = 32;
const WINDOW: usize = STEP + PROBE;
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
    let hits = |window: &[u8; WINDOW], at: usize| {
        let load = |at| window.get(at..).and_then(<[u8]>::first_chunk).copied().map(u8x16::from_array);
        let (near, far) = (load(at).unwrap_or_default(), load(at + PROBE).unwrap_or_default());
        let escapes = near.simd_eq(u8x16::splat(b'\\')) & far.simd_eq(u8x16::splat(b'0'));
        let (near, far) = (near | u8x16::splat(LOWER), far | u8x16::splat(LOWER));
        probes.iter().fold(escapes, |hits, (first, later)| hits | near.simd_eq(*first) & far.simd_eq(*later))
    };
    let mut padded = [0; WINDOW];
    let mut at = 0;
    while at < bytes.len() {
        // The last window overlaps the one before. No word is short enough to start past it.
        let start = at.min(bytes.len().saturating_sub(WINDOW));
        let window = match bytes.get(start..)?.first_chunk() {
            Some(window) => window,
            None => {
                padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
                &padded
            }
        };
        let mut candidates = hits(window, 0).to_bitmask() | hits(window, 16).to_bitmask() << 16;
        while candidates != 0 {
            let candidate = start + candidates.trailing_zeros() as usize;
            if starts_marker(bytes, candidate, &words) {
                return Some(candidate);
            }
            candidates &= candidates - 1;
        }
        at += STEP;
    }
    None
}

fn starts_marker(bytes: &[u8], at: usize, words: &[&[u8]]) -> bool {
    let rest = bytes.get(at..).unwrap_or_default();
    matches!(rest, [b'\\', b'u', b'0', b'0', b'4'..=b'7', ..])
        || words.iter().any(|word| {
            // A candidate's first bytes often fit, so the last ones rule it out sooner.
            let fits = |start: &[u8]| start.iter().zip(*word).rev().all(|(a, b)| a.to_ascii_lowercase() == *b);
            rest.get(..word.len()).is_some_and(fits)
        })
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{Markers, find, starts_marker};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

        #[test]
        fn finds_what_a_search_byte_by_byte_finds(text in r#"(_call|_CALL|_cel|tool_u|"item"|\\u00[3-8]|[a-z_" ]{0,30}){0,8}"#) {
            let all: Markers = &[b"_call", b"tool_u", b"\"item\""];
            for words in [&all[..1], &all[..2], all] {
                let plain = (0..text.len()).find(|&at| starts_marker(text.as_bytes(), at, words));
                prop_assert_eq!(find(text.as_bytes(), words), plain);
            }
        }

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
