//! What a shell command does.
//!
//! `parse` bounds the text and hands it to `plain` or the parser, `walk` follows the syntax tree, `expand` turns
//! words into values, and `run` reads each program's words by its entry in `programs`. What the parser rejects goes
//! to `pieces`.

mod arguments;
mod braces;
mod draft;
mod effects;
mod expand;
mod heredoc;
mod invocation;
mod mask;
mod parameter;
mod parse;
mod pieces;
mod plain;
mod program;
mod programs;
mod readers;
mod redirect;
mod run;
mod scope;
mod simple;
mod substitution;
mod walk;
mod windows;
mod word;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Action, Class, Marks, Path, UNKNOWN};
pub(crate) use programs::known_program;
use scope::{Scope, Values, Worlds};
use word::Word;

/// Work allowed for any command, in bytes handled.
const BASE_WORK: usize = 4 << 20;
/// Further work allowed for each byte of it.
const WORK_PER_BYTE: usize = 12;
const MAX_STEPS: usize = 20_000;
/// Holds whatever the configuration asks for, since the stack is sized for it.
const MAX_NESTING: usize = 64;

/// The actions of a command that starts in `cwd`.
pub(crate) fn analyse(command: Source<'_>, cwd: Option<&Path>, max_nesting: usize) -> Vec<Action> {
    let size = match command {
        Source::Script(text) => text.len(),
        Source::Argv(words) => words.iter().map(|it| it.len() + 1).sum(),
    };
    let mut shell = Shell {
        worlds: Worlds::new(Scope::new(cwd.cloned())),
        actions: Vec::new(),
        work: BASE_WORK.saturating_add(size.saturating_mul(WORK_PER_BYTE)),
        steps: MAX_STEPS,
        rescans: parse::MAX_RESCANS,
        nesting: max_nesting.min(MAX_NESTING) + 1,
        doubts: Marks::NONE,
        calls: Vec::new(),
        uncalled: Vec::new(),
        forks: 0,
        socket: false,
        has_constant: false,
        on_windows: false,
        written: UNKNOWN,
    };
    match command {
        Source::Script(text) => shell.script(text, &Word::default()),
        Source::Argv(words) => {
            shell.run(&words.iter().map(|it| Word::new(&**it)).collect::<Vec<_>>(), &Word::default())
        }
    };
    shell.read_uncalled();
    if let Source::Script(text) = command
        && (shell.on_windows || windows::starts_with_cmdlet(text))
    {
        // Tools on Windows pass PowerShell under the same names as others pass bash, so both readings count.
        shell.worlds = Worlds::new(Scope::new(cwd.cloned()));
        shell.run(&["pwsh", "-c", text].map(Word::new), &Word::default());
    }
    if shell.doubts.contains(Marks::UNPARSED) {
        // Much of it has been read twice.
        let mut seen = BTreeSet::new();
        shell.actions.retain(|it| seen.insert(it.clone()));
    }
    if shell.doubts != Marks::NONE {
        shell.actions.push(Action::new(Class::Execute, Vec::new()).marked(shell.doubts));
    }
    shell.actions.dedup();
    shell.actions
}

/// A command as a tool receives it.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// Text for a shell to read.
    Script(&'a str),
    /// A program and its arguments.
    Argv(&'a [Cow<'a, str>]),
}

/// A shell that runs nothing, and notes what it would have done.
struct Shell {
    worlds: Worlds,
    actions: Vec<Action>,
    /// What is left of each allowance.
    work: usize,
    steps: usize,
    rescans: usize,
    nesting: usize,
    /// Marks that belong to no one program. They become a last execute action.
    doubts: Marks,
    /// The functions and aliases being expanded, each with the value of `forks` at its start.
    calls: Vec<(Rc<str>, usize)>,
    /// The bodies of those that were defined and have not been expanded.
    uncalled: Vec<Values>,
    /// How many pipelines and background jobs enclose this point.
    forks: usize,
    /// A descriptor has been opened on a network connection.
    socket: bool,
    /// A variable has been made read-only, so that setting one again may fail.
    has_constant: bool,
    /// Text that was read as bash ran a command that only Windows has.
    on_windows: bool,
    /// The stand-in for what the current command would write to a `>(..)`.
    written: char,
}

impl Shell {
    fn doubt(&mut self, marks: Marks) {
        self.doubts |= Marks::OPAQUE | marks;
    }

    /// Takes from the allowance of work. Once it has run out, nothing further is read.
    fn spend(&mut self, work: usize) -> bool {
        self.work = self.work.saturating_sub(work);
        if self.work == 0 {
            self.doubt(Marks::TOO_DEEP);
        }
        self.work > 0
    }

    fn step(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.spend(if self.steps == 0 { usize::MAX } else { 1 })
    }

    /// Every cycle of recursion passes through here.
    fn deeper(&mut self, inner: impl FnOnce(&mut Self) -> Word) -> Word {
        if self.nesting == 0 || !self.step() {
            self.doubt(Marks::TOO_DEEP);
            return Word::unknown();
        }
        self.nesting -= 1;
        let output = inner(self);
        self.nesting += 1;
        output
    }

    /// As a subshell: its variables and folder are forgotten afterwards.
    fn apart(&mut self, inner: impl FnOnce(&mut Self) -> Word) -> Word {
        let before = self.worlds.clone();
        let output = inner(self);
        self.worlds = before;
        output
    }
}
