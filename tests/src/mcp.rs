//! MCP over streamable HTTP.

use serde_json::json;

use crate::dialect::Call;
use crate::{Reply, Request};

/// The JSON-RPC id of every [`call`].
pub const ID: &str = "request-7";

pub fn call(call: &Call) -> Request {
    let (name, arguments) = (json!(call.name), &call.arguments);
    post(format!(
        r#"{{"jsonrpc": "2.0", "id": "{ID}", "method": "tools/call", "params": {{"name": {name}, "arguments": {arguments}}}}}"#
    ))
}

pub fn post(body: impl Into<Vec<u8>>) -> Request {
    Request::json("/mcp", body).header("accept", "application/json, text/event-stream")
}

/// A server's answer to a call that it ran.
pub fn result() -> Reply {
    let result = json!({"content": [{"type": "text", "text": "done"}], "isError": false});
    Reply::json(200, json!({"jsonrpc": "2.0", "id": ID, "result": result}).to_string())
}
