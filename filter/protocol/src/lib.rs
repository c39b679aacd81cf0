//! The messages between the filter and the console; and in [`coherence`], those to a model.
//!
//! Each is a POST of JSON with the filter's credential as a bearer token. Any status but 200 refuses the call at hand.
//! A message with `wait_seconds` is answered as soon as there is news, or after that long.

pub mod coherence;

use remit_engine::approval::{Channel, Fingerprint, Footprint};
use remit_engine::descriptor::Agent;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The variable that holds the filter's credential, in the console's environment and in the VM's.
pub const CREDENTIAL_VARIABLE: &str = "REMIT_FILTER_TOKEN";
/// The longest wait that a message may ask for.
pub const MAX_WAIT_SECONDS: u64 = 3600;

/// A request to the console.
pub trait Message: Serialize + DeserializeOwned {
    const PATH: &str;
    type Answer: Serialize + DeserializeOwned;
}

/// Asks a human about a call, or joins the request that already does. 429 if the session has too many open.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ask {
    #[serde(flatten)]
    pub call: AskedCall,
    /// An opaque name of the agent's session.
    pub session: String,
    pub wait_seconds: u64,
}

/// What a human is told about a call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct AskedCall {
    pub agent: Agent,
    pub end_user: Option<String>,
    /// The `jti` and the signed purpose of the descriptor that binds.
    pub descriptor: Option<String>,
    pub purpose: Option<String>,
    /// The purpose that the agent declared for this call. Nobody vouches for it.
    pub declared_purpose: Option<String>,
    pub channel: Channel,
    /// The dialect.
    pub via: String,
    pub tool: String,
    /// JSON text. The console takes the fingerprints from this, so what it shows is what it signs.
    pub arguments: String,
    pub footprint: Footprint,
    /// The reasons by their names in records, and the same as clauses for a person.
    pub reasons: Vec<String>,
    pub why: Vec<String>,
    /// `low`, `medium` or `high`, for a dynamic descriptor.
    pub risk: Option<String>,
    /// Only "approve and remember" can pass this call.
    pub needs_envelope: bool,
    /// An envelope alone cannot.
    pub needs_human: bool,
}

/// Waits for a decision on an earlier request. 404 if there is none.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Poll {
    pub id: String,
    pub channel: Channel,
    pub wait_seconds: u64,
}

/// Where a request stands, for one channel.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Standing {
    /// On MCP this can be the id of the request that the model's reply made for the same call.
    pub id: String,
    pub state: State,
}

#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    /// And not yet redeemed on this channel.
    Approved,
    Rejected,
    /// Nobody decided in time, or the approval ran out or was used.
    Closed,
}

/// Uses up an approval on one channel. 409 unless this is the first time and the approval is live.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Redeem {
    pub id: String,
    pub channel: Channel,
    /// The request's own fingerprint or, on MCP, the one that it has on the server.
    pub call: Fingerprint,
    pub nonce: String,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Redeemed {
    /// A signed [`remit_engine::approval::Approval`], which expires when the approval would have.
    pub token: String,
}

/// Waits until the envelopes differ from the version that the filter knows.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Watch {
    pub known: Option<String>,
    pub nonce: String,
    pub wait_seconds: u64,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Envelopes {
    /// Those that are not revoked and have not been expired for a day, newest first. `None` for the known version.
    pub tokens: Option<Vec<String>>,
    /// A signed [`remit_engine::approval::Listing`].
    pub proof: String,
}

impl Message for Ask {
    const PATH: &str = "/filter/v1/ask";
    type Answer = Standing;
}

impl Message for Poll {
    const PATH: &str = "/filter/v1/poll";
    type Answer = Standing;
}

impl Message for Redeem {
    const PATH: &str = "/filter/v1/redeem";
    type Answer = Redeemed;
}

impl Message for Watch {
    const PATH: &str = "/filter/v1/envelopes";
    type Answer = Envelopes;
}
