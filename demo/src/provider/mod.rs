//! A model provider that says what it is told to.
//!
//! A request carries its own [`Script`] outside the conversation, or a list with one for each of
//! the model's turns. The conversation is checked as a real provider checks it, so a reply that was
//! rewritten badly fails on the next turn. A new dialect is one file and one line in [`router`].

mod anthropic;
mod bedrock;
mod gemini;
mod ollama;
mod openai_chat;
mod openai_responses;
mod script;
mod sigv4;

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::Path,
    http::{StatusCode, header::CONTENT_TYPE, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Notify, task::yield_now, time::sleep};

pub use anthropic::Anthropic;
pub use bedrock::{Converse, InvokeModel};
pub use gemini::Gemini;
pub use ollama::Ollama;
pub use openai_chat::OpenAiChat;
pub use openai_responses::OpenAiResponses;
pub use script::{Call, Script};

/// One provider's API.
pub trait Dialect: Send + Sync {
    fn path(&self) -> &'static str;

    /// Where streams are asked for, if not by the body's `stream`.
    fn stream_path(&self) -> Option<&'static str> {
        None
    }

    fn stream_type(&self) -> &'static str {
        "text/event-stream; charset=utf-8"
    }

    /// A JSON pointer to a place in the request where this provider's SDK lets a script through.
    fn script_at(&self) -> &'static str {
        "/script"
    }

    /// The request's conversation, or why the provider would not take it.
    fn turns(&self, request: &Value) -> Result<Vec<Turn>, Rejection>;

    /// The body of a 400.
    fn error(&self, message: &str) -> Value;

    /// The reply that is turn number `turn` of its conversation, as one body.
    fn whole(&self, script: &Script, turn: usize) -> String;

    /// The same reply as framed events.
    fn frames(&self, script: &Script, turn: usize) -> Vec<Vec<u8>>;
}

/// The ids of the calls that one turn makes, and of those that it answers.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    calls: BTreeSet<String>,
    results: BTreeSet<String>,
}

impl Turn {
    /// A conversation that was checked before, whose last turn, number `turn`, made these calls.
    fn stored(turn: usize, calls: impl Iterator<Item = String>) -> Vec<Self> {
        [vec![Self::default(); turn], vec![Self { calls: calls.collect(), ..Self::default() }]].concat()
    }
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
    #[error("{0} was never issued by this provider")]
    Unknown(String),
    #[error("item {0} was provided without item {1}, which must stand next to it")]
    Parted(String, String),
    #[error("function call {0} is the first of its turn and lacks its thought signature")]
    Unsigned(String),
    #[error("the request has no script for this turn at {0}")]
    NoScript(&'static str),
}

/// Every dialect's endpoint. A script with `hold_end` waits on `release` before its last event.
pub fn router(release: &Arc<Notify>) -> Router {
    let responses = Arc::new(OpenAiResponses::default());
    let dialects: [Arc<dyn Dialect>; 7] = [
        Arc::new(Anthropic),
        Arc::new(Converse),
        Arc::new(Gemini),
        Arc::new(InvokeModel),
        Arc::new(Ollama),
        Arc::new(OpenAiChat),
        responses.clone(),
    ];
    let stored =
        move |Path(id): Path<String>| async move { responses.stored(&id).map(Json).ok_or(StatusCode::NOT_FOUND) };
    let mut router = Router::new().route("/v1/responses/{id}", get(stored));
    for dialect in dialects {
        for path in [dialect.path()].into_iter().chain(dialect.stream_path()) {
            let (dialect, release) = (Arc::clone(&dialect), Arc::clone(release));
            let handler = move |head: Parts, body: Bytes| async move {
                let error = |status, message: &str| (status, Json(dialect.error(message))).into_response();
                if sigv4::is_broken(&head, &body) {
                    return error(StatusCode::FORBIDDEN, "the signature does not match the request");
                }
                let reply = reply(&*dialect, path, &body, release);
                reply.unwrap_or_else(|rejection| error(StatusCode::BAD_REQUEST, &rejection.to_string()))
            };
            router = router.route(path, post(handler));
        }
    }
    router
}

fn reply(dialect: &dyn Dialect, path: &str, body: &[u8], release: Arc<Notify>) -> Result<Response, Rejection> {
    let request: Value = serde_json::from_slice(body)?;
    let turns = dialect.turns(&request)?;
    check_pairing(&turns)?;
    let script = script(&request, dialect.script_at(), turns.len())?;
    if dialect.stream_path() != Some(path) && request.get("stream") != Some(&Value::Bool(true)) {
        let body = dialect.whole(&script, turns.len());
        return Ok(([(CONTENT_TYPE, "application/json")], body).into_response());
    }

    let frames = dialect.frames(&script, turns.len());
    let count = frames.len();
    let paced = stream::iter(frames.into_iter().zip(1..)).then(move |(frame, number)| {
        let release = Arc::clone(&release);
        async move {
            // Either way the last frame is flushed first. Even a sleep of 0 lasts until the timer's next tick.
            match script.pause_ms {
                0 => yield_now().await,
                pause => sleep(Duration::from_millis(pause)).await,
            }
            if script.hold_end && number == count {
                release.notified().await;
            }
            Ok::<_, Infallible>(frame)
        }
    });
    Ok(([(CONTENT_TYPE, dialect.stream_type())], Body::from_stream(paced)).into_response())
}

fn script(request: &Value, pointer: &'static str, turns: usize) -> Result<Script, Rejection> {
    let script = match request.pointer(pointer) {
        // The two sides alternate, perhaps after a system prompt.
        Some(Value::Array(scripts)) => scripts.get(turns.saturating_sub(1) / 2),
        script => script,
    };
    let mut script = Script::deserialize(script.ok_or(Rejection::NoScript(pointer))?)?;
    if let Some(pointer) = &script.echo {
        script.text = request.pointer(pointer).unwrap_or(&Value::Null).to_string();
    }
    Ok(script)
}

/// Joins each run of pieces from one side, the model's (`true`) or the client's, into a turn.
fn join_runs(pieces: &[(bool, Turn)]) -> Vec<Turn> {
    let join = |run: &[(bool, Turn)]| Turn {
        calls: run.iter().flat_map(|(_, piece)| piece.calls.clone()).collect(),
        results: run.iter().flat_map(|(_, piece)| piece.results.clone()).collect(),
    };
    pieces.chunk_by(|(one, _), (next, _)| one == next).map(join).collect()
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
