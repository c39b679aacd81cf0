//! Who is calling. The address counts for nothing: the guarded agent may run on this machine.

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, COOKIE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::{App, Shared};
use crate::failure::{Failure, Result};
use crate::model::{Account, Role};
use crate::secrets::{hash, same};
use crate::store::ADMIN;

/// Carries the half of a session's secret that is not in its cookie.
const CSRF_HEADER: &str = "x-remit-csrf";

/// Someone who is logged in.
#[derive(Clone)]
pub struct Caller {
    pub account: Account,
    /// Of the account's token.
    pub token_hash: String,
    /// The secret of the browser's session, if this is one.
    pub session: Option<String>,
    /// Whether this very request has the admin token as its bearer.
    pub has_admin_token: bool,
}

pub async fn require_filter(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    app.check_filter(bearer(request.headers())).await?;
    Ok(next.run(request).await)
}

pub async fn require_login(State(app): Shared, mut request: Request, next: Next) -> Result<Response> {
    let caller = app.caller(request.headers()).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

pub async fn require_admin(Extension(caller): Extension<Caller>, request: Request, next: Next) -> Result<Response> {
    match caller.account.role {
        Role::Admin => Ok(next.run(request).await),
        Role::Approver => Err(Failure::forbidden("only an admin may do this")),
    }
}

impl App {
    pub(super) async fn check_filter(&self, credential: Option<&str>) -> Result<()> {
        match credential {
            Some(token) if same(token, &self.secrets.filter_token) => Ok(()),
            Some(_) => Err(self.wrong_guess().await),
            None => Err(Failure::new(StatusCode::UNAUTHORIZED, "send the filter's credential as a bearer token")),
        }
    }

    /// A session names the caller. A bearer does so where there is none, and must be right in any case.
    async fn caller(&self, headers: &HeaderMap) -> Result<Caller> {
        let token = bearer(headers);
        let has_admin_token = token.is_some_and(|token| same(token, &self.secrets.admin_token));
        let by_token = match token {
            Some(token) => Some(self.account(Some(hash(token))).await?),
            None => None,
        };
        let csrf = headers.get(CSRF_HEADER).and_then(|value| value.to_str().ok());
        let (session, (account, token_hash)) = match (self.cookie(headers), csrf, by_token) {
            (Some(cookie), Some(csrf), _) => {
                let secret = session_secret(cookie, csrf);
                let token_hash = self.store.session(&secret).await?;
                (Some(secret), self.account(token_hash).await?)
            }
            (_, _, Some(known)) => (None, known),
            (Some(_), None, None) => {
                return Err(Failure::forbidden(format!("a cookie needs its {CSRF_HEADER} header")));
            }
            (None, _, None) => return Err(Failure::new(StatusCode::UNAUTHORIZED, "log in, or send a bearer token")),
        };
        Ok(Caller { account, token_hash, session, has_admin_token })
    }

    /// The account whose token has this hash, and the hash. Anything else is a wrong guess.
    pub(super) async fn account(&self, token_hash: Option<String>) -> Result<(Account, String)> {
        let account = match &token_hash {
            Some(it) if same(it, &hash(&self.secrets.admin_token)) => {
                Some(Account { name: ADMIN.into(), role: Role::Admin })
            }
            Some(it) => self.store.account(it).await?,
            None => None,
        };
        match account.zip(token_hash) {
            Some(known) => Ok(known),
            None => Err(self.wrong_guess().await),
        }
    }

    /// Browsers share cookies between ports, so each console's has its own name.
    pub(super) fn cookie_name(&self) -> String {
        let prefix = if self.is_behind_tls() { "__Host-" } else { "" };
        format!("{prefix}remit-{}", String::from_iter(hex::encode(*self.secrets.key.pk).chars().take(8)))
    }

    pub(super) fn is_behind_tls(&self) -> bool {
        self.options.public_url.as_ref().is_some_and(crate::WebUrl::is_tls)
    }

    fn cookie<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let name = self.cookie_name();
        let lines = headers.get_all(COOKIE).iter().map(|line| line.as_bytes());
        let mut pairs = lines.flat_map(|line| line.split(|byte| *byte == b';'));
        pairs.find_map(|pair| str::from_utf8(pair).ok()?.trim().strip_prefix(&name)?.strip_prefix('='))
    }
}

/// A browser sends the cookie to every server on this host, the agent's own included. The other half stays in the
/// page's storage, which no other port can read, so a cookie alone opens nothing.
pub(super) fn session_secret(cookie: &str, csrf: &str) -> String {
    format!("{cookie} {csrf}")
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
