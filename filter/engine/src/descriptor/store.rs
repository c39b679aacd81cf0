//! Verifies descriptors once, and finds the one that counts for an identity at a time.

use std::collections::{BTreeSet, HashMap};

use std::hash::{BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use ed25519_compact::PublicKey;
use remit_json::{Document, Value, same_key};

use super::{Fault, Report, Status, Terms};
use crate::classes::Classes;
use crate::jws::Jws;
use crate::{Health, Identity, Reason, typed};

/// The descriptors of one config.
#[derive(Debug, Default)]
pub struct Store {
    /// In the config's order.
    entries: Vec<Entry>,
    /// Each identity's validly signed entries, usable or not, by rising `nbf` and without copies.
    timelines: HashMap<Identity, Vec<usize>, BuildHasherDefault<DefaultHasher>>,
}

impl Store {
    /// Verifies and compiles each descriptor. One that fails is kept for [`Store::report`].
    pub fn load(descriptors: &[String], keys: &[PublicKey], classes: &Classes) -> Self {
        let mut store = Self::default();
        for (index, descriptor) in descriptors.iter().enumerate() {
            let entry = Entry::load(descriptor, keys, classes);
            for identity in entry.identities.iter().filter(|_| entry.payload.is_some()) {
                (store.timelines.entry(identity.clone()).or_default()).push(index);
            }
            store.entries.push(entry);
        }
        let entries = &store.entries;
        for timeline in store.timelines.values_mut() {
            let order = |&index: &usize| entries.get(index).map(|it| (it.rank(), &it.payload));
            timeline.sort_by_key(order);
            timeline.dedup_by_key(|index| order(index));
        }
        store
    }

    /// Revokes the descriptors with these ids. Each keeps its place in time, so none before it comes back.
    pub fn revoke(&mut self, ids: &[String]) {
        let ids: BTreeSet<_> = ids.iter().map(|id| id.trim().to_lowercase()).collect();
        for entry in &mut self.entries {
            entry.revoked = entry.jti.as_ref().is_some_and(|jti| ids.contains(&jti.trim().to_lowercase()));
        }
    }

    /// Why no descriptor binds this identity at this time, if none does.
    pub fn obstacle(&self, identity: &Identity, now_ms: u64) -> Option<Reason> {
        self.bind(identity, now_ms).terms.err()
    }

    /// Says of each descriptor, in the config's order, whether it binds at this time.
    pub fn report(&self, now_ms: u64) -> Vec<Report> {
        (self.entries.iter())
            .map(|entry| Report {
                jti: entry.jti.as_deref().map(str::to_owned),
                identity: entry.identities.first().cloned(),
                nbf: entry.begins,
                exp: entry.terms.as_ref().ok().map(|terms| terms.expires),
                status: self.status(entry, now_ms / 1000),
            })
            .collect()
    }

    /// The position of each descriptor that binds at no time, and why.
    pub fn faults(&self) -> impl Iterator<Item = (usize, &Fault)> {
        (self.entries.iter().enumerate()).filter_map(|(index, entry)| Some((index, entry.terms.as_ref().err()?)))
    }

    pub(crate) fn bind(&self, identity: &Identity, now_ms: u64) -> Binding<'_> {
        let now = now_ms / 1000;
        let Some((entry, tied)) = self.current(identity, now) else {
            let reason = match self.timelines.contains_key(identity) {
                true => Reason::DescriptorNotBegun,
                false => Reason::NoDescriptor,
            };
            return Binding { jti: None, terms: Err(reason) };
        };
        let terms = match &entry.terms {
            _ if entry.revoked => Err(Reason::DescriptorRevoked),
            Ok(terms) if !tied && now < terms.expires => Ok(terms),
            Ok(_) if !tied => Err(Reason::DescriptorExpired),
            _ => Err(Reason::DescriptorUnusable),
        };
        Binding { jti: entry.jti.clone(), terms }
    }

    pub(crate) fn health(&self, now_ms: u64) -> Health {
        let remaining: Vec<u64> = (self.timelines.keys())
            .filter_map(|identity| self.bind(identity, now_ms).terms.ok())
            .map(|terms| terms.expires.saturating_sub(now_ms / 1000))
            .collect();
        let statuses = self.entries.iter().map(|entry| self.status(entry, now_ms / 1000));
        let unbound = statuses.filter(|it| !matches!(it, Status::Bound | Status::NotBegun | Status::Superseded { .. }));
        let unbound = unbound.count() as u64;
        Health { bound: remaining.len() as u64, unbound, seconds_to_expiry: remaining.into_iter().min() }
    }

    /// The latest entry that has begun, and whether a different one began in the same second.
    fn current(&self, identity: &Identity, now: u64) -> Option<(&Entry, bool)> {
        let timeline = self.timelines.get(identity)?;
        let at = |position: usize| self.entries.get(*timeline.get(position)?);
        let position = match at(timeline.len().checked_sub(1)?)?.begins {
            None => timeline.len(),
            Some(_) => timeline
                .partition_point(|&index| (self.entries.get(index)).is_some_and(|entry| entry.begins <= Some(now))),
        };
        let entry = at(position.checked_sub(1)?)?;
        let before = position.checked_sub(2).and_then(at);
        Some((entry, before.is_some_and(|it| it.begins == entry.begins)))
    }

    fn status(&self, entry: &Entry, now: u64) -> Status {
        let terms = match &entry.terms {
            _ if entry.revoked && entry.payload.is_some() => return Status::Revoked,
            Ok(terms) => terms,
            Err(fault) if entry.payload.is_some() => return Status::Unusable(fault.clone()),
            Err(fault) => return Status::Rejected(fault.clone()),
        };
        let current = (entry.identities.first())
            .and_then(|identity| self.current(identity, now))
            .filter(|_| entry.begins <= Some(now));
        match current {
            None => Status::NotBegun,
            Some((current, _)) if current.begins != entry.begins => {
                Status::Superseded { by: current.jti.as_deref().map(str::to_owned) }
            }
            Some((_, true)) => Status::Tied,
            Some(_) if now >= terms.expires => Status::Expired,
            Some(_) => Status::Bound,
        }
    }
}

/// The descriptor that counts for a caller, or why there is none to judge by.
pub(crate) struct Binding<'a> {
    pub(crate) jti: Option<Arc<str>>,
    pub(crate) terms: Result<&'a Terms, Reason>,
}

#[derive(Debug)]
struct Entry {
    jti: Option<Arc<str>>,
    /// More than one only if the claims repeat a key, which also makes them unusable.
    identities: Vec<Identity>,
    /// `None` if `nbf` cannot be read. A signed entry then displaces all others, since any of them
    /// may be the older one.
    begins: Option<u64>,
    /// Present if the trusted key signed it. Tells a copy from a different descriptor.
    payload: Option<Vec<u8>>,
    terms: Result<Terms, Fault>,
    revoked: bool,
}

impl Entry {
    fn load(descriptor: &str, keys: &[PublicKey], classes: &Classes) -> Self {
        let jws = match Jws::parse(descriptor, super::TYPE) {
            Ok(jws) => jws,
            Err(fault) => return Self::labelled(&[], Err(fault)),
        };
        let signer = keys.iter().map(|key| jws.verify(key)).reduce(Result::or);
        if let Err(fault) = signer.unwrap_or(Err(Fault::NoKey)) {
            return Self::labelled(&jws.payload, Err(fault));
        }
        let terms = jws.claims().and_then(|it| Terms::new(&it, classes));
        let mut entry = Self::labelled(&jws.payload, terms);
        entry.payload = Some(jws.payload);
        entry
    }

    /// Reads whom and when the payload is for, even if the rest of it is not understood.
    fn labelled(payload: &[u8], terms: Result<Terms, Fault>) -> Self {
        let document = Document::parse(payload, typed::MAX_DEPTH * 4).ok();
        let root = document.as_ref().map(Document::root);
        let field = |name| root?.field(name).ok()?;
        let mut identities = Vec::new();
        for agent in root.into_iter().flat_map(|root| spellings(root, "agent")) {
            let texts = |name| spellings(agent, name).filter_map(|value| value.as_str());
            for agent_type in texts("type") {
                identities.extend(texts("subject").map(|it| Identity::new(&agent_type, it)));
            }
        }
        Self {
            jti: field("jti").and_then(|jti| Some(Arc::from(&*jti.as_str()?))),
            identities,
            begins: field("nbf").and_then(|nbf| typed::from_json(nbf.raw().as_bytes()).ok()),
            payload: None,
            terms,
            revoked: false,
        }
    }

    fn rank(&self) -> (bool, Option<u64>) {
        (self.begins.is_none(), self.begins)
    }
}

/// The first few values under a key in any letter case; few, because the payload may be unsigned.
fn spellings<'a>(object: Value<'a>, name: &'a str) -> impl Iterator<Item = Value<'a>> {
    (object.members()).filter_map(move |(key, value)| same_key(&key, name).then_some(value)).take(4)
}
