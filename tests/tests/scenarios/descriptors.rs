//! Which descriptor binds, and what happens without one.

use std::time::Duration;

use anyhow::Result;
use remit_engine::descriptor::{AccessMode, Claims};
use remit_tests::dialect::FORMS;
use remit_tests::{Host, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{call_tool, passes, refused_as_text, refused_as_tool_error, turn};

stories! {
    with_no_descriptor_every_call_is_denied,
    the_operator_may_ask_or_abstain_instead,
    without_the_stage_calls_pass,
    an_expired_descriptor_denies_and_an_older_one_does_not_revive,
    a_descriptor_that_fails_its_signature_does_not_bind_and_the_log_says_why,
}

fn with_no_descriptor_every_call_is_denied(host: &Host) -> Result<()> {
    let proxy = host.start(&Setup::new(agent::config_for(&[], json!({}))))?;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::read()])?;
        refused_as_text(form, &seen, &agent::read())?;
        assert_eq!(seen.recorded("reasons"), [json!(["no_descriptor"])]);
    }
    assert!(refused_as_tool_error(&call_tool(&proxy, &agent::read())?)?.contains("no_descriptor"));
    Ok(())
}

fn the_operator_may_ask_or_abstain_instead(host: &Host) -> Result<()> {
    let start = |choice| {
        host.start(&Setup::new(agent::config_for(&[], json!({"intent_descriptor": {"on_no_descriptor": choice}}))))
    };
    let seen = call_tool(&start("ask")?, &agent::read())?;
    refused_as_tool_error(&seen)?;
    assert_eq!(seen.recorded("verb"), ["ask"]);
    passes(&start("abstain")?, &mcp::call(&agent::write()), &mcp::result())?;
    Ok(())
}

fn without_the_stage_calls_pass(host: &Host) -> Result<()> {
    let seen = passes(&host.start(&Setup::new("{}"))?, &mcp::call(&agent::write()), &mcp::result())?;
    assert_eq!(seen.recorded("verb"), ["allow"]);
    Ok(())
}

fn an_expired_descriptor_denies_and_an_older_one_does_not_revive(host: &Host) -> Result<()> {
    let older = Claims { jti: "older".into(), access_mode: AccessMode::ReadWrite, ..agent::claims() };
    let expired = Claims { nbf: older.nbf + 1, exp: agent::now() - 60, ..agent::claims() };
    let proxy = host.start(&Setup::new(agent::config_for(&[older, expired], json!({}))))?;
    let seen = call_tool(&proxy, &agent::read())?;
    refused_as_tool_error(&seen)?;
    assert_eq!(seen.recorded("reasons"), [json!(["descriptor_expired"])]);
    assert_eq!(proxy.metrics()?["remit.descriptors_bound"], 0);
    Ok(())
}

fn a_descriptor_that_fails_its_signature_does_not_bind_and_the_log_says_why(host: &Host) -> Result<()> {
    let looser = Claims { access_mode: AccessMode::ReadWrite, ..agent::claims() };
    let mut config = agent::config_for(&[looser, agent::claims()], json!({}));
    let descriptors = &mut config["intent_descriptor"]["descriptors"];
    let halves = |index: usize| descriptors[index].as_str().unwrap().rsplit_once('.').unwrap();
    *descriptors = json!([format!("{}.{}", halves(0).0, halves(1).1)]);

    let proxy = host.start(&Setup::new(config))?;
    refused_as_tool_error(&call_tool(&proxy, &agent::read())?)?;
    let log = proxy.log()?;
    assert!(log.iter().any(|line| line.contains("descriptors[0] does not bind: bad signature")), "{log:?}");
    Ok(())
}

#[test]
fn a_descriptor_expires_while_the_proxy_runs() -> Result<()> {
    let claims = Claims { exp: agent::now() + 3600, ..agent::claims() };
    let proxy = Host::harness().start(&Setup::new(agent::config_for(&[claims], json!({}))))?;
    proxy.advance(Duration::from_secs(3000))?;
    assert_eq!(call_tool(&proxy, &agent::read())?.recorded("verb"), ["allow"]);
    let left = proxy.metrics()?["remit.descriptor_expiry_seconds"];
    assert!((1..=660).contains(&left), "{left}");

    proxy.advance(Duration::from_secs(600))?;
    assert_eq!(call_tool(&proxy, &agent::read())?.recorded("reasons"), [json!(["descriptor_expired"])]);
    proxy.advance(Duration::from_secs(60))?;
    assert_eq!(proxy.metrics()?["remit.descriptors_bound"], 0);
    Ok(())
}
