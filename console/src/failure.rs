//! Why a request to the console is refused.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Failure {
    /// The caller is told why.
    Refused(StatusCode, String),
    /// The cause goes to the log alone.
    Broken(anyhow::Error),
}

impl Failure {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        Self::Refused(status, message.to_string())
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn missing(what: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, format!("there is no such {what}"))
    }

    pub fn conflict(message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }

    /// What the caller is told.
    pub fn into_answer(self) -> (StatusCode, String) {
        match self {
            Self::Refused(status, message) => (status, message),
            Self::Broken(error) if matches!(error.downcast_ref(), Some(sqlx::Error::PoolClosed)) => {
                (StatusCode::SERVICE_UNAVAILABLE, "the console is stopping".into())
            }
            Self::Broken(error) => {
                log(format_args!("{error:#}"));
                (StatusCode::SERVICE_UNAVAILABLE, "the console cannot do this now; its log says why".into())
            }
        }
    }

    pub fn into_error(self) -> anyhow::Error {
        match self {
            Self::Refused(_, message) => anyhow::Error::msg(message),
            Self::Broken(error) => error,
        }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Broken(error.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (status, message) = self.into_answer();
        (status, Json(json!({"error": message}))).into_response()
    }
}

/// One line on standard error. A closed stream stops nothing.
pub fn log(message: impl ToString) {
    use std::io::Write;
    drop(writeln!(std::io::stderr(), "remit console: {}", message.to_string().replace(char::is_control, " ")));
}
