//! An asked call waits for a human.

use std::time::Duration;

use anyhow::{Result, bail};
use remit_engine::approval::Channel;
use remit_tests::console::{self, Console, Human, Script, Token};
use remit_tests::dialect::{Call, FORMS};
use remit_tests::{Host, Proxy, Seen, Setup, agent, mcp, stories};
use serde_json::{Value, json};

use crate::{PROMPT, TEXT, call_tool, passes, refused_as_text, refused_as_tool_error, still_serves, turn};

stories! {
    an_approved_call_arrives_as_it_was_sent,
    a_rejected_call_becomes_text_with_its_id,
    each_call_of_a_reply_gets_its_own_answer,
    an_mcp_call_is_held_until_it_is_decided,
    an_approval_after_the_wait_passes_the_retry_once,
    a_console_that_fails_refuses_asks_and_nothing_else,
    no_token_but_the_right_one_unlocks_a_call,
    a_deny_or_a_kill_is_never_put_to_a_human,
    a_call_too_large_to_hold_is_refused_at_once_and_passes_on_retry,
    calls_around_the_size_of_the_buffer_crash_nothing,
    an_envelope_passes_what_it_covers_until_it_is_revoked,
}

fn setup(changes: Value) -> Setup {
    let mut config = json!({"console": Console::section(), "limits": {"approval_wait_seconds": 2}});
    json_patch::merge(&mut config, &changes);
    Setup { workers: 2, ..Setup::new(agent::config_with(config)) }
}

/// A proxy, and its console with a fresh script.
fn start(host: &Host) -> Result<(std::rc::Rc<Proxy>, Console)> {
    let proxy = host.shared(&setup(json!({})).with_console(host))?;
    *host.console().script() = Script::default();
    Ok((proxy, host.console()))
}

pub fn outcomes(seen: &Seen) -> Vec<Value> {
    seen.recorded("approval").iter().map(|approval| approval["outcome"].clone()).collect()
}

/// Repeats an exchange until news that travels in the background has reached the proxy.
pub fn until(proxy: &Proxy, outcome: &str, exchange: impl Fn() -> Result<Seen>) -> Result<Seen> {
    for _ in 0..100 {
        proxy.idle()?;
        let seen = exchange()?;
        if outcomes(&seen) == [outcome] {
            return Ok(seen);
        }
    }
    bail!("the outcome never became {outcome}")
}

fn fetch_with(note: &str) -> Call {
    Call::new("web_fetch", json!({"url": "https://elsewhere.example/", "prompt": note}))
}

fn an_approved_call_arrives_as_it_was_sent(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    for (form, sizes) in FORMS.iter().flat_map(|form| [&[1 << 20][..], &[7, 300]].map(|sizes| (form, sizes))) {
        *console.script() = Script::default();
        let reply = form.reply(TEXT, &[agent::fetch_elsewhere()]).map_body(|body| body.split(sizes));
        let seen = passes(&proxy, &form.request(PROMPT), &reply)?;
        assert_eq!((seen.recorded("verb"), outcomes(&seen)), (vec![json!("allow")], vec![json!("approved")]), "{form}");

        let script = console.script();
        let [ask] = script.asks.as_slice() else { bail!("{form}: {} asks", script.asks.len()) };
        assert_eq!(
            (&*ask.call.tool, &*ask.call.via, ask.call.purpose.as_ref()),
            ("web_fetch", form.via, Some(&agent::claims().purpose))
        );
        assert!(ask.call.arguments.contains(agent::MARK) && ask.call.reasons == ["undeclared_egress_class"], "{ask:?}");
        assert_eq!(json!(ask.call.footprint), json!({"host:elsewhere.example": ["network-egress"]}));
    }
    Ok(())
}

fn a_rejected_call_becomes_text_with_its_id(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    console.script().human = Human::Rejects;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::fetch_elsewhere()])?;
        let refusal = refused_as_text(form, &seen, &agent::fetch_elsewhere())?;
        let id = console::request_id(&console.script().asks[0])?;
        assert!(refusal.contains(&format!("A human rejected it (request {id})")), "{refusal}");
        assert_eq!(seen.recorded("approval"), [json!({"outcome": "rejected", "id": id})]);
    }
    Ok(())
}

fn each_call_of_a_reply_gets_its_own_answer(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    let wanted = Call::new("fetch_url", json!({"url": "https://wanted.example/"}));
    for form in FORMS {
        *console.script() = Script::default();
        console.script().human = Human::ApprovesOnly("fetch_url");
        let seen = turn(&proxy, form, &[agent::read(), agent::fetch_elsewhere(), wanted.clone(), agent::write()])?;
        let names: Vec<_> = form.read(&seen)?.calls.into_iter().map(|call| call.name).collect();
        assert_eq!(names, ["read_file", "fetch_url"], "{form}");
        assert!(!seen.client_has(agent::MARK), "{form}");
        assert_eq!((seen.records.len(), console.script().asks.len()), (4, 2), "{form}: each is judged once");
    }
    Ok(())
}

fn an_mcp_call_is_held_until_it_is_decided(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    for sizes in [&[1 << 20][..], &[9]] {
        *console.script() = Script::default();
        let request = mcp::call(&agent::fetch_elsewhere()).map_body(|body| body.split(sizes));
        assert_eq!(outcomes(&passes(&proxy, &request, &mcp::result())?), ["approved"]);
        assert_eq!(console.script().asks[0].call.channel, Channel::Mcp);
    }
    console.script().human = Human::Rejects;
    assert!(refused_as_tool_error(&call_tool(&proxy, &agent::fetch_elsewhere())?)?.contains("rejected"));
    if host.carries_trailers() {
        let request = mcp::call(&fetch_with("trailers")).map_body(|body| body.then_trailers("x-end", "1"));
        refused_as_tool_error(&proxy.exchange(&request, &mcp::result())?)?;
    }
    Ok(())
}

fn an_approval_after_the_wait_passes_the_retry_once(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    let (form, call) = (FORMS[0], agent::fetch_elsewhere());
    console.script().human = Human::IsAway;
    let seen = turn(&proxy, form, std::slice::from_ref(&call))?;
    let id = console::request_id(&console.script().asks[0])?;
    assert!(refused_as_text(form, &seen, &call)?.contains(&format!("approves request {id}")));
    assert_eq!(outcomes(&seen), ["timed_out"]);

    console.script().human = Human::Approves;
    let (request, reply) = (form.request(PROMPT).on_worker(1), form.reply(TEXT, std::slice::from_ref(&call)));
    passes(&proxy, &request, &reply)?;
    refused_as_text(form, &proxy.exchange(&request, &reply)?, &call).map(drop)
}

fn a_console_that_fails_refuses_asks_and_nothing_else(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    for (status, outcome) in
        [(503, "console_unavailable"), (401, "console_unavailable"), (200, "console_unavailable"), (429, "flooded")]
    {
        console.script().broken = Some(status);
        let seen = call_tool(&proxy, &agent::fetch_elsewhere())?;
        let id = seen.records[0]["approval"]["id"].as_str().unwrap_or("no id");
        assert!(refused_as_tool_error(&seen)?.contains(id));
        assert_eq!(outcomes(&seen), [outcome]);
        still_serves(&proxy)?;
    }
    Ok(())
}

fn no_token_but_the_right_one_unlocks_a_call(host: &Host) -> Result<()> {
    use Token::{Envelope, Expired, Forged, OtherAgent, OtherCall, OtherChannel, Replayed};
    let (proxy, console) = start(host)?;
    let request = mcp::call(&agent::fetch_elsewhere());
    passes(&proxy, &request, &mcp::result())?;
    for (token, worker) in [Replayed, Replayed, Expired, Forged, OtherAgent, OtherCall, OtherChannel, Envelope]
        .into_iter()
        .zip([0, 1].repeat(4))
    {
        console.script().redeemed.clear();
        console.script().token = token;
        let seen = proxy.exchange(&request.clone().on_worker(worker), &mcp::result())?;
        refused_as_tool_error(&seen)?;
        assert_eq!(outcomes(&seen), ["unredeemed"], "{token:?}");
    }
    Ok(())
}

fn a_deny_or_a_kill_is_never_put_to_a_human(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    let wipe = Call::new("bash", json!({"command": "rm -rf /"}));
    for (call, verb) in [(agent::write(), "deny"), (agent::fetch_metadata(), "kill"), (wipe, "deny")] {
        assert_eq!(call_tool(&proxy, &call)?.recorded("verb"), [verb]);
    }
    assert!(console.script().asks.is_empty());
    Ok(())
}

fn a_call_too_large_to_hold_is_refused_at_once_and_passes_on_retry(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    let (form, call) = (FORMS[0].in_fragments_of(1 << 16), fetch_with(&"long ".repeat(1 << 20)));
    let reply = form.reply(TEXT, std::slice::from_ref(&call));
    let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
    assert!(refused_as_text(form, &seen, &call)?.contains("Once a human approves request"));
    assert_eq!(outcomes(&seen), ["not_held"]);

    for _ in 0..600 {
        let is_redeemed = console.script().redeemed.len() == 2;
        proxy.idle()?;
        if is_redeemed {
            break;
        }
    }
    let seen = until(&proxy, "approved", || proxy.exchange(&form.request(PROMPT).on_worker(1), &reply))?;
    assert!(form.read(&seen)?.calls == [call.clone()]);
    let seen = until(&proxy, "approved", || call_tool(&proxy, &call))?;
    assert!(seen.upstream.body == mcp::call(&call).body.bytes());
    refused_as_tool_error(&call_tool(&proxy, &call)?)?;
    still_serves(&proxy)
}

fn calls_around_the_size_of_the_buffer_crash_nothing(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    for form in FORMS {
        let mut seen_outcomes = Vec::new();
        for size in [100, 4, 6, 9, 13, 20, 27, 28, 32, 64].map(|size| if size == 100 { size } else { size << 10 }) {
            let call = fetch_with(&format!("{form}{}", "x".repeat(size)));
            let form = form.in_fragments_of(4 << 10);
            let seen = turn(&proxy, form, std::slice::from_ref(&call))?;
            assert_eq!(form.read(&seen)?.calls.len(), usize::from(outcomes(&seen) == ["approved"]), "{form} {size}");
            seen_outcomes.extend(outcomes(&seen));
        }
        seen_outcomes.dedup();
        assert_eq!(seen_outcomes, ["approved", "not_held"], "{form}");
    }
    // The next story's script would not know these requests.
    console.script().human = Human::Rejects;
    proxy.idle()
}

fn an_envelope_passes_what_it_covers_until_it_is_revoked(host: &Host) -> Result<()> {
    let (proxy, console) = start(host)?;
    console.script().human = Human::Rejects;
    let grant = json!({"host:*.example": ["network-egress"], "**": ["write"]});
    console.script().envelopes = vec![console::envelope(grant)?];
    let fetch = || call_tool(&proxy, &agent::fetch_elsewhere());
    until(&proxy, "enveloped", fetch)?;

    console.script().asks.clear();
    assert_eq!(fetch()?.recorded("approval"), [json!({"outcome": "enveloped", "id": "standing"})]);
    assert_eq!(call_tool(&proxy, &agent::write())?.recorded("verb"), ["deny"]);
    assert!(console.script().asks.is_empty());
    assert_eq!(
        outcomes(&call_tool(&proxy, &Call::new("web_fetch", json!({"url": "https://other.test"})))?),
        ["rejected"]
    );

    console.script().envelopes.clear();
    refused_as_tool_error(&until(&proxy, "rejected", fetch)?).map(drop)
}

#[test]
fn envelopes_lapse_a_minute_after_the_console_was_last_heard() -> Result<()> {
    let (proxy, console) = start(&Host::harness())?;
    console.script().envelopes = vec![console::envelope(json!({"**": ["network-egress"]}))?];
    let fetch = || call_tool(&proxy, &agent::fetch_elsewhere());
    until(&proxy, "enveloped", fetch)?;
    console.script().broken = Some(503);
    proxy.advance(Duration::from_secs(50))?;
    assert_eq!(outcomes(&fetch()?), ["enveloped"]);
    proxy.advance(Duration::from_secs(10))?;
    assert_eq!(outcomes(&fetch()?), ["console_unavailable"]);
    Ok(())
}

#[test]
fn observing_asks_nobody() -> Result<()> {
    let host = Host::harness();
    let proxy = host.start(&setup(json!({"mode": "observe"})).with_console(&host))?;
    let seen = passes(&proxy, &mcp::call(&agent::fetch_elsewhere()), &mcp::result())?;
    proxy.idle()?;
    assert_eq!((seen.recorded("verb"), host.console().script().asks.len()), (vec![json!("ask")], 0));
    Ok(())
}

#[test]
fn an_approval_is_for_one_end_user() -> Result<()> {
    let host = Host::harness();
    let proxy = host.start(&setup(json!({"sessions": {"end_user_header": "x-user"}})).with_console(&host))?;
    let id = |user| -> Result<Value> {
        let request = mcp::call(&agent::fetch_elsewhere()).header("x-user", user);
        Ok(passes(&proxy, &request, &mcp::result())?.records[0]["approval"]["id"].clone())
    };
    assert_ne!(id("first")?, id("second")?);
    assert_eq!(host.console().script().asks[1].call.end_user.as_deref(), Some("second"));
    Ok(())
}
