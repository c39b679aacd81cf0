//! Who is calling, as the proxy resolved it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use sha2::{Digest, Sha256};

/// An agent: a type and a subject. Cheap to clone.
///
/// Equality compares both fields in full; the id is only a label.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Identity(Arc<Fields>);

impl Identity {
    /// The agent type of every identity that is a SPIFFE id.
    pub const WORKLOAD: &str = "workload";

    /// An identity with exactly these fields.
    pub fn new(agent_type: impl AsRef<str>, subject: impl AsRef<str>) -> Self {
        let (agent_type, subject) = (agent_type.as_ref(), subject.as_ref());
        let digest = Sha256::new().chain_update(agent_type).chain_update(subject).finalize();
        let head = digest.first_chunk().copied().unwrap_or_default();
        Self(Arc::new(Fields {
            id: format!("{:016x}", u64::from_be_bytes(head)),
            agent_type: agent_type.to_owned(),
            subject: subject.to_owned(),
        }))
    }

    /// The identity in a validated client certificate's URI name, if that is a SPIFFE id.
    pub fn peer(uri_san: &str) -> Option<Self> {
        let (trust_domain, path) = uri_san.strip_prefix("spiffe://")?.split_once('/')?;
        (is_trust_domain(trust_domain) && path.split('/').all(is_segment)).then(|| Self::new(Self::WORKLOAD, uri_san))
    }

    /// The identity of a pod, spelt as Istio spells its SPIFFE id.
    pub fn workload(trust_domain: &str, namespace: &str, service_account: &str) -> Option<Self> {
        (is_trust_domain(trust_domain) && is_segment(namespace) && is_segment(service_account))
            .then(|| format!("spiffe://{trust_domain}/ns/{namespace}/sa/{service_account}"))
            .map(|subject| Self::new(Self::WORKLOAD, subject))
    }

    /// The first 16 hex digits of SHA256(agent type || subject).
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The kind of agent, such as `claude-code` or `workload`.
    pub fn agent_type(&self) -> &str {
        &self.0.agent_type
    }

    /// An executable's path or a SPIFFE id.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }
}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.id().as_bytes());
    }
}

/// Where the proxy learns the caller's identity. None of these is a request header.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Source {
    /// One listener serves one agent.
    Static(Identity),
    /// The SPIFFE id of the validated client certificate.
    Peer,
    /// The proxy's own pod.
    Workload {
        /// The mesh's trust domain, which node metadata does not prove.
        trust_domain: String,
    },
}

/// Whether a SPIFFE id may have this trust domain.
pub fn is_trust_domain(name: &str) -> bool {
    is_segment(name) && !name.bytes().any(|byte| byte.is_ascii_uppercase())
}

fn is_segment(segment: &str) -> bool {
    !matches!(segment, "" | "." | "..")
        && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

#[derive(Debug, Eq, PartialEq)]
struct Fields {
    id: String,
    agent_type: String,
    subject: String,
}
