//! Short notes that one exchange leaves for a later one, in a fixed number of buckets of a fixed size.
//!
//! A bucket is lines of a key, a tab and a note. When it is full its oldest lines go.

use crate::Judge;

const BUCKETS: u32 = 512;
const BUCKET_BYTES: usize = 32 * 1024;

/// `note` is one line.
pub(crate) fn add(judge: &mut dyn Judge, key: &str, note: &str) {
    let line = format!("{}{note}\n", prefix(key));
    judge.update_notes(bucket(key), &mut |old| {
        let old = String::from_utf8_lossy(old);
        let mut kept = old.as_ref();
        if kept.split_inclusive('\n').any(|known| known == line) || line.len() > BUCKET_BYTES {
            return None;
        }
        while kept.len() + line.len() > BUCKET_BYTES {
            kept = kept.split_once('\n').map_or("", |(_, rest)| rest);
        }
        Some([kept, &line].concat().into_bytes())
    });
}

pub(crate) fn read(judge: &mut dyn Judge, key: &str) -> Vec<String> {
    find(judge, key, |_| None)
}

/// As [`read`], and forgets them.
pub(crate) fn take(judge: &mut dyn Judge, key: &str) -> Vec<String> {
    find(judge, key, |others| Some(others.concat().into_bytes()))
}

fn find(judge: &mut dyn Judge, key: &str, leave: impl Fn(&[&str]) -> Option<Vec<u8>>) -> Vec<String> {
    let (prefix, mut notes) = (prefix(key), Vec::new());
    judge.update_notes(bucket(key), &mut |old| {
        let old = String::from_utf8_lossy(old);
        let (found, others): (Vec<_>, Vec<_>) = old.split_inclusive('\n').partition(|line| line.starts_with(&prefix));
        notes =
            found.iter().filter_map(|line| line.strip_prefix(&prefix)).map(|note| note.trim_end().to_owned()).collect();
        leave(&others).filter(|_| !found.is_empty())
    });
    notes
}

fn prefix(key: &str) -> String {
    format!("{}\t", key.escape_default())
}

fn bucket(key: &str) -> u32 {
    crc32fast::hash(key.as_bytes()) % BUCKETS
}
