//! The page's files, and the stream that keeps it current.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::get;
use futures_util::{Stream, StreamExt, stream};
use tokio::time::{sleep, timeout};

use super::{App, Shared};

/// A burst of changes is one event.
const SPACING: Duration = Duration::from_millis(150);
/// The page then connects again, which checks its login.
const STREAM_LIFE: Duration = Duration::from_secs(60);

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$((concat!("/", $name), include_str!(concat!("../../page/", $name)))),*] };
}

pub fn routes() -> Router<Arc<App>> {
    let files = files![
        "index.html",
        "icon.svg",
        "base.css",
        "frame.css",
        "parts.css",
        "call.css",
        "findings.css",
        "finding.css",
        "activity.css",
        "app.js",
        "api.js",
        "dom.js",
        "list.js",
        "call.js",
        "login.js",
        "pending.js",
        "remember.js",
        "envelopes.js",
        "descriptors.js",
        "thresholds.js",
        "history.js",
        "audit.js",
        "triage.js",
        "filters.js",
        "decision.js",
        "findings.js",
        "queue.js",
        "finding.js",
        "timeline.js",
        "activity.js",
        "chart.js",
    ];
    files.into_iter().fold(Router::new(), |router, (path, text)| {
        let (path, kind) = match path.rsplit('.').next() {
            Some("js") => (path, "text/javascript; charset=utf-8"),
            Some("css") => (path, "text/css; charset=utf-8"),
            Some("svg") => (path, "image/svg+xml"),
            _ => ("/", "text/html; charset=utf-8"),
        };
        router.route(path, get(async move || ([(CONTENT_TYPE, kind)], text)))
    })
}

/// Server-sent events that say only that something has changed. The first comes at once.
pub async fn events(State(app): Shared) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let changes = stream::unfold(app.store.hub.page.subscribe(), async |mut news| {
        sleep(SPACING).await;
        news.changed().await.ok().map(|()| ((), news))
    });
    let end = async move { timeout(STREAM_LIFE, app.closed()).await };
    let events = stream::iter([()]).chain(changes).take_until(end).map(|()| Ok(Event::default().data("changed")));
    Sse::new(events).keep_alive(KeepAlive::default())
}
