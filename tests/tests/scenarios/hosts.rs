//! On a guarded host, nothing passes unchecked that could return a call. A host is only a header on loopback traffic.

use anyhow::Result;
use remit_tests::dialect::{CHAT, FORMS};
use remit_tests::{Body, Host, Proxy, Reply, Request, Setup, agent, stories};
use serde_json::json;

use crate::{PROMPT, get, is_checked, never_forwarded, passes};

stories! {
    an_unknown_endpoint_is_refused_with_the_way_to_allow_it,
    grpc_is_refused_on_guarded_hosts_only,
    a_websocket_is_refused_on_guarded_hosts_only,
    endpoints_that_cannot_return_a_call_pass,
    known_endpoints_are_checked_as_anywhere,
    a_listed_route_passes_unchecked,
    an_added_route_is_checked,
}

const OPENAI: &str = "api.openai.com";
const GOOGLE: &str = "generativelanguage.googleapis.com";

fn setup() -> Setup {
    Setup::new(agent::config_with(json!({
        "guarded_hosts": ["*.models.test"],
        "unchecked_routes": [{"host": "a.models.test", "path_prefix": "/v1/threads"}, {"path_prefix": "/v1/fine_tuning"}],
        "routes": [{"host": "a.models.test", "path_suffix": "/ask", "dialect": "openai-chat"}],
    })))
}

fn post(host: &str, path: &str) -> Request {
    Request::json(path, r#"{"model": "test"}"#).header(":authority", host)
}

fn refused(proxy: &Proxy, request: &Request, what: &str) -> Result<()> {
    let seen = proxy.exchange(request, &Reply::json(200, "{}"))?;
    assert_eq!(seen.status(), 403, "{:?}", request.headers.text(":path"));
    let message = CHAT[1].read_error(&seen)?;
    assert!(
        message.starts_with("[remit]") && message.contains(what) && message.contains("`unchecked_routes`"),
        "{message}"
    );
    never_forwarded(&seen);
    assert_eq!((seen.recorded("via"), seen.recorded("verb")), (vec![json!("http")], vec![json!("deny")]));
    Ok(())
}

fn unread(proxy: &Proxy, request: &Request) -> Result<()> {
    let seen = passes(proxy, request, &CHAT[1].reply("", &[agent::write()]))?;
    assert!(seen.records.is_empty(), "{:?}", seen.records);
    Ok(())
}

fn an_unknown_endpoint_is_refused_with_the_way_to_allow_it(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for request in [
        post(OPENAI, "/v1/threads/runs"),
        post("API.OpenAI.com.:443", "/v1/threads/runs"),
        post(OPENAI, "/v1/files/../threads/runs"),
        get("/v1/threads/thread_1/runs/run_1").header(":authority", OPENAI),
        get("/v1/messages/batches/msgbatch_1/results").header(":authority", "api.anthropic.com"),
        post(GOOGLE, "/v1beta/interactions"),
        post("bedrock-runtime.us-east-1.amazonaws.com", "/model/m/invoke-with-bidirectional-stream"),
        post("b.models.test", "/generate"),
    ] {
        refused(&proxy, &request, "an unknown endpoint")?;
        unread(&proxy, &request.header(":authority", "orders.test"))?;
    }
    Ok(())
}

fn grpc_is_refused_on_guarded_hosts_only(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    let call =
        Request::new("POST", "/google.cloud.aiplatform.v1.PredictionService/GenerateContent", Body::sized([0; 5]));
    let call = call.header("content-type", "application/grpc").header("te", "trailers");
    let seen = proxy
        .exchange(&call.clone().header(":authority", "us-east1-aiplatform.googleapis.com"), &Reply::json(200, "{}"))?;
    never_forwarded(&seen);
    // Envoy turns the answer into a gRPC status, where 7 is PERMISSION_DENIED.
    let header = |name| seen.client.headers.text(name);
    let message = header("grpc-message").map_or(seen.client_text(), String::from);
    assert!(seen.status() == 403 || header("grpc-status") == Some("7"), "{:?}", header("grpc-status"));
    assert!(message.contains("gRPC") && message.contains("`unchecked_routes`"), "{message}");
    unread(&proxy, &call)
}

fn a_websocket_is_refused_on_guarded_hosts_only(host: &Host) -> Result<()> {
    if !host.carries_upgrades() {
        return Ok(());
    }
    let proxy = host.shared(&setup())?;
    let socket = |host, path| {
        get(path).header(":authority", host).header("connection", "upgrade").header("upgrade", "websocket")
    };
    for (host, path) in [(OPENAI, "/v1/realtime?model=test"), (OPENAI, "/v1/models"), ("gateway.test", "/v1/responses")]
    {
        refused(&proxy, &socket(host, path), "WebSocket")?;
    }
    let seen = proxy.exchange(&socket("orders.test", "/live"), &Reply::new(426, Body::sized("")))?;
    assert_eq!((seen.upstream.headers.text("upgrade"), seen.status()), (Some("websocket"), 426));
    Ok(())
}

fn endpoints_that_cannot_return_a_call_pass(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for request in [
        get("/v1/models").header(":authority", OPENAI),
        get("/v1beta/models/test").header(":authority", GOOGLE),
        post(OPENAI, "/v1/embeddings"),
        post(OPENAI, "/v1/files").header("content-type", "multipart/form-data; boundary=b"),
        post(OPENAI, "/v1/responses/resp_1").header(":method", "DELETE"),
        post("api.anthropic.com", "/v1/messages/count_tokens?beta=true"),
        post(GOOGLE, "/v1beta/models/test:countTokens"),
        post(GOOGLE, "/upload/v1beta/files"),
        post("team.openai.azure.com", "/openai/deployments/small/embeddings?api-version=2024-10-21"),
    ] {
        unread(&proxy, &request)?;
    }
    Ok(())
}

fn known_endpoints_are_checked_as_anywhere(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in FORMS {
        is_checked(&proxy, form, &form.request(PROMPT).header(":authority", "b.models.test"))?;
    }
    Ok(())
}

fn a_listed_route_passes_unchecked(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    unread(&proxy, &post("a.models.test", "/v1/threads/runs"))?;
    unread(&proxy, &post(OPENAI, "/v1/fine_tuning/jobs"))?;
    for (host, path) in [
        ("b.models.test", "/v1/threads/runs"),
        ("a.models.test", "/v1/threads2"),
        ("a.models.test", "/v1/threads/../assistants"),
    ] {
        refused(&proxy, &post(host, path), "an unknown endpoint")?;
    }
    Ok(())
}

fn an_added_route_is_checked(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    is_checked(&proxy, CHAT[1], &post("a.models.test", "/team/ask"))?;
    unread(&proxy, &post("orders.test", "/team/ask"))
}
