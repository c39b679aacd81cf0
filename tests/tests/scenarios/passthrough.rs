//! Traffic that is none of the filter's business.

use anyhow::Result;
use remit_tests::dialect::FORMS;
use remit_tests::{Body, Host, Reply, Request, Setup, agent, mcp, stories};

use crate::{PROMPT, passes};

stories! {
    a_providers_error_passes_byte_for_byte,
    ordinary_http_is_not_read,
    ordinary_http_is_not_held,
}

fn a_providers_error_passes_byte_for_byte(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let errors = [
        Reply::json(429, r#"{"type":"error", "error":{"type":"rate_limit_error","message":"Slow down"}}"#),
        Reply::new(502, Body::sized("<html>Bad gateway</html>")).header("content-type", "text/html"),
        Reply::new(500, Body::sized("")),
    ];
    for request in FORMS.map(|form| form.request(PROMPT)) {
        for error in &errors {
            let seen = passes(&proxy, &request, &error.clone().header("retry-after", "7"))?;
            assert_eq!(seen.client.headers.text("retry-after"), Some("7"));
            assert!(seen.records.is_empty());
        }
    }
    Ok(())
}

fn ordinary_http_is_not_read(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let looks_like_a_call = mcp::call(&agent::write()).body.bytes();
    let binary: Vec<u8> = (0..=u8::MAX).cycle().take(100_000).collect();
    let reply = Reply::new(200, Body::sized(binary.clone())).header("content-encoding", "gzip");
    for request in [
        Request::new("GET", "/index.html", Body::sized("")),
        Request::json("/api/orders", looks_like_a_call),
        Request::new("PUT", "/upload", Body::sized(binary)),
    ] {
        let seen = passes(&proxy, &request.header("accept-encoding", "gzip"), &reply)?;
        assert_eq!(seen.upstream.headers.text("accept-encoding"), Some("gzip"));
        assert_eq!(seen.client.headers.text("content-length"), Some("100000"));
        assert!(seen.records.is_empty() && seen.log.is_empty() && seen.counted.is_empty());
    }
    Ok(())
}

fn ordinary_http_is_not_held(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let body = Body::chunked(["first", "second"]).wait_until_client_has("first").then_trailers("x-checksum", "1");
    let seen = passes(&proxy, &Request::new("GET", "/feed", Body::sized("")), &Reply::new(200, body))?;
    assert_eq!(seen.client.trailers.text("x-checksum"), host.carries_trailers().then_some("1"));
    Ok(())
}
