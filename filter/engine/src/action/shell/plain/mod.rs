//! A short cut past the parser, which takes half the time of a typical command.
//!
//! It covers lists, pipelines and groups of simple commands. A property test holds it to the parser's results.

mod syntax;

use shuck_ast::RedirectKind;

use super::Shell;
use super::draft::Draft;
use super::redirect::Streams;
use super::walk::RELIABLE;
use super::word::Word;
use syntax::{Body, Joint, Link, Part, Token};

impl Shell {
    /// The script's output; `None`, with nothing done, if it needs the parser.
    pub(super) fn plain_script(&mut self, text: &str, input: &Word) -> Option<Word> {
        Some(self.list(&syntax::recognise(text)?, input))
    }

    fn list(&mut self, links: &[Link<'_>], input: &Word) -> Word {
        let mut output = Word::default();
        for chain in links.split_inclusive(|it| it.joint == Joint::End) {
            let has_or = chain.iter().any(|it| it.joint == Joint::Or);
            let pipelines = chain.split_inclusive(|it| it.joint != Joint::Pipe);
            output.append(self.and_or(pipelines, |shell, pipeline| match pipeline {
                [only] => (shell.link(only, input), !has_or && is_reliable(only)),
                _ => (shell.pipeline(pipeline, input, Self::link), false),
            }));
        }
        output
    }

    fn link(&mut self, link: &Link<'_>, input: &Word) -> Word {
        if !self.step() {
            return Word::unknown();
        }
        match &link.body {
            Body::Simple { assignments, words } => self.in_each_world(|shell| {
                shell.written = input.origin();
                let words = shell.split(words);
                shell.with_redirects(link, &words, input, |shell, input| {
                    shell.run_with(assignments.iter().map(|it| it.0), &words, input, |shell| {
                        for (name, token) in assignments {
                            let value = shell.draft(token, false).value();
                            shell.assign(name, vec![value]);
                        }
                    })
                })
            }),
            Body::Group(inner) | Body::Subshell(inner) => {
                let run = |shell: &mut Self, input: &Word| {
                    shell.deeper(|shell| match link.body {
                        Body::Group(_) => shell.list(inner, input),
                        _ => shell.apart(|shell| shell.list(inner, input)),
                    })
                };
                match link.redirects.is_empty() {
                    true => run(self, input),
                    false => self.in_each_world(|shell| shell.with_redirects(link, &[], input, run)),
                }
            }
        }
    }

    fn with_redirects(
        &mut self,
        link: &Link<'_>,
        words: &[Word],
        input: &Word,
        command: impl FnOnce(&mut Self, &Word) -> Word,
    ) -> Word {
        if link.redirects.is_empty() {
            return command(self, input);
        }
        let mut streams = Streams::default();
        for (descriptor, kind, target) in &link.redirects {
            if *kind == RedirectKind::HereString {
                streams.feed(*descriptor, self.draft(target, false).value());
                continue;
            }
            for file in self.split(std::slice::from_ref(target)) {
                self.open(*descriptor, *kind, &file, &mut streams);
            }
        }
        self.through(streams, words, input, command, |_| {})
    }

    fn split(&mut self, tokens: &[Token<'_>]) -> Vec<Word> {
        let mut fields = Vec::with_capacity(tokens.len());
        for token in tokens {
            if !self.spend(token.text.len() + 32) {
                break;
            }
            let texts = token.parts.iter().map(|it| if let Part::Text(text) = it { Some(*text) } else { None });
            match texts.collect::<Option<String>>() {
                _ if token.parts.is_empty() => fields.push(Word::new(token.text)),
                Some(text) => fields.push(Word::new(text)),
                None => {
                    let draft = self.draft(token, true);
                    self.add_fields(draft, &mut fields);
                }
            }
        }
        fields
    }

    fn draft(&mut self, token: &Token<'_>, splits: bool) -> Draft {
        let mut draft = Draft::new(splits);
        self.spend(token.text.len());
        if token.parts.is_empty() {
            draft.quoted(token.text, false);
        }
        for part in &token.parts {
            match part {
                Part::Text(text) => draft.quoted(text, false),
                Part::Wildcard(sign) => draft.quoted(sign, true),
                Part::Variable { name, quoted } => {
                    let values = self.lookup(name);
                    self.insert(&values, *quoted, &mut draft);
                }
                Part::Output { of, quoted } => {
                    let output = self.apart(|shell| shell.deeper(|shell| shell.list(of, &Word::default())));
                    self.insert(&[output.without_last_breaks()], *quoted, &mut draft);
                }
            }
        }
        draft
    }
}

fn is_reliable(link: &Link<'_>) -> bool {
    matches!(&link.body, Body::Simple { words, .. } if RELIABLE.contains(&words.first().map_or("", |it| it.text)))
}
