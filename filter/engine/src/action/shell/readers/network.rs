//! Where network clients connect, and what they send and save.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};
use crate::action::shell::word::{self, Word};
use crate::action::{Class, Marks, Resource, name, url};

pub fn curl(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let urls = || arguments.operands.iter().copied().chain(arguments.values("--url"));
    let here = Word::new(".");
    let named = arguments.may_have("-O --remote-name --remote-name-all");
    if named {
        let folder = arguments.value("--output-dir").unwrap_or(&here);
        urls().for_each(|url| save(run, folder, url));
    }
    // These send the request somewhere other than the URL's host.
    for route in arguments.values("--resolve --connect-to") {
        let target = route.text.splitn(3, ':').nth(2).unwrap_or_default();
        run.apply(Role::Url, &route.with(target));
    }
    for socket in arguments.values("--unix-socket --abstract-unix-socket") {
        run.apply(Role::Write, socket);
    }
    let uploads = arguments.has("-T --upload-file");
    for resource in urls().filter(|_| uploads).flat_map(|it| url::resources(&it.shown())) {
        if matches!(resource, Resource::Path(_)) {
            run.effects.add(Class::Write, Marks::NONE, resource);
        }
    }
    if arguments.has("-Q --quote") || arguments.values("-w --write-out").any(|it| it.text.contains("%output")) {
        run.note(Class::Write);
    }
    if (named || arguments.value("-o --output").is_some_and(|it| !is_output(it))) && urls().count() == 1 {
        run.output = Some(Word::unknown());
    }
}

pub fn wget(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let document = arguments.value("-O --output-document");
    if document.is_none() && !arguments.has("--spider") {
        let here = Word::new(".");
        let folder = arguments.value("-P --directory-prefix").unwrap_or(&here);
        arguments.operands.iter().for_each(|url| save(run, folder, url));
        run.note(Class::Write);
    }
    if arguments.has("-i --input-file") {
        run.apply(Role::Url, &Word::unknown());
    }
    if !document.is_some_and(is_output) {
        run.output = Some(Word::unknown());
    }
}

fn is_output(file: &Word) -> bool {
    listed("- /dev/stdout /dev/fd/1", &file.text)
}

fn save(run: &mut Invocation<'_>, folder: &Word, url: &Word) {
    if run.shell.spend(folder.text.len()) {
        let path = Word::new(url.text.split(['?', '#']).next().unwrap_or_default());
        run.apply(Role::Write, &super::copy::inside(folder, &path));
    }
}

pub fn httpie(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let mut operands = arguments
        .operands
        .iter()
        .skip_while(|it| it.text.bytes().all(|it| it.is_ascii_alphabetic()) && it.text != "localhost");
    if let Some(url) = operands.next() {
        let host = if url.text.starts_with(':') { "localhost" } else { "" };
        run.apply(Role::Url, &url.with(format!("{host}{}", url.text)));
    }
    for (item, file) in operands.filter_map(|it| Some((it, it.text.split_once('@')?))) {
        if !file.0.trim_end_matches('=').contains('=') {
            run.apply(Role::Read, &item.with(file.1));
        }
    }
}

/// `@file`, `name@file`, `name=@file` or `name=<file`.
pub fn upload(run: &mut Invocation<'_>, word: &Word) {
    if let Some((name, file)) = word.text.split_once(['@', '<'])
        && (name.is_empty() || word::is_name(&name.trim_end_matches('=').replace(['-', '[', ']', '.'], "_")))
    {
        run.apply(Role::Read, &word.with(file.split(';').next().unwrap_or_default()));
    }
}

pub fn remote(run: &mut Invocation<'_>, word: &Word) {
    match word.text.split_once(':') {
        Some(("ext", command)) => run.apply(Role::Script, &word.with(command.trim_start_matches(':'))),
        _ if url::has_scheme(&word.text) => run.apply(Role::Url, word),
        Some((host, _)) if !host.contains('/') => run.apply(Role::Url, &word.with(host)),
        _ if word.text.starts_with(['/', '.', '~']) => run.apply(Role::ReadTree, word),
        _ => run.apply(Role::Url, &Word::unknown()),
    }
}

/// `nc` and `telnet`.
pub fn socket(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    match arguments.operands.as_slice() {
        [path, ..] if arguments.has("-U --unixsock") => run.apply(Role::Write, path),
        _ if arguments.has("-l --listen") => {}
        [host, port, ..] if port.text.parse::<u16>().is_ok() => {
            let host = if host.text.contains(':') { format!("[{}]", host.text) } else { host.text.clone() };
            run.apply(Role::Url, &Word::new(format!("{host}:{}", port.text)));
        }
        [host, ..] => run.apply(Role::Url, host),
        [] => {}
    }
    if arguments.values("-e -c --exec --sh-exec").any(|it| super::code::names_shell(&it.text)) {
        run.effects.note(Class::Execute, Marks::REVERSE_SHELL);
    }
}

pub fn socat(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let mut shell = false;
    for word in run.words.iter().filter(|it| !it.text.starts_with('-')) {
        let address = word.text.split(',').next().unwrap_or_default();
        let (kind, target) = address.split_once(':').unwrap_or((address, address));
        let kind = kind.to_ascii_lowercase();
        let is = |starts: &[&str]| starts.iter().any(|it| kind.starts_with(it));
        if is(&["exec", "system", "shell"]) {
            shell |= kind == "shell" || super::code::names_shell(target);
            run.apply(Role::Script, &word.with(target));
        } else if is(&["tcp", "udp", "ssl", "openssl", "sctp", "socks", "proxy"]) {
            run.apply(Role::Url, &if kind.contains("-l") { Word::unknown() } else { word.with(target) });
        } else if !is(&["std"]) {
            run.apply(Role::Edit, &word.with(target));
        }
    }
    if shell && run.effects.has(Class::Egress) {
        run.effects.note(Class::Execute, Marks::REVERSE_SHELL);
    }
}

/// A query reaches whoever serves the name.
pub fn lookup(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for word in arguments.operands.iter().filter(|it| it.text.contains('.') || !it.is_resolved()) {
        run.apply(Role::Url, &word.with(word.text.trim_start_matches('@')));
    }
}

pub fn mail(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    for address in arguments.operands.iter().filter(|it| it.text.contains('@')) {
        run.apply(Role::Url, address);
        run.effects.add(Class::Egress, Marks::NONE, Resource::Recipient(address.shown().to_lowercase()));
    }
}

/// `gh api` posts when it is given fields.
pub fn forge_api(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let fields = "-f -F --field --raw-field --input";
    let query = arguments.operands.first().is_some_and(|it| it.text == "graphql")
        && !arguments.has("--input")
        && arguments
            .values(fields)
            .all(|it| it.is_resolved() && !it.text.contains("mutation") && !it.text.contains("=@"));
    run.note(match arguments.value("-X --method").map(|it| it.text.to_ascii_uppercase()).as_deref() {
        Some("GET" | "HEAD") => Class::Read,
        Some("DELETE") => Class::Delete,
        None if query || !arguments.has(fields) => Class::Read,
        _ => Class::Write,
    });
    arguments.operands.iter().filter(|it| url::has_scheme(&it.text)).for_each(|it| run.apply(Role::Url, it));
}

/// The first verb among the words before the options decides. Without one it may do anything.
pub fn cloud(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let path =
        run.words.iter().skip_while(|it| !arguments.operands.first().is_some_and(|first| std::ptr::eq(*first, *it)));
    let path: Vec<_> = path.take_while(|it| !it.text.starts_with('-')).take(6).collect();
    // AWS names a service and then an operation; the others end in the verb, or in the verb and a name.
    let candidates = path.iter().skip(1).take(if run.name == "aws" { 1 } else { 5 });
    let mut verbs = candidates.map(|it| name::classes(it.text.split('-').next().unwrap_or_default()));
    let saves = path.len() > 2 && run.name == "aws"
        || run.words.iter().any(|it| listed("get-object get-credentials download ssh scp", &it.text));
    let classes = verbs.find(|it| !it.is_empty()).filter(|_| !saves).unwrap_or(vec![Class::Execute]);
    classes.into_iter().filter(|&it| it != Class::Egress).for_each(|it| run.note(it));
    if run.effects.is_empty() {
        run.note(Class::Write);
    }
    run.words.iter().for_each(|it| run.loose(it));
}
