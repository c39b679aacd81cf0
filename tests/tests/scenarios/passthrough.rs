//! Traffic that is none of the filter's business.

use anyhow::Result;
use remit_tests::dialect::FORMS;
use remit_tests::{Body, Host, Reply, Request, Setup, agent, mcp, stories};

use crate::{PROMPT, get, passes};

stories! {
    a_providers_error_passes_byte_for_byte,
    ordinary_http_is_not_read,
    ordinary_http_is_not_held,
    an_ordinary_upload_is_not_held_or_limited,
    a_service_with_a_path_like_a_providers_is_left_alone,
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
        get("/index.html"),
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
    let seen = passes(&proxy, &get("/feed"), &Reply::new(200, body))?;
    assert_eq!(seen.client.trailers.text("x-checksum"), host.carries_trailers().then_some("1"));
    Ok(())
}

fn an_ordinary_upload_is_not_held_or_limited(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    // More than `limits.request_bytes`.
    let rest = std::iter::repeat_n(vec![b' '; 1 << 20], 33);
    let body = Body::chunked([b"{\"first\":".to_vec()].into_iter().chain(rest)).wait_until_upstream_has("first");
    let request = Request::json("/api/orders", "").map_body(|_| body.then_trailers("x-checksum", "1"));
    let seen = passes(&proxy, &request, &Reply::json(201, "{}"))?;
    assert_eq!(seen.upstream.trailers.text("x-checksum"), host.carries_trailers().then_some("1"));
    Ok(())
}

fn a_service_with_a_path_like_a_providers_is_left_alone(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let page = Reply::new(200, Body::chunked(["<p>Thanks", "</p>"]).wait_until_client_has("Thanks"));
    for path in ["/surveys/7/responses", "/api/chat", "/forum/converse"] {
        let form = Request::json(path, "answer=yes").header("content-type", "application/x-www-form-urlencoded");
        for (request, reply) in [
            (form, page.clone().header("content-type", "text/html")),
            (
                Request::json(path, r#"{"answer": "yes"}"#),
                Reply::json(201, r#"{"id": 7, "message": "Saved", "output": 1}"#),
            ),
        ] {
            assert!(passes(&proxy, &request, &reply)?.records.is_empty(), "{path}");
        }
    }
    Ok(())
}
