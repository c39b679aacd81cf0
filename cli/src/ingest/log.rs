//! Cuts a log into batches of its records, in bounded memory.

use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::Receiver;

use anyhow::Result;
use remit_triage::lines::{Found, LOG_PREFIX, records};
use serde_json::json;

use crate::recording::file;

/// An exchange has up to 1 MiB of records, which each layer of quoting may double. With the other lines of a batch, this
/// still fits one request.
pub const MAX_LINE_BYTES: usize = 8 << 20;
const GATHERED_BYTES: usize = 1 << 20;

pub struct Log<R> {
    reader: BufReader<R>,
    /// How many lines have been read.
    count: u64,
    has_begun: bool,
    /// The last proxy that a line named.
    proxy: Option<String>,
}

#[derive(Default)]
pub struct Batch {
    pub text: String,
    /// Each line's number in the log.
    pub numbers: Vec<u64>,
    /// The numbers of the lines that were too long to send.
    pub overlong: Vec<u64>,
}

impl Batch {
    /// Waits for one batch, and joins to it those that came while the last request was under way.
    pub fn gather(waiting: &Receiver<Self>) -> Option<Self> {
        let mut batch = waiting.recv().ok()?;
        while let Some(more) = (batch.text.len() < GATHERED_BYTES).then(|| waiting.try_recv().ok()).flatten() {
            batch.text.push_str(&more.text);
            batch.numbers.extend(more.numbers);
            batch.overlong.extend(more.overlong);
        }
        Some(batch)
    }
}

impl<R: Read> Log<R> {
    pub fn new(reader: BufReader<R>) -> Self {
        Self { reader, count: 0, has_begun: false, proxy: None }
    }

    /// Waits for one line, and adds those that came with it. So a file goes by the bufferful, and a pipe as it fills.
    pub fn batch(&mut self) -> Result<Option<Batch>> {
        let (mut batch, mut line) = (Batch::default(), Vec::new());
        loop {
            line.clear();
            let length = self.reader.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
            if length == 0 {
                return Ok(None);
            }
            if length > MAX_LINE_BYTES && !line.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
            }
            self.count += 1;
            let line = file::trim(&line);
            if !self.has_begun && !line.is_empty() {
                file::check_first(line)?;
                self.has_begun = true;
            }
            // Envoy logs a header's bytes as they came, beside records that are sound.
            let text = String::from_utf8_lossy(line);
            if length.max(text.len()) > MAX_LINE_BYTES {
                batch.overlong.push(self.count);
            } else if let Some(line) = self.excerpt(&text) {
                batch.text.extend([&line, "\n"]);
                batch.numbers.push(self.count);
            }
            if !self.reader.buffer().contains(&b'\n') {
                return Ok(Some(batch));
            }
        }
    }

    /// A line's records without the rest of it, such as a path with an API key. A spoilt line goes whole, so that the
    /// console counts it and keeps what is sound.
    fn excerpt(&mut self, line: &str) -> Option<String> {
        let Found { proxy, records, fault } = records(line);
        self.proxy = proxy.clone().or(self.proxy.take());
        // Envoy's own log names no proxy, and has a record before the access log does. Under two names, one agent
        // would count as a fleet.
        let proxy = proxy.as_ref().or(self.proxy.as_ref().filter(|_| line.contains(LOG_PREFIX)));
        match fault {
            Some(_) => Some(line.into()),
            None if records.is_empty() => None,
            None => Some(format!(r#"{{"proxy":{},"decisions":[{}]}}"#, json!(proxy), records.join(","))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sends_nothing_of_a_log_but_its_records() {
        let record = r#"{"via":"mcp","verb":"allow"}"#;
        let access = json!({"path": "/v1?key=secret", "proxy": "pod", "decisions": format!("[{record}]")});
        let text = format!("password=secret\n{}\n{access}\n", json!({"path": "/secret", "decisions": null}));
        let batch = Log::new(BufReader::new(text.as_bytes())).batch().unwrap().unwrap();
        assert_eq!((batch.text, batch.numbers), (format!("{{\"proxy\":\"pod\",\"decisions\":[{record}]}}\n"), vec![3]));
    }
}
