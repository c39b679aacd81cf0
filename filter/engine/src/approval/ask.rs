//! What a decision leaves open, and how that ends.

use std::net::IpAddr;

use super::{Envelope, Footprint};
use crate::Decision;
use crate::dynamic::Question;

/// What only a running proxy knows. Each part is asked for only when a call needs it.
pub trait Surroundings {
    /// The caller's envelopes, newest first, lately expired ones included.
    fn envelopes(&self) -> Vec<&Envelope> {
        Vec::new()
    }

    /// The JSON in which the agent declared this call's intent.
    fn declared_intent(&self) -> Option<&str> {
        None
    }

    /// The caller's address.
    fn address(&self) -> Option<IpAddr> {
        None
    }

    /// Whether an [`Inquiry`] will be answered.
    fn checks_coherence(&self) -> bool {
        false
    }
}

/// Away from a proxy.
impl Surroundings for () {}

/// A call that is asked, in the terms that a human is shown.
#[derive(Clone, Debug)]
pub struct Petition {
    /// What it does.
    pub footprint: Footprint,
    /// What would pass it.
    pub needs: Needs,
    /// The descriptor's signed purpose.
    pub purpose: Option<String>,
    /// The agent's own word on this call.
    pub declared_purpose: Option<String>,
}

/// With neither set, an approval or an envelope will do.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Needs {
    /// An approval alone will not.
    pub envelope: bool,
    /// An envelope alone will not.
    pub human: bool,
}

/// A decision that the coherence check can still change, through [`crate::Policy::conclude`].
#[derive(Clone, Debug)]
pub struct Inquiry {
    /// What to show the model.
    pub exhibit: String,
    pub(crate) before: Decision,
    pub(crate) case: Case,
}

/// What the last steps of judging need of a call, once its arguments are gone.
#[derive(Clone, Debug)]
pub(crate) struct Case {
    pub(crate) footprint: Footprint,
    /// The id of an envelope that covers it.
    pub(crate) envelope: Option<String>,
    pub(crate) purpose: Option<String>,
    pub(crate) question: Option<Question>,
}

/// What became of an ask.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// A human approved the call.
    Approved,
    /// An envelope covers it.
    Enveloped,
    /// A human rejected it.
    Rejected,
    /// Nobody decided within the wait.
    TimedOut,
    /// It was put to the console, but could not be held meanwhile.
    NotHeld,
    /// The client went away.
    Abandoned,
    /// The session has too many open requests.
    Flooded,
    /// The console gave no usable answer.
    Unavailable,
    /// Its approval was used by another call, or the token did not verify.
    Unredeemed,
}

impl Outcome {
    /// The word used in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Approved => "approved",
            Self::Enveloped => "enveloped",
            Self::Rejected => "rejected",
            Self::TimedOut => "timed_out",
            Self::NotHeld => "not_held",
            Self::Abandoned => "abandoned",
            Self::Flooded => "flooded",
            Self::Unavailable => "console_unavailable",
            Self::Unredeemed => "unredeemed",
        }
    }
}
