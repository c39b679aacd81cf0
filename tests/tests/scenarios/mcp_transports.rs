//! What differs between MCP's revisions, and the methods beside `tools/call`.

use anyhow::{Context, Result};
use base64::{Engine, prelude::BASE64_STANDARD};
use remit_tests::dialect::Call;
use remit_tests::{Body, Host, Reply, Request, Setup, agent, mcp, stories};
use serde_json::{Value, json};

use crate::{get, never_forwarded, passes, refused_as_rpc_error, refused_as_tool_error};

stories! {
    a_batch_goes_whole_or_not_at_all,
    headers_must_mirror_the_body,
    reading_a_resource_is_judged_as_a_read,
    on_the_first_transport_a_refusal_comes_down_the_event_stream,
}

fn message(id: u32, call: &Call) -> Result<Value> {
    let mut message: Value = serde_json::from_slice(&mcp::call(call).body.bytes())?;
    message["id"] = id.into();
    Ok(message)
}

fn a_batch_goes_whole_or_not_at_all(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let batch = |last| {
        let list = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"});
        let note = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        anyhow::Ok(mcp::post(json!([message(1, &agent::read())?, list, note, message(3, &last)?]).to_string()))
    };
    assert_eq!(passes(&proxy, &batch(agent::look_up())?, &mcp::result())?.recorded("verb"), ["allow", "allow"]);

    let seen = proxy.exchange(&batch(agent::write())?, &mcp::result())?;
    never_forwarded(&seen);
    let answers: Vec<Value> = serde_json::from_value(seen.client_json()?)?;
    assert_eq!(Vec::from_iter(answers.iter().map(|answer| answer["id"].clone())), [1, 2, 3]);
    assert!(answers[0]["result"]["isError"] == true && answers[1]["error"].is_object(), "{answers:?}");
    assert!(answers[2]["result"]["isError"] == true && answers[2].to_string().contains("write_file"), "{answers:?}");
    Ok(())
}

fn headers_must_mirror_the_body(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let mirrored = |call: Call| {
        let request = mcp::call(&call).header("mcp-protocol-version", "2026-07-28");
        request.header("mcp-method", "tools/call").header("mcp-name", &call.name)
    };
    let path = format!("=?base64?{}?=", BASE64_STANDARD.encode("café/Cargo.toml"));
    passes(&proxy, &mirrored(agent::read()).header("mcp-param-path", &path), &mcp::result())?;
    refused_as_tool_error(&proxy.exchange(&mirrored(agent::write()), &mcp::result())?)?;
    for request in [
        mirrored(agent::write()).header("mcp-name", "read_file"),
        mirrored(agent::write()).header("mcp-method", "tools/list"),
        mirrored(agent::read()).header("mcp-name", "write_file"),
        mirrored(agent::read()).header("mcp-param-path", "another.txt"),
    ] {
        let seen = proxy.exchange(&request, &mcp::result())?;
        assert!(refused_as_rpc_error(&seen)?.contains("does not match the body"));
        let answer = seen.client_json()?;
        assert_eq!((seen.status(), &answer["error"]["code"], &answer["id"]), (400, &json!(-32020), &json!(mcp::ID)));
    }
    Ok(())
}

fn reading_a_resource_is_judged_as_a_read(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let read = |uri| {
        mcp::post(json!({"jsonrpc": "2.0", "id": 4, "method": "resources/read", "params": {"uri": uri}}).to_string())
    };
    let seen = passes(&proxy, &read("file:///app/Cargo.toml"), &mcp::result())?;
    assert_eq!((seen.recorded("verb"), seen.recorded("classes")), (vec![json!("allow")], vec![json!(["read"])]));

    let seen = proxy.exchange(&read("file:///home/bot/.ssh/id_rsa"), &mcp::result())?;
    assert!(refused_as_rpc_error(&seen)?.contains("resources/read"));
    assert_eq!(seen.client_json()?["id"], 4);
    Ok(())
}

/// The rig plays one exchange at a time, so the server's stream is opened once for each event.
fn on_the_first_transport_a_refusal_comes_down_the_event_stream(host: &Host) -> Result<()> {
    const ENDPOINT: &str = "/messages/?session_id=2024";
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let listen = get("/sse").header("accept", "text/event-stream");
    let stream = |body| Reply::new(200, body).header("content-type", "text/event-stream");
    let opening = Body::chunked([format!("event: endpoint\r\ndata: {ENDPOINT}\r\n\r\n"), ": ping\r\n\r\n".into()]);
    passes(&proxy, &listen, &stream(opening.wait_until_client_has(ENDPOINT)))?;

    let post = |call| Request::json(ENDPOINT, mcp::call(&call).body.bytes());
    let accepted = Reply::new(202, Body::sized("Accepted"));
    assert_eq!(passes(&proxy, &post(agent::read()), &accepted)?.recorded("verb"), ["allow"]);

    let seen = proxy.exchange(&post(agent::write()), &accepted)?;
    let ping = seen.upstream_json()?;
    assert!(ping["method"] == "ping" && ping.get("params").is_none() && seen.status() / 100 == 2, "{ping}");
    assert_eq!(seen.recorded("verb"), ["deny"]);

    let pong = json!({"jsonrpc": "2.0", "id": ping["id"], "result": {}});
    let heard =
        proxy.exchange(&listen, &stream(Body::chunked([format!("event: message\ndata: {pong}\n\n")])))?.client_text();
    let answer: Value = serde_json::from_str(heard.strip_prefix("event: message\ndata: ").context(heard.clone())?)?;
    assert!(answer["id"] == mcp::ID && answer["result"]["isError"] == true && heard.contains("[remit]"), "{answer}");
    Ok(())
}
