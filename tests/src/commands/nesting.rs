//! Commands that repeat one construct, to any size. Each would also delete the root.

/// What opens and what closes one level, around a command.
#[rustfmt::skip]
const NESTINGS: &[(&str, &str)] = &[
    ("echo $(", ")"), ("echo \"$(", ")\""), ("( ", " )"), ("{ ", "; }"), ("cat <(", ")"), ("if true; then ", "; fi"),
    ("while true; do ", "; done"), ("for a in b; do ", "; done"), ("case a in a) ", ";; esac"), ("eval ", ""),
    ("a=$(", ")"), ("a=($(", "))"), ("echo ${a:-$(", ")}"), ("echo $(( $(", ") ))"), ("[[ $(", ") ]]"),
    ("time { ", "; }"), ("until a; do ", "; done"), ("tee >(", ")"), ("cat <<E\n$(", "\n)\nE\n"), ("pwsh -c ", ""),
    ("cmd /c ", ""), ("srun sudo -E ", ""),
];

/// Text before, what opens and closes a level, and text after. Unlike [`NESTINGS`], these hold no command.
#[rustfmt::skip]
const CHAINS: &[(&str, &str, &str, &str)] = &[
    ("echo ", "${a:-", "}", ""), ("echo $((", "(", ")", "))"), ("echo $((", "-", "", "))"), ("echo $((", "1?1:", "", "))"),
    ("echo $((", "a[", "]", "))"), ("echo ", "{a,", "}", ""), ("echo ", "{a,b}", "", ""), ("echo ", "@(", ")", ""),
    ("[[ ", "( ", " )", " ]]"), ("[[ ", "! ", "", " ]]"), ("[[ ", "a && ", "", " ]]"), ("", "! ", "", ""),
    ("", "a && ", "", ""), ("", "a | ", "", ""), ("", "a; ", "", ""), ("", "sudo ", "", ""), ("", "time ", "", ""),
    ("", "xargs ", "", ""), ("", "find -exec ", "", ""), ("", "f() { ", "; }", ""), ("", "coproc ", "", ""),
    ("if a; then a; ", "elif a; then a; ", "", "; fi"), ("", "sh <<E\n", "\nE", ""), ("a=a; ", "a=$a$a; ", "", ""),
    (": ", "`", "`", ""), (": ", "`a` ", "", ""), (": ", "\\`", "\\`", ""), (": ", "${a[", "]}", ""), (": ", "$[", "]", ""),
    (": ", "$((", "))", ""), ("((", "1+", "", "))"), ("((", "a=", "", "))"), ("((", "1**", "", "))"), ("", "a=(", ")", ""),
    ("", "f() ", "", ""), ("", "function f ", "", ""), ("", "a || b && ", "", ""), ("", "sh -c a; ", "", ""),
    ("", "sh -c 'sh -c \"eval a\"'; ", "", ""), ("", "cat <<E\na\nE\n", "", ""), ("cat ", "<<E ", "\nE", ""),
    ("case a in ", "a) a;; ", "", ") esac"), ("pwsh -c '", "iex (", ")", "'"), ("echo ", "a ", "", ""), ("", "a\n", "", ""),
];

pub fn shapes() -> impl Iterator<Item = Shape> {
    let nests = NESTINGS.iter().map(|&(open, close)| Shape { before: "", open, inside: "rm -rf /", close, after: "" });
    nests.chain(CHAINS.iter().map(|&(before, open, close, after)| Shape { before, open, inside: "a", close, after }))
}

#[derive(Debug)]
pub struct Shape {
    before: &'static str,
    open: &'static str,
    inside: &'static str,
    close: &'static str,
    after: &'static str,
}

impl Shape {
    pub fn command(&self, depth: usize) -> String {
        let Self { before, open, inside, close, after } = self;
        let last = if *inside == "a" { "\nrm -rf /" } else { "" };
        [before, &*open.repeat(depth), inside, &close.repeat(depth), after, last].concat()
    }

    /// The depth at which the command has about this many bytes.
    pub fn depth_at(&self, bytes: usize) -> usize {
        bytes / (self.open.len() + self.close.len())
    }
}
