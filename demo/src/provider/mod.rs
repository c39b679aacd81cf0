//! A model provider that says what it is told to.
//!
//! A request carries its own [`Script`] in the body's `script` field, outside the conversation. The
//! conversation is checked as a real provider checks it, so a reply that was rewritten badly fails
//! on the next turn. A new dialect is one file and one line in [`DIALECTS`].

mod anthropic;
mod openai_chat;
mod script;

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
    routing::post,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Notify, time::sleep};

pub use anthropic::Anthropic;
pub use openai_chat::OpenAiChat;
pub use script::{Call, Script};

const DIALECTS: [&dyn Dialect; 2] = [&Anthropic, &OpenAiChat];

/// One provider's API. Replies are built as text, to keep that provider's order of keys.
pub trait Dialect: Sync {
    fn path(&self) -> &'static str;

    /// The request's conversation, or why the provider would not take it.
    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection>;

    /// The body of a 400.
    fn error(&self, message: &str) -> Value;

    /// The reply that is turn number `turn` of its conversation, as one body.
    fn whole(&self, script: &Script, turn: usize) -> String;

    /// The same reply as framed events.
    fn events(&self, script: &Script, turn: usize) -> Vec<String>;
}

/// The ids of the calls that one turn makes, and of those that it answers.
#[derive(Debug, Default)]
pub struct Turn {
    calls: BTreeSet<String>,
    results: BTreeSet<String>,
}

/// Why a request gets a 400.
#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("{0}")]
    Shape(#[from] serde_json::Error),
    #[error("messages: at least one message is required")]
    NoMessages,
    #[error("messages.{0}: content, text blocks and lists of calls must not be empty")]
    Empty(usize),
    #[error("tool call {0} has no result in the next turn")]
    Unanswered(String),
    #[error("tool result {0} answers no call of the previous turn")]
    Unasked(String),
}

/// Every dialect's endpoint. A script with `hold_end` waits on `release` before its last event.
pub fn router(release: &Arc<Notify>) -> Router {
    DIALECTS.into_iter().fold(Router::new(), |router, dialect| {
        let release = Arc::clone(release);
        let handler = move |Json(request): Json<Value>| async move {
            reply(dialect, &request, release).unwrap_or_else(|rejection| {
                let body = dialect.error(&rejection.to_string());
                (StatusCode::BAD_REQUEST, Json(body)).into_response()
            })
        };
        router.route(dialect.path(), post(handler))
    })
}

#[derive(Deserialize)]
struct Options {
    script: Script,
    #[serde(default)]
    stream: bool,
}

fn reply(dialect: &dyn Dialect, request: &Value, release: Arc<Notify>) -> Result<Response, Rejection> {
    let turns = dialect.turns(request)?;
    check_pairing(&turns)?;
    let Options { script, stream } = Options::deserialize(request)?;
    if !stream {
        let body = dialect.whole(&script, turns.len());
        return Ok(([(CONTENT_TYPE, "application/json")], body).into_response());
    }

    let events = dialect.events(&script, turns.len());
    let count = events.len();
    let paced = stream::iter(events.into_iter().zip(1..)).then(move |(event, number)| {
        let release = Arc::clone(&release);
        async move {
            sleep(Duration::from_millis(script.pause_ms)).await;
            if script.hold_end && number == count {
                release.notified().await;
            }
            Ok::<_, Infallible>(event)
        }
    });
    let headers = [(CONTENT_TYPE, "text/event-stream; charset=utf-8")];
    Ok((headers, Body::from_stream(paced)).into_response())
}

/// Each turn must answer exactly the calls of the turn before it.
fn check_pairing(turns: &[Turn]) -> Result<(), Rejection> {
    if turns.is_empty() {
        return Err(Rejection::NoMessages);
    }
    let edge = [Turn::default()];
    for (before, after) in edge.iter().chain(turns).zip(turns.iter().chain(&edge)) {
        if let Some(id) = before.calls.difference(&after.results).next() {
            return Err(Rejection::Unanswered(id.clone()));
        }
        if let Some(id) = after.results.difference(&before.calls).next() {
            return Err(Rejection::Unasked(id.clone()));
        }
    }
    Ok(())
}
