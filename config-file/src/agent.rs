//! How an agent is written, and whether a config's `identity` can resolve it.

use remit_engine::Identity;
use remit_engine::identity::Source;
use serde_json::{Value, json};

pub fn display(identity: &Identity) -> String {
    format!("{} {}", identity.agent_type(), identity.subject())
}

pub fn to_json(identity: &Identity) -> Value {
    json!({"id": identity.id(), "type": identity.agent_type(), "subject": identity.subject()})
}

/// Why no traffic will ever be this agent's, if that is so.
pub fn mismatch(source: Option<&Source>, identity: &Identity) -> Option<String> {
    let resolved = match source.filter(|source| !resolves(source, identity))? {
        Source::Static(only) if !resolves(&Source::Peer, identity) => {
            return Some(format!("only `remit run` will use this: the config's own `identity` is {}", display(only)));
        }
        Source::Static(only) => display(only),
        Source::Peer => "SPIFFE ids".into(),
        Source::Workload { trust_domain } => format!("spiffe://{trust_domain}/ns/*/sa/*"),
    };
    Some(format!("the config's `identity` can never match {}: it resolves only {resolved}", display(identity)))
}

pub fn resolves(source: &Source, identity: &Identity) -> bool {
    let subject = identity.subject();
    let nearest = match source {
        Source::Static(only) => Some(only.clone()),
        Source::Peer => Identity::peer(subject),
        Source::Workload { trust_domain } => match subject.rsplit('/').collect::<Vec<_>>().as_slice() {
            [account, _, namespace, ..] => Identity::workload(trust_domain, namespace, account),
            _ => None,
        },
    };
    nearest.as_ref() == Some(identity)
}
