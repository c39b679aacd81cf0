//! A running proxy as a story sees it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use remit_host_harness::Message;
use serde_json::Value;

use crate::script::contains;
use crate::{Reply, Request};

pub struct Proxy(RefCell<Box<dyn Backend>>);

/// All that one exchange did.
#[derive(Debug, Default)]
pub struct Seen {
    pub client: Message,
    pub upstream: Message,
    /// From filter state `wasm.remit`.
    pub records: Vec<Value>,
    /// The module's log lines.
    pub log: Vec<String>,
    /// The metrics that rose, and by how much.
    pub counted: BTreeMap<String, u64>,
}

pub(crate) trait Backend {
    /// Leaves `log` and `counted` empty.
    fn exchange(&mut self, request: &Request, reply: &Reply) -> Result<Seen>;
    fn log(&self) -> Result<Vec<String>>;
    fn metrics(&self) -> Result<BTreeMap<String, u64>>;

    fn idle(&mut self) -> Result<()>;

    fn harness(&mut self) -> Result<&mut remit_host_harness::Proxy> {
        bail!("only the harness can do that; make this story a test of its own with Host::harness()")
    }
}

impl Proxy {
    pub(crate) fn new(backend: impl Backend + 'static) -> Self {
        Self(RefCell::new(Box::new(backend)))
    }

    /// Sends `request` on a new connection. If all of it reaches the upstream, that answers with `reply`.
    pub fn exchange(&self, request: &Request, reply: &Reply) -> Result<Seen> {
        let (logged, before) = (self.log()?.len(), self.metrics()?);
        let seen = self.0.borrow_mut().exchange(request, reply)?;
        let counted = self.metrics()?.into_iter().filter_map(|(name, value)| {
            let rise = value.saturating_sub(before.get(&name).copied().unwrap_or_default());
            // That one rises on a tick, whichever exchange is under way.
            (rise > 0 && name != "remit.exchanges").then_some((name, rise))
        });
        Ok(Seen { log: self.log()?.split_off(logged), counted: counted.collect(), ..seen })
    }

    /// The module's log since the start.
    pub fn log(&self) -> Result<Vec<String>> {
        self.0.borrow().log()
    }

    /// The module's metrics, without Envoy's prefix.
    pub fn metrics(&self) -> Result<BTreeMap<String, u64>> {
        self.0.borrow().metrics()
    }

    /// Gives callouts a moment to come and go.
    pub fn idle(&self) -> Result<()> {
        self.0.borrow_mut().idle()
    }

    /// Moves the clock on. Harness only.
    pub fn advance(&self, by: Duration) -> Result<()> {
        Ok(self.0.borrow_mut().harness()?.advance(by)?)
    }

    /// Reaches what real Envoy gives a test no hold on, such as shared data.
    pub fn with_harness<T>(&self, act: impl FnOnce(&mut remit_host_harness::Proxy) -> T) -> Result<T> {
        Ok(act(self.0.borrow_mut().harness()?))
    }
}

impl Seen {
    /// The client's status, or 0 if no reply began.
    pub fn status(&self) -> u16 {
        self.client.headers.text(":status").and_then(|status| status.parse().ok()).unwrap_or_default()
    }

    pub fn client_text(&self) -> String {
        String::from_utf8_lossy(&self.client.body).into_owned()
    }

    pub fn client_json(&self) -> Result<Value> {
        serde_json::from_slice(&self.client.body).with_context(|| format!("the client got {:?}", self.client_text()))
    }

    pub fn upstream_json(&self) -> Result<Value> {
        let got = || format!("the upstream got {:?}", String::from_utf8_lossy(&self.upstream.body));
        serde_json::from_slice(&self.upstream.body).with_context(got)
    }

    pub fn client_has(&self, text: &str) -> bool {
        contains(&self.client.body, text)
    }

    /// One field of every record.
    pub fn recorded(&self, field: &str) -> Vec<Value> {
        self.records.iter().map(|record| record.get(field).cloned().unwrap_or_default()).collect()
    }
}
