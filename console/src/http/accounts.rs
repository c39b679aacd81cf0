//! Accounts, and the log of what they did.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::caller::Caller;
use super::{Body, Shared};
use crate::failure::Result;
use crate::model::{Account, Page};

pub async fn list(State(app): Shared) -> Result<Json<Value>> {
    Ok(Json(json!({"accounts": app.store.accounts().await?})))
}

pub async fn add(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Body(mut account): Body<Account>,
) -> Result<Json<Value>> {
    account.name = tidy(&account.name);
    let token = app.store.add_account(&account, &caller.account.name).await?;
    Ok(Json(json!({"name": account.name, "role": account.role, "token": token})))
}

pub async fn remove(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(name): Path<String>,
) -> Result<Json<Account>> {
    app.store.remove_account(&tidy(&name), &caller.account.name).await.map(Json)
}

pub async fn audit(State(app): Shared, Query(page): Query<Page>) -> Result<Json<Value>> {
    Ok(Json(json!({"entries": app.store.audit_log(page).await?})))
}

fn tidy(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}
