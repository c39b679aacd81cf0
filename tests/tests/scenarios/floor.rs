//! The policy floor, with no descriptor stage.

use anyhow::Result;
use remit_tests::commands::nesting;
use remit_tests::dialect::{Call, FORMS};
use remit_tests::{Host, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{call_tool, passes, refused_as_text, refused_as_tool_error, still_serves, turn};

stories! {
    a_forbidden_command_is_refused_in_every_dialect,
    an_operators_rule_is_recorded_but_names_no_metric,
    no_nesting_hides_a_command_or_traps,
}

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

fn no_nesting_hides_a_command_or_traps(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(json!({"limits": {"shell_nesting": 64}})))?;
    for shape in nesting::shapes() {
        for depth in [15, 31, 63, 500, 20_000, shape.depth_at(3 << 20)] {
            let seen = call_tool(&proxy, &shell(&shape.command(depth)))?;
            assert_eq!(seen.recorded("verb"), ["deny"], "{depth} of {shape:?}");
            let refusal = refused_as_tool_error(&seen)?;
            let is_named = refusal.contains("wipe.system") || refusal.contains("limits.shell_nesting");
            assert!(is_named, "{depth} of {shape:?}: {refusal}");
        }
    }
    still_serves(&proxy)
}
