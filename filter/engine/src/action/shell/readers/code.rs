//! A look into code of another language. It is always execute; this only adds what its literals and idioms give away.

use crate::action::shell::invocation::{Invocation, origin_marks};
use crate::action::shell::program::{Role, listed};
use crate::action::shell::word::{self, Word};
use crate::action::{Class, Marks, url};

/// Functions that hand their first argument to a shell, or run it as a list of words.
const RUNNERS: &str = "system popen Popen execSync execFileSync spawn spawnSync shell_exec passthru proc_open execute \
    getoutput getstatusoutput check_output check_call script";
/// The same, but only as members of these modules.
const QUALIFIED_RUNNERS: &[&str] = &["subprocess.run", "subprocess.call", "process.exec", "cp.exec", ").exec"];
const TREE_REMOVERS: &str = "rmtree rmSync rmdirSync rm_rf rm_r remove_tree";
const OPENERS: &str = "open readFileSync readFile file_get_contents";
const WRITERS: &str = "writeFileSync appendFileSync writeFile appendFile file_put_contents";
/// Functions that pass a path on.
const PATH_HELPERS: &[&str] = &["os.path.expanduser", "expanduser", "Path"];
/// Ways to look up a variable of the environment.
const LOOKUPS: &[&str] = &["os.environ.get", "os.environ", "os.getenv", "getenv", "ENV"];

const EVALUATORS: &str = "exec eval Function runInThisContext iex IEX Invoke-Expression";
const FETCHERS: &str = "urlopen requests httpx urllib fetch https LWP HTTP URI b64decode a85decode decode_base64 \
    decode64 base64_decode atob fromhex unhexlify DownloadString iwr irm Invoke-WebRequest Invoke-RestMethod";
const INPUT_READERS: &str = "stdin STDIN input readFileSync ARGF";
const SOCKETS: &str = "socket Socket TCPSocket fsockopen net TCPClient create_connection";
const SHELLS: &str = "sh bash zsh dash ash ksh cmd cmd.exe powershell pwsh";

pub fn inspect(run: &mut Invocation<'_>, code: &Word) {
    run.note(Class::Execute);
    if !run.shell.spend(code.text.len()) {
        return;
    }
    if let Some(first) = code.text.trim_start().chars().next().filter(|&it| word::is_stand_in(it)) {
        run.effects.note(Class::Execute, Marks::OPAQUE | origin_marks(first));
    }
    let pieces = pieces(&code.text);
    let mut idioms = Idioms::default();
    for (index, piece) in pieces.iter().enumerate() {
        idioms.add(piece, pieces.get(index + 1));
        literal(run, piece, pieces.get(index + 1..).unwrap_or_default());
    }
    if idioms.socket && (idioms.duplicates || idioms.shell) {
        run.effects.note(Class::Execute, Marks::REVERSE_SHELL);
    }
    if idioms.evaluates && (idioms.fetches || idioms.reads_input && origin_marks(run.input.origin()) != Marks::NONE) {
        run.effects.note(Class::Execute, Marks::RUNS_FETCHED);
    }
}

/// Whether a command line starts a shell that waits for commands.
pub fn names_shell(command: &str) -> bool {
    let mut words = command.trim_matches(['"', '\'']).split(' ');
    let name = words.next().and_then(|it| it.rsplit('/').next()).unwrap_or_default();
    listed(SHELLS, name) && words.next().is_none_or(|it| it != "-c" && it.starts_with(['-', '<', '>', '2']))
}

/// A string literal, and the code since the last one.
struct Piece<'a> {
    code: &'a str,
    quote: char,
    literal: &'a str,
}

fn pieces(mut rest: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let (code, tail) = rest.split_at(rest.find(['"', '\'', '`', '#']).unwrap_or(rest.len()));
        let quote = tail.chars().next().unwrap_or('#');
        let triple = ["\"\"\"", "'''"].into_iter().find(|it| tail.starts_with(it));
        let inside = tail.get(triple.map_or(1, str::len)..).unwrap_or_default();
        let mut escaped = false;
        let end = triple.map_or_else(
            || {
                inside.find(|c| {
                    let ends = !escaped && (c == quote && quote != '#' || c == '\n' && quote != '`');
                    escaped = !escaped && c == '\\';
                    ends
                })
            },
            |it| inside.find(it),
        );
        let (literal, after) = inside.split_at(end.unwrap_or(inside.len()));
        pieces.push(Piece { code, quote, literal: if quote == '#' { "" } else { literal } });
        rest = after.get(triple.map_or(1, str::len)..).unwrap_or_default();
    }
    pieces
}

fn literal(run: &mut Invocation<'_>, piece: &Piece<'_>, later: &[Piece<'_>]) {
    if piece.literal.is_empty() {
        return;
    }
    let before = piece.code.strip_suffix(['f', 'r', 'b']).filter(|it| it.ends_with('(')).unwrap_or(piece.code);
    let opening = ['(', '[', ' ', '\n'];
    let mut callee = before.trim_end_matches(opening);
    if let Some(outer) = PATH_HELPERS.iter().find_map(|it| callee.strip_suffix(it)) {
        callee = outer.trim_end_matches(opening);
    }
    let in_home = LOOKUPS.iter().find_map(|it| callee.strip_suffix(it)).filter(|_| piece.literal == "HOME");
    let joined =
        later.first().is_some_and(|it| it.code.trim_start_matches([')', ']', ' ']).starts_with(['+', '/', '.']));
    let in_home = in_home.filter(|_| !joined);
    callee = in_home.map_or(callee, |outer| outer.trim_end_matches(opening));
    let name = callee.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default();
    let word = Word::new(if in_home.is_some() { "~" } else { piece.literal });
    let scripting = listed("perl ruby php", run.name);
    if listed(RUNNERS, name) && (name != "execute" || callee.ends_with("os.execute"))
        || QUALIFIED_RUNNERS.iter().any(|it| callee.ends_with(it))
        || scripting && (piece.quote == '`' || name == "exec")
    {
        let more = later.iter().take_while(|it| matches!(it.code.trim(), "," | ", [" | ",[")).take(64);
        let words: Vec<_> = [piece].into_iter().chain(more).map(|it| Word::new(word::unescape(it.literal))).collect();
        let role = if words.len() > 1 && !piece.literal.contains(' ') { Role::Command } else { Role::Joined };
        run.inner(role, &words);
        run.output = None;
    } else if url::has_scheme(piece.literal)
        || later.first().is_some_and(|it| it.code.trim_start().starts_with(['+', '%', '/']))
    {
        run.loose(&word);
    } else if listed(TREE_REMOVERS, name) {
        run.apply(Role::DeleteTree, &word);
    } else if listed(OPENERS, name) || listed(WRITERS, name) {
        let mode = later.first().filter(|it| it.code.trim_start_matches(')').starts_with(',') && it.literal.len() < 4);
        let writes = listed(WRITERS, name) || mode.is_some_and(|it| it.literal.contains(['w', 'a', 'x', '+']));
        run.apply(if writes { Role::Write } else { Role::Read }, &word);
    } else if piece.literal.contains('/') || piece.literal.starts_with(".env") {
        run.loose(&word);
    }
}

#[derive(Default)]
struct Idioms {
    socket: bool,
    /// It puts another descriptor in place of its standard streams.
    duplicates: bool,
    shell: bool,
    evaluates: bool,
    fetches: bool,
    reads_input: bool,
}

impl Idioms {
    fn add(&mut self, piece: &Piece<'_>, next: Option<&Piece<'_>>) {
        let mut member = false;
        for token in piece.code.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-') {
            let name = token.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            if name.len() > 2 {
                self.socket |= listed(SOCKETS, name) && name != "net";
                self.duplicates |= name == "dup2";
                self.evaluates |= !member && listed(EVALUATORS, name);
                self.fetches |= listed(FETCHERS, name);
                self.reads_input |= listed(INPUT_READERS, name);
            }
            member = token.ends_with('.');
        }
        let imported =
            piece.code.trim_end_matches(['(', ' ']).ends_with("require") || piece.code.ends_with("__import__(");
        self.socket |= imported && listed(SOCKETS, piece.literal) || piece.literal.starts_with("/inet/tcp/");
        self.fetches |= imported && (piece.literal.starts_with("http") || piece.literal.starts_with("urllib"));
        self.fetches |=
            piece.literal == "base64" || piece.code.ends_with("contents(") && url::has_scheme(piece.literal);
        // In `["bash", "build.sh"]` the shell has a script to run.
        let has_script = next.is_some_and(|it| {
            it.code.trim() == "," && !it.literal.starts_with(['-', '<', '>']) && !names_shell(it.literal)
        });
        self.shell |= names_shell(piece.literal) && !has_script;
    }
}
