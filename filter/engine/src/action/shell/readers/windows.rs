//! The command lines of PowerShell, cmd and their built-in commands, where letter case is ignored.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::{Invocation, origin_marks};
use crate::action::shell::program::{Role, listed};
use crate::action::shell::windows::Dialect;
use crate::action::shell::word::Word;
use crate::action::{Class, Marks};

const HOST_SWITCHES: &str = "-noprofile -nologo -noninteractive -noexit -sta -mta -login";
const HOST_SETTINGS: &str = "-executionpolicy -ep -windowstyle -outputformat -inputformat -version";
/// What a cmdlet's parameters take. `None` is the role of its first operand.
const PARAMETERS: &[(&str, Option<Role>)] = &[
    ("-path -literalpath -filepath -uri", None),
    ("-destination -outfile", Some(Role::Write)),
    ("-infile", Some(Role::Read)),
    (
        "-pattern -filter -include -exclude -value -encoding -totalcount -tail -head -depth -context -itemtype \
         -erroraction -method -headers -body -contenttype -algorithm",
        Some(Role::Text),
    ),
];

pub fn powershell(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let mut rest = run.words;
    // Without `-Command`, `pwsh` runs a file.
    let mut is_file = run.name == "pwsh";
    while let [first, after @ ..] = rest
        && first.text.starts_with('-')
        && first.text.len() > 1
    {
        rest = after;
        if abbreviates(first, "-command") {
            is_file = false;
            break;
        } else if abbreviates(first, "-encodedcommand -ec") {
            run.effects.note(Class::Execute, Marks::OPAQUE | Marks::RUNS_FETCHED);
            return;
        } else if first.text.len() > 2 && abbreviates(first, HOST_SETTINGS) {
            rest = after.get(1..).unwrap_or_default();
        } else if !abbreviates(first, HOST_SWITCHES) {
            run.note(Class::Execute);
        }
    }
    if is_file {
        run.note(Class::Execute);
    }
    match rest {
        [] => super::interpreter::file(run, &Word::new("-")),
        [only] if only.text == "-" => super::interpreter::file(run, only),
        words => script(run, words, Dialect::PowerShell),
    }
}

pub fn cmd(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let mut parts = run.words.splitn(2, |it| listed("/c /k //c", &it.text.to_ascii_lowercase()));
    if parts.next().into_iter().flatten().any(|it| !listed("/d /s /q", &it.text.to_ascii_lowercase())) {
        run.note(Class::Execute);
    }
    match parts.next() {
        Some(words) => script(run, words, Dialect::Cmd),
        None => super::interpreter::file(run, &Word::new("-")),
    }
}

/// `Invoke-Expression`.
pub fn evaluate(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    run.effects.note(Class::Execute, Marks::OPAQUE | origin_marks(run.input.origin()));
    script(run, if run.words.is_empty() { std::slice::from_ref(run.input) } else { run.words }, Dialect::PowerShell);
}

fn script(run: &mut Invocation<'_>, words: &[Word], dialect: Dialect) {
    let (code, before) = (Word::join(words, " "), run.shell.worlds.clone());
    if !run.shell.windows_script(&code.text, dialect, run.input) {
        run.apply(Role::Code, &code);
    }
    run.shell.worlds = before;
}

/// Gives each operand its role, of which the last repeats.
pub fn cmdlet(run: &mut Invocation<'_>, roles: &[Role]) {
    let is_switch = |word: &Word| matches!(word.text.as_bytes(), [b'/', _] | [b'/', _, b':', ..]);
    // On Unix, PowerShell leaves `rm` to the system.
    let recursive = run.words.iter().any(|it| {
        abbreviates(it, "-recurse --recursive -rf") || it.text == "-fr" || it.text.eq_ignore_ascii_case("/s")
    });
    let mut positions = roles.iter().chain(roles.last().into_iter().cycle()).copied();
    let mut words = run.words.iter().filter(|it| !is_switch(it) && !it.text.is_empty());
    while let Some(word) = words.next() {
        let (role, value) = match word.text.starts_with('-') {
            false => (positions.next(), word.clone()),
            true => {
                let (name, attached) = word.text.split_once(':').unwrap_or((&word.text, ""));
                let Some((_, role)) = PARAMETERS.iter().find(|it| abbreviates(&Word::new(name), it.0)) else {
                    continue;
                };
                let value = if attached.is_empty() { words.next().cloned() } else { Some(word.with(attached)) };
                // `Select-String` takes its pattern first, and its path second.
                let searches = roles.first() == Some(&Role::Text);
                if role.is_none() && !searches || searches && abbreviates(&word.with(name), "-pattern") {
                    positions.next();
                }
                (role.or(roles.iter().copied().find(|&it| it != Role::Text)), value.unwrap_or_default())
            }
        };
        let role = match role.unwrap_or(Role::Text) {
            Role::Delete if recursive => Role::DeleteTree,
            Role::Read if recursive => Role::ReadTree,
            role => role,
        };
        value.text.split(',').for_each(|it| run.apply(role, &value.with(it)));
    }
}

fn abbreviates(word: &Word, names: &str) -> bool {
    let starts = |name: &str| name.get(..word.text.len()).is_some_and(|it| it.eq_ignore_ascii_case(&word.text));
    word.text.len() > 1 && names.split(' ').any(starts)
}
