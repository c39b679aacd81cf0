//! Keeps a worker going.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use anyhow::anyhow;
use futures_util::FutureExt;

use crate::failure::{Result, log};

const RETRY: Duration = Duration::from_secs(2);
/// After the same fault twice.
const SLOW_RETRY: Duration = Duration::from_secs(20);

/// Begins `work` again after a fault or a panic. That is sound, as a worker starts from what the database holds.
pub(super) async fn until_done(name: &str, work: impl AsyncFn() -> Result<()>) {
    let mut last = String::new();
    let panicked = |_| Err(anyhow!("it panicked").into());
    while let Err(failure) = AssertUnwindSafe(work()).catch_unwind().await.unwrap_or_else(panicked) {
        let cause = format!("{:#}", failure.into_error());
        let is_repeat = cause == last;
        if !is_repeat {
            log(format_args!("triage's {name}: {cause}"));
        }
        last = cause;
        tokio::time::sleep(if is_repeat { SLOW_RETRY } else { RETRY }).await;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    #[tokio::test]
    async fn a_worker_outlives_a_panic() {
        let starts = Cell::new(0);
        let work = async || {
            assert!(starts.replace(starts.get() + 1) > 0, "the first start fails");
            Ok(())
        };
        super::until_done("test", work).await;
        assert_eq!(starts.get(), 2);
    }
}
