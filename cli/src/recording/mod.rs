//! Reads recorded conversations and decision records from JSON Lines, one conversation at a time.

mod claude_code;
mod codex;
mod conversation;
mod fields;
mod lines;
mod record;
mod steps;
mod view;

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

pub use self::conversation::{Conversation, Turn};
use self::lines::Lines;
pub use self::record::Record;
pub use self::view::View;
use crate::report::Report;

/// Hands over everything in the files, where `-` or no file at all is standard input.
pub fn read(files: &[PathBuf], mut visit: impl FnMut(&str, Entry)) -> Result<Gaps> {
    let mut gaps = Gaps::default();
    let standard_input = [PathBuf::from("-")];
    for path in if files.is_empty() { &standard_input } else { files } {
        let name = if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
        let earlier = gaps.bad_lines.len();
        let read = open(path).and_then(|file| read_lines(&name, file, &mut visit, &mut gaps));
        read.with_context(|| format!("cannot read {name}"))?;
        gaps.bad_lines.get_mut(earlier..).unwrap_or_default().sort_by_key(|bad| bad.place.line);
    }
    Ok(gaps)
}

pub enum Entry {
    Conversation(Conversation),
    Record(Record),
}

/// A line of a file, counted from 1.
#[derive(Clone, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// What the files held that could not be used.
#[derive(Default)]
pub struct Gaps {
    pub bad_lines: Vec<BadLine>,
    /// About the lines of a log that have nothing to do with decisions.
    warnings: Vec<String>,
}

#[derive(Serialize)]
pub struct BadLine {
    #[serde(flatten)]
    pub place: Place,
    pub cause: String,
}

impl Gaps {
    /// An answer that misses part of its input is a failure, whatever it says of the rest.
    pub fn add_to(self, report: &mut Report) {
        report.warnings.extend(self.warnings);
        report.errors.extend(self.bad_lines.iter().map(|bad| format!("{}: {}", bad.place, bad.cause)));
    }
}

/// The bar shows only where standard error is a terminal.
fn open(path: &Path) -> Result<impl BufRead> {
    let (source, size): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        (Box::new(file), size)
    };
    let template = if size == 0 { "{bytes} read" } else { "{wide_bar} {bytes} of {total_bytes}" };
    let bar = ProgressBar::new(size).with_style(ProgressStyle::with_template(template)?);
    Ok(BufReader::with_capacity(1 << 18, bar.with_finish(ProgressFinish::AndClear).wrap_read(source)))
}

pub fn read_lines(name: &str, file: impl BufRead, visit: &mut dyn FnMut(&str, Entry), gaps: &mut Gaps) -> Result<()> {
    let (mut lines, mut is_empty) = (Lines::new(name, visit, gaps), true);
    for (number, line) in (1..).zip(file.split(b'\n')) {
        let line = line?;
        // Joined files each bring their own byte order mark.
        let line = line.trim_ascii();
        let line = line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii();
        match line {
            [] => continue,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] if is_empty => bail!("it is UTF-16; save it as UTF-8"),
            [0x1f, 0x8b, ..] if is_empty => bail!("it is compressed; pipe it through gunzip"),
            b"{" | b"[" if is_empty => bail!("it is indented JSON; put each value on one line, as `jq -c .` does"),
            _ if is_empty && line.windows(3).any(|bytes| bytes == b"}\r{") => {
                bail!("its lines end in a carriage return alone; save it with line feeds")
            }
            _ => lines.read(number, line),
        }
        is_empty = false;
    }
    lines.finish();
    Ok(())
}
