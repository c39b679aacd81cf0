//! Buckets in Envoy's shared data, which all workers of one proxy see.

use proxy_wasm::hostcalls;
use remit_engine::session::{Ledger, LedgerError};

/// Each lost race means that another worker won one, so this many in a row is a fault.
const TRIES: usize = 64;

pub struct Sessions;

impl Ledger for Sessions {
    fn update(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Vec<u8>) -> Result<(), LedgerError> {
        update(&format!("remit.session.{bucket}"), &mut |old| Some(change(old))).ok_or(LedgerError)
    }
}

/// Under Istio all plugins share one key space, hence the prefix on each key.
pub fn update(key: &str, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) -> Option<()> {
    (0..TRIES).find_map(|_| {
        let (old, version) = hostcalls::get_shared_data(key).ok()?;
        let Some(new) = change(&old.unwrap_or_default()) else { return Some(()) };
        // Version 0 would overwrite a key that another worker has just created; one that no key has does not.
        hostcalls::set_shared_data(key, Some(&new), version.or(Some(u32::MAX))).ok()
    })
}
