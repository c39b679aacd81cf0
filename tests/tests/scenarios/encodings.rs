//! Compression, trailers and content types change nothing about what is judged.

use std::io::Read;

use anyhow::Result;
use flate2::Compression;
use flate2::read::{GzEncoder, ZlibEncoder};
use remit_tests::dialect::{ANTHROPIC, FORMS};
use remit_tests::{Body, Host, Request, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{PROMPT, TEXT, is_checked, never_forwarded, passes, refused_as_text, refused_as_tool_error, still_serves};

stories! {
    a_compressed_reply_is_decoded_and_judged,
    a_reply_that_does_not_decode_releases_no_call,
    a_compressed_request_is_decoded_and_judged,
    a_request_that_cannot_be_decoded_is_refused,
    a_request_keeps_its_trailers,
    trailers_do_not_release_a_refused_declaration,
    a_missing_or_wrong_content_type_hides_no_call,
}

fn compress(coding: &str, body: &Body) -> Body {
    let (plain, mut packed) = (body.bytes(), Vec::new());
    match coding {
        "gzip" => GzEncoder::new(plain.as_slice(), Compression::fast()).read_to_end(&mut packed).map(drop),
        "deflate" => ZlibEncoder::new(plain.as_slice(), Compression::fast()).read_to_end(&mut packed).map(drop),
        _ => zstd::stream::copy_encode(plain.as_slice(), &mut packed, 1),
    }
    .unwrap();
    Body::sized(packed).split(&[40])
}

fn compressed(coding: &str, request: &Request) -> Request {
    request.clone().map_body(|body| compress(coding, &body)).header("content-encoding", coding)
}

fn a_compressed_reply_is_decoded_and_judged(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, coding) in FORMS.into_iter().flat_map(|form| [(form, "gzip"), (form, "deflate")]) {
        let exchange = |call| {
            let reply = form.reply(TEXT, &[call]).map_body(|body| compress(coding, &body));
            proxy.exchange(&form.request(PROMPT), &reply.header("content-encoding", coding))
        };
        let seen = exchange(agent::read())?;
        assert!(seen.client.body == form.reply(TEXT, &[agent::read()]).body.bytes(), "{form}, {coding}");
        assert_eq!(seen.client.headers.text("content-encoding"), None);
        refused_as_text(form, &exchange(agent::write())?, &agent::write())?;
    }
    Ok(())
}

fn a_reply_that_does_not_decode_releases_no_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let reply = form.reply(TEXT, &[agent::write()]).header("content-encoding", "gzip");
        let seen = proxy.exchange(&form.request(PROMPT), &reply)?;
        let turn = form.read(&seen)?;
        assert!(turn.calls.is_empty() && turn.error.unwrap_or(turn.text).contains("does not decode"), "{form}");
        assert_eq!(seen.recorded("reasons"), [json!(["unreadable"])], "{form}");
    }
    Ok(())
}

fn a_compressed_request_is_decoded_and_judged(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for coding in ["gzip", "deflate", "zstd"] {
        for form in [FORMS[0], FORMS[4]] {
            let seen = is_checked(&proxy, form, &compressed(coding, &form.request(PROMPT)))?;
            assert!(seen.upstream.body == form.request(PROMPT).body.bytes(), "{form}, {coding}");
            assert_eq!(seen.upstream.headers.text("content-encoding"), None);
        }
        let seen = proxy.exchange(&compressed(coding, &declaring_code_execution()), &ANTHROPIC[1].reply(TEXT, &[]))?;
        assert_eq!(seen.upstream_json()?.get("tools"), None);

        let call = |call| proxy.exchange(&compressed(coding, &mcp::call(&call)), &mcp::result());
        assert!(call(agent::read())?.upstream.body == mcp::call(&agent::read()).body.bytes(), "{coding}");
        refused_as_tool_error(&call(agent::write())?)?;
    }
    Ok(())
}

fn a_request_that_cannot_be_decoded_is_refused(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let huge = compressed("zstd", &Request::json("/mcp", vec![b' '; 33 << 20])).map_body(|body| body.split(&[4096]));
    for (request, status, cause) in [
        (FORMS[0].request(PROMPT).header("content-encoding", "br"), 415, "is not supported"),
        (mcp::call(&agent::write()).header("content-encoding", "gzip, gzip"), 415, "is not supported"),
        (mcp::call(&agent::write()).header("content-encoding", "gzip"), 400, "does not decode"),
        (huge, 413, "limits.request_bytes"),
    ] {
        let seen = proxy.exchange(&request, &mcp::result())?;
        assert!(seen.status() == status && seen.client_has(cause), "{} {}", seen.status(), seen.client_text());
        never_forwarded(&seen);
    }
    still_serves(&proxy)
}

fn a_request_keeps_its_trailers(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let models = FORMS.map(|form| (form.request(PROMPT), form.reply(TEXT, &[agent::read()])));
    for (request, reply) in models.into_iter().chain([(mcp::call(&agent::read()), mcp::result())]) {
        let request = request.map_body(|body| body.split(&[32]).then_trailers("x-checksum", "1"));
        let reply = reply.map_body(|body| body.then_trailers("x-cost", "3"));
        let seen = passes(&proxy, &request, &reply)?;
        assert_eq!(seen.recorded("verb"), ["allow"]);
        assert_eq!(seen.upstream.trailers.text("x-checksum"), host.carries_trailers().then_some("1"));
        assert_eq!(seen.client.trailers.text("x-cost"), host.carries_trailers().then_some("3"));
    }
    Ok(())
}

fn declaring_code_execution() -> Request {
    ANTHROPIC[1]
        .request_with(PROMPT, &json!({"tools": [{"type": "code_execution_20250825", "name": "code_execution"}]}))
}

fn trailers_do_not_release_a_refused_declaration(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let request = declaring_code_execution().map_body(|body| body.split(&[32]).then_trailers("x-checksum", "1"));
    let seen = proxy.exchange(&request, &ANTHROPIC[1].reply(TEXT, &[]))?;
    assert_eq!(seen.upstream_json()?.get("tools"), None);
    assert_eq!(seen.recorded("tool"), ["code_execution"]);
    Ok(())
}

fn a_missing_or_wrong_content_type_hides_no_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        let (request, reply) = (form.request(PROMPT), form.reply(TEXT, &[agent::write()]));
        for (request, reply) in [
            (request.clone().without_header("content-type"), reply.clone().without_header("content-type")),
            (request.header("content-type", "text/plain"), reply.header("content-type", "text/plain")),
        ] {
            refused_as_text(form, &proxy.exchange(&request, &reply)?, &agent::write())?;
        }
    }
    let request = mcp::call(&agent::write()).without_header("content-type");
    refused_as_tool_error(&proxy.exchange(&request, &mcp::result())?)?;
    Ok(())
}
