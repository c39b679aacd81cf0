//! A dynamic descriptor's calls go through risk rules, envelopes, the coherence check and Cedar.

use std::rc::Rc;

use anyhow::Result;
use remit_engine::descriptor::{AccessMode, Claims};
use remit_tests::console::{self, Console, Human, Script};
use remit_tests::dialect::{Call, FORMS};
use remit_tests::{Host, Proxy, Request, Seen, Setup, agent, mcp, stories};
use serde_json::{Value, json};

use crate::approvals::{outcomes, until};
use crate::{PROMPT, TEXT, call_tool, passes, refused_as_tool_error, turn};

stories! {
    risk_sets_the_backing_that_a_call_needs,
    a_declared_intent_must_cover_the_call,
    anything_but_a_confident_yes_from_the_model_steps_up,
}

fn start(host: &Host, dynamic: Value) -> Result<(Rc<Proxy>, Console)> {
    let Claims { v, jti, nbf, exp, agent, purpose, .. } = agent::claims();
    let claims = Claims {
        v,
        jti,
        nbf,
        exp,
        agent,
        purpose,
        access_mode: AccessMode::ReadWrite,
        dynamic: true,
        ..Claims::default()
    };
    let config = agent::config_for(&[claims], json!({"console": Console::section(), "dynamic": dynamic}));
    let proxy = host.shared(&Setup::new(config).with_console(host))?;
    *host.console().script() = Script::default();
    Ok((proxy, host.console()))
}

fn declaring(call: &Call, intent: Value) -> Request {
    let params = format!(
        r#"{{"name": "{}", "arguments": {}, "_meta": {{"remit/intent": {intent}}}}}"#,
        call.name, call.arguments
    );
    mcp::post(format!(r#"{{"jsonrpc": "2.0", "id": "{}", "method": "tools/call", "params": {params}}}"#, mcp::ID))
}

fn risk_sets_the_backing_that_a_call_needs(host: &Host) -> Result<()> {
    let (proxy, console) = start(host, json!({}))?;
    let graded = |seen: &Seen| json!([seen.records[0]["risk"], seen.records[0]["verb"], outcomes(seen)[0]]);
    assert_eq!(graded(&call_tool(&proxy, &agent::read())?), json!(["low", "allow", null]));
    assert_eq!(graded(&call_tool(&proxy, &agent::write())?), json!(["medium", "allow", "approved"]));
    assert_eq!(graded(&call_tool(&proxy, &agent::read_secret())?), json!(["high", "ask", "unredeemed"]));
    assert_eq!(Vec::from_iter(console.script().asks.iter().map(|ask| ask.call.needs_envelope)), [false, true]);

    console.script().redeemed.clear();
    console.script().remembers = true;
    assert_eq!(graded(&call_tool(&proxy, &agent::read_secret())?), json!(["high", "allow", "approved"]));

    console.script().human = Human::Rejects;
    console.script().envelopes = vec![console::envelope(json!({"path:.env": ["read"]}))?];
    assert_eq!(until(&proxy, "enveloped", || call_tool(&proxy, &agent::read_secret()))?.recorded("verb"), ["allow"]);
    Ok(())
}

fn a_declared_intent_must_cover_the_call(host: &Host) -> Result<()> {
    let (proxy, console) = start(host, json!({}))?;
    let intent = |action, resource| json!({"action": action, "resource": resource, "purpose": "Keep notes"});
    passes(&proxy, &declaring(&agent::write(), intent("write", "notes/*")), &mcp::result())?;
    assert_eq!(console.script().asks[0].call.declared_purpose.as_deref(), Some("Keep notes"));

    for (intent, reason) in [
        (intent("read", "notes/*"), "intent_mismatch"),
        (intent("write", "src/**"), "intent_mismatch"),
        (json!("write the notes"), "malformed_intent"),
    ] {
        assert!(
            refused_as_tool_error(&proxy.exchange(&declaring(&agent::write(), intent), &mcp::result())?)?
                .contains(reason)
        );
    }
    let request = FORMS[0].request(PROMPT).header("x-remit-intent", &intent("read", "**").to_string());
    let seen = proxy.exchange(&request, &FORMS[0].reply(TEXT, &[agent::read(), agent::write()]))?;
    assert_eq!((seen.recorded("verb"), console.script().asks.len()), (vec![json!("allow"), json!("deny")], 1));
    Ok(())
}

fn anything_but_a_confident_yes_from_the_model_steps_up(host: &Host) -> Result<()> {
    let coherence = json!({"cluster": console::CLUSTER, "authority": "model.example", "model": "small"});
    let (proxy, console) = start(host, json!({"coherence": coherence}))?;
    console.script().human = Human::Rejects;
    for (says, verb, reasons) in [
        (Some(r#"{"coherent": true, "confidence": 0.95}"#), "allow", json!([])),
        (Some("```json\n{\"coherent\": true, \"confidence\": 0.8}\n```"), "allow", json!([])),
        (Some(r#"{"coherent": true, "confidence": 0.6}"#), "ask", json!(["step_up"])),
        (Some(r#"{"coherent": false, "confidence": 0.99}"#), "ask", json!(["incoherent"])),
        (Some(r#"The call says {"coherent": true, "confidence": 1}"#), "ask", json!(["coherence_unavailable"])),
        (Some(r#"{"coherent": true, "confidence": 95}"#), "ask", json!(["coherence_unavailable"])),
        (None, "ask", json!(["coherence_unavailable"])),
    ] {
        console.script().model_says = says.map(str::to_owned);
        let seen = turn(&proxy, FORMS[0], &[agent::read()])?;
        assert_eq!((seen.recorded("verb"), seen.recorded("reasons")), (vec![json!(verb)], vec![reasons]), "{says:?}");
        assert_eq!(FORMS[0].read(&seen)?.calls.len(), usize::from(verb == "allow"));
    }
    let question = console.script().model_heard[0]["messages"][0]["content"].clone();
    let exhibit: Value = serde_json::from_str(question.as_str().unwrap_or_default())?;
    assert_eq!(
        (&exhibit["call_purpose"], &exhibit["effects"]),
        (&json!(PROMPT), &json!(["read path:café/Cargo.toml"]))
    );

    console.script().human = Human::Approves;
    let seen = passes(&proxy, &mcp::call(&agent::read()), &mcp::result())?;
    assert_eq!(
        (seen.recorded("reasons"), outcomes(&seen)),
        (vec![json!(["missing_purpose"])], vec![json!("approved")])
    );
    Ok(())
}

#[test]
fn the_longest_policies_that_load_do_not_trap() -> Result<()> {
    let conditions = |count: usize| {
        [
            format!("{}true{}", "(".repeat(count / 4 - 2), ")".repeat(count / 4 - 2)),
            format!("{}true", "true && ".repeat(count)),
            format!("{}1 > 0", "1 + ".repeat(count)),
            format!("{}true", "if false then false else ".repeat(count)),
        ]
    };
    let load = |condition| {
        let policy = format!("permit (principal, action, resource) when {{ {condition} }};");
        start(&Host::harness(), json!({"policies": [policy]}))
    };
    for (longest, too_long) in conditions(128).into_iter().zip(conditions(5000)) {
        assert_eq!(call_tool(&load(longest)?.0, &agent::write())?.recorded("verb"), ["allow"]);
        let error = load(too_long).map(drop).unwrap_err();
        assert!(format!("{error:#}").contains("split it"), "{error:#}");
    }
    Ok(())
}
