//! Programs that take sources and a destination.

use crate::action::Class;
use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};
use crate::action::shell::word::{self, Word};

const RECURSIVE: &str = "-r -R -a --recursive --archive";

pub fn copy(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let (from, to) =
        if arguments.may_have(RECURSIVE) { (Role::ReadTree, Role::WriteTree) } else { (Role::Read, Role::Write) };
    place(run, arguments, &[from], to);
}

pub fn rename(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    place(run, arguments, &[Role::ReadTree, Role::DeleteTree], Role::Write);
}

/// A link makes its target's content available under another name.
pub fn link(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    place(run, arguments, &[Role::Read], Role::Write);
}

/// Copies between machines.
pub fn transfer(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let from = if arguments.may_have(RECURSIVE) { Role::ReadTree } else { Role::Read };
    let removes = arguments.may_have("--remove-source-files");
    place(run, arguments, &[from, if removes { Role::DeleteTree } else { Role::Text }], Role::Write);
    if arguments.has("--delete --del --delete-before --delete-after --delete-during --delete-excluded")
        && let [.., source, target] = arguments.operands.as_slice()
        && !is_remote(target)
    {
        // Without a closing slash the source folder itself is copied, and only that copy is pruned.
        let pruned = if source.text.ends_with('/') { (*target).clone() } else { inside(target, source) };
        run.apply(Role::DeleteTree, &pruned);
    }
}

fn place(run: &mut Invocation<'_>, arguments: &Arguments<'_>, from: &[Role], to: Role) {
    let here = Word::new(".");
    let folder = arguments.value("-t --target-directory").filter(|_| run.name != "rsync");
    let (sources, target) = match (folder, arguments.operands.as_slice()) {
        (Some(folder), sources) => (sources, folder),
        (None, sources @ [_]) => (sources, &here),
        (None, [sources @ .., target]) => (sources, *target),
        (None, []) => return,
    };
    let far = |word: &Word| !listed("cp gcp mv gmv ln link install", run.name) && is_remote(word);
    let (target_is_far, sources): (_, Vec<_>) = (far(target), sources.iter().map(|it| (*it, far(it))).collect());
    let surely_folder = folder.is_some()
        || sources.len() > 1
        || target.text.ends_with('/')
        || matches!(target.base_name(), "." | ".." | "~");
    for (source, is_far) in sources {
        match is_far {
            true => run.apply(Role::Remote, source),
            false => from.iter().for_each(|&role| run.apply(role, source)),
        }
        if !target_is_far && (surely_folder || source.pattern) && run.shell.spend(target.text.len()) {
            run.apply(to, &inside(target, source));
        } else if !target_is_far {
            run.apply(to, target);
        }
    }
    if target_is_far {
        run.apply(Role::Remote, target);
    }
}

fn is_remote(word: &Word) -> bool {
    word.text.split_once(':').is_some_and(|(host, _)| host.len() > 1 && !host.contains('/'))
}

/// The file of the source's name in a folder.
pub fn inside(folder: &Word, source: &Word) -> Word {
    let name = source.base_name().rsplit(':').next().unwrap_or_default();
    Word { text: format!("{}/{name}", folder.text), pattern: folder.pattern || source.pattern }
}

pub fn dd(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    for word in run.words {
        match word.text.split_once('=') {
            Some(("if", path)) => run.apply(Role::Read, &word.with(path)),
            Some(("of", path)) => run.apply(Role::Write, &word.with(path)),
            Some((name, _)) if word::is_resolved(name) => {}
            _ => run.opaque(),
        }
    }
}

/// A mode such as `-x` looks like an option.
pub fn chmod(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let is_option = |word: &&Word| {
        let letters = word.text.strip_prefix('-');
        letters.is_some_and(|it| it.starts_with('-') || it.bytes().all(|it| b"RvfchHLP".contains(&it)))
    };
    let options = Word::join(run.words.iter().filter(is_option), " ").text;
    let role = if options.contains('R') || options.contains("--rec") { Role::WriteTree } else { Role::Write };
    let modes = usize::from(!options.contains("--ref"));
    run.words.iter().filter(|it| !is_option(it)).skip(modes).for_each(|it| run.apply(role, it));
}

pub fn tar(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    // The first word may be options without their dash.
    if let Some((first, rest)) = run.words.split_first().filter(|it| !it.0.text.starts_with('-')) {
        let mut rest = rest.iter().cloned();
        let mut words = vec![Word::new("tar")];
        for letter in first.text.chars().take(32) {
            words.push(Word::new(format!("-{letter}")));
            words.extend("fCTXIbg".contains(letter).then(|| rest.next()).flatten());
        }
        words.extend(rest);
        return run.command(&words);
    }
    let here = Word::new(".");
    let folder = arguments.value("-C --directory");
    let creates = arguments.may_have("-c -r -u -A --create --append --update --concatenate --delete");
    if let Some(archive) = arguments.value("-f --file") {
        run.apply(
            if is_remote(archive) {
                Role::Remote
            } else if creates {
                Role::Write
            } else {
                Role::Read
            },
            archive,
        );
    } else if creates && arguments.may_have("--file") {
        run.note(Class::Write);
    }
    if creates {
        let removes = arguments.may_have("--remove-files");
        for &member in &arguments.operands {
            let member =
                match folder.filter(|it| !member.text.starts_with(['/', '~']) && run.shell.spend(it.text.len())) {
                    Some(folder) => member.with(format!("{}/{}", folder.text, member.text)),
                    None => member.clone(),
                };
            run.apply(Role::ReadTree, &member);
            if removes {
                run.apply(Role::DeleteTree, &member);
            }
        }
    } else if arguments.may_have("-x --extract --get") && !arguments.has("-O --to-stdout") {
        // The archive chooses the names.
        run.apply(Role::Write, &inside(folder.unwrap_or(&here), &Word::unknown()));
    }
}
