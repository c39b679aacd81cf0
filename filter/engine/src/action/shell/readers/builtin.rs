//! Builtins that change the shell's own state.

use crate::action::Path;
use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};
use crate::action::shell::scope::Kind;
use crate::action::shell::word::Word;

/// The variable in which bash keeps the folders of `pushd`.
const STACK: &str = "DIRSTACK";
const FILE_TESTS: &str = "-e -f -d -r -w -x -s -L -h -b -c -p -S";

pub fn cd(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let scope = run.shell.scope();
    let previous = scope.folder();
    let named = |name| scope.variable(name).first().cloned().unwrap_or_default();
    let cwd = match arguments.operands.first() {
        None if run.name == "pushd" => place(&Word::unknown()),
        None => place(&named("HOME")),
        Some(word) if word.text == "-" => place(&named("OLDPWD")),
        Some(word) => run.shell.path(word),
    };
    if run.name == "pushd" {
        let mut stack = run.shell.scope().variable(STACK).to_vec();
        run.shell.spend(stack.iter().map(|it| it.text.len() + 32).sum());
        stack.push(previous.clone());
        run.shell.define(Kind::Variable, STACK, Some(stack.into()));
    }
    run.shell.define(Kind::Variable, "OLDPWD", Some(vec![previous].into()));
    run.shell.scope_mut().cwd = cwd;
    run.output = Some(Word::default());
}

pub fn popd(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let mut stack = run.shell.scope().variable(STACK).to_vec();
    run.shell.spend(stack.iter().map(|it| it.text.len() + 32).sum());
    run.shell.scope_mut().cwd = place(&stack.pop().unwrap_or_else(Word::unknown));
    run.shell.define(Kind::Variable, STACK, Some(stack.into()));
}

/// A folder that was once the working folder, and so is not relative to the present one.
fn place(word: &Word) -> Option<Path> {
    (word.text != ".").then(|| if word.pattern { Path::pattern(None, &word.shown()) } else { Path::new(&word.shown()) })
}

pub fn declare(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    run.shell.has_constant |= run.name == "readonly" || arguments.has("-r");
    // A reference or a change of case gives a variable a value that the command does not spell.
    if run.name != "export" && arguments.has("-n -l -u") {
        run.opaque();
    }
    for word in &arguments.operands {
        match word.text.split_once('=') {
            Some((name, value)) => run.shell.assign(name, vec![word.with(value)]),
            None if !word.is_resolved() => run.opaque(),
            None => run.shell.subscript(&word.text),
        }
    }
}

pub fn forget(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for word in &arguments.operands {
        run.shell.subscript(&word.text);
        let unset = run.name == "unset";
        let value = (word.text != "IFS").then(|| vec![if unset { Word::default() } else { Word::unknown() }].into());
        if !arguments.has("-f") {
            run.shell.define(Kind::Variable, &word.text, value);
        }
        if unset && !arguments.has("-v") {
            run.shell.define(Kind::Function, &word.text, None);
        }
    }
}

pub fn read(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let line = run.input.text.trim();
    let whole = run.name == "read" && arguments.operands.len() == 1 && !line.is_empty() && !line.contains('\n');
    let value = if whole { run.input.with(line) } else { Word::new(run.input.origin()) };
    let names = arguments.operands.iter().copied().chain(arguments.value("-a"));
    for name in names.map(|it| &*it.text).chain(arguments.operands.is_empty().then_some("REPLY")) {
        run.shell.subscript(name);
        run.shell.assign(name, vec![value.clone()]);
    }
    run.output = Some(Word::default());
}

pub fn set(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if arguments.operands.first().is_some_and(|it| !it.text.starts_with('+')) && !arguments.has("-o") {
        run.shell.define(Kind::Variable, "@", Some(arguments.operands_from(0).into()));
    }
}

pub fn shift(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let count = arguments.operands.first().map_or(Some(1), |it| it.text.parse().ok());
    let values = run.shell.scope().variable("@");
    run.shell.spend(values.iter().map(|it| it.text.len() + 32).sum());
    let rest = count.filter(|_| values.iter().all(Word::is_resolved)).and_then(|it: usize| values.get(it..));
    run.shell.define(Kind::Variable, "@", rest.map(|it| it.to_vec().into()));
}

pub fn alias(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for (name, text) in arguments.operands.iter().filter_map(|it| it.text.split_once('=')) {
        run.shell.define(Kind::Alias, name, Some(vec![Word::new(text)].into()));
    }
}

pub fn eval(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let words = run.words.iter().skip_while(|it| it.text == "--");
    run.output = Some(run.shell.script(&Word::join(words, " ").text, run.input));
}

pub fn test(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    for (word, next) in run.words.iter().zip(run.words.iter().skip(1)) {
        if listed(FILE_TESTS, &word.text) {
            run.apply(Role::List, next);
        } else if word.text == "-v" {
            run.shell.subscript(&next.text);
        }
    }
    run.output = Some(Word::default());
}

pub fn arithmetic(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    run.shell.arithmetic(&Word::join(run.words, " ").text);
}
