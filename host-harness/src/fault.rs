use crate::Direction;

/// Something that a module must never do to Envoy, or a misuse of the harness.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the module does not load: {0}")]
    Load(String),
    #[error("the module imports {0}, which is not one of the Envoy functions that the harness provides")]
    Import(String),
    #[error("the module called {0}, which Envoy provides but the harness does not model")]
    Unmodelled(&'static str),
    #[error("the module rejected its config: {0}")]
    Rejected(String),
    #[error("the module trapped in {callback}: {cause}")]
    Trap { callback: &'static str, cause: String },
    #[error("the module grew a paused body to {size} bytes, past the buffer limit of {limit}; this crashes Envoy")]
    Overflow { size: usize, limit: usize },
    #[error("the module resumed a body in mid-stream and continued the next chunk; Envoy 1.36.4 loses that chunk")]
    LostChunk,
    #[error(
        "the {direction:?} has {actual} bytes under a content-length of {declared}; remove the header before changing the body"
    )]
    ContentLength { direction: Direction, declared: String, actual: usize },
    #[error("there is no such {0}")]
    Unknown(&'static str),
}
