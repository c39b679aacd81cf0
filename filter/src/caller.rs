//! Who is calling, from what the proxy knows. No request header has a say.

use std::borrow::Cow;

use proxy_wasm::{hostcalls, types::LogLevel};
use remit_engine::{Identity, identity::Source};

use crate::log;

pub enum Callers {
    /// Every stream has the same caller.
    One(Option<Identity>),
    Peers,
}

impl Callers {
    pub fn new(source: Option<Source>) -> Self {
        match source {
            None => Self::One(None),
            Some(Source::Static(identity)) => Self::One(Some(identity)),
            Some(Source::Workload { trust_domain }) => Self::One(workload(&trust_domain)),
            Some(Source::Peer) => Self::Peers,
        }
    }

    /// The caller of the current stream.
    pub fn current(&self) -> Option<Cow<'_, Identity>> {
        match self {
            Self::One(identity) => identity.as_ref().map(Cow::Borrowed),
            Self::Peers => peer().map(Cow::Owned),
        }
    }
}

fn workload(trust_domain: &str) -> Option<Identity> {
    let metadata = |key| text(&["xds", "node", "metadata", key]);
    let names = metadata("NAMESPACE").zip(metadata("SERVICE_ACCOUNT"));
    let identity = names.and_then(|(namespace, account)| Identity::workload(trust_domain, &namespace, &account));
    if identity.is_none() {
        log(
            LogLevel::Warn,
            "remit config: the node's metadata has no usable NAMESPACE and SERVICE_ACCOUNT, so no descriptor binds",
        );
    }
    identity
}

fn peer() -> Option<Identity> {
    let Some(name) = text(&["connection", "uri_san_peer_certificate"]) else {
        // A waypoint ends mTLS on an outer listener, and Istio hands the validated name on.
        return Identity::peer(&text(&["filter_state", "io.istio.peer_principal"])?);
    };
    // Envoy 1.36 lacks this property; there the listener itself must require validation.
    let untrusted = property(&["connection", "peer_certificate_valid"]).is_some_and(|valid| valid != [1]);
    Identity::peer(&name).filter(|_| !untrusted)
}

pub fn text(path: &[&str]) -> Option<String> {
    String::from_utf8(property(path)?).ok().filter(|text| !text.is_empty())
}

fn property(path: &[&str]) -> Option<Vec<u8>> {
    hostcalls::get_property(path.to_vec()).ok()?
}
