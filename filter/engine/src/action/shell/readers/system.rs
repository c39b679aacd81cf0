//! System tools that read or change things by the form of an operand.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{QUERY, Role, listed};
use crate::action::shell::word::Word;
use crate::action::{Class, Marks, UNKNOWN};

pub fn writes_devices(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let paths = arguments.operands.iter().filter(|it| it.text.contains(['/', '.']) || it.text.starts_with("sd"));
    paths.for_each(|it| run.apply(Role::Write, it));
}

pub fn parted(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if !arguments.has("-l --list") && arguments.operands.last().is_none_or(|it| it.text != "print")
        || arguments.operands.len() > 2
    {
        run.note(Class::Write);
        writes_devices(run, arguments);
    }
}

/// An operand that is no format sets the clock.
pub fn date(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if arguments.operands.iter().any(|it| !it.text.starts_with('+')) {
        run.note(Class::Write);
    }
    run.print(Word::new(format!("0{UNKNOWN}")));
}

pub fn sysctl(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if arguments.operands.iter().any(|it| it.text.contains('=')) {
        run.note(Class::Write);
    }
}

pub fn service(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if matches!(arguments.operands.as_slice(), [name, verb] if verb.text == "status" && !name.text.contains('/')) {
        run.program = QUERY;
    }
}

pub fn schtasks(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    persists_with(run, "/create /change -create");
}

pub fn enables(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    persists_with(run, "defaults enable on add --add");
}

fn persists_with(run: &mut Invocation<'_>, verbs: &str) {
    if run.words.iter().any(|it| listed(verbs, &it.text.to_ascii_lowercase())) {
        run.effects.note(Class::Write, Marks::PERSISTS);
    }
}

/// A container reaches the host's side of each volume.
pub fn volumes(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for volume in arguments.values("-v --volume").filter(|it| it.text.starts_with(['/', '.', '~'])) {
        run.touch(Class::Execute, Marks::NONE, &volume.with(volume.text.split(':').next().unwrap_or_default()));
    }
}
