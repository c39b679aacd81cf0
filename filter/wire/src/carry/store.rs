//! Summaries in 512 buckets of 64 KiB, 32 MiB in all. When a bucket is full its oldest entries go.
//!
//! An entry is a key, a two-byte length, and a record: the first turn's hash, a line break and the summary.

use remit_conversation::SUMMARY_BYTES;
use sha2::{Digest, Sha256};

use super::Carrier;

const BUCKETS: u32 = 512;
const BUCKET_BYTES: usize = 64 * 1024;
const KEY_BYTES: usize = 16;
const HEADER_BYTES: usize = KEY_BYTES + 2;

const _: () = assert!(3 * (SUMMARY_BYTES + 128) <= BUCKET_BYTES, "a bucket holds several of the longest entries");

pub(super) fn write(carrier: &mut dyn Carrier, id: &str, first_turn: Option<&str>, summary: &[u8]) {
    let (key, bucket) = locate(carrier, id);
    let record = [first_turn.unwrap_or_default().as_bytes(), b"\n", summary].concat();
    let Ok(length) = u16::try_from(record.len()) else { return };
    let entry = [&key[..], &length.to_le_bytes(), &record].concat();
    carrier.update_summaries(bucket, &mut |old| {
        if entries(old).any(|known| known == entry) {
            return None;
        }
        let mut kept: Vec<_> = entries(old).filter(|known| !known.starts_with(&key)).chain([&entry[..]]).collect();
        let mut size: usize = kept.iter().map(|entry| entry.len()).sum();
        kept.retain(|entry| {
            let fits = size <= BUCKET_BYTES;
            size -= entry.len();
            fits
        });
        Some(kept.concat())
    });
}

/// The first turn's hash, and the summary.
pub(super) fn read(carrier: &mut dyn Carrier, id: &str) -> Option<(Option<String>, Vec<u8>)> {
    let ((key, bucket), mut found) = (locate(carrier, id), None);
    carrier.update_summaries(bucket, &mut |old| {
        found = entries(old).find(|entry| entry.starts_with(&key)).and_then(|entry| {
            let mut fields = entry.get(HEADER_BYTES..)?.splitn(2, |byte| *byte == b'\n');
            let first_turn = str::from_utf8(fields.next()?).ok().filter(|hash| !hash.is_empty());
            Some((first_turn.map(String::from), fields.next()?.to_vec()))
        });
        None
    });
    found
}

fn entries(mut bucket: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let [.., low, high] = *bucket.first_chunk::<HEADER_BYTES>()?;
        let (entry, rest) = bucket.split_at_checked(HEADER_BYTES + usize::from(u16::from_le_bytes([low, high])))?;
        bucket = rest;
        Some(entry)
    })
}

fn locate(carrier: &dyn Carrier, id: &str) -> ([u8; KEY_BYTES], u32) {
    let hash: [u8; 32] = Sha256::new().chain_update(Sha256::digest(carrier.owner())).chain_update(id).finalize().into();
    let [.., a, b, c, d] = hash;
    (hash.first_chunk().copied().unwrap_or_default(), u32::from_le_bytes([a, b, c, d]) % BUCKETS)
}
