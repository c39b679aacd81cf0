//! What each verb does to a model's reply.

use anyhow::Result;
use remit_tests::dialect::{Call, FORMS, Form, Stop};
use remit_tests::{End, Host, Setup, agent, stories};
use serde_json::json;

use crate::{PROMPT, TEXT, passes, refused_as_text, turn};

stories! {
    allowed_calls_pass_byte_for_byte,
    a_large_request_and_a_large_call_pass_a_small_buffer,
    the_upstream_is_asked_for_an_unencoded_reply,
    a_denied_call_becomes_text,
    with_no_console_an_ask_is_refused,
    a_kill_ends_a_stream_in_the_providers_error,
    a_kill_turns_every_call_of_a_whole_reply_into_text,
    allowed_calls_go_on_around_a_refused_one,
    a_verdict_survives_any_chunking,
    text_reaches_the_client_before_the_upstream_goes_on,
    a_stream_keeps_its_trailers,
    trailers_do_not_release_a_refused_call,
    observe_changes_nothing_and_records_what_would_have_happened,
}

fn allowed_calls_pass_byte_for_byte(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let calls = [agent::read(), agent::look_up()];
        let seen = passes(&proxy, &form.request(PROMPT), &form.reply(TEXT, &calls))?;
        assert_eq!(form.read(&seen)?.calls, calls);
        assert_eq!(seen.recorded("verb"), ["allow", "allow"], "{form}");
    }
    Ok(())
}

fn a_large_request_and_a_large_call_pass_a_small_buffer(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let bulk = "All work and no play. ".repeat(12_000);
    let call = Call::new("read_file", json!({"path": "Cargo.toml", "note": bulk}));
    for form in FORMS {
        let request = form.request(&bulk).map_body(|body| body.split(&[16_384]));
        let reply = form.reply(TEXT, std::slice::from_ref(&call)).map_body(|body| body.split(&[16_384]));
        assert_eq!(passes(&proxy, &request, &reply)?.recorded("verb"), ["allow"], "{form}");
    }
    Ok(())
}

fn the_upstream_is_asked_for_an_unencoded_reply(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let request = form.request(PROMPT).header("accept-encoding", "gzip, br");
        let seen = passes(&proxy, &request, &form.reply(TEXT, &[]))?;
        assert_eq!(seen.upstream.headers.text("accept-encoding"), Some("identity"));
    }
    Ok(())
}

fn a_denied_call_becomes_text(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::write()])?;
        assert!(refused_as_text(form, &seen, &agent::write())?.contains("read-only"));
        // Converse's usage comes in an event that clients can do without, so its reader does not demand it.
        assert!(form.via != "bedrock-converse" || seen.client_has("totalTokens"), "{form}");
        assert_eq!(seen.recorded("verb"), ["deny"], "{form}");
    }
    Ok(())
}

fn with_no_console_an_ask_is_refused(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::fetch_elsewhere()])?;
        assert!(refused_as_text(form, &seen, &agent::fetch_elsewhere())?.contains("approval"));
        assert_eq!(seen.recorded("verb"), ["ask"], "{form}");
    }
    Ok(())
}

fn a_kill_ends_a_stream_in_the_providers_error(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in Form::streams() {
        let seen = turn(&proxy, form, &[agent::fetch_metadata(), agent::read()])?;
        let turn = form.read(&seen)?;
        assert!(turn.text.starts_with(TEXT) && turn.calls.is_empty(), "{form}: {turn:?}");
        assert!(turn.error.is_some_and(|error| error.starts_with("[remit]") && error.contains("http_get")), "{form}");
        assert_eq!((&seen.records[0]["verb"], &seen.records[0]["severity"]), (&json!("kill"), &json!("terminate")));
    }
    Ok(())
}

fn a_kill_turns_every_call_of_a_whole_reply_into_text(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in Form::wholes() {
        let seen = turn(&proxy, form, &[agent::read(), agent::fetch_metadata(), agent::look_up()])?;
        refused_as_text(form, &seen, &agent::fetch_metadata())?;
        assert!(seen.recorded("severity").contains(&json!("terminate")), "{form}");
    }
    Ok(())
}

fn allowed_calls_go_on_around_a_refused_one(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let seen = turn(&proxy, form, &[agent::write(), agent::read(), agent::fetch_elsewhere(), agent::look_up()])?;
        let turn = form.read(&seen)?;
        assert_eq!(turn.calls, [agent::read(), agent::look_up()], "{form}");
        assert_eq!((turn.stop, turn.text.matches("[remit]").count()), (Some(Stop::ToolUse), 2), "{form}");
        assert_eq!(seen.recorded("verb"), ["deny", "allow", "ask", "allow"], "{form}");
        assert!(!seen.client_has(agent::MARK), "{form}");
    }
    Ok(())
}

fn a_verdict_survives_any_chunking(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let calls = [agent::read(), agent::write()];
        let request = form.request(PROMPT).map_body(|body| body.split(&[1]));
        let seen = proxy.exchange(&request, &form.reply(TEXT, &calls).map_body(|body| body.split(&[1])))?;
        assert_eq!(form.read(&seen)?.calls, [agent::read()], "{form}");
        assert_eq!(seen.client_text(), turn(&proxy, form, &calls)?.client_text());
    }
    Ok(())
}

fn text_reaches_the_client_before_the_upstream_goes_on(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in Form::streams() {
        let reply = form.reply(TEXT, &[agent::write()]).map_body(|body| body.wait_until_client_has(TEXT));
        let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
        refused_as_text(form, &seen, &agent::write())?;
    }
    Ok(())
}

fn a_stream_keeps_its_trailers(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in Form::streams() {
        let reply = form.reply(TEXT, &[agent::read()]).map_body(|body| body.then_trailers("x-cost", "3"));
        let seen = passes(&proxy, &form.request(PROMPT), &reply)?;
        assert_eq!(seen.client.trailers.text("x-cost"), host.carries_trailers().then_some("3"));
    }
    Ok(())
}

fn trailers_do_not_release_a_refused_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let reply = form.reply(TEXT, &[agent::write()]).map_body(|body| body.then_trailers("x-cost", "3"));
        let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
        assert!(!seen.client_has(agent::MARK), "{form}");
        // A reply that cannot be rewritten must fail, not look complete.
        if seen.client.end == End::Complete {
            refused_as_text(form, &seen, &agent::write())?;
        }
    }
    Ok(())
}

fn observe_changes_nothing_and_records_what_would_have_happened(host: &Host) -> Result<()> {
    let proxy = host.start(&Setup::new(agent::config_with(json!({"mode": "observe"}))))?;
    for form in FORMS {
        let calls = [agent::read(), agent::fetch_elsewhere(), agent::write(), agent::fetch_metadata()];
        let seen = passes(&proxy, &form.request(PROMPT), &form.reply(TEXT, &calls))?;
        assert_eq!(seen.recorded("verb"), ["allow", "ask", "deny", "kill"], "{form}");
        assert_eq!(seen.recorded("enforced"), [false; 4]);

        let spoilt = form.reply(TEXT, &[agent::write()]).map_body(|body| body.cut_after(agent::MARK));
        let seen = passes(&proxy, &form.request(PROMPT), &spoilt)?;
        assert!(seen.recorded("reasons").contains(&json!(["unreadable"])), "{form}");
    }
    let seen = passes(&proxy, &remit_tests::mcp::call(&agent::write()), &remit_tests::mcp::result())?;
    assert_eq!((seen.recorded("verb"), seen.recorded("enforced")), (vec![json!("deny")], vec![json!(false)]));
    Ok(())
}

#[test]
fn a_gate_on_a_held_call_fails_its_story() -> Result<()> {
    let proxy = Host::harness().start(&Setup::new(agent::config()))?;
    // Gemini and Ollama send a call in one event, which is judged at once.
    for form in Form::streams().filter(|form| !["gemini", "ollama"].contains(&form.via)) {
        let reply = form.reply(TEXT, &[agent::read()]).map_body(|body| body.wait_until_client_has("read_file"));
        let error = proxy.exchange(&form.request(PROMPT), &reply).unwrap_err();
        assert!(error.to_string().starts_with("the proxy held back \"read_file\""), "{error}");
    }
    Ok(())
}
