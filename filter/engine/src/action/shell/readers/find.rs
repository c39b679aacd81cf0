//! `find`, whose words are an expression.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::{Role, listed};
use crate::action::shell::word::{self, Word};

/// Tests that pick files by name.
const NAMES: &str = "-name -iname";
/// Other tests with a value that leave most files alone.
const FILTERS: &str = "-path -ipath -wholename -regex -iregex -lname -mtime -mmin -atime -amin -ctime -cmin -newer \
    -newermt -size -user -group -uid -gid -perm -inum -samefile -links";
const SETTINGS: &str = "-type -xtype -maxdepth -mindepth -printf -regextype -fstype";
const RUNNERS: &str = "-exec -execdir -ok -okdir";
const WRITERS: &str = "-fprint -fprint0 -fprintf -fls";

pub fn find(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let mut words = run.words.iter().skip_while(|it| listed("-H -L -P -E -x -s -O1 -O2 -O3 --", &it.text)).peekable();
    let mut roots = Vec::new();
    while let Some(root) = words.next_if(|it| !it.text.starts_with(['-', '(', '!'])) {
        roots.push(root.clone());
    }
    if roots.is_empty() {
        roots.push(Word::new("."));
    }
    if roots.iter().any(|it| it.text.starts_with(word::is_stand_in)) {
        run.opaque();
    }
    roots.iter().for_each(|it| run.apply(Role::ListTree, it));

    // The names that each alternative so far lets through. `None` is every file.
    let mut alternatives: Vec<Option<Word>> = Vec::new();
    let mut name = None;
    let (mut negated, mut depth) = (false, 0_usize);
    while let Some(word) = words.next() {
        let text = &*word.text;
        if listed(NAMES, text) {
            let pattern = words.next().filter(|it| !negated && it.text.bytes().any(|it| it != b'*'));
            name = pattern.cloned().or(name);
        } else if listed(FILTERS, text) || text == "-empty" {
            let all = text != "-empty" && words.next().is_some_and(|it| matches!(&*it.text, "*" | ".*"));
            name = name.or((!negated && !all).then(Word::unknown));
        } else if listed(SETTINGS, text) {
            words.next();
        } else if listed(WRITERS, text) {
            words.next().into_iter().for_each(|it| run.apply(Role::Write, it));
        } else if listed(RUNNERS, text) {
            let command: Vec<_> = words.by_ref().take_while(|it| !listed("; +", &it.text)).cloned().collect();
            for file in found(run, &roots, &alternatives, &name) {
                super::wrapper::fill(run, &command, "{}", &file);
            }
        } else {
            match text {
                "-delete" => {
                    found(run, &roots, &alternatives, &name).iter().for_each(|it| run.apply(Role::DeleteTree, it))
                }
                "(" => depth += 1,
                ")" => depth = depth.saturating_sub(1),
                "-o" | "-or" if depth > 0 => alternatives.push(name.take()),
                "-o" | "-or" | "," => (alternatives, name) = (Vec::new(), None),
                _ if !word.is_resolved() => run.opaque(),
                _ => {}
            }
        }
        negated = matches!(text, "!" | "-not");
    }
    if run.output.is_none() {
        let files = found(run, &roots, &alternatives, &name);
        run.print(Word::join(&files, "\n"));
    }
}

/// Globs for the files that the tests let through.
fn found(run: &mut Invocation<'_>, roots: &[Word], others: &[Option<Word>], name: &Option<Word>) -> Vec<Word> {
    let pairs = roots.iter().flat_map(|root| others.iter().chain([name]).map(move |name| (root, name)));
    let globs = pairs.map(|(root, name)| {
        let tail = name.as_ref().map_or("*".to_owned(), |it| format!("**/{}", it.text));
        Word { text: format!("{}/{tail}", root.text), pattern: true }
    });
    globs.take_while(|it| run.shell.spend(it.text.len() + 32)).collect()
}
