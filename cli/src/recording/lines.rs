//! Tells the shapes apart line by line, so that files can be joined.

use anyhow::{Context, Result, bail};
use remit_json::{Document, Kind, Value};

use super::{BadLine, Conversation, Entry, Gaps, Place, claude_code, codex, fields, record, steps};

/// None: the parser does not recurse, and the config's own limit applies to each call's arguments.
pub const MAX_DEPTH: usize = usize::MAX;

const FOREIGN: &str = "it is not a call, a conversation, a Claude Code or Codex entry, or a decision record";

/// The state of one file.
pub struct Lines<'a> {
    file: &'a str,
    visit: &'a mut dyn FnMut(&str, Entry),
    gaps: &'a mut Gaps,
    transcript: claude_code::Transcript,
    rollout: codex::Rollout,
    has_records: bool,
    has_conversations: bool,
    /// Lines of no known shape. They are to be expected in a log, and in nothing else.
    foreign: Vec<u64>,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a str, visit: &'a mut dyn FnMut(&str, Entry), gaps: &'a mut Gaps) -> Self {
        let (transcript, rollout, foreign) = Default::default();
        Self { file, visit, gaps, transcript, rollout, has_records: false, has_conversations: false, foreign }
    }

    pub fn read(&mut self, line: u64, bytes: &[u8]) {
        let read = match Document::parse(bytes, MAX_DEPTH) {
            Ok(document) => self.read_json(document.root(), line),
            Err(error) if bytes.starts_with(b"{") || bytes.starts_with(b"[{") => Err(error.into()),
            Err(_) => self.read_log(&String::from_utf8_lossy(bytes), line),
        };
        if let Err(error) = read {
            self.reject(line, format!("{error:#}"));
        }
    }

    pub fn finish(mut self) {
        let (claude_code, codex) = (self.transcript.finish(), self.rollout.finish());
        self.hand_over(claude_code.into_iter().chain(codex));
        let foreign = std::mem::take(&mut self.foreign);
        match foreign.first() {
            Some(first) if self.has_records && !self.has_conversations => {
                let (file, count) = (self.file, foreign.len());
                let warning = format!("{file}: lines without a decision record: {count}, the first being line {first}");
                self.gaps.warnings.push(warning);
            }
            _ => foreign.into_iter().for_each(|line| self.reject(line, FOREIGN.into())),
        }
    }

    fn read_json(&mut self, root: Value, line: u64) -> Result<()> {
        if root.kind() != Kind::Array {
            return self.read_value(root, line);
        }
        for (number, item) in (1..).zip(root.items()) {
            if let Err(error) = self.read_value(item, line).with_context(|| format!("item {number}")) {
                self.reject(line, format!("{error:#}"));
            }
        }
        Ok(())
    }

    fn read_value(&mut self, value: Value, line: u64) -> Result<()> {
        let kind = value.field("type")?.and_then(Value::as_str).unwrap_or_default();
        let is_call = fields::has_any(value, &["tool"])
            || kind.is_empty() && fields::has_any(value, &["name"]) && fields::has_any(value, &["arguments"]);
        let ended = if record::is_record(value) {
            return self.read_log(value.raw(), line);
        } else if is_call || fields::has_any(value, &["steps"]) {
            vec![steps::read(value, line)?]
        } else if codex::is_entry(value, &kind) {
            Vec::from_iter(self.rollout.read(value, line)?)
        } else if !kind.is_empty() && claude_code::is_entry(value, &kind) {
            self.transcript.read(value, line)?
        } else if fields::has_any(value, &["prompt"]) {
            bail!("`steps` is missing");
        } else {
            return self.read_log(value.raw(), line);
        };
        self.hand_over(ended);
        Ok(())
    }

    fn read_log(&mut self, text: &str, line: u64) -> Result<()> {
        let records = record::find(text, line)?;
        if records.is_empty() && self.foreign.last() != Some(&line) {
            self.foreign.push(line);
        }
        for record in records {
            self.has_records = true;
            (self.visit)(self.file, Entry::Record(record));
        }
        Ok(())
    }

    fn hand_over(&mut self, conversations: impl IntoIterator<Item = Conversation>) {
        for conversation in conversations {
            self.has_conversations = true;
            (self.visit)(self.file, Entry::Conversation(conversation));
        }
    }

    fn reject(&mut self, line: u64, cause: String) {
        self.gaps.bad_lines.push(BadLine { place: Place { file: self.file.into(), line }, cause });
    }
}
