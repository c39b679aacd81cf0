//! Requests and envelopes, as people see them.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};

use super::caller::Caller;
use super::{Body, Shared};
use crate::failure::Result;
use crate::model::{Decision, Envelope, Envelopes, NewEnvelope, Page, Request, Requests};

pub async fn pending(State(app): Shared, Query(page): Query<Page>) -> Result<Json<Requests>> {
    app.store.pending(page).await.map(Json)
}

pub async fn history(State(app): Shared, Query(page): Query<Page>) -> Result<Json<Requests>> {
    app.store.history(page).await.map(Json)
}

pub async fn show(State(app): Shared, Path(id): Path<String>) -> Result<Json<Request>> {
    app.store.request(&id).await.map(Json)
}

pub async fn approve(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Body(decision): Body<Decision>,
) -> Result<Json<Request>> {
    app.store.approve(&id, decision, &caller.account.name).await.map(Json)
}

pub async fn reject(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Body(decision): Body<Decision>,
) -> Result<Json<Request>> {
    app.store.reject(&id, decision, &caller.account.name).await.map(Json)
}

pub async fn envelopes(State(app): Shared) -> Result<Json<Envelopes>> {
    app.store.envelopes().await.map(Json)
}

pub async fn grant(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Body(new): Body<NewEnvelope>,
) -> Result<Json<Envelope>> {
    app.store.grant(new, &caller.account.name).await.map(Json)
}

pub async fn revoke(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
) -> Result<Json<Envelope>> {
    app.store.revoke(&id, &caller.account.name).await.map(Json)
}
