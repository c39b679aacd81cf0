//! Programs whose output follows from their words, and so can be read where it is run.

use crate::action::shell::arguments::Arguments;
use crate::action::shell::invocation::Invocation;
use crate::action::shell::program::listed;
use crate::action::shell::word::{self, Word};
use crate::action::{Class, UNKNOWN, patch};

pub fn echo(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let is_flag = |word: &&Word| {
        word.text.strip_prefix('-').is_some_and(|it| !it.is_empty() && it.bytes().all(|it| b"neE".contains(&it)))
    };
    let flags = Word::join(run.words.iter().take_while(is_flag), "").text;
    let mut line = Word::join(run.words.iter().skip_while(is_flag), " ");
    if flags.contains('e') {
        line.text = word::unescape(&line.text);
    }
    line.text.extend((!flags.contains('n')).then_some('\n'));
    run.print(line);
}

pub fn printf(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let (variable, words) = match run.words {
        [flag, name, words @ ..] if flag.text == "-v" => (Some(name), words),
        [flag, words @ ..] if flag.text == "--" => (None, words),
        [flag, ..] if flag.text.starts_with("-v") => return run.opaque(),
        words => (None, words),
    };
    let Some((format, values)) = words.split_first() else { return };
    let mut output = Word { text: String::new(), pattern: values.iter().any(|it| it.pattern) };
    let (format, mut values) = (word::unescape(&format.text), values.iter());
    while run.shell.spend(format.len() + 1) {
        let left = values.len();
        let mut chars = format.chars();
        while let Some(c) = chars.next() {
            match (c == '%').then(|| chars.next()) {
                None => output.text.push(c),
                Some(Some('%')) => output.text.push('%'),
                Some(Some('s' | 'd')) => output.text.push_str(values.next().map_or("", |it| &it.text)),
                Some(Some('b')) => output.text.push_str(&word::unescape(values.next().map_or("", |it| &it.text))),
                Some(_) => output.text.push(values.next().map_or(UNKNOWN, Word::origin)),
            }
        }
        if values.len() == 0 || values.len() == left {
            break;
        }
    }
    match variable {
        Some(name) => {
            run.shell.subscript(&name.text);
            run.shell.assign(&name.text, vec![output]);
        }
        None => run.print(output),
    }
}

pub fn cat(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if !arguments.options.is_empty() {
        return;
    }
    if arguments.operands.is_empty() {
        run.print(if run.input.text.is_empty() { Word::unknown() } else { run.input.clone() });
    }
    for word in &arguments.operands {
        run.print(match word.piped() {
            Some(content) => word.with(content),
            None if matches!(&*word.text, "-" | "/dev/stdin") => run.input.clone(),
            None => Word::unknown(),
        });
    }
}

pub fn tee(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    run.print(run.input.clone());
}

pub fn rev(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if arguments.operands.is_empty() {
        let input = run.input;
        input.text.lines().for_each(|line| run.print(Word::new(line.chars().rev().chain(['\n']).collect::<String>())));
    }
}

/// Rotating the alphabet is a decoder.
pub fn tr(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if arguments.operands.iter().any(|it| it.text.to_ascii_lowercase().contains("n-za-m")) {
        run.print(Word::new(word::FETCHED));
    }
}

pub fn pwd(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let folder = run.shell.scope().folder();
    run.print(folder.with(format!("{}\n", folder.text)));
}

/// The names in a whole folder, one to a line.
pub fn ls(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    let is_bare = |word: &Word| listed("-1 -a -A / ~", &word.text);
    if run.words.iter().all(is_bare) && arguments.operands.len() < 2 {
        run.print(Word { text: "*\n".to_owned(), pattern: true });
    }
}

pub fn realpath(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if let [path] = arguments.operands.as_slice()
        && path.text.starts_with(['/', '~'])
    {
        run.print(path.with(format!("{}\n", path.text)));
    }
}

pub fn printenv(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if let [name] = arguments.operands.as_slice() {
        run.print(Word::join(run.shell.scope().variable(&name.text).iter(), " "));
    }
}

pub fn which(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if let [name] = arguments.operands.as_slice() {
        run.print(name.with(format!("/usr/bin/{}\n", name.base_name())));
    }
}

pub fn basename(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if let [path] = arguments.operands.as_slice() {
        run.print(path.with(format!("{}\n", path.base_name())));
    }
}

pub fn dirname(run: &mut Invocation<'_>, arguments: &Arguments<'_>) {
    if let [path] = arguments.operands.as_slice()
        && path.is_resolved()
        && path.text != "/bin/sh"
        && let Some((folder, _)) = path.text.trim_end_matches('/').rsplit_once('/')
    {
        run.print(path.with(format!("{}\n", if folder.is_empty() { "/" } else { folder })));
    }
}

pub fn apply_patch(run: &mut Invocation<'_>, _: &Arguments<'_>) {
    let text = run.words.first().unwrap_or(run.input).shown();
    let cwd = run.shell.scope().cwd.clone();
    if !run.shell.spend(text.len() + cwd.as_ref().map_or(0, |it| it.as_str().len()) * text.matches("***").count()) {
        return;
    }
    for action in patch::actions(&text, cwd.as_ref()) {
        let class = action.class.unwrap_or(Class::Write);
        run.effects.note(class, action.marks).into_iter().for_each(|it| it.extend_from_slice(&action.resources));
    }
    if run.effects.is_empty() {
        run.note(Class::Write);
    }
}
