//! Reduces each spelling of a path to one.

use std::borrow::Cow;

/// The path as the most forgiving server would route it (decoded, in lower case, without empty or dot segments), and
/// whether it had a `..`.
pub(super) fn normalise(path: &[u8]) -> (Cow<'_, str>, bool) {
    if let Some(normal) = already_normal(path) {
        return (Cow::Borrowed(normal), false);
    }
    let (normal, climbs) = rewrite(path);
    (Cow::Owned(normal), climbs)
}

fn already_normal(path: &[u8]) -> Option<&str> {
    let last = path.strip_prefix(b"/")?.iter().try_fold(b'/', |previous, &byte| match byte {
        b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b':' => Some(byte),
        b'/' | b'.' if previous != b'/' => Some(byte),
        _ => None,
    })?;
    str::from_utf8(path).ok().filter(|_| last != b'/')
}

#[inline(never)]
fn rewrite(path: &[u8]) -> (String, bool) {
    let path = percent_encoding::percent_decode(path).decode_utf8_lossy();
    let (mut normal, mut climbs) = (String::with_capacity(path.len() + 1), false);
    for segment in path.split(['/', '\\']) {
        match segment.split(';').next().unwrap_or_default().trim_ascii() {
            "" | "." => {}
            ".." => {
                climbs = true;
                normal.truncate(normal.rfind('/').unwrap_or(0));
            }
            segment => normal.extend(["/", segment]),
        }
    }
    normal.make_ascii_lowercase();
    (normal, climbs)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::{normalise, rewrite};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_path_that_is_left_alone_is_one_that_rewriting_would_not_change(
            path in r"(/[a-z0-9_:.-]{1,3}){0,2}(/|\.|\.\.|%2e|[A;\\ é])?(/?[a-z.]{1,2}){0,2}",
        ) {
            let (normal, climbs) = normalise(path.as_bytes());
            prop_assert_eq!((normal.into_owned(), climbs), rewrite(path.as_bytes()));
        }
    }
}
