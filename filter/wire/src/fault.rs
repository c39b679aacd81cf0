//! Why something could not be read.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Json(#[from] remit_json::Error),
    #[error(transparent)]
    Ambiguous(#[from] remit_json::Ambiguous),
}
