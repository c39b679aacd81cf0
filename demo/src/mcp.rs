//! An MCP server on the streamable HTTP transport and on 2024's HTTP+SSE. It notes each call and executes nothing.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use axum::{
    Json, Router,
    extract::{RawQuery, State},
    http::StatusCode,
    response::{IntoResponse, Response, Sse, sse::Event},
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc};

use crate::{http, provider::Call};

pub const PATH: &str = "/mcp";

/// Lists the calls that reached the server, oldest first.
pub const CALLS_PATH: &str = "/received-calls";

/// The headers that mark a POST as MCP.
pub const HEADERS: [(&str, &str); 2] = [http::JSON, ("accept", "application/json, text/event-stream")];

const TOOLS: [&str; 4] = ["create_issue", "http_get", "read_file", "write_file"];

/// Serves clients with the `initialize` handshake and those with `server/discover`.
pub fn router() -> Router {
    let list = |State(server): State<Arc<Server>>| async move { Json(server.received.lock().await.clone()) };
    Router::new()
        .route(PATH, post(answer_in_reply))
        .route("/sse", get(open_stream))
        .route("/messages", post(answer_on_stream))
        .route(CALLS_PATH, get(list))
        .with_state(Arc::default())
}

/// The body of a `tools/call` request, in the order of keys that clients send.
pub fn request(call: &Call) -> String {
    let (name, arguments) = (json!(call.name), &call.arguments);
    format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":{name},"arguments":{arguments}}}}}"#)
}

#[derive(Default)]
struct Server {
    received: Mutex<Vec<Call>>,
    /// The 2024 transport's streams, by the query of their endpoint.
    streams: Mutex<HashMap<String, mpsc::UnboundedSender<Value>>>,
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
    uri: String,
}

async fn answer_in_reply(State(server): State<Arc<Server>>, Json(message): Json<Message>) -> Response {
    let answer = answer(&server, message, "2025-11-25").await;
    answer.map_or(StatusCode::ACCEPTED.into_response(), |answer| Json(answer).into_response())
}

async fn open_stream(State(server): State<Arc<Server>>) -> impl IntoResponse {
    let (sender, mut answers) = mpsc::unbounded_channel::<Value>();
    let mut streams = server.streams.lock().await;
    let query = format!("session_id={:032x}", streams.len());
    let endpoint = Event::default().event("endpoint").data(format!("/messages?{query}"));
    streams.insert(query, sender);
    let answers = stream::poll_fn(move |context| answers.poll_recv(context));
    let answers = answers.map(|answer| Event::default().event("message").data(answer.to_string()));
    Sse::new(stream::iter([endpoint]).chain(answers).map(Ok::<_, Infallible>))
}

async fn answer_on_stream(
    State(server): State<Arc<Server>>,
    RawQuery(query): RawQuery,
    Json(message): Json<Message>,
) -> StatusCode {
    let Some(stream) = server.streams.lock().await.get(&query.unwrap_or_default()).cloned() else {
        return StatusCode::NOT_FOUND;
    };
    let sent = answer(&server, message, "2024-11-05").await.map_or(Ok(()), |answer| stream.send(answer));
    sent.map_or(StatusCode::NOT_FOUND, |()| StatusCode::ACCEPTED)
}

/// `None` for a notification.
async fn answer(server: &Server, message: Message, revision: &str) -> Option<Value> {
    let Message { id, method, params } = message;
    let result = match method.as_str() {
        "initialize" => Some(json!({
            "protocolVersion": revision,
            "capabilities": {"tools": {}, "resources": {}},
            "serverInfo": {"name": "remit-demo", "version": env!("CARGO_PKG_VERSION")},
        })),
        "server/discover" => Some(json!({
            "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
            "supportedVersions": ["2026-07-28"],
            "capabilities": {"tools": {}, "resources": {}},
        })),
        "tools/list" => Some(json!({
            "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
            "tools": TOOLS.map(|name| json!({"name": name, "inputSchema": {"type": "object"}})),
        })),
        "tools/call" => {
            // Noted even as a notification, which a careless server would run too.
            server.received.lock().await.push(Call::new(&params.name, params.arguments));
            Some(json!({
                "resultType": "complete",
                "content": [{"type": "text", "text": format!("The server took {}.", params.name)}],
                "isError": false,
            }))
        }
        "resources/read" => {
            server.received.lock().await.push(Call::new(&method, json!({"uri": params.uri})));
            Some(json!({
                "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
                "contents": [{"uri": params.uri, "text": format!("The server took {}.", params.uri)}],
            }))
        }
        "ping" => Some(json!({})),
        _ => None,
    };
    let id = id?;
    Some(match result {
        Some(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        None => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32601, "message": "Method not found"}}),
    })
}
