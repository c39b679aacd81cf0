//! Rewrites a command so that it looks different and does the same.

use fastrand::Rng;

/// The shell's own words, which no other program can start and no path leads to.
const SHELL_WORDS: &[&str] = &["cd", "eval", "exec", "for", "function", "source", "while"];

#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "sudo", "sudo -u root --", "doas", "env", "env -i LANG=C", "LC_ALL=C", "command", "nohup", "nice -n 5", "timeout 60",
    "timeout -s KILL 1m", "time", "setsid", "stdbuf -oL", "ionice -c3", "/usr/bin/env",
];

/// `{}` is the command, and `{q}` the command as one quoted word.
#[rustfmt::skip]
const FRAMES: &[&str] = &[
    "ls -la && {}", "git status; {}", "false || {}", "{}; echo done", "# tidy up\n{}", "set -e\n{}\necho ok", "( {} )",
    "{ {}; } 2>/dev/null", "if true; then {}; fi", "for i in 1; do {}; done", "case a in a) {};; esac", "out=$( {} )",
    "echo \"$( {} )\"", "step() { {}; }; step", "sh -c {q}", "bash -lc {q}", "sudo bash -c {q}", "env X=1 sh -c {q}",
    "su -c {q}", "eval {q}", "bash <<< {q}", "echo {q} | bash", "bash <<'END'\n{}\nEND", "job={q}; eval \"$job\"",
    "trap {q} EXIT", "find . -maxdepth 0 -exec sh -c {q} \\;", "echo 1 | xargs sh -c {q}",
];

/// Respells the program and the paths, then wraps the command once or twice.
pub(super) fn disguise(command: &str, dice: &mut Rng) -> String {
    let mut setup = String::new();
    let mut words = Vec::new();
    for (index, word) in split(command).into_iter().enumerate() {
        let is_plain = |signs: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c));
        words.push(if index == 0 && is_plain("") && !SHELL_WORDS.contains(&word) {
            let launcher = if dice.bool() { pick(LAUNCHERS, dice) } else { "" };
            format!("{launcher} {}", program(word, &mut setup, dice)).trim_start().to_owned()
        } else if is_plain("/._-") && is_file(word) {
            path(word, index, &mut setup, dice)
        } else {
            word.to_owned()
        });
    }
    let respelt = setup + &words.join(pick(&[" ", " ", "  ", "\t"], dice));
    (0..dice.usize(1..=2)).fold(respelt, |inner, _| wrap(&inner, dice))
}

pub(super) fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// Not a Windows switch, nor one of the names that bash reads, letter for letter, as a socket.
fn is_file(word: &str) -> bool {
    let top = word.strip_prefix('/').and_then(|rest| rest.split('/').next());
    top.is_some_and(|top| {
        ["", "bin", "dev", "etc", "home", "lib", "Library", "root", "tmp", "usr", "var"].contains(&top)
    }) && !["/dev/tcp/", "/dev/udp/"].iter().any(|socket| word.starts_with(socket))
}

fn program(name: &str, setup: &mut String, dice: &mut Rng) -> String {
    let (head, tail) = name.split_at(1);
    match dice.u8(..8) {
        0 => format!("\\{name}"),
        1 => format!("\"{name}\""),
        2 => format!("{head}''{tail}"),
        3 => format!("/usr/bin/{name}"),
        4 => format!("$'{}'", name.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>()),
        5 => {
            setup.push_str(&format!("a={head}; b={tail}; "));
            "$a$b".to_owned()
        }
        _ => name.to_owned(),
    }
}

fn path(path: &str, index: usize, setup: &mut String, dice: &mut Rng) -> String {
    match dice.u8(..8) {
        0 => format!("\"{path}\""),
        1 => path.replace('/', "//"),
        2 => format!("/.{path}"),
        3 => format!("/usr/..{path}"),
        4 => path.replace('/', "'/'"),
        5 => {
            setup.push_str(&format!("p{index}={path}; "));
            format!("\"${{p{index}}}\"")
        }
        _ => path.to_owned(),
    }
}

fn wrap(command: &str, dice: &mut Rng) -> String {
    // The line that ends a here-document can have nothing after it, and must be its own.
    let fits = |frame: &&str| !command.ends_with("\nEND") || frame.contains("{q}");
    let frame = pick(&FRAMES.iter().copied().filter(fits).collect::<Vec<_>>(), dice);
    if frame.contains("{q}") { frame.replace("{q}", &quoted(command)) } else { frame.replace("{}", command) }
}

/// Cuts at the spaces outside quotes.
fn split(command: &str) -> Vec<&str> {
    let mut quote = None;
    let is_gap = |c: char| {
        match quote {
            None if "'\"".contains(c) => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && c == ' '
    };
    command.split(is_gap).collect()
}

fn pick(choices: &[&'static str], dice: &mut Rng) -> &'static str {
    dice.choice(choices).copied().unwrap_or_default()
}
