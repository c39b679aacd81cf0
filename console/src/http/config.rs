//! The config file: its descriptors and its thresholds. No running proxy is touched.

use std::path::Path;

use axum::extract::State;
use axum::{Extension, Json};
use remit_config_file::Row;
use remit_engine::descriptor;
use remit_engine::drift::{BAR, Thresholds};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::caller::Caller;
use super::{Body, Shared};
use crate::failure::{Failure, Result};
use crate::thresholds::{self, Change, Error};

pub async fn descriptors(State(app): Shared) -> Result<Json<Value>> {
    spawn_blocking(move || report(&app.options.config, app.store.now().cast_unsigned()))
        .await?
        .map(Json)
        .map_err(unusable)
}

pub async fn reload(State(app): Shared, Extension(caller): Extension<Caller>) -> Result<Json<Value>> {
    let report = descriptors(State(app.clone())).await?;
    let summary = json!({"ok": report.get("ok"), "bound": report.get("bound")});
    app.store.audit(&caller.account.name, "descriptors.checked", &summary).await?;
    Ok(report)
}

pub async fn thresholds(State(app): Shared) -> Result<Json<Value>> {
    let thresholds = spawn_blocking(move || thresholds::read(&app.options.config)).await?.map_err(unusable)?;
    Ok(Json(json!({"thresholds": thresholds, "bar": BAR})))
}

pub async fn set_thresholds(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Body(wanted): Body<Thresholds>,
) -> Result<Json<Change>> {
    let change = spawn_blocking(move || {
        thresholds::change(&app.options.config, &app.store, &caller.account.name, caller.has_admin_token, |_| wanted)
    });
    change.await?.map(Json).map_err(|error| match error {
        Error::OutOfRange(_) => Failure::invalid(error),
        Error::NeedsAdminToken(_) | Error::WrongToken => Failure::forbidden(format!("{error} as a bearer")),
        Error::Failed(error) => unusable(error),
    })
}

/// Loads the file into a throwaway store, as the filter would.
fn report(path: &Path, now: u64) -> anyhow::Result<Value> {
    let bytes = remit_config_file::read(path)?;
    let config = remit_config_file::load(path, &bytes)?;
    let signed = remit_config_file::descriptors(&remit_config_file::Document::parse(String::from_utf8(bytes)?)?)?;
    let rows = Row::all(&config, now);
    let described = rows.iter().zip(&signed).map(|(row, signed)| {
        let mut described = json!(row);
        // What the trusted key did not sign is not shown as anybody's purpose.
        let claims = descriptor::decode(signed).ok().filter(|_| row.status != "rejected");
        described.as_object_mut().map(|object| object.insert("claims".into(), json!(claims)));
        described
    });
    Ok(json!({
        "ok": Row::are_sound(&rows, &config),
        "enabled": config.policy.descriptors().is_some(),
        "bound": rows.iter().filter(|row| row.binds).count(),
        "descriptors": Vec::from_iter(described),
        "warnings": config.warnings,
        "now": now,
    }))
}

fn unusable(error: anyhow::Error) -> Failure {
    Failure::conflict(format!("{error:#}"))
}
