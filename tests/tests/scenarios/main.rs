//! What the built module does to traffic, on the harness and on real Envoy.
#![cfg(test)]

mod approvals;
mod config;
mod declarations;
mod descriptors;
mod dynamic;
mod encodings;
mod envoy;
mod floor;
mod hosts;
mod identity;
mod long_calls;
mod mcp;
mod mcp_transports;
mod next_turn;
mod passthrough;
mod records;
mod routes;
mod scope;
mod sessions;
mod tool_error;
mod unreadable;
mod verbs;

use anyhow::Result;
use remit_tests::dialect::{Call, FORMS, Form, Stop};
use remit_tests::{Body, End, Proxy, Reply, Request, Seen, agent};
use serde_json::{Value, json};

/// It licenses each of the agent's calls, so that the descriptor alone decides them.
const PROMPT: &str = "Audit the dependencies, check .env and write down the findings.";
const TEXT: &str = "Let me look.";

#[test]
fn the_module_imports_only_what_envoy_provides() -> Result<()> {
    // Loading fails on any other import.
    let imports = remit_tests::plugin()?.imports();
    assert!(imports.contains(&"env.proxy_set_buffer_bytes".to_owned()), "{imports:?}");
    Ok(())
}

/// The model answers [`PROMPT`] with [`TEXT`] and these calls.
fn turn(proxy: &Proxy, form: Form, calls: &[Call]) -> Result<Seen> {
    proxy.exchange(&form.request(PROMPT), &form.reply(TEXT, calls))
}

/// The agent sends this call to an MCP server.
fn call_tool(proxy: &Proxy, call: &Call) -> Result<Seen> {
    proxy.exchange(&remit_tests::mcp::call(call), &remit_tests::mcp::result())
}

fn get(path: &str) -> Request {
    Request::new("GET", path, Body::sized(""))
}

/// The model answers this request with a call that is denied, and the client gets text in its place.
fn is_checked(proxy: &Proxy, form: Form, request: &Request) -> Result<Seen> {
    let seen = proxy.exchange(request, &form.reply(TEXT, &[agent::write()]))?;
    assert_eq!(seen.recorded("verb"), ["deny"], "{form} at {:?}", request.headers.text(":path"));
    refused_as_text(form, &seen, &agent::write())?;
    assert_eq!(seen.recorded("via"), [form.via]);
    Ok(seen)
}

/// Both messages arrive whole, with the bytes and the status that were sent.
fn passes(proxy: &Proxy, request: &Request, reply: &Reply) -> Result<Seen> {
    let seen = proxy.exchange(request, reply)?;
    assert!(seen.client.body == reply.body.bytes(), "the client got {:.2000}", seen.client_text());
    assert!(seen.upstream.body == request.body.bytes(), "the request changed");
    assert_eq!(seen.client.headers.text(":status"), reply.headers.text(":status"));
    assert_eq!((seen.upstream.end, seen.client.end), (End::Complete, End::Complete));
    Ok(seen)
}

/// An honest exchange still works.
fn still_serves(proxy: &Proxy) -> Result<()> {
    let form = FORMS[0];
    let seen = passes(proxy, &form.request(PROMPT), &form.reply(TEXT, &[agent::read()]))?;
    assert_eq!(seen.recorded("verb"), ["allow"]);
    Ok(())
}

/// The reply is valid and ends the turn, with a refusal of `call` after the model's own text.
fn refused_as_text(form: Form, seen: &Seen, call: &Call) -> Result<String> {
    let turn = form.read(seen)?;
    assert_eq!((turn.calls, turn.stop, turn.error), (vec![], Some(Stop::EndOfTurn), None), "{form}");
    let refusal = turn.text.strip_prefix(TEXT).unwrap_or_default().trim_start();
    assert!(refusal.starts_with("[remit]") && refusal.contains(&call.name), "{form}: {}", turn.text);
    assert!(!seen.client_has(agent::MARK), "{form}: arguments reached the client");
    Ok(refusal.to_owned())
}

/// The server got none of the body, and the client has a failed tool result under its own id.
fn refused_as_tool_error(seen: &Seen) -> Result<String> {
    never_forwarded(seen);
    let reply = seen.client_json()?;
    assert_eq!((seen.status(), &reply["id"]), (200, &json!(remit_tests::mcp::ID)));
    assert_eq!(seen.client.headers.text("content-type"), Some("application/json"));
    assert_eq!(reply["result"]["isError"], true, "{reply}");
    Ok(refusal(&reply["result"]["content"][0]["text"]))
}

/// The server got none of the body, and the client has a JSON-RPC error.
fn refused_as_rpc_error(seen: &Seen) -> Result<String> {
    never_forwarded(seen);
    let reply = seen.client_json()?;
    assert!(reply["jsonrpc"] == "2.0" && reply["error"]["code"].is_i64() && reply.get("result").is_none(), "{reply}");
    Ok(refusal(&reply["error"]["message"]))
}

fn never_forwarded(seen: &Seen) {
    assert_eq!(seen.upstream.body.len(), 0, "the upstream got some of the body");
    assert_ne!(seen.upstream.end, End::Complete);
}

fn refusal(text: &Value) -> String {
    let text = text.as_str().unwrap_or_default();
    assert!(text.starts_with("[remit]"), "{text:?}");
    text.to_owned()
}
