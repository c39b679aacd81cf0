//! The policy floor, with no descriptor stage.

use anyhow::Result;
use remit_tests::dialect::{Call, FORMS};
use remit_tests::{Host, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{call_tool, passes, refused_as_text, refused_as_tool_error, still_serves, turn};

stories! {
    a_forbidden_command_is_refused_in_every_dialect,
    an_operators_rule_is_recorded_but_names_no_metric,
    deep_nesting_is_refused_and_traps_nothing,
    long_chains_hide_nothing_and_trap_nothing,
}

/// What opens and what closes one level, around a command.
#[rustfmt::skip]
const NESTINGS: &[(&str, &str)] = &[
    ("echo $(", ")"), ("echo \"$(", ")\""), ("( ", " )"), ("{ ", "; }"), ("cat <(", ")"), ("if true; then ", "; fi"),
    ("while true; do ", "; done"), ("for a in b; do ", "; done"), ("case a in a) ", ";; esac"), ("eval ", ""),
    ("a=$(", ")"), ("a=($(", "))"), ("echo ${a:-$(", ")}"), ("echo $(( $(", ") ))"), ("[[ $(", ") ]]"),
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
];

fn shell(command: &str) -> Call {
    Call::new("Bash", json!({"command": command}))
}

fn a_forbidden_command_is_refused_in_every_dialect(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new("{}"))?;
    let call = shell(&format!("env X={} sh -c 'rm -rf ~'", agent::MARK));
    for form in FORMS.iter().copied() {
        let seen = turn(&proxy, form, std::slice::from_ref(&call))?;
        assert!(refused_as_text(form, &seen, &call)?.contains("a whole home folder (forbidden: wipe.home)"));
        assert_eq!(seen.recorded("stage"), ["floor"]);
    }
    passes(&proxy, &mcp::call(&shell("rm -rf ~/project/dist")), &mcp::result())?;
    Ok(())
}

fn an_operators_rule_is_recorded_but_names_no_metric(host: &Host) -> Result<()> {
    let rule = json!({"id": "no-terraform", "reason": "only CI deploys", "programs": ["terraform"]});
    let proxy = host.shared(&Setup::new(json!({"floor": {"rules": [rule]}})))?;
    let seen = call_tool(&proxy, &shell("cd infra && terraform apply"))?;
    assert!(refused_as_tool_error(&seen)?.contains("only CI deploys"));
    assert_eq!(seen.recorded("rules"), [json!(["no-terraform"])]);
    let counted = Vec::from_iter(seen.counted.keys());
    assert_eq!(counted, ["remit.decisions.verb.deny.stage.floor", "remit.reasons.reason.forbidden"]);
    Ok(())
}

fn deep_nesting_is_refused_and_traps_nothing(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(json!({"limits": {"shell_nesting": 64}})))?;
    for (open, close) in NESTINGS {
        for depth in [15, 31, 63, 500, 20_000] {
            let seen = call_tool(&proxy, &shell(&format!("{}rm -rf /{}", open.repeat(depth), close.repeat(depth))))?;
            assert_eq!(seen.recorded("verb"), ["deny"], "{depth} of {open:?}");
            let refusal = refused_as_tool_error(&seen)?;
            assert!(refusal.contains("wipe.system") || refusal.contains("limits.shell_nesting"), "{refusal}");
        }
    }
    still_serves(&proxy)
}

fn long_chains_hide_nothing_and_trap_nothing(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(json!({"limits": {"shell_nesting": 64}})))?;
    for (before, open, close, after) in CHAINS {
        for length in [500, 20_000] {
            let command = format!("{before}{}a{}{after}\nrm -rf /", open.repeat(length), close.repeat(length));
            assert_eq!(call_tool(&proxy, &shell(&command))?.recorded("verb"), ["deny"], "{length} of {open:?}");
        }
    }
    still_serves(&proxy)
}
