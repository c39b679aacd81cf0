//! Reads recorded conversations and decision records from JSON Lines, one conversation at a time.

mod claude_code;
mod codex;
mod conversation;
mod fields;
pub mod file;
mod lines;
mod record;
mod steps;
mod view;

use std::fmt;
use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::conversation::{Conversation, Turn};
use self::lines::Lines;
pub use self::record::Record;
pub use self::view::View;
use crate::report::Report;

/// Hands over everything in the files, where `-` or no file at all is standard input.
pub fn read(files: &[PathBuf], mut visit: impl FnMut(&str, Entry)) -> Result<Gaps> {
    let mut gaps = Gaps::default();
    for path in &file::or_input(files) {
        let name = file::name(path);
        let earlier = gaps.bad_lines.len();
        let read = file::open(path).and_then(|file| read_lines(&name, file, &mut visit, &mut gaps));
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

pub fn read_lines(name: &str, file: impl BufRead, visit: &mut dyn FnMut(&str, Entry), gaps: &mut Gaps) -> Result<()> {
    let (mut lines, mut is_empty) = (Lines::new(name, visit, gaps), true);
    for (number, line) in (1..).zip(file.split(b'\n')) {
        let line = line?;
        let line = file::trim(&line);
        if line.is_empty() {
            continue;
        }
        if is_empty {
            file::check_first(line)?;
        }
        lines.read(number, line);
        is_empty = false;
    }
    lines.finish();
    Ok(())
}
