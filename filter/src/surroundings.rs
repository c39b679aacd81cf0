//! What the engine may ask the proxy about one call.

use std::{
    cell::OnceCell,
    net::{IpAddr, SocketAddr},
    rc::Rc,
};

use remit_engine::{
    Identity,
    approval::{Envelope, Holder, Surroundings},
};

use crate::{
    asking::{Desk, Shelf},
    caller, now_ms,
};

pub struct Live<'a> {
    pub desk: Option<&'a Desk>,
    pub agent: Option<&'a Identity>,
    pub end_user: Option<&'a str>,
    pub intent: Option<&'a str>,
    /// Whether the call can wait for a callout.
    pub can_wait: bool,
    pub shelf: OnceCell<Rc<Shelf>>,
}

impl Surroundings for Live<'_> {
    fn envelopes(&self) -> Vec<&Envelope> {
        let (Some(desk), Some(agent)) = (self.desk, self.agent) else { return Vec::new() };
        let end_users = [None].into_iter().chain(self.end_user.map(Some));
        let holders: Vec<_> = end_users.map(|end_user| Holder::new(agent, end_user)).collect();
        self.shelf.get_or_init(|| desk.shelf(now_ms())).of(&holders)
    }

    fn declared_intent(&self) -> Option<&str> {
        self.intent
    }

    fn address(&self) -> Option<IpAddr> {
        caller::text(&["source", "address"])?.parse().ok().map(|address: SocketAddr| address.ip())
    }

    fn checks_coherence(&self) -> bool {
        self.can_wait && self.desk.is_some_and(Desk::checks_coherence)
    }
}
