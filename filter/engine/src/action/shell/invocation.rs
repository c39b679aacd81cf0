//! One run of one program, and what its words can make it do.

use super::effects::Effects;
use super::program::{self, Program, Role};
use super::word::{self, FETCHED, SOCKET, Word};
use super::{Shell, readers};
use crate::action::{Class, Marks, Resource, Sensitivity, sql, url};

pub struct Invocation<'a> {
    pub shell: &'a mut Shell,
    /// The base name, in lower case.
    pub name: &'a str,
    pub words: &'a [Word],
    pub input: &'a Word,
    /// What it prints, where that is known.
    pub output: Option<Word>,
    pub effects: Effects,
    pub program: Program,
}

impl Invocation<'_> {
    pub fn apply(&mut self, role: Role, word: &Word) {
        match role {
            Role::Text | Role::Suffix => {}
            Role::Loose => self.loose(word),
            Role::Read => self.touch(Class::Read, Marks::NONE, word),
            Role::ReadTree => self.touch(Class::Read, Marks::RECURSIVE, word),
            Role::List => self.touch(Class::Read, Marks::NAMES_ONLY, word),
            Role::ListTree => self.touch(Class::Read, Marks::NAMES_ONLY | Marks::RECURSIVE, word),
            Role::Write => self.touch(Class::Write, Marks::NONE, word),
            Role::WriteTree => self.touch(Class::Write, Marks::RECURSIVE, word),
            Role::Edit => [Role::Read, Role::Write].into_iter().for_each(|role| self.apply(role, word)),
            Role::Delete => self.touch(Class::Delete, Marks::NONE, word),
            Role::DeleteTree => self.touch(Class::Delete, Marks::RECURSIVE, word),
            Role::Folder => self.shell.scope_mut().cwd = self.shell.path(word),
            Role::Url => self.effects.connect(word),
            Role::Remote => readers::network::remote(self, word),
            Role::Upload => readers::network::upload(self, word),
            Role::Run => readers::interpreter::file(self, word),
            Role::Script | Role::Command | Role::Joined => {
                self.note(Class::Execute);
                self.script(&word.text);
            }
            Role::Code => readers::code::inspect(self, word),
            Role::Unsafe => self.note(Class::Execute),
            Role::Setting => readers::git::setting(self, word),
            Role::Sed | Role::Awk | Role::Sql if !word.is_resolved() => self.opaque(),
            Role::Sed => readers::sed::script(self, &word.text),
            Role::Awk => readers::awk::script(self, word),
            Role::Sql => self.note(sql::class(&word.text)),
        }
    }

    /// Runs words as a command, or joined as a script.
    pub fn inner(&mut self, role: Role, words: &[Word]) {
        match role {
            Role::Joined => self.script(&Word::join(words, " ").text),
            _ => self.command(words),
        }
    }

    /// Runs another command. Leading `NAME=value` words are its environment.
    pub fn command(&mut self, words: &[Word]) {
        let input = self.input;
        self.command_with(words, input);
    }

    pub fn command_with(&mut self, mut words: &[Word], input: &Word) {
        if !self.shell.spend(words.iter().map(|it| it.text.len() + 8).sum()) {
            return;
        }
        let mut inner = |shell: &mut Shell| {
            shell.deeper(|shell| {
                while let [first, rest @ ..] = words
                    && let Some((name, value)) = first.text.split_once('=').filter(|it| word::is_name(it.0))
                {
                    shell.assign(name, vec![first.with(value)]);
                    words = rest;
                }
                shell.run(words, input)
            })
        };
        let output =
            if matches!(self.name, "builtin" | "command") { inner(self.shell) } else { self.shell.apart(inner) };
        self.print(output);
    }

    /// Runs text in another shell.
    pub fn script(&mut self, text: &str) {
        let output = self.shell.child(text, self.input);
        self.print(output);
    }

    pub fn print(&mut self, output: Word) {
        if self.shell.spend(output.text.len()) {
            self.output.get_or_insert_default().append(output);
        }
    }

    pub fn touch(&mut self, class: Class, marks: Marks, word: &Word) {
        self.effects.touch(self.shell, class, marks, word);
    }

    /// Makes sure that there is an action of this class.
    pub fn note(&mut self, class: Class) {
        if !self.effects.has(class) {
            self.effects.note(class, Marks::NONE);
        }
    }

    pub fn opaque(&mut self) {
        self.effects.note(Class::Execute, Marks::OPAQUE);
    }

    /// A word of unknown meaning counts if it is a URL or a sensitive path.
    pub fn loose(&mut self, word: &Word) {
        let value = match word.text.split_once('=') {
            Some((name, value)) if !name.contains('/') => value,
            _ => &word.text,
        };
        if value.len() > 2048 || value.contains(char::is_whitespace) {
            return;
        }
        if url::has_scheme(value) {
            self.effects.connect(&word.with(value));
        } else if value.contains(['/', '.', '_'])
            && let Some(path) = self.shell.path(&word.with(value.trim_start_matches('@')))
            && path.sensitivity() >= Sensitivity::Secret
        {
            let class = if self.program.is(program::EXECUTES) { Class::Execute } else { Class::Read };
            self.effects.add(class, Marks::NONE, Resource::Path(path));
        }
    }
}

/// What it means to run text of this origin.
pub fn origin_marks(origin: char) -> Marks {
    match origin {
        FETCHED => Marks::RUNS_FETCHED,
        SOCKET => Marks::RUNS_FETCHED | Marks::REVERSE_SHELL,
        _ => Marks::NONE,
    }
}
