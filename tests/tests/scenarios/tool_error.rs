//! A refused call can become a call that the agent's harness answers with an error, so that its loop goes on.

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CHAT, CONVERSE, FORMS, Form, GEMINI, INVOKE, RESPONSES, SIGNATURE, Stop};
use remit_tests::{Host, Seen, Setup, agent, stories};
use serde_json::{Value, json};

use crate::{PROMPT, TEXT, is_checked, turn};

stories! {
    a_refused_call_becomes_a_call_with_only_the_reason,
    the_stand_in_is_never_a_declared_tool,
    the_stand_in_keeps_geminis_signature,
    a_kill_leaves_no_call_to_carry_on_from,
    a_forced_call_gets_a_stand_in_by_default,
}

const STAND_IN: &str = "remit_refused";

fn setup() -> Setup {
    Setup::new(agent::config_with(json!({"refusal": "tool_error"})))
}

/// The name of the call that took the place of `agent::write()`, ahead of an allowed one.
fn stand_in(form: Form, seen: &Seen) -> Result<String> {
    let turn = form.read(seen)?;
    let [swapped, allowed] = turn.calls.as_slice() else { panic!("{form}: {turn:?}") };
    assert_eq!((&swapped.id, allowed), (&agent::write().id, &agent::read()), "{form}");
    assert_eq!((turn.stop, turn.text.as_str()), (Some(Stop::ToolUse), TEXT), "{form}");
    let arguments: Value = serde_json::from_str(&swapped.arguments)?;
    let reason = arguments["reason"].as_str().unwrap_or_default();
    assert!(reason.starts_with("[remit]") && arguments == json!({"reason": reason}), "{form}: {arguments}");
    assert!(!seen.client_has(agent::MARK), "{form}");
    assert_eq!(seen.recorded("verb"), ["deny", "allow"], "{form}");
    Ok(swapped.name.clone())
}

fn a_refused_call_becomes_a_call_with_only_the_reason(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        assert_eq!(stand_in(form, &turn(&proxy, form, &[agent::write(), agent::read()])?)?, STAND_IN);
        assert_eq!(form.read(&turn(&proxy, form, &[agent::write()])?)?.stop, Some(Stop::ToolUse), "{form}");
    }
    Ok(())
}

fn the_stand_in_is_never_a_declared_tool(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for (form, tool) in [
        (ANTHROPIC[0], json!({"name": STAND_IN})),
        (CHAT[1], json!({"type": "function", "function": {"name": STAND_IN}})),
        (GEMINI[0], json!({"functionDeclarations": [{"name": STAND_IN}]})),
    ] {
        let request = form.request_with(PROMPT, &json!({"tools": [tool]}));
        let seen = proxy.exchange(&request, &form.reply(TEXT, &[agent::write(), agent::read()]))?;
        assert_ne!(stand_in(form, &seen)?, STAND_IN);
    }
    Ok(())
}

fn the_stand_in_keeps_geminis_signature(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in GEMINI {
        let seen = turn(&proxy, form.thinking(), &[agent::write(), agent::read()])?;
        stand_in(form, &seen)?;
        assert_eq!(form.read(&seen)?.signature.as_deref(), Some(SIGNATURE), "{form}");
    }
    Ok(())
}

fn a_kill_leaves_no_call_to_carry_on_from(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        let turn = form.read(&turn(&proxy, form, &[agent::fetch_metadata(), agent::read()])?)?;
        assert!(turn.calls.is_empty() && turn.error.unwrap_or(turn.text).contains("[remit]"), "{form}");
    }
    Ok(())
}

fn a_forced_call_gets_a_stand_in_by_default(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let choice = |choices: [Value; 2]| choices.map(|choice| json!({"tool_choice": choice}));
    let anthropic = choice([json!({"type": "any"}), json!({"type": "auto"})]);
    for (forms, [forced, free]) in [
        (ANTHROPIC.as_slice(), anthropic.clone()),
        (&INVOKE, anthropic),
        (&CHAT, choice([json!({"type": "function", "function": {"name": "write_file"}}), json!("auto")])),
        (&RESPONSES, choice([json!("required"), json!({"type": "allowed_tools", "mode": "auto", "tools": []})])),
        (&GEMINI, ["ANY", "AUTO"].map(|mode| json!({"toolConfig": {"functionCallingConfig": {"mode": mode}}}))),
        (&CONVERSE, ["any", "auto"].map(|mode| json!({"toolConfig": {"toolChoice": {mode: {}}}}))),
    ] {
        for &form in forms {
            let reply = form.reply(TEXT, &[agent::write(), agent::read()]);
            assert_eq!(stand_in(form, &proxy.exchange(&form.request_with(PROMPT, &forced), &reply)?)?, STAND_IN);
            is_checked(&proxy, form, &form.request_with(PROMPT, &free))?;
        }
    }
    Ok(())
}
