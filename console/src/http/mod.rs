//! The routes, grouped by who may call them. A route takes its group's check, so none can be added without one.

mod accounts;
mod approvals;
mod browser;
mod caller;
mod config;
mod filter;
mod otlp;
mod page;
mod session;
mod throttle;
mod triage;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::{delete, get, post, put};
use axum::{Json, Router};
use remit_protocol::{Ask, Message, Poll, Redeem, Watch};
use serde::de::DeserializeOwned;
use tokio::sync::watch;

use self::throttle::Throttle;
use crate::failure::{Failure, Result};
use crate::store::Store;
use crate::triage::Triage;
use crate::webhook::Webhook;
use crate::{Options, Secrets};

/// Arguments of 32 MiB, which escaping can double, and the rest of the message.
const MAX_ASK_BYTES: usize = 72 << 20;
const MAX_BATCH_BYTES: usize = 16 << 20;
const MAX_BODY_BYTES: usize = 256 << 10;

type Shared = State<Arc<App>>;

pub struct App {
    options: Options,
    secrets: Secrets,
    store: Arc<Store>,
    triage: Option<Arc<Triage>>,
    webhook: Option<Arc<Webhook>>,
    url: String,
    throttle: Throttle,
    room: otlp::Room,
    closing: watch::Receiver<bool>,
}

impl App {
    pub fn new(
        options: Options,
        secrets: Secrets,
        store: Arc<Store>,
        triage: Option<Arc<Triage>>,
        webhook: Option<Arc<Webhook>>,
        url: String,
        closing: watch::Receiver<bool>,
    ) -> Self {
        let (throttle, room) = Default::default();
        Self { options, secrets, store, triage, webhook, url, throttle, room, closing }
    }

    /// Returns once the console is told to stop.
    pub async fn closed(&self) {
        drop(self.closing.clone().wait_for(|closing| *closing).await);
    }
}

pub fn router(app: Arc<App>) -> Router {
    let filter = Router::new()
        .route(Ask::PATH, post(filter::ask).layer(DefaultBodyLimit::max(MAX_ASK_BYTES)))
        .route(Poll::PATH, post(filter::poll))
        .route(Redeem::PATH, post(filter::redeem))
        .route(Watch::PATH, post(filter::watch))
        .route("/filter/v1/records", post(triage::ingest).layer(DefaultBodyLimit::max(MAX_BATCH_BYTES)))
        .route_layer(from_fn_with_state(app.clone(), caller::require_filter));
    let admin = Router::new()
        .route("/envelopes", post(approvals::grant))
        .route("/intent-descriptors/reload", post(config::reload))
        .route("/thresholds", put(config::set_thresholds))
        .route("/accounts", get(accounts::list).post(accounts::add))
        .route("/accounts/{name}", delete(accounts::remove))
        .route("/audit", get(accounts::audit))
        .route("/triage/examples", get(triage::examples))
        .route("/triage/model", get(triage::model).put(triage::set_model).layer(DefaultBodyLimit::max(MAX_BATCH_BYTES)))
        .route_layer(from_fn(caller::require_admin));
    let approver = Router::new()
        .route("/session", get(session::show).delete(session::log_out))
        .route("/login-links", post(session::link))
        .route("/events", get(page::events))
        .route("/requests", get(approvals::pending))
        .route("/requests/{id}", get(approvals::show))
        .route("/requests/{id}/approve", post(approvals::approve))
        .route("/requests/{id}/reject", post(approvals::reject))
        .route("/history", get(approvals::history))
        .route("/envelopes", get(approvals::envelopes))
        .route("/envelopes/{id}", delete(approvals::revoke))
        .route("/intent-descriptors", get(config::descriptors))
        .route("/thresholds", get(config::thresholds))
        .route("/findings", get(triage::findings))
        .route("/findings/{id}", get(triage::finding))
        .route("/findings/{id}/timeline", get(triage::timeline))
        .route("/findings/{id}/mark", put(triage::mark))
        .route("/findings/{id}/draft", put(triage::draft))
        .route("/triage", get(triage::status))
        .route("/triage/chart", get(triage::chart))
        .merge(admin)
        .route_layer(from_fn_with_state(app.clone(), caller::require_login));
    let api = approver.route("/login", post(session::log_in)).layer(from_fn(run_to_end));
    let people = page::routes().nest("/api/v1", api).layer(from_fn_with_state(app.clone(), browser::check_origin));
    people
        .merge(filter)
        .merge(otlp::routes())
        .route("/healthz", get(async |State(app): Shared| app.store.ping().await.map(|()| "ok\n")))
        .fallback(async || Failure::missing("route"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_response(browser::add_headers))
        .with_state(app)
}

/// A caller that hangs up must not stop a change between its commit and its wake-ups.
async fn run_to_end(request: Request, next: Next) -> Result<Response> {
    Ok(tokio::spawn(next.run(request)).await?)
}

/// A JSON body, whose faults are answered like all others.
struct Body<T>(T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let body = Json::from_request(request, state).await;
        body.map(|Json(body)| Self(body)).map_err(|fault| Failure::new(fault.status(), fault.body_text()))
    }
}
