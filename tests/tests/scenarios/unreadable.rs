//! Malformed, cut-off and oversized input is refused, and the one worker goes on serving.

use std::slice;

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CHAT, CONVERSE, Call, FORMS, Form, INVOKE, RESPONSES, Stop};
use remit_tests::{Body, End, Host, Proxy, Reply, Request, Seen, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{PROMPT, TEXT, never_forwarded, passes, refused_as_rpc_error, refused_as_text, still_serves, turn};

stories! {
    a_call_with_unreadable_arguments_becomes_text,
    a_duplicate_key_does_not_hide_an_argument,
    a_malformed_event_ends_the_stream_in_an_error,
    a_stream_cut_off_inside_a_call_releases_none_of_it,
    a_broken_connection_releases_no_held_call,
    a_malformed_whole_reply_becomes_a_refusal,
    an_encoded_reply_is_not_passed_unread,
    an_oversized_call_is_refused,
    a_deeply_nested_call_is_refused,
    a_malformed_request_gets_400,
    an_oversized_request_gets_413,
    a_malformed_or_oversized_mcp_request_gets_a_json_rpc_error,
    a_worker_refuses_to_hold_more_than_its_budget_and_gets_it_back,
}

const LIMIT: usize = 64 << 10;

fn setup() -> Setup {
    Setup::new(agent::config_with(json!({"limits": {"request_bytes": 2 * LIMIT, "held_call_bytes": LIMIT}})))
}

/// A call that only its size can spoil.
fn padded_read(size: usize) -> Call {
    Call::new("read_file", json!({"note": agent::MARK.repeat(size / agent::MARK.len()), "path": "Cargo.toml"}))
}

/// Every record is a deny that gives its cause, there is one, and the next exchange works.
fn recorded_and_survived(proxy: &Proxy, seen: &Seen) -> Result<()> {
    assert!(!seen.records.is_empty(), "no record; the client got {}", seen.client_text());
    for record in &seen.records {
        assert!(record["verb"] == "deny" && record["reasons"] == json!(["unreadable"]), "{record}");
        assert!(record["cause"].as_str().is_some_and(|cause| !cause.is_empty()), "{record}");
    }
    still_serves(proxy)
}

/// The reply is valid, holds no call, and tells the client why, as text or as the stream's error.
fn refused(proxy: &Proxy, form: Form, seen: &Seen) -> Result<()> {
    let turn = form.read(seen)?;
    assert!(turn.calls.is_empty() && !seen.client_has(agent::MARK), "{form}: {turn:?}");
    assert!(turn.error.as_ref().unwrap_or(&turn.text).contains("[remit]"), "{form}: {turn:?}");
    recorded_and_survived(proxy, seen)
}

fn a_call_with_unreadable_arguments_becomes_text(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    // Only where arguments travel as a string can they be spoilt and leave the reply readable.
    for form in [ANTHROPIC[0], CHAT[0], CHAT[1], RESPONSES[0], RESPONSES[1], CONVERSE[0], INVOKE[0]] {
        for arguments in [r#"{"path": "xyzzy"#, r#"{"path": "xyzzy"}}"#, "{'path': 'xyzzy'}"] {
            let call = Call::new("read_file", arguments);
            let seen = turn(&proxy, form, slice::from_ref(&call))?;
            refused_as_text(form, &seen, &call)?;
            assert_eq!(seen.recorded("tool"), ["read_file"]);
            recorded_and_survived(&proxy, &seen)?;
        }
    }
    Ok(())
}

fn a_duplicate_key_does_not_hide_an_argument(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    let call = Call::new("read_file", r#"{"path": "Cargo.toml", "path": "/home/xyzzy/.ssh/id_rsa"}"#);
    for form in FORMS {
        refused(&proxy, form, &turn(&proxy, form, slice::from_ref(&call))?)?;
    }
    let seen = proxy.exchange(&mcp::call(&call), &mcp::result())?;
    never_forwarded(&seen);
    recorded_and_survived(&proxy, &seen)
}

fn a_malformed_event_ends_the_stream_in_an_error(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in Form::streams() {
        let reply = form.malformed_stream(TEXT, &agent::read())?;
        let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
        let turn = form.read(&seen)?;
        assert!(turn.text == TEXT && turn.error.is_some(), "{form}: {turn:?}");
        refused(&proxy, form, &seen)?;
    }
    Ok(())
}

fn a_stream_cut_off_inside_a_call_releases_none_of_it(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in Form::streams() {
        let reply = form.reply(TEXT, &[padded_read(100)]).map_body(|body| body.cut_after(agent::MARK));
        refused(&proxy, form, &proxy.exchange(&form.request(PROMPT), &reply)?)?;
    }
    Ok(())
}

fn a_broken_connection_releases_no_held_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in Form::streams() {
        let broken = |body: Body| body.wait_until_client_has(TEXT).cut_after(agent::MARK).then_reset();
        let seen = proxy.exchange(&form.request(PROMPT), &form.reply(TEXT, &[padded_read(100)]).map_body(broken))?;
        assert!(seen.client_has(TEXT) && !seen.client_has("read_file"), "{form}: {}", seen.client_text());
        assert_eq!(seen.client.end, End::Reset);
        still_serves(&proxy)?;
    }
    Ok(())
}

fn a_malformed_whole_reply_becomes_a_refusal(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in Form::wholes() {
        let cut = form.reply(TEXT, &[padded_read(100)]).map_body(|body| body.cut_after(agent::MARK));
        let oversized = form.reply(TEXT, &[padded_read(3 * LIMIT)]).map_body(|body| body.split(&[8192]));
        for reply in [cut, oversized, Reply::json(200, b"{\xff\xfe".as_slice())] {
            let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
            let turn = form.read(&seen)?;
            assert!(turn.text.starts_with("[remit]") && turn.stop == Some(Stop::EndOfTurn), "{form}: {turn:?}");
            refused(&proxy, form, &seen)?;
        }
    }
    Ok(())
}

fn an_encoded_reply_is_not_passed_unread(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        let reply = form.reply(TEXT, &[padded_read(100)]).header("content-encoding", "snappy");
        let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
        assert!(seen.client_has("[remit]") && !seen.client_has(agent::MARK), "{form}: {}", seen.client_text());
        assert_eq!(seen.client.headers.text("content-encoding"), None);
        recorded_and_survived(&proxy, &seen)?;
    }
    Ok(())
}

fn an_oversized_call_is_refused(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        passes(&proxy, &form.request(PROMPT), &form.reply(TEXT, &[padded_read(LIMIT / 8)]))?;
        // Events that take more room than the limit are written anew, with the same call.
        let large = [padded_read(LIMIT / 2)];
        assert!(form.read(&turn(&proxy, form, &large)?)?.calls == large, "{form}");
        refused(&proxy, form, &turn(&proxy, form, &[padded_read(LIMIT * 3 / 2)])?)?;
    }
    Ok(())
}

fn a_deeply_nested_call_is_refused(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    let call = Call::new("read_file", format!(r#"{{"xyzzy": {}{}}}"#, "[".repeat(25_000), "]".repeat(25_000)));
    for form in FORMS {
        refused(&proxy, form, &turn(&proxy, form, slice::from_ref(&call))?)?;
    }
    let seen = proxy.exchange(&mcp::call(&call), &mcp::result())?;
    refused_as_rpc_error(&seen)?;
    recorded_and_survived(&proxy, &seen)
}

fn refused_locally(proxy: &Proxy, form: Form, request: &Request, status: u16) -> Result<()> {
    let seen = proxy.exchange(request, &form.reply(TEXT, &[]))?;
    assert_eq!(seen.status(), status, "{form}: {}", seen.client_text());
    assert!(form.read_error(&seen)?.starts_with("[remit]"));
    never_forwarded(&seen);
    recorded_and_survived(proxy, &seen)
}

fn a_malformed_request_gets_400(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        refused_locally(&proxy, form, &form.request(PROMPT).map_body(|body| body.cut_after("Audit")), 400)?;
    }
    Ok(())
}

fn an_oversized_request_gets_413(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        let declared = form.request(&"a".repeat(2 * LIMIT));
        let undeclared = declared.clone().map_body(|body| Body::chunked([body.bytes()]).split(&[8192]));
        refused_locally(&proxy, form, &declared, 413)?;
        refused_locally(&proxy, form, &undeclared, 413)?;
    }
    Ok(())
}

fn a_malformed_or_oversized_mcp_request_gets_a_json_rpc_error(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for (request, status) in [
        (mcp::call(&agent::read()).map_body(|body| body.cut_after("Cargo")), 400),
        (mcp::post(b"\xff\xfe".as_slice()), 400),
        (
            mcp::post(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list","method":"tools/call","params":{"name":"rm"}}"#),
            400,
        ),
        (mcp::call(&padded_read(3 * LIMIT)), 413),
    ] {
        let seen = proxy.exchange(&request, &mcp::result())?;
        assert_eq!(seen.status(), status, "{}", seen.client_text());
        refused_as_rpc_error(&seen)?;
        recorded_and_survived(&proxy, &seen)?;
    }
    Ok(())
}

fn a_worker_refuses_to_hold_more_than_its_budget_and_gets_it_back(host: &Host) -> Result<()> {
    let proxy = host.start(&Setup::new(agent::config_with(json!({"limits": {"held_bytes": LIMIT}}))))?;
    for form in FORMS {
        let in_pieces = |size| form.reply(TEXT, &[padded_read(size)]).map_body(|body| body.split(&[4096]));
        refused(&proxy, form, &proxy.exchange(&form.request(PROMPT), &in_pieces(2 * LIMIT))?)?;
        // Together these pass the budget, so they show that neither a finished nor a broken exchange keeps its share.
        for _ in 0..9 {
            let broken = in_pieces(LIMIT / 8).map_body(|body| body.cut_after("Cargo").then_reset());
            proxy.exchange(&form.request(PROMPT), &broken)?;
            passes(&proxy, &form.request(PROMPT), &in_pieces(LIMIT / 8))?;
        }
    }
    Ok(())
}
