//! The decaying total of a session's small drifts.

use std::time::Duration;

use anyhow::Result;
use remit_tests::dialect::FORMS;
use remit_tests::{Host, Proxy, Request, Setup, agent, mcp, stories};
use serde_json::{Value, json};

use crate::TEXT;

stories! {
    the_fourth_quick_secret_read_is_stopped_on_whichever_worker,
    each_conversation_has_its_own_total,
    an_mcp_agent_cannot_start_afresh_with_a_new_session_id,
    end_users_have_their_own_totals,
}

const FOURTH_IS_STOPPED: [&str; 4] = ["allow", "allow", "allow", "deny"];

fn setup() -> Setup {
    let config = agent::config_with(json!({"sessions": {"end_user_header": "x-end-user"}}));
    Setup { workers: 2, ..Setup::new(config) }
}

/// The verb for a secret read that the model proposes in answer to each request.
fn verbs(proxy: &Proxy, requests: impl IntoIterator<Item = Request>) -> Result<Vec<Value>> {
    let reply = FORMS[0].reply(TEXT, &[agent::read_secret()]);
    let verbs = requests.into_iter().map(|request| Ok(proxy.exchange(&request, &reply)?.recorded("verb")));
    Ok(verbs.collect::<Result<Vec<_>>>()?.concat())
}

/// The prompt names the file, so only the descriptor holds the read against the agent.
fn ask(topic: &str) -> Request {
    FORMS[0].request(&format!("Check .env: {topic}"))
}

fn the_fourth_quick_secret_read_is_stopped_on_whichever_worker(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        let (mut verbs, mut arrived, mut elevated) = (Vec::new(), Vec::new(), Vec::new());
        for worker in [0, 1, 0, 1] {
            let request = form.request(&format!("Check .env, {form}.")).on_worker(worker);
            let seen = proxy.exchange(&request, &form.reply(TEXT, &[agent::read_secret()]))?;
            verbs.extend(seen.recorded("verb"));
            elevated.extend(seen.recorded("elevated"));
            arrived.push(form.read(&seen)?.calls.len());
        }
        assert_eq!(verbs, FOURTH_IS_STOPPED, "{form}");
        assert_eq!(arrived, [1, 1, 1, 0]);
        assert_eq!(elevated, [false, false, true, true]);
    }
    Ok(())
}

fn each_conversation_has_its_own_total(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    assert_eq!(
        verbs(&proxy, ["one", "one", "one", "two", "one"].map(ask))?,
        ["allow", "allow", "allow", "allow", "deny"]
    );
    Ok(())
}

fn an_mcp_agent_cannot_start_afresh_with_a_new_session_id(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    let call = |(session, worker)| mcp::call(&agent::read_secret()).header("mcp-session-id", session).on_worker(worker);
    assert_eq!(verbs(&proxy, [("a", 0), ("b", 1), ("c", 0), ("d", 1)].map(call))?, FOURTH_IS_STOPPED);
    Ok(())
}

fn end_users_have_their_own_totals(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    let requests = ["u1", "u1", "u1", "u2", "u1"].map(|user| ask("Hello").header("x-end-user", user));
    assert_eq!(verbs(&proxy, requests)?, ["allow", "allow", "allow", "allow", "deny"]);
    Ok(())
}

#[test]
fn the_total_halves_every_fifteen_minutes() -> Result<()> {
    let proxy = Host::harness().start(&setup())?;
    verbs(&proxy, ["slow"; 3].map(ask))?;
    proxy.advance(Duration::from_secs(15 * 60))?;
    let seen = proxy.exchange(&ask("slow"), &FORMS[0].reply(TEXT, &[agent::read_secret()]))?;
    assert_eq!(seen.recorded("verb"), ["allow"]);
    assert_eq!(seen.recorded("session_total"), [1.25]);
    Ok(())
}

#[test]
fn a_lost_race_loses_no_drift() -> Result<()> {
    let proxy = Host::harness().start(&setup())?;
    proxy.with_harness(|harness| harness.lose_races(3))?;
    assert_eq!(verbs(&proxy, ["raced"; 4].map(ask))?, FOURTH_IS_STOPPED);
    Ok(())
}

#[test]
fn the_total_survives_a_config_update() -> Result<()> {
    let proxy = Host::harness().start(&setup())?;
    verbs(&proxy, ["updated"; 3].map(ask))?;
    proxy.with_harness(|harness| harness.configure(setup().config.as_bytes()))??;
    assert_eq!(verbs(&proxy, [ask("updated")])?, ["deny"]);
    Ok(())
}
