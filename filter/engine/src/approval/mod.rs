//! What can lift an ask: an [`Approval`] of one exact call, or an [`Envelope`] over a set of actions.
//!
//! Both are UCANs signed by the console's [`Cosigner`] key. Neither touches a deny or a kill.

mod ask;
mod did;
mod fingerprint;
mod footprint;
mod grant;
mod tokens;
mod ucan;

pub(crate) use ask::Case;
pub use ask::{Inquiry, Needs, Outcome, Petition, Surroundings};
pub use did::{Cosigner, Holder, NotDidKey};
pub use fingerprint::Fingerprint;
pub(crate) use fingerprint::spell;
pub(crate) use footprint::kind;
pub use footprint::{Effect, Footprint};
pub use grant::{Grant, GrantError};
pub use tokens::{Approval, Channel, Envelope, Listing};
pub use ucan::Invalid;
