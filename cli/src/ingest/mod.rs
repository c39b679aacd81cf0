//! Takes decision records to a console, for `remit ingest` and `remit run`.

mod log;

use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use remit_console::triage::model::Receipt;

pub use self::log::{Batch, Log, MAX_LINE_BYTES};
use crate::console::{Client, Unavailable};
use crate::report::inert;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

pub struct Sender {
    client: Client,
    path: String,
    /// How long a batch is tried again. That is safe, since the console knows a record that it has.
    patience: Duration,
}

impl Sender {
    /// `client` has the filter's credential. With no `source` the records are this host's, as Envoy would name it.
    pub fn new(client: Client, source: Option<&str>, patience: Duration) -> Result<Self> {
        let host = nix::unistd::gethostname().context("cannot tell this host's name")?;
        let source = source.map_or(host.to_string_lossy(), Into::into);
        let path = format!("/filter/v1/records?source={}", utf8_percent_encode(&source, NON_ALPHANUMERIC));
        Ok(Self { client, path, patience })
    }

    pub fn send(&self, lines: &str) -> Result<Receipt> {
        let (start, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let left = match self.client.post_lines(&self.path, lines) {
                Err(error) if error.is::<Unavailable>() && start.elapsed() < self.patience => {
                    if pause == FIRST_PAUSE {
                        warn(&format!("{error:#}; trying again for up to {} s", self.patience.as_secs()));
                    }
                    self.patience.saturating_sub(start.elapsed())
                }
                outcome => return outcome,
            };
            thread::sleep(pause.min(left));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// At once, since a pipe may never end.
fn warn(text: &str) {
    use io::Write;
    drop(writeln!(io::stderr(), "warning: {}", inert(text)));
}
