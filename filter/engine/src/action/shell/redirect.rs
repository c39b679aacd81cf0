//! Redirections: the files and connections that they open, and what they make of a command's input and output.

use shuck_ast::{Redirect, RedirectKind, RedirectTarget, WordPart};

use super::Shell;
use super::effects::Effects;
use super::mask::Masked;
use super::word::{SESSION, SOCKET, Word};
use crate::action::{Class, Marks};

impl Shell {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        words: &[Word],
        source: &Masked<'_>,
        input: &Word,
        command: impl FnOnce(&mut Self, &Word) -> Word,
    ) -> Word {
        if redirects.is_empty() {
            return command(self, input);
        }
        let mut streams = Streams::default();
        let mut readers = Vec::new();
        for redirect in redirects {
            match &redirect.target {
                RedirectTarget::Heredoc(heredoc) => streams.input = Some(self.heredoc(heredoc, source)),
                RedirectTarget::Word(word) if redirect.kind == RedirectKind::HereString => {
                    streams.feed(redirect.fd, self.value(word, source));
                }
                RedirectTarget::Word(word) if word.parts.iter().any(|it| is_reader(&it.kind)) => readers.push(word),
                RedirectTarget::Word(word) => {
                    self.fields([word], source)
                        .iter()
                        .for_each(|it| self.open(redirect.fd, redirect.kind, it, &mut streams));
                }
            }
        }
        self.through(streams, words, input, command, |shell| drop(shell.fields(readers, source)))
    }

    /// Runs a command with its streams opened. `read` runs whatever takes its output through a `>(..)`.
    pub(super) fn through(
        &mut self,
        mut streams: Streams,
        words: &[Word],
        input: &Word,
        command: impl FnOnce(&mut Self, &Word) -> Word,
        read: impl FnOnce(&mut Self),
    ) -> Word {
        let before = self.actions.len();
        let output = command(self, streams.input.as_ref().unwrap_or(input));
        self.written = output.origin();
        read(self);
        if streams.sends && output.origin() == SESSION {
            streams.effects.note(Class::Execute, Marks::REVERSE_SHELL);
        }
        let last = self.actions.get(before..).and_then(<[_]>::last).map(|it| it.command.clone());
        self.record(streams.effects, || last.unwrap_or_else(|| words.iter().map(Word::shown).collect()));
        match (streams.diverted, words) {
            (true, _) => Word::default(),
            // `$(< file)`
            (false, []) => streams.input.filter(|_| output.text.is_empty()).unwrap_or(output),
            (false, _) => output,
        }
    }

    pub(super) fn open(&mut self, descriptor: Option<i32>, kind: RedirectKind, target: &Word, streams: &mut Streams) {
        let reads = matches!(kind, RedirectKind::Input | RedirectKind::ReadWrite | RedirectKind::DupInput);
        let descriptor = descriptor.unwrap_or(i32::from(!reads));
        let duplicates = matches!(kind, RedirectKind::DupInput | RedirectKind::DupOutput)
            && target.text.bytes().all(|it| it.is_ascii_digit() || it == b'-');
        let address = target.text.strip_prefix("/dev/tcp/").or(target.text.strip_prefix("/dev/udp/"));
        if let Some(address) = address {
            streams.effects.connect(&target.with(address.replacen('/', ":", 1)));
            self.socket = true;
        } else if !duplicates {
            if reads {
                streams.effects.touch(self, Class::Read, Marks::NONE, target);
            }
            if kind != RedirectKind::Input {
                streams.effects.touch(self, Class::Write, Marks::NONE, target);
            }
        }
        let connected =
            address.is_some() || duplicates && self.socket && (descriptor == 0 || target.text.as_str() > "2");
        match descriptor {
            0 if connected => streams.input = Some(Word::new(SOCKET)),
            0 => streams.input = Some(target.piped().map_or_else(Word::unknown, |it| target.with(it))),
            1 => {
                streams.sends |= connected;
                streams.diverted = !duplicates && !matches!(&*target.text, "/dev/stdout" | "/dev/fd/1");
            }
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Streams {
    effects: Effects,
    input: Option<Word>,
    /// The output goes somewhere other than the next command.
    diverted: bool,
    /// The output goes to a connection.
    sends: bool,
}

impl Streams {
    /// Takes a here-string.
    pub fn feed(&mut self, descriptor: Option<i32>, text: Word) {
        if descriptor.unwrap_or(0) == 0 {
            self.input = Some(text);
        }
    }
}

/// Whether this is a `>(..)`, which reads the command's output.
fn is_reader(part: &WordPart) -> bool {
    matches!(part, WordPart::ProcessSubstitution { is_input: false, .. })
}
