//! What each verb does to an MCP `tools/call`.

use anyhow::Result;
use remit_engine::descriptor::Claims;
use remit_tests::dialect::Call;
use remit_tests::{Body, Host, Reply, Request, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{call_tool, never_forwarded, passes, refused_as_rpc_error, refused_as_tool_error};

stories! {
    an_allowed_call_is_forwarded_byte_for_byte,
    a_denied_or_asked_call_never_reaches_the_server,
    a_killed_call_gets_a_json_rpc_error,
    other_methods_pass_without_a_record,
    a_streamed_result_is_not_held,
    mcp_is_recognised_by_any_of_its_signs,
    trailers_do_not_release_a_refused_call,
    a_permit_allows_a_write_within_its_limits_only,
}

fn an_allowed_call_is_forwarded_byte_for_byte(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let large = Call::new("read_file", json!({"path": "Cargo.toml", "note": "n".repeat(200_000)}));
    for (call, chunk) in [(agent::read(), 4096), (agent::read(), 1), (large, 16_384)] {
        let request = mcp::call(&call).map_body(|body| body.split(&[chunk]));
        assert_eq!(passes(&proxy, &request, &mcp::result())?.recorded("verb"), ["allow"]);
    }
    Ok(())
}

fn a_denied_or_asked_call_never_reaches_the_server(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (call, verb) in [(agent::write(), "deny"), (agent::fetch_elsewhere(), "ask")] {
        let seen = proxy.exchange(&mcp::call(&call).map_body(|body| body.split(&[16])), &mcp::result())?;
        assert!(refused_as_tool_error(&seen)?.contains(&call.name));
        assert_eq!(seen.recorded("verb"), [verb]);
    }
    Ok(())
}

fn a_killed_call_gets_a_json_rpc_error(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let seen = call_tool(&proxy, &agent::fetch_metadata())?;
    assert!(refused_as_rpc_error(&seen)?.contains("http_get"));
    assert_eq!(seen.client_json()?["id"], mcp::ID);
    assert_eq!(seen.recorded("severity"), ["terminate"]);
    Ok(())
}

fn other_methods_pass_without_a_record(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (message, reply) in [
        (json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}), mcp::result()),
        (json!({"jsonrpc": "2.0", "method": "notifications/initialized"}), Reply::new(202, Body::sized(""))),
        (json!({"jsonrpc": "2.0", "id": 2, "result": {}}), Reply::new(202, Body::sized(""))),
    ] {
        assert!(passes(&proxy, &mcp::post(message.to_string()), &reply)?.records.is_empty());
    }
    Ok(())
}

fn a_streamed_result_is_not_held(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let events = ["data: {\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\"}\n\n", "data: {\"result\":{}}\n\n"];
    let reply = Reply::new(200, Body::chunked(events).wait_until_client_has("progress"));
    passes(&proxy, &mcp::call(&agent::read()), &reply.header("content-type", "text/event-stream"))?;
    Ok(())
}

fn mcp_is_recognised_by_any_of_its_signs(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let post = |path| Request::json(path, mcp::call(&agent::write()).body.bytes());
    for request in [
        post("/tools/mcp"),
        post("/rpc").header("mcp-protocol-version", "2025-06-18"),
        post("/rpc").header("accept", "application/json, text/event-stream"),
        post("/messages/?session_id=4f2a"),
    ] {
        refused_as_tool_error(&proxy.exchange(&request, &mcp::result())?)?;
    }
    Ok(())
}

fn trailers_do_not_release_a_refused_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let request = mcp::call(&agent::write()).map_body(|body| body.then_trailers("x-checksum", "1"));
    let seen = proxy.exchange(&request, &mcp::result())?;
    never_forwarded(&seen);
    assert!(seen.client_has("[remit]"), "{}", seen.client_text());
    Ok(())
}

fn a_permit_allows_a_write_within_its_limits_only(host: &Host) -> Result<()> {
    let permits =
        serde_json::from_value(json!([{"tool": "create_issue", "arguments": {"repo": {"equal": "acme/app"}}}]))?;
    let proxy = host.start(&Setup::new(agent::config_for(&[Claims { permits, ..agent::claims() }], json!({}))))?;
    let issue = |repo| Call::new("create_issue", json!({"repo": repo, "title": "Update a dependency"}));
    passes(&proxy, &mcp::call(&issue("acme/app")), &mcp::result())?;
    let seen = call_tool(&proxy, &issue("acme/payroll"))?;
    never_forwarded(&seen);
    assert!(seen.client_has("[remit]") && seen.client_has("outside_permit"), "{}", seen.client_text());
    Ok(())
}
