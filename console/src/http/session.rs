//! Logging a browser in and out.

use axum::extract::State;
use axum::http::HeaderName;
use axum::http::header::SET_COOKIE;
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::caller::{Caller, session_secret};
use super::{App, Body, Shared};
use crate::failure::{Failure, Result};
use crate::model::Account;
use crate::secrets::{hash, random};
use crate::store::LoginKind;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    Token(String),
    Link(String),
}

pub async fn log_in(State(app): Shared, Body(proof): Body<Proof>) -> Result<impl IntoResponse> {
    let (token_hash, by) = match proof {
        Proof::Token(token) => (Some(hash(token.trim())), "token"),
        Proof::Link(secret) => (app.store.use_link(&secret).await?, "link"),
    };
    let (account, token_hash) = app.account(token_hash).await?;
    let (cookie, csrf) = (random()?, random()?);
    app.store.audit(&account.name, "login", &json!({"by": by})).await?;
    app.store.add_login(LoginKind::Session, &session_secret(&cookie, &csrf), &token_hash).await?;
    let answer = json!({"name": account.name, "role": account.role, "csrf": csrf});
    Ok((app.set_cookie(&cookie, LoginKind::Session.seconds()), Json(answer)))
}

pub async fn show(Extension(caller): Extension<Caller>) -> Json<Account> {
    Json(caller.account)
}

pub async fn log_out(State(app): Shared, Extension(caller): Extension<Caller>) -> Result<impl IntoResponse> {
    if let Some(secret) = &caller.session {
        app.store.end_login(secret).await?;
    }
    Ok((app.set_cookie("", 0), Json(json!({}))))
}

pub async fn link(State(app): Shared, Extension(caller): Extension<Caller>) -> Result<Json<Value>> {
    if caller.session.is_some() {
        return Err(Failure::forbidden("a session cannot renew itself; ask with the account's token"));
    }
    Ok(Json(json!({"link": app.login_link(&caller.token_hash).await?})))
}

impl App {
    /// The secret is in the fragment, which browsers send to no server and so to no log.
    pub async fn login_link(&self, token_hash: &str) -> Result<String> {
        let secret = random()?;
        self.store.add_login(LoginKind::Link, &secret, token_hash).await?;
        Ok(format!("{}/#login={secret}", self.url))
    }

    fn set_cookie(&self, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let (name, secure) = (self.cookie_name(), if self.is_behind_tls() { "; Secure" } else { "" });
        [(SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"))]
    }
}
