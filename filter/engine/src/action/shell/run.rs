//! Finds the program that a command names, and reads its words by that program's entry in the tables.

use std::borrow::Cow;

use super::arguments::Arguments;
use super::effects::Effects;
use super::invocation::{Invocation, origin_marks};
use super::program::{self, Program, Role, listed};
use super::programs::{self, about::ABOUT_ITSELF, environment};
use super::word::{self, FETCHED, SESSION, SOCKET, Word};
use super::{Shell, readers};
use crate::action::{Class, Host, Marks, Resource, UNKNOWN};
use crate::glob::Glob;

const MAX_NAME: usize = 255;

impl Shell {
    /// Runs a builtin or a program, never a function, and gives its output.
    pub(super) fn run(&mut self, words: &[Word], input: &Word) -> Word {
        let Some((first, rest)) = words.split_first() else { return Word::default() };
        if !self.step() || !self.spend(input.text.len() / 8) {
            return Word::unknown();
        }
        let base = first.base_name();
        let name: Cow<'_, str> = match base.bytes().any(|it| it.is_ascii_uppercase() || it == b'.') {
            true => base.to_ascii_lowercase().trim_end_matches(".exe").to_owned().into(),
            false => base.into(),
        };
        let program = programs::find(&name);
        let (effects, output) = (Effects::default(), None);
        let mut run =
            Invocation { shell: self, name: &name, words: rest, input, output, effects, program: program::RUNNER };
        let folder = first.text.rsplit_once(['/', '\\']).map(|it| it.0);
        if folder.is_some_and(|it| !is_system_folder(it)) && first.is_resolved() {
            run.touch(Class::Execute, Marks::NONE, first);
        }
        match program {
            _ if !first.is_resolved() || first.pattern && program.is_none() => run.unresolved(first),
            _ if asks_about_itself(&name, rest, program.is_some()) => {}
            Some(program) => run.known(*program),
            None => run.unknown(),
        }
        let Invocation { effects, output, .. } = run;
        self.record(effects, || [Word::new(&*name).shown()].into_iter().chain(rest.iter().map(Word::shown)).collect());
        output.unwrap_or_else(|| {
            let piped = rest.iter().filter(|it| it.piped().is_some());
            Word::new(piped.chain([input]).map(Word::origin).find(|&it| it != UNKNOWN).unwrap_or(UNKNOWN))
        })
    }
}

impl Invocation<'_> {
    fn unknown(&mut self) {
        self.note(Class::Execute);
        self.words.iter().for_each(|it| self.loose(it));
        readers::wrapper::trailing(self, &Arguments::default());
    }

    /// The program's name comes from an expansion.
    fn unresolved(&mut self, first: &Word) {
        self.effects.note(Class::Execute, Marks::OPAQUE | origin_marks(first.origin()));
        self.words.iter().for_each(|it| self.loose(it));
        // An unset variable is empty, and a glob is whichever program it matches.
        let known = first.text.replace(word::is_stand_in, "");
        let guesses: Vec<_> = match first.pattern && first.base_name().len() < MAX_NAME {
            true if first.base_name().bytes().any(|it| it.is_ascii_alphabetic()) => {
                let glob = Glob::new(&single_wildcards(first.base_name()));
                self.shell.spend(16 << 10);
                programs::names().filter(|it| glob.matches(it)).take(8).map(|it| vec![Word::new(it)]).collect()
            }
            true => Vec::new(),
            false if known.is_empty() => vec![Vec::new()],
            false => vec![vec![Word::new(known)]],
        };
        for mut words in guesses {
            words.extend_from_slice(self.words);
            self.command(&words);
        }
        self.output = Some(Word::new(SESSION));
    }

    fn known(&mut self, program: Program) {
        let (program, arguments) = Arguments::read(program, self.words);
        self.program = program;
        self.shell.on_windows |= program.is(program::WINDOWS);
        if arguments.help && !arguments.ambiguous {
            return;
        }
        if arguments.ambiguous || arguments.unresolved && program.can_mutate() && !self.is_harmless_unresolved() {
            self.opaque();
        }
        let options = arguments.options.iter().filter_map(|it| it.value.as_ref());
        let moves = options.clone().any(|it| it.0 == Role::Folder);
        let before = moves.then(|| self.shell.worlds.clone());
        options.for_each(|(role, value)| self.apply(*role, value));
        self.operands(&arguments);
        match (program.reader, &arguments.command) {
            (Some(reader), _) => reader(self, &arguments),
            (None, Some((role, words))) => self.inner(*role, words),
            (None, None) => {}
        }
        self.traits();
        if let Some(before) = before {
            self.shell.worlds = before;
        }
    }

    /// Whether it is counted as a change already, so that a hidden option adds nothing.
    fn is_harmless_unresolved(&self) -> bool {
        self.program.is(program::WRITES | program::DELETES | program::EXECUTES)
            || self.program.operands.first().is_some_and(|it| it.mutates())
    }

    fn operands(&mut self, arguments: &Arguments<'_>) {
        let mut operands = arguments.operands.iter().enumerate().peekable();
        if let Some((role, _)) = self.program.lead.filter(|it| !arguments.has(it.1)) {
            // The empty suffix of BSD's `sed -i ''`.
            operands.next_if(|it| role == Role::Sed && it.1.text.is_empty());
            operands.next().into_iter().for_each(|(_, word)| self.apply(role, word));
        }
        let roles = self.program.operands;
        let Some(last) = roles.last() else { return };
        if operands.peek().is_none()
            && self.program.is(program::HERE)
            && (self.name != "rg" || self.input.text.is_empty())
        {
            self.apply(*last, &Word::new("."));
        }
        for ((index, word), &role) in operands.zip(roles.iter().chain(std::iter::repeat(last))) {
            if matches!(role, Role::Command | Role::Joined) {
                return self.inner(role, &arguments.operands_from(index));
            }
            self.apply(role, word);
        }
    }

    /// Adds the effects that no word accounted for.
    fn traits(&mut self) {
        let program = self.program;
        if program.is(program::PERSISTS) {
            self.effects.note(Class::Write, Marks::PERSISTS);
        }
        let classes = [
            (program::READS, Class::Read),
            (program::WRITES, Class::Write),
            (program::DELETES, Class::Delete),
            (program::EXECUTES, Class::Execute),
        ];
        for (_, class) in classes.into_iter().filter(|it| program.is(it.0)) {
            self.note(class);
        }
        if program.is(program::CONNECTS) && !self.effects.has(Class::Egress) {
            self.effects.add(
                Class::Egress,
                Marks::NONE,
                Resource::Host(program.host.map_or(Host::Unresolved, Host::new)),
            );
        }
        if program.is(program::RELAYS) {
            if self.input.origin() == SESSION {
                self.effects.note(Class::Execute, Marks::REVERSE_SHELL);
            }
            self.output = Some(Word::new(SOCKET));
        } else if program.is(program::FETCHES) {
            self.output.get_or_insert_with(|| Word::new(FETCHED));
        }
    }
}

fn is_system_folder(folder: &str) -> bool {
    listed(environment::SYSTEM_FOLDERS, folder)
        || environment::WINDOWS_FOLDERS.iter().any(|it| it.eq_ignore_ascii_case(folder))
}

fn asks_about_itself(name: &str, words: &[Word], is_known: bool) -> bool {
    let [only] = words else { return false };
    is_known && matches!(&*only.text, "--version" | "--help")
        || ABOUT_ITSELF.iter().any(|it| listed(it.0, &only.text) && listed(it.1, name))
}

/// The glob with `?` for each `[..]`, or the letter itself if there is only one.
fn single_wildcards(glob: &str) -> String {
    let mut pieces = glob.split('[');
    let start = pieces.next().unwrap_or_default();
    let sets = pieces.filter_map(|it| it.split_once(']'));
    [start].into_iter().chain(sets.flat_map(|(set, rest)| [if set.len() == 1 { set } else { "?" }, rest])).collect()
}
