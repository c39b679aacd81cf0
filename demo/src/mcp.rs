//! An MCP server on the streamable HTTP transport. It notes each call and executes nothing.

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::{http, provider::Call};

pub const PATH: &str = "/mcp";

/// Lists the calls that reached the server, oldest first.
pub const CALLS_PATH: &str = "/received-calls";

/// The headers that mark a POST as MCP.
pub const HEADERS: [(&str, &str); 2] = [http::JSON, ("accept", "application/json, text/event-stream")];

const TOOLS: [&str; 4] = ["create_issue", "http_get", "read_file", "write_file"];

type Received = Arc<Mutex<Vec<Call>>>;

/// Serves clients with the `initialize` handshake and those with `server/discover`.
pub fn router() -> Router {
    let list = |State(received): State<Received>| async move { Json(received.lock().await.clone()) };
    Router::new().route(PATH, post(answer)).route(CALLS_PATH, get(list)).with_state(Received::default())
}

/// The body of a `tools/call` request, in the order of keys that clients send.
pub fn request(call: &Call) -> String {
    let (name, arguments) = (json!(call.name), &call.arguments);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":{name},"arguments":{arguments}}}}}"#)
}

#[derive(Deserialize)]
struct Message {
    id: Option<Value>,
    method: String,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params {
    name: String,
    arguments: Value,
}

async fn answer(State(received): State<Received>, Json(message): Json<Message>) -> Response {
    let Message { id, method, params } = message;
    let result = match method.as_str() {
        "initialize" => Some(json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "remit-demo", "version": env!("CARGO_PKG_VERSION")},
        })),
        "server/discover" => Some(json!({
            "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}},
        })),
        "tools/list" => Some(json!({
            "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
            "tools": TOOLS.map(|name| json!({"name": name, "inputSchema": {"type": "object"}})),
        })),
        "tools/call" => {
            // Noted even as a notification, which a careless server would run too.
            received.lock().await.push(Call::new(&params.name, params.arguments));
            Some(json!({
                "resultType": "complete",
                "content": [{"type": "text", "text": format!("The server took {}.", params.name)}],
                "isError": false,
            }))
        }
        _ => None,
    };
    match (id, result) {
        (None, _) => StatusCode::ACCEPTED.into_response(),
        (id, Some(result)) => Json(json!({"jsonrpc": "2.0", "id": id, "result": result})).into_response(),
        (id, None) => {
            let error = json!({"code": -32601, "message": "Method not found"});
            Json(json!({"jsonrpc": "2.0", "id": id, "error": error})).into_response()
        }
    }
}
