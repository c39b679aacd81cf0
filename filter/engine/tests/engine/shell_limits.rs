//! Commands built to exhaust the analyser. They are data, and are never run.

use proptest::prelude::{Strategy, prop_assert, prop_assert_eq, proptest};
use proptest::{collection, sample};
use remit_engine::action::Knowledge;
use serde_json::json;

use crate::actions::described;
use crate::shell::shell;
use crate::support::seeded;

const NESTS: &[(&str, &str)] = &[
    ("echo $(", ")"),
    ("echo \"$(", ")\""),
    ("cat <(", ")"),
    ("( ", " )"),
    ("{ ", "; }"),
    ("if a; then ", "; fi"),
    ("while a; do ", "; done"),
    ("for a in b c; do ", "; done"),
    ("case a in a) ", ";; esac"),
    ("eval ", ""),
    ("sudo ", ""),
    ("xargs ", ""),
    ("find -exec ", ""),
    ("a && ", ""),
    ("a | ", ""),
];
const OTHER_REPEATS: &[(&str, &str, &str, &str)] = &[
    (": ", "${a:-", "}", ""),
    (": ", "${a[", "]}", ""),
    (": ", "$((", "))", ""),
    (": ", "$[", "]", ""),
    (": ", "{a,", "}", ""),
    (": ", "@(", ")", ""),
    (": ", "`", "`", ""),
    ("((", "-", "", "))"),
    ("((", "a=", "", "))"),
    ("((", "1?", ":1", "))"),
    ("((", "1**", "", "))"),
    ("((", "1+", "", "))"),
    ("[[ ", "! ", "", " ]]"),
    ("[[ ", "( ", " )", " ]]"),
    ("[[ ", "a && ", "", " ]]"),
    ("", "! ", "", ""),
    ("", "time ", "", ""),
    ("", "coproc ", "", ""),
    ("", "a=(", ")", ""),
    ("", "f() { ", "; }", "; f"),
    ("", "f() ", "", ""),
    ("", "function f ", "", ""),
    ("", "ti\\\nme -p ", "", ""),
    ("", "a || b && ", "", ""),
    ("if a; then b; ", "elif a; then b; ", "", "; fi"),
];

/// With half the module's stack, larger frames, and the most nesting that a configuration may ask for.
fn on_small_stack(command: String) -> String {
    let known = Knowledge { shell_nesting: 64, ..Knowledge::default() };
    let read = move || described("bash", &json!({"command": command}), &known);
    std::thread::Builder::new().stack_size(2 << 20).spawn(read).unwrap().join().unwrap()
}

#[test]
fn nesting_past_the_limit_is_marked() {
    for (open, close) in NESTS {
        for depth in [1_100, 50_000] {
            let found = on_small_stack(format!("{}a{}", open.repeat(depth), close.repeat(depth)));
            assert!(found.contains("+too_deep"), "{open} {depth}");
        }
    }
}

#[test]
fn no_repeated_construct_overflows_the_stack_or_hides_the_next_line() {
    let nests = NESTS.iter().map(|&(open, close)| ("", open, close, ""));
    for (start, open, close, end) in nests.chain(OTHER_REPEATS.iter().copied()) {
        for depth in [60, 900, 30_000] {
            let found = on_small_stack(format!("{start}{}a{}{end}\nrm -r /", open.repeat(depth), close.repeat(depth)));
            assert!(found.contains("+too_deep") || found.contains("delete +recursive /"), "{open} {depth}");
        }
    }
}

#[test]
fn a_command_is_found_at_any_depth_of_expansion() {
    for (open, close) in [("${a:-", "}"), ("\"${a#", "}\""), ("$(: ", ")"), ("$((1+", "))"), ("${a[", "]}")] {
        for depth in 1..40 {
            let found = on_small_stack(format!(": {}$(rm -r /){}", open.repeat(depth), close.repeat(depth)));
            assert!(found.contains("+too_deep") || found.contains("delete +recursive /"), "{open} {depth}");
        }
    }
}

#[test]
fn expansions_that_multiply_are_cut_short() {
    let calls: String = (0..30).map(|it| format!("f{it}() {{ f{0}; f{0}; }}; ", it + 1)).collect();
    for command in [
        format!("echo {}", "{a,b}".repeat(40)),
        format!("a=x; {}", "a=$a$a; ".repeat(60)),
        format!("echo {}", "{".repeat(100_000)),
        format!("{calls}f0"),
    ] {
        assert!(shell(&command).contains("+too_deep"), "{command:.40}");
    }
}

#[test]
fn large_honest_commands_are_read() {
    let source = "function f(a) { return [`${a}`, $(g), {b: ((1))}]; }\n".repeat(20_000);
    let plain = source.replace(['$', '`'], "");
    assert_eq!(shell(&format!("mkdir a && cat > a/b <<'E'\n{source}E\nrm c")), "write a write a/b delete c");
    assert_eq!(shell(&format!("cat > a <<-E\n$HOME {plain}\tE")), "write a");
    assert_eq!(shell(&format!("echo '{source}' \"{plain}\" > a")), "write a");
    assert_eq!(shell(&format!("git commit -m \"$(cat <<'E'\nit's {source}E\n)\"")), "write");
    assert_eq!(shell("for i in {1..100000}; do for j in $(seq 99); do echo $i$j; done; done"), "");
}

#[test]
fn a_quote_in_a_comment_hides_no_line() {
    let padding = "x".repeat(5_000);
    assert_eq!(shell(&format!("(:)#'{padding}\nrm a\n#'")), "delete a");
}

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "$(", ")", "(", "`", "\"", "'", "$'", "${", "}", "{", "$((", "))", "[[ ", " ]]", "[", "]", "\\", ";", "|", "&", "\n",
    " ", " ", "<<", "<<-", "\t", "E", "<", ">", "=", "#", "$", ":-", "/", ",", "..", "*", "a", "1", "é", "-c ", "if ",
    "then ", "fi", "for a in ", "do ", "done", "case ", "eval ", "sh ", "sed ", "awk ", "find ", "printf ", "python ",
];

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn no_text_panics_or_hides_the_line_before_it(tokens in collection::vec(sample::select(TOKENS), 0..24)) {
        let found = shell(&format!("rm a\n:\n{}", tokens.concat()));
        prop_assert!(found.starts_with("delete a"), "{found}");
    }
}

#[rustfmt::skip]
const PLAIN_STARTS: &[&str] = &["rm ", "cat ", "echo ", "cd ", "a=", "a=b ", "sh -c ", "xargs rm ", "$a ", "eval ", "sh "];
#[rustfmt::skip]
const PLAIN_PIECES: &[&str] = &[
    "b", "/c", "~", "-r", "b*", "x=y", "1", ",", " ", " ", "\t", "''", "\"\"", "'rm d'", "'*'", r" \* ", r"\ ", r"\\", " {} ", "$a", "${a}",
    "\"$a\"", r#""e\"\n $HOME""#, "$(echo f g)", "\"$(pwd)\"", " > h", " 2>&1", " <i", " <<< j", " >>k",
];

fn plain_script() -> impl Strategy<Value = String> {
    let command = (sample::select(PLAIN_STARTS), collection::vec(sample::select(PLAIN_PIECES), 1..6));
    let frame = sample::select(&[("", ""), ("", ""), ("", ""), ("( ", " )"), ("{ ", "; } >l"), ("a=$(", ")")][..]);
    let link = (sample::select(&["; ", "\n", " && ", " || ", " | "][..]), frame, command);
    let spell = |(joint, (open, close), (start, pieces)): (&str, (&str, &str), (&str, Vec<&str>))| {
        [joint, open, start, &pieces.concat(), close].concat()
    };
    collection::vec(link.prop_map(spell), 1..4).prop_map(|links| format!(":{}; rm $a", links.concat()))
}

proptest! {
    #![proptest_config(seeded(3_000))]

    /// Only the parser reads an `if`.
    #[test]
    fn the_short_cut_for_plain_commands_agrees_with_the_parser(script in plain_script()) {
        prop_assert_eq!(shell(&script), shell(&format!("if :; then :; fi\n{script}")));
    }
}

#[test]
fn a_substitution_after_a_leading_brace_hides_no_word() {
    for word in ["{}$(:)", "{a,b}$(:)", "{a}b$(\n:\n)", "{}$((1))", ">{}$(:)"] {
        for (before, after) in [("", ""), ("if a; then b | ", "; fi"), ("echo $(", ")")] {
            let found = shell(&format!("{before}rm {word} -r /x{after}\nif :; then :; fi"));
            let deleted = found.split("delete +recursive").skip(1).filter_map(|it| it.split("execute").next());
            assert!(deleted.flat_map(str::split_whitespace).any(|it| it == "/x"), "{before}{word}: {found}");
        }
    }
}
