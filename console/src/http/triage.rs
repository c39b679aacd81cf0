//! Records coming in, and the queue going out.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::{Extension, Json};
use remit_triage::record::Digest;
use serde::Deserialize;
use serde_json::json;

use super::caller::Caller;
use super::{App, Body, Shared};
use crate::failure::{Failure, Result};
use crate::triage::Triage;
use crate::triage::model::{
    Chart, ChartQuery, Draft, Examples, Filter, Finding, Findings, Marking, Model, Receipt, Status, Timeline,
};

#[derive(Deserialize)]
pub struct Origin {
    #[serde(default)]
    source: String,
}

impl App {
    pub fn triage(&self) -> Result<&Arc<Triage>> {
        self.triage.as_ref().ok_or_else(|| {
            let why = match self.options.triage {
                Some(_) => "triage could not start; the console's log says why",
                None => "triage is off in this console; start it without --no-triage",
            };
            Failure::new(StatusCode::SERVICE_UNAVAILABLE, why)
        })
    }
}

pub async fn ingest(State(app): Shared, Query(origin): Query<Origin>, lines: Bytes) -> Result<Json<Receipt>> {
    app.triage()?.ingest(&origin.source, &String::from_utf8_lossy(&lines)).await.map(Json)
}

pub async fn findings(State(app): Shared, Query(filter): Query<Filter>) -> Result<Json<Findings>> {
    app.triage()?.findings(&filter).await.map(Json)
}

pub async fn finding(State(app): Shared, Path(id): Path<String>) -> Result<Json<Finding>> {
    app.triage()?.finding(parse(&id)?).await.map(Json)
}

pub async fn timeline(State(app): Shared, Path(id): Path<String>) -> Result<Json<Timeline>> {
    app.triage()?.timeline(parse(&id)?).await.map(Json)
}

pub async fn mark(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Body(marking): Body<Marking>,
) -> Result<Json<Finding>> {
    app.triage()?.mark(parse(&id)?, marking, &caller.account.name).await.map(Json)
}

pub async fn draft(State(app): Shared, Path(id): Path<String>, Body(draft): Body<Draft>) -> Result<Json<Finding>> {
    app.triage()?.draft(parse(&id)?, draft).await.map(Json)
}

pub async fn status(State(app): Shared) -> Result<Json<Status>> {
    app.triage()?.status().await.map(Json)
}

pub async fn chart(State(app): Shared, Query(asked): Query<ChartQuery>) -> Result<Json<Chart>> {
    app.triage()?.chart(&asked).await.map(Json)
}

pub async fn examples(State(app): Shared) -> Result<Json<Examples>> {
    app.triage()?.examples().await.map(Json)
}

pub async fn model(State(app): Shared) -> Result<Json<Model>> {
    app.triage()?.model().await.map(Json)
}

pub async fn set_model(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Body(model): Body<Model>,
) -> Result<Json<Model>> {
    app.triage()?.set_model(&model).await?;
    let detail = json!({"weights": model.weights, "head": if model.head.is_some() { "trained" } else { "shipped" }});
    app.store.audit(&caller.account.name, "triage.trained", &detail).await?;
    Ok(Json(model))
}

fn parse(id: &str) -> Result<Digest> {
    id.parse().map_err(|_| Failure::missing("finding"))
}
