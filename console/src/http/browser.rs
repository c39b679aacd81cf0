//! Keeps other sites from using a browser against the console.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::Shared;
use crate::failure::{Failure, Result};

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
];

pub async fn add_headers(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

/// Refuses a name that someone else may have pointed at this address, and a request from another site's page.
pub async fn check_origin(State(app): Shared, request: Request, next: Next) -> Result<Response> {
    let named = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let public = app.options.public_url.as_ref();
    let is_ours = |host: &str| {
        host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || host.eq_ignore_ascii_case("localhost")
            || public.is_some_and(|url| url.host().eq_ignore_ascii_case(host))
    };
    let Some(authority) = request.uri().authority().or(named.as_ref()).filter(|it| is_ours(it.host())) else {
        let message = "the console does not know itself by this name; start it with --public-url";
        return Err(Failure::new(StatusCode::MISDIRECTED_REQUEST, message));
    };
    let is_own_page = |origin: &HeaderValue| *origin == app.url || *origin == format!("http://{authority}");
    if !request.headers().get(ORIGIN).is_none_or(is_own_page) {
        return Err(Failure::forbidden("this request comes from another site; if not, correct --public-url"));
    }
    Ok(next.run(request).await)
}
