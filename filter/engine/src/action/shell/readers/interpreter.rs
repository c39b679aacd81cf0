//! Where a shell or another interpreter gets its program: a word, a file or its input.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::{Invocation, origin_marks};
use crate::action::shell::program::{RUNNER, Role, listed};
use crate::action::shell::scope::Kind;
use crate::action::shell::word::{self, SESSION, Word};
use crate::action::{Class, Marks, UNKNOWN, url};

const INPUT: &str = "/dev/stdin /dev/fd/0 /proc/self/fd/0";
/// Python modules that are in the table of programs.
const MODULES: &str = "pip json.tool";

pub fn shell(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    // `+x` turns an option off, and options may follow it.
    if let Some(at) = run.words.iter().position(|it| it.text.starts_with('+'))
        && arguments.operands.first().is_some_and(|it| it.text.starts_with('+'))
    {
        let flip =
            |(index, it): (usize, &Word)| if index == at { it.with(it.text.replacen('+', "-", 1)) } else { it.clone() };
        let words: Vec<_> = [Word::new(run.name)].into_iter().chain(run.words.iter().enumerate().map(flip)).collect();
        return run.command(&words);
    }
    let before = run.shell.worlds.clone();
    let inline = arguments.has("-c --command");
    let from_input = !inline && arguments.has("-s");
    let parameters = arguments.operands_from(if inline { 2 } else { usize::from(!from_input) });
    run.shell.define(Kind::Variable, "@", Some(parameters.into()));
    if let Some(&name) = arguments.operands.get(1).filter(|_| inline) {
        run.shell.define(Kind::Variable, "0", Some(vec![name.clone()].into()));
    }
    match arguments.operands.first().filter(|_| !from_input) {
        first if arguments.has("-n") && !arguments.has("-i") && !inline && run.words.len() <= 2 => {
            first.into_iter().for_each(|it| run.apply(Role::Read, it));
        }
        Some(script) if inline => run.script(&script.text),
        Some(path) => {
            file(run, path);
            arguments.operands.iter().skip(1).for_each(|it| run.loose(it));
        }
        None => file(run, &Word::new("-")),
    }
    run.shell.worlds = before;
}

/// Runs a file, which may be the input or a `<(..)`.
pub fn file(run: &mut Invocation<'_>, path: &Word) {
    let input = run.input;
    let is_input = path.text == "-" || run.shell.path(path).is_some_and(|it| listed(INPUT, it.as_str()));
    let Some(text) = path.piped().or(is_input.then_some(&input.text)) else {
        if url::has_scheme(&path.text) && path.text.starts_with("http") {
            run.effects.note(Class::Execute, Marks::RUNS_FETCHED);
            return run.effects.connect(path);
        }
        return run.touch(Class::Execute, Marks::NONE, path);
    };
    let is_shell = run.name.ends_with("sh") && !listed("pwsh tclsh", run.name) || listed("source .", run.name);
    if text.trim_matches(|c: char| word::is_stand_in(c) || c.is_whitespace()).is_empty() {
        run.effects.note(Class::Execute, Marks::OPAQUE | origin_marks(Word::new(text).origin()));
        run.output = Some(Word::new(if is_shell { SESSION } else { UNKNOWN }));
    } else if is_shell {
        let output = run.shell.child(text, &Word::default());
        run.print(output);
    } else {
        super::code::inspect(run, &Word::new(text));
    }
}

pub fn interpreter(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let mut operands = arguments.operands.iter();
    let given = arguments.options.iter().any(|it| matches!(it.value, Some((Role::Code | Role::Run, _))));
    if run.name.starts_with("node") && arguments.has("-p") && !given {
        operands.next().into_iter().for_each(|it| run.apply(Role::Code, it));
    } else if !given {
        file(run, operands.next().copied().unwrap_or(&Word::new("-")));
    }
    operands.for_each(|it| run.loose(it));
}

pub fn python(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    match &arguments.command {
        Some((_, words)) if words.first().is_some_and(|it| listed(MODULES, &it.text)) => run.command(words),
        Some((_, words)) => {
            run.program = RUNNER;
            words.iter().for_each(|it| run.loose(it));
        }
        None => {
            run.program = RUNNER;
            interpreter(run, arguments);
        }
    }
}
