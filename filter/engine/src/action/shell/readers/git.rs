//! The parts of git that depend on its operands.

use crate::action::Class;
use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};
use crate::action::shell::programs::environment;
use crate::action::shell::word::Word;

/// Revisions cannot be told from paths, so an operand counts if it is written like a file.
pub fn contents(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for word in &arguments.operands {
        let path = word.text.split_once(':').map_or(&*word.text, |it| it.1);
        let name = path.rsplit('/').next().unwrap_or_default();
        let dotted = name.rsplit_once('.').is_some_and(|it| it.1.starts_with(|c: char| c.is_ascii_alphabetic()));
        if path.starts_with(['/', '~']) || path.starts_with("../") || dotted && !path.contains("..") {
            run.apply(Role::Read, &word.with(path));
        }
    }
}

pub fn creates_if_named(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if !arguments.operands.is_empty() {
        run.note(Class::Write);
    }
}

pub fn config(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let verb = arguments.operands.first().map_or("", |it| &it.text);
    let changes = arguments.may_have("--unset --unset-all --add --replace-all --remove-section --rename-section");
    let reads = arguments.has("-l --list --get --get-all --get-regexp --get-urlmatch") || listed("get list", verb);
    let writes = changes || verb == "edit" || !reads && arguments.operands.len() > 1;
    match arguments.value("-f --file") {
        Some(file) => run.apply(if writes { Role::Write } else { Role::Read }, file),
        None if writes && arguments.has("--global") => run.apply(Role::Write, &Word::new("~/.gitconfig")),
        None if writes => run.note(Class::Write),
        None => {}
    }
}

/// A `git -c` or `ssh -o` setting.
pub fn setting(run: &mut Invocation<'_>, word: &Word) {
    let (name, value) = word.text.split_once(['=', ' ']).unwrap_or((&word.text, ""));
    let name = name.to_ascii_lowercase();
    let plain = name.contains("pager") && (value.is_empty() || listed(environment::PLAIN_COMMANDS, value));
    if plain || environment::HARMLESS_SETTINGS.iter().any(|it| name.starts_with(it)) {
        return;
    }
    run.note(Class::Execute);
    if value.starts_with('!') || environment::COMMAND_SETTINGS.iter().any(|it| name.ends_with(it)) {
        run.script(value.trim_start_matches('!'));
    }
}

/// The words after `--` are the files that it overwrites.
pub fn checkout(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    run.words.iter().skip_while(|it| it.text != "--").skip(1).for_each(|it| run.apply(Role::Write, it));
}
