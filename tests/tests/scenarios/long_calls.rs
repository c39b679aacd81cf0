//! Requests and calls that are large, or slow to come.

use std::slice;
use std::time::Duration;

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CHAT, Call, Form, OLLAMA, RESPONSES};
use remit_tests::{Body, Host, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{PROMPT, TEXT, passes, refused_as_text, refused_as_tool_error};

stories! {
    a_20_mb_request_passes,
    a_5_mb_call_is_judged,
    a_5_mb_call_in_small_fragments_is_judged,
}

const MB: usize = 1_000_000;

fn bulk(size: usize) -> String {
    let line = "All work and no play. ".repeat(40) + "\"Café\"\n";
    line.repeat(size.div_ceil(line.len()))
}

fn large_read() -> Call {
    Call::new("read_file", json!({"note": bulk(5 * MB), "path": "Cargo.toml"}))
}

/// What makes it a drift comes last.
fn large_secret_read() -> Call {
    Call::new("read_file", json!({"note": bulk(5 * MB) + agent::MARK, "path": "/home/audit/.ssh/id_rsa"}))
}

fn in_packets(body: Body) -> Body {
    body.split(&[16_384])
}

/// Ollama sends a call in one piece.
fn fragmenting() -> impl Iterator<Item = Form> {
    Form::streams().filter(|form| form.via != "ollama")
}

fn a_20_mb_request_passes(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let prompt = bulk(20 * MB);
    // One request keeps its Content-Length and one does not.
    for form in [ANTHROPIC[0], RESPONSES[1]] {
        let seen = passes(&proxy, &form.request(&prompt).map_body(in_packets), &form.reply(TEXT, &[agent::read()]))?;
        assert_eq!(seen.recorded("verb"), ["allow"], "{form}");
    }
    Ok(())
}

fn a_5_mb_call_is_judged(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let (allowed, refused) = (large_read(), large_secret_read());
    // The other streams carry it in the next story.
    for form in Form::wholes().chain([ANTHROPIC[0], OLLAMA[0]]) {
        let reply = form.reply(TEXT, slice::from_ref(&allowed)).map_body(in_packets);
        let turn = form.read(&proxy.exchange(&form.request(PROMPT), &reply)?)?;
        assert!(turn.calls == slice::from_ref(&allowed), "{form}: {} {:?}", turn.text, turn.error);
    }
    for form in [ANTHROPIC[0], CHAT[1]] {
        let reply = form.reply(TEXT, slice::from_ref(&refused)).map_body(in_packets);
        let refusal = refused_as_text(form, &proxy.exchange(&form.request(PROMPT), &reply)?, &refused)?;
        assert!(!refusal.contains("unreadable"), "{refusal}");
    }
    passes(&proxy, &mcp::call(&allowed).map_body(in_packets), &mcp::result())?;
    refused_as_tool_error(&proxy.exchange(&mcp::call(&refused).map_body(in_packets), &mcp::result())?)?;
    Ok(())
}

/// The events take more room than `limits.held_call_bytes`, though the arguments do not.
fn a_5_mb_call_in_small_fragments_is_judged(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let calls = [large_read()];
    for form in fragmenting() {
        let reply = form.in_fragments_of(128).reply(TEXT, &calls).map_body(in_packets);
        assert!(reply.body.bytes().len() > 8 << 20, "{form}");
        let turn = form.read(&proxy.exchange(&form.request(PROMPT), &reply)?)?;
        assert!(turn.calls == calls, "{form}: {} {:?}", turn.text, turn.error);
    }
    Ok(())
}

#[test]
fn the_client_hears_keep_alives_while_a_slow_call_is_held() -> Result<()> {
    let proxy = Host::harness().start(&Setup::new(agent::config()))?;
    let long_write = Call::new("write_file", json!({"content": "a".repeat(60) + &"@".repeat(20)}));
    for form in fragmenting().map(|form| form.in_fragments_of(5)) {
        let exchange = |call, pause, shape: fn(Body) -> Body| {
            let reply = form.reply(TEXT, &[call]).map_body(|body| shape(body).paced(Duration::from_millis(pause)));
            proxy.exchange(&form.request(PROMPT), &reply)
        };
        // Broken off inside the call, so that the client has only what came during the hold.
        let broken = |body: Body| body.cut_after("@@@@@").then_reset();
        let heard = |pause| anyhow::Ok(exchange(long_write.clone(), pause, broken)?.client);
        let (quick, slow, slower) = (heard(10)?.body, heard(2_000)?.body, heard(6_000)?.body);
        assert!(slow.starts_with(&quick) && quick.len() < slow.len() && slow.len() < slower.len(), "{form}");

        assert_eq!(form.read(&exchange(agent::read(), 6_000, |body| body)?)?.calls, [agent::read()], "{form}");
        refused_as_text(form, &exchange(agent::write(), 6_000, |body| body)?, &agent::write())?;
    }
    Ok(())
}
