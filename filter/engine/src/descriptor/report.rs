//! Whether a descriptor binds, in words for people and for scripts.

use std::fmt;

use super::Fault;
use crate::Identity;

/// One descriptor's standing. For a rejected one, the other fields are only what it claims.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Report {
    /// Its id, if that can be read.
    pub jti: Option<String>,
    /// The identity that it names, if that can be read.
    pub identity: Option<Identity>,
    /// When it begins, if that can be read.
    pub nbf: Option<u64>,
    /// When it expires, if it is usable.
    pub exp: Option<u64>,
    /// Whether it binds. Displays as the reason in words.
    pub status: Status,
}

/// Whether a descriptor binds at some time.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Status {
    /// Its agent's calls are judged by it.
    Bound,
    /// Its `nbf` lies ahead.
    NotBegun,
    /// It is the latest for its agent, and has expired.
    Expired,
    /// The config lists it as revoked.
    Revoked,
    /// A later one for the same agent has begun.
    Superseded {
        /// That one's `jti`.
        by: Option<String>,
    },
    /// A different one for the same agent has the same `nbf`.
    Tied,
    /// The trusted key signed it, so it displaces older ones, but it cannot be applied.
    Unusable(Fault),
    /// It is not a descriptor from the trusted key, and has no effect.
    Rejected(Fault),
}

impl Status {
    /// One word for scripts.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Bound => "bound",
            Self::NotBegun => "not_begun",
            Self::Expired => "expired",
            Self::Revoked => "revoked",
            Self::Superseded { .. } => "superseded",
            Self::Tied => "tied",
            Self::Unusable(_) => "unusable",
            Self::Rejected(_) => "rejected",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bound => out.write_str("it is signed by the trusted key and inside its window"),
            Self::NotBegun => out.write_str("it has not begun: its nbf lies ahead"),
            Self::Expired => {
                out.write_str("it has expired, and its agent's calls are denied until a new one is issued")
            }
            Self::Revoked => out.write_str("it is revoked; while it is its agent's latest, calls are denied"),
            Self::Superseded { by } => {
                let by = crate::text::printable(by.as_deref().unwrap_or("a later one"), 128);
                write!(out, "it is superseded by {by}")
            }
            Self::Tied => out.write_str(
                "a different descriptor for its agent has the same nbf, so neither binds and \
                 calls are denied; remove one or issue a later one",
            ),
            Self::Unusable(fault) => write!(out, "{fault}; while it is its agent's latest, calls are denied"),
            Self::Rejected(fault) => fault.fmt(out),
        }
    }
}
