use std::sync::mpsc;
use std::time::Duration;

use axum::http::{HeaderMap, StatusCode};
use hmac::{Hmac, KeyInit, Mac};
use remit_console::Secret;
use serde_json::{Value, json};

use crate::rig::{Rig, text, with, write};

const PATIENCE: Duration = Duration::from_secs(30);

#[test]
fn announces_each_new_request_until_it_is_taken() {
    // The receiver answers only when the test gives it a status.
    let (sender, deliveries) = mpsc::channel();
    let receive = async move |headers: HeaderMap, body: String| {
        let (answer, status) = tokio::sync::oneshot::channel::<StatusCode>();
        sender.send((headers, body, answer)).unwrap();
        status.await.unwrap()
    };
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let target = format!("http://{}/hook", listener.local_addr().unwrap());
    runtime
        .spawn(axum::serve(listener, axum::Router::new().route("/hook", axum::routing::post(receive))).into_future());
    let rig = Rig::new(None).replica(|options| options.webhook = target.parse().ok());

    let ask =
        with(&write("/private"), json!({"tool": "<!channel> @here *x* a.example", "declared_purpose": "private"}));
    let id = rig.ask(&ask, "pending");
    rig.ask(&ask, "pending");
    let (_, first, answer) = deliveries.recv_timeout(PATIENCE).unwrap();
    answer.send(StatusCode::BAD_GATEWAY).unwrap();
    let (headers, body, answer) = deliveries.recv_timeout(PATIENCE).unwrap();
    answer.send(StatusCode::OK).unwrap();
    assert_eq!(body, first);

    let secret = rig.options.state.read(Secret::WebhookSecret).unwrap();
    let signature = hex::decode(headers["x-remit-signature"].to_str().unwrap().strip_prefix("sha256=").unwrap());
    let check = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(&body);
    check.verify_slice(&signature.unwrap()).unwrap();
    let message: Value = serde_json::from_str(&body).unwrap();
    let (tool, url) = ("__channel___here__x__a_example", &rig.console.url);
    assert_eq!(message["text"], format!("Remit: bot is waiting for approval to call {tool} (request {id}). {url}/"));
    assert!(!body.contains("private"));

    // Joining a request announced nothing, so the next message is the next request's.
    let next = rig.ask(&write("/b"), "pending");
    let (_, body, answer) = deliveries.recv_timeout(PATIENCE).unwrap();
    answer.send(StatusCode::OK).unwrap();
    assert_eq!(text(&serde_json::from_str::<Value>(&body).unwrap()["id"]), next);
}
