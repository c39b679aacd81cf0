//! Wrappers that build the command they run.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::listed;
use crate::action::shell::word::Word;
use crate::action::{Class, UNKNOWN};

/// Among the words of an unknown program, these are taken for the start of a command that it runs.
const TELLING: &str = "rm sh bash zsh sudo dd shred chmod crontab curl wget nc powershell pwsh";

/// Reads the command that an unknown wrapper may have been given.
pub fn trailing(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let start = run.words.iter().position(|it| listed(TELLING, &it.text)).and_then(|at| run.words.get(at..));
    // Without an option or a path after it, it is more likely a subcommand or a package.
    if let Some(words) =
        start.filter(|it| it.get(1).is_some_and(|it| it.text.starts_with(['-', '/', '~']) || it.text.contains('=')))
    {
        run.command(words);
    }
}

pub fn env(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    match &arguments.command {
        Some((role, words)) => run.inner(*role, words),
        None if arguments.operands.iter().all(|it| it.text.contains('=')) => run.note(Class::Read),
        None => {}
    }
}

/// `su` and `sudo -s` start a shell, which reads their input when no command is given.
pub fn shell_if_bare(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if !arguments.has("-c --command --session-command") && (run.name != "sudo" || arguments.operands.is_empty()) {
        run.command(&[Word::new("sh")]);
    } else if let [script] = arguments.operands.as_slice()
        && run.name == "sudo"
        && script.text.contains(' ')
    {
        run.script(&script.text);
    }
}

pub fn xargs(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let input = if arguments.has("-a --arg-file") { &Word::unknown() } else { run.input };
    let slot = arguments.value("-I -J -i --replace").map(|it| &*it.text);
    let slot = slot.or(arguments.has("-i --replace").then_some("{}"));
    let whole = slot.is_some() || arguments.has("-0 -d --null --delimiter");
    let items = input.text.split(|c: char| c == '\n' || c == '\0' || !whole && c.is_whitespace());
    let items = items.map(|it| it.trim_matches(['"', '\''])).filter(|it| !it.is_empty());
    let mut items: Vec<_> = items.take_while(|_| run.shell.spend(32)).map(|it| input.with(it)).collect();
    // Lines that were not spelt out are taken to be names, not options.
    items.iter_mut().filter(|it| it.text.starts_with(UNKNOWN)).for_each(|it| it.text.insert_str(0, "./"));
    let mut words = arguments.operands_from(0);
    if words.is_empty() {
        words.push(Word::new("echo"));
    }
    match slot {
        Some(slot) if !items.is_empty() => items.iter().for_each(|item| fill(run, &words, slot, item)),
        _ => {
            words.extend(items);
            run.command_with(&words, &Word::default());
        }
    }
}

pub fn parallel(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let words = arguments.operands_from(0);
    let mut groups = words.split(|it| it.text.starts_with(":::"));
    let mut template = Word::join(groups.next().unwrap_or_default(), " ");
    if !template.text.contains("{}") {
        template.text.push_str(" {}");
    }
    let mut items: Vec<_> = groups.flatten().cloned().collect();
    if items.is_empty() {
        items.extend(run.input.text.lines().take_while(|_| run.shell.spend(32)).map(Word::new));
    }
    let words = [Word::new("sh"), Word::new("-c"), template];
    items.iter().for_each(|item| fill(run, &words, "{}", item));
}

/// Runs the words with the item in place of each slot.
pub fn fill(run: &mut Invocation<'_>, words: &[Word], slot: &str, item: &Word) {
    let mut filled = Vec::new();
    for word in words {
        let slots = word.text.matches(slot).count();
        if !run.shell.spend(slots.saturating_mul(item.text.len()).saturating_add(word.text.len() + 8)) {
            return;
        }
        filled.push(if slots == 0 { word.clone() } else { item.with(word.text.replace(slot, &item.text)) });
    }
    run.command_with(&filled, &Word::default());
}
