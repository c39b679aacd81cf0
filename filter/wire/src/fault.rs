//! Why something could not be read.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Json(#[from] remit_json::Error),
    #[error(transparent)]
    Ambiguous(#[from] remit_json::Ambiguous),
    #[error("`{field}` is not {expected}")]
    Shape { field: &'static str, expected: &'static str },
    #[error("the reply was cut off before the call was complete")]
    Unfinished,
    #[error("the body was cut off")]
    CutOff,
    #[error("the call has no name")]
    Nameless,
    #[error("{0}")]
    Unclear(&'static str),
    #[error("the content encoding {0:?} is not supported")]
    Encoding(String),
    #[error("the body does not decode as its content encoding says")]
    Undecodable,
    #[error("the {0} header does not match the body")]
    Mismatch(&'static str),
    #[error("{what} at {path} could carry tool calls unchecked; an operator can list it under `unchecked_routes`")]
    Unchecked { what: &'static str, path: String },
    #[error("it is larger than `limits.{name}` ({bytes} bytes)")]
    TooLarge { name: &'static str, bytes: usize },
    #[error("this worker already holds `limits.held_bytes` ({0} bytes)")]
    Full(usize),
}

impl Fault {
    /// The HTTP status for a request with this fault.
    pub(crate) fn status(&self) -> u16 {
        match self {
            Self::TooLarge { .. } | Self::Json(remit_json::Error::TooLarge) => 413,
            Self::Unchecked { .. } => 403,
            Self::Encoding(_) => 415,
            Self::Full(_) => 503,
            _ => 400,
        }
    }
}

/// Why an exchange goes no further.
#[derive(Debug)]
pub(crate) enum Stop {
    Fault(Fault),
    /// Holds the refusal.
    Refused(String),
}

impl<T: Into<Fault>> From<T> for Stop {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}
