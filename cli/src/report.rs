//! Everything that the command prints, and its exit code.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

const DONE: u8 = 0;
const REFUSED: u8 = 1;
const USAGE: u8 = 2;
const FAILED: u8 = 3;

/// A command's answer, for people and for scripts.
#[derive(Default)]
pub struct Report {
    /// Whether the answer is no.
    pub refused: bool,
    pub warnings: Vec<String>,
    /// The parts of the input that the answer leaves out. With any, the command has failed.
    pub errors: Vec<String>,
    /// Another program's exit code, to be passed on.
    pub code: Option<u8>,
    is_silent: bool,
    json: Value,
    members: BTreeMap<&'static str, Box<RawValue>>,
    lines: Vec<String>,
    hints: Vec<String>,
}

impl Report {
    /// `json` is an object.
    pub fn new(json: Value) -> Self {
        Self { json, ..Self::default() }
    }

    /// For a command that has printed its answer already.
    pub fn silent() -> Self {
        Self { is_silent: true, ..Self::default() }
    }

    /// Adds a member to the JSON answer. It is kept as text, which takes a fraction of a tree's memory.
    pub fn insert(&mut self, key: &'static str, value: &impl Serialize) -> Result<()> {
        self.members.insert(key, to_raw_value(value)?);
        Ok(())
    }

    pub fn line(&mut self, text: impl Display) {
        self.lines.push(text.to_string());
    }

    pub fn field(&mut self, name: &str, value: impl Display) {
        self.line(format!("  {name:<15} {value}"));
    }

    /// Advice for a person. It goes to standard error, so that `$(remit ...)` leaves it out.
    pub fn hint(&mut self, text: impl Display) {
        self.hints.push(text.to_string());
    }

    fn into_json(mut self) -> Result<String> {
        self.insert("warnings", &json!(self.warnings))?;
        let mut object: BTreeMap<&str, _> = self.members;
        for (key, value) in self.json.as_object().into_iter().flatten() {
            object.insert(key, to_raw_value(value)?);
        }
        Ok(serde_json::to_string(&object)?)
    }
}

/// An error that is the answer no, not a failure to answer.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

/// A wrong command line that the parser could not tell from a right one.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    pub fn print(self, outcome: Result<Report>) -> ExitCode {
        let report = match outcome {
            Ok(report) => report,
            Err(error) => return self.print_error(&error),
        };
        let answer = if report.refused { REFUSED } else { DONE };
        let code = report.code.unwrap_or(if report.errors.is_empty() { answer } else { FAILED });
        if self == Self::Json && !report.is_silent {
            return match report.into_json() {
                Ok(text) => emit([text], [""; 0], code),
                Err(error) => self.print_error(&error),
            };
        }
        let warnings = report.warnings.iter().map(|warning| format!("warning: {warning}"));
        let errors = report.errors.iter().map(|error| format!("error: {error}"));
        emit(report.lines, warnings.chain(errors).chain(report.hints), code)
    }

    /// Also prints `--help` and `--version`, which the parser hands over as errors.
    pub fn print_usage(self, error: &clap::Error) -> ExitCode {
        let text = error.to_string();
        if !error.use_stderr() {
            emit(text.lines(), [""; 0], DONE)
        } else if self == Self::Json {
            self.print_error(&Usage(text.trim_start_matches("error: ").trim_end().into()).into())
        } else {
            emit([""; 0], text.lines(), USAGE)
        }
    }

    fn print_error(self, error: &anyhow::Error) -> ExitCode {
        let (kind, code) = if error.is::<Refusal>() {
            ("refused", REFUSED)
        } else if error.is::<Usage>() {
            ("usage", USAGE)
        } else {
            ("failed", FAILED)
        };
        let message = format!("{error:#}");
        match self {
            Self::Json => emit([json!({"error": {"kind": kind, "message": message}})], [""; 0], code),
            Self::Text => emit([""; 0], [format!("error: {message}")], code),
        }
    }
}

/// A reader that has gone away changes no verdict, so a closed pipe keeps the exit code.
fn emit(out: impl IntoIterator<Item: Display>, err: impl IntoIterator<Item: Display>, code: u8) -> ExitCode {
    let written = write_lines(io::stdout(), out);
    drop(write_lines(io::stderr(), err));
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            drop(write_lines(io::stderr(), [format!("error: cannot write the output: {error}")]));
            FAILED.into()
        }
        _ => code.into(),
    }
}

fn write_lines(stream: impl Write, lines: impl IntoIterator<Item: Display>) -> io::Result<()> {
    let mut stream = BufWriter::new(stream);
    lines.into_iter().try_for_each(|line| writeln!(stream, "{}", inert(&line.to_string())))?;
    stream.flush()
}

/// Escapes what a terminal acts on or hides. The escapes are JSON's, so a line of JSON keeps its value.
pub fn inert(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        // Rust's own table of printable characters; the leading letter lets accents through.
        if matches!(character, ' '..='~') || format!("a{character}").escape_debug().count() == 2 {
            out.push(character);
        } else {
            out.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    out
}
