//! What the API takes and gives. Times are seconds since the Unix epoch.

use std::ops::Deref;

use remit_engine::approval::{Channel, Grant};
use remit_engine::descriptor::Agent;
use remit_protocol::AskedCall;
use serde::{Deserialize, Serialize};

/// How long an envelope lasts unless told.
pub const DEFAULT_ENVELOPE_SECONDS: u32 = 60 * 60;

/// One round of asking about one call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Request {
    pub id: String,
    pub round: i64,
    pub state: RequestState,
    pub asked_at: i64,
    /// When it was decided, or when it lapses.
    pub closed_at: i64,
    /// `None` if nobody did, or an envelope.
    pub decided_by: Option<String>,
    /// The envelope that decided, or that the decision made.
    pub envelope: Option<String>,
    pub redeemed: Vec<Channel>,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RequestState {
    Pending,
    Approved,
    Rejected,
    /// Nobody decided in time.
    Lapsed,
}

/// What the filter said about a call, as it is stored.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Detail {
    #[serde(flatten)]
    pub call: AskedCall,
    /// Whether the call has only the start of its arguments.
    pub clipped: bool,
    pub argument_bytes: usize,
}

impl Deref for Detail {
    type Target = AskedCall;

    fn deref(&self) -> &AskedCall {
        &self.call
    }
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Requests {
    pub requests: Vec<Request>,
    /// How many are pending in all.
    pub pending: i64,
    pub now: i64,
}

/// The body of an approval or a rejection.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    /// The round that the human saw.
    pub round: i64,
    pub remember: Option<Remember>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Remember {
    /// The call's footprint unless given.
    pub grant: Option<Grant>,
    pub seconds: Option<u32>,
}

#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NewEnvelope {
    pub agent: Agent,
    /// `None` stands for any.
    pub end_user: Option<String>,
    pub grant: Grant,
    pub seconds: Option<u32>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Envelope {
    pub id: String,
    pub agent: Agent,
    pub end_user: Option<String>,
    pub grant: Grant,
    pub granted_by: String,
    pub granted_at: i64,
    pub expires: i64,
    pub revoked_by: Option<String>,
    pub revoked_at: Option<i64>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct Envelopes {
    pub envelopes: Vec<Envelope>,
    pub now: i64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub name: String,
    pub role: Role,
}

/// An admin may do all that an approver may.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Approver,
    Admin,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Approver => "approver",
            Self::Admin => "admin",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct AuditEntry {
    pub at: i64,
    pub actor: String,
    pub action: String,
    pub detail: serde_json::Value,
}

/// A window on a list.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Page {
    pub limit: u16,
    pub offset: u32,
}

impl Default for Page {
    fn default() -> Self {
        Self { limit: 50, offset: 0 }
    }
}
