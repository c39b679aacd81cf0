//! Sorts a program's words into subcommands, options and operands.

use super::program::{BARE, GLOBAL, ORDERED, Program, RAW, Role, WORDY, listed};
use super::word::{self, Word};

type Options = &'static [(&'static str, Role)];

#[derive(Default)]
pub struct Arguments<'a> {
    pub options: Vec<Given<'a>>,
    pub operands: Vec<&'a Word>,
    /// The words from an option that takes a whole command.
    pub command: Option<(Role, Vec<Word>)>,
    /// An option that the table lacks may have taken the word that was read as a subcommand or a command.
    pub ambiguous: bool,
    /// An unresolved word stands where an option or a subcommand could.
    pub unresolved: bool,
    /// It asks a subcommand for help, and nothing else.
    pub help: bool,
    /// Where the options of the last subcommand start.
    own: usize,
    unlisted: bool,
}

/// An option as it was given.
pub struct Given<'a> {
    /// With its dashes, or one letter of a cluster.
    name: &'a str,
    pub value: Option<(Role, Word)>,
}

impl<'a> Arguments<'a> {
    /// Also gives the entry of the subcommand and mode that the words choose.
    pub fn read(mut program: Program, mut words: &'a [Word]) -> (Program, Self) {
        let mut arguments = Self::default();
        let mut global: Options = &[];
        loop {
            words = arguments.scan(&program, global, words);
            if program.subcommands.is_empty() {
                break;
            }
            let name = words.first().map_or(BARE, |it| &it.text);
            let Some((_, subcommand)) = program.subcommands.iter().find(|it| listed(it.0, name)) else {
                arguments.ambiguous |= !word::is_resolved(name);
                program.subcommands = &[];
                continue;
            };
            arguments.ambiguous |= std::mem::take(&mut arguments.unlisted) && !words.is_empty();
            arguments.own = arguments.options.len();
            global = if program.is(GLOBAL) { program.options } else { global };
            program = Program { host: subcommand.host.or(program.host), ..*subcommand };
            words = words.get(1..).unwrap_or_default();
            arguments.help = matches!(words, [only] if only.text == "--help");
        }
        // Programs accept any unique start of a long option, which matters where the option does harm.
        let chosen = |(names, mode): &&(&str, Program)| arguments.own().any(|it| it.is(names, mode.mutates()));
        if let Some((_, mode)) = program.modes.iter().find(chosen) {
            program = Program { traits: mode.traits, operands: mode.operands, reader: mode.reader, ..program };
        }
        (program, arguments)
    }

    pub fn has(&self, names: &str) -> bool {
        self.own().any(|it| it.is(names, false))
    }

    /// As [`Self::has`], but the start of a long option counts.
    pub fn may_have(&self, names: &str) -> bool {
        self.own().any(|it| it.is(names, true))
    }

    pub fn values(&self, names: &'static str) -> impl Iterator<Item = &Word> {
        self.own().filter(move |it| it.is(names, false)).filter_map(|it| Some(&it.value.as_ref()?.1))
    }

    pub fn value(&self, names: &'static str) -> Option<&Word> {
        self.values(names).last()
    }

    pub fn operands_from(&self, start: usize) -> Vec<Word> {
        self.operands.iter().skip(start).map(|&it| it.clone()).collect()
    }

    fn own(&self) -> impl Iterator<Item = &Given<'a>> {
        self.options.iter().skip(self.own)
    }

    /// Reads up to a subcommand, and gives the words from there.
    fn scan(&mut self, program: &Program, global: Options, words: &'a [Word]) -> &'a [Word] {
        let mut rest = words.iter();
        let mut ended = program.is(RAW);
        loop {
            let here = rest.as_slice();
            let Some(word) = rest.next() else { return here };
            if !ended && word.text == "--" {
                ended = true;
            } else if !ended && word.text.starts_with('-') && (word.text.len() > 1 || listed(program.flags, "-")) {
                self.unresolved |= !word::is_resolved(word.text.split('=').next().unwrap_or_default());
                self.option(program, global, word, &mut rest);
            } else if !program.subcommands.is_empty() {
                return here;
            } else {
                let command = matches!(program.operands.get(self.operands.len()), Some(Role::Command | Role::Joined));
                self.ambiguous |= command && self.unlisted;
                self.unresolved |= !ended && word.piped().is_none() && word.text.starts_with(word::is_stand_in);
                ended |= command || program.is(ORDERED);
                self.operands.push(word);
            }
        }
    }

    fn option(&mut self, program: &Program, global: Options, word: &'a Word, rest: &mut std::slice::Iter<'a, Word>) {
        if word.text.starts_with("--") || word.text.len() == 1 || program.is(WORDY) {
            let (name, attached) = word.text.split_once('=').map_or((&*word.text, None), |it| (it.0, Some(it.1)));
            self.given(program, global, name, attached.map(|it| word.with(it)), rest);
            return;
        }
        let mut seen = 0_u128;
        for (at, letter) in word.text.char_indices().skip(1) {
            let (name, tail) = word.text.get(at..).and_then(|it| it.split_at_checked(letter.len_utf8())).unzip();
            let name = name.unwrap_or_default();
            // A letter counts once, however long the cluster.
            let bit = 1_u128.checked_shl(letter.into()).unwrap_or(1);
            if seen & bit != 0 {
                continue;
            }
            seen |= bit;
            let takes = role(program, global, &Given { name, value: None }).is_some();
            let attached = tail.filter(|it| takes && !it.is_empty()).map(|it| word.with(it));
            self.given(program, global, name, attached, rest);
            if takes {
                return;
            }
        }
    }

    fn given(
        &mut self,
        program: &Program,
        global: Options,
        name: &'a str,
        attached: Option<Word>,
        rest: &mut std::slice::Iter<'a, Word>,
    ) {
        let mut given = Given { name, value: None };
        match role(program, global, &given) {
            Some(role @ (Role::Command | Role::Joined)) => {
                self.command = Some((role, attached.into_iter().chain(rest.cloned()).collect()));
            }
            Some(Role::Suffix) => given.value = attached.map(|it| (Role::Text, it)),
            Some(role) => given.value = attached.or_else(|| rest.next().cloned()).map(|it| (role, it)),
            None => {
                let number = name.bytes().all(|it| it.is_ascii_digit());
                self.unlisted |= attached.is_none() && !number && !given.is(program.flags, false);
                given.value = attached.map(|it| (Role::Text, it));
            }
        }
        self.options.push(given);
    }
}

impl Given<'_> {
    fn is(&self, names: &str, abbreviated: bool) -> bool {
        let name = self.name.as_bytes();
        names.as_bytes().split(|&it| it == b' ').any(|listed| match name {
            [b'-', b'-', _, ..] if abbreviated => listed.starts_with(name),
            [b'-', ..] => listed == name,
            _ => listed.strip_prefix(b"-") == Some(name),
        })
    }
}

fn role(program: &Program, global: Options, given: &Given<'_>) -> Option<Role> {
    let mut all = program.options.iter().chain(global);
    let exact = all.clone().find(|it| given.is(it.0, false));
    let long = given.name.starts_with("--");
    exact.or_else(|| all.find(|it| long && it.1.mutates() && given.is(it.0, true))).map(|it| it.1)
}
