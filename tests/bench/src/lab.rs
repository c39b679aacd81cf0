//! The proxies under measurement, and the rounds that compare them.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    net::SocketAddr,
    rc::Rc,
};

use anyhow::{Context, Result, ensure};
use remit_demo::{
    envoy::{Bootstrap, Envoy, Listener, Protocol},
    http,
};
use tempfile::TempDir;

use crate::{
    client::Http2,
    figure::Samples,
    filters::Chain,
    process,
    traffic::{Pace, Traffic},
    upstream::Player,
};

const WARM_UP_ROUNDS: usize = 1;

/// The listeners, by what they speak to the upstream. Clients may speak either.
const HTTP1: &str = "http1";
const HTTP2: &str = "http2";

pub struct Lab {
    pub upstream: Player,
    rounds: usize,
    modules: TempDir,
    /// Kept from row to row, since Envoy takes seconds to compile the module.
    proxies: BTreeMap<Chain, Rc<Proxy>>,
}

impl Lab {
    pub fn new(rounds: usize) -> Result<Self> {
        Ok(Self { upstream: Player::start()?, rounds, modules: TempDir::new()?, proxies: BTreeMap::new() })
    }

    /// The chain's shared Envoy.
    pub fn proxy(&mut self, chain: Chain) -> Result<Rc<Proxy>> {
        let start = || Proxy::start(chain, chain.filters(self.modules.path())?, self.upstream.address());
        Ok(Rc::clone(match self.proxies.entry(chain) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => place.insert(Rc::new(start()?)),
        }))
    }

    /// An Envoy that has served nothing, for figures that earlier traffic would flatter.
    pub fn fresh_proxy(&self, chain: Chain) -> Result<Proxy> {
        Proxy::start(chain, chain.filters(self.modules.path())?, self.upstream.address())
    }

    /// The microseconds of CPU that each chain adds to a request of its traffic, beyond plain Envoy's.
    pub fn added<const N: usize>(&mut self, cases: [(Chain, &Traffic); N]) -> Result<[Samples; N]> {
        let mut runs = cases.to_vec();
        for (_, traffic) in cases {
            if !runs.iter().any(|(chain, other)| *chain == Chain::Plain && std::ptr::eq(*other, traffic)) {
                runs.push((Chain::Plain, traffic));
            }
        }
        let proxies = runs.iter().map(|(chain, _)| self.proxy(*chain)).collect::<Result<Vec<_>>>()?;
        let before = proxies.iter().map(|proxy| proxy.work()).collect::<Result<Vec<_>>>()?;
        let costs = self.rounds(proxies.iter().zip(&runs).map(|(proxy, (_, traffic))| {
            || {
                self.upstream.play(traffic);
                cpu_per_request(proxy.envoy.pid(), traffic, || proxy.exchange(traffic))
            }
        }))?;
        // A filter that skipped its work would look cheap, so its own counters must show every call.
        for (proxy, before) in proxies.iter().zip(before) {
            let judged = runs.iter().filter(|(chain, traffic)| *chain == proxy.chain && traffic.has_call);
            let calls: usize =
                judged.map(|(_, traffic)| traffic.requests_per_round * (WARM_UP_ROUNDS + self.rounds)).sum();
            let counted: Vec<_> = proxy.work()?.iter().zip(before).map(|(now, before)| now - before).collect();
            let (name, log) = (proxy.chain.name(), proxy.envoy.log()?);
            ensure!(
                counted.iter().all(|&it| it == calls as u64),
                "{name} counted {counted:?} of {calls} calls:\n{log}"
            );
        }
        let cost = |chain, traffic| {
            let found = runs.iter().zip(&costs).find(|(run, _)| run.0 == chain && std::ptr::eq(run.1, traffic));
            found.map(|(_, cost)| cost.clone()).unwrap_or_default()
        };
        Ok(cases.map(|(chain, traffic)| cost(chain, traffic).less(&cost(Chain::Plain, traffic))))
    }

    /// Takes each measurement once a round, in an order that rotates.
    pub fn rounds(&self, measurements: impl IntoIterator<Item = impl FnMut() -> Result<f64>>) -> Result<Vec<Samples>> {
        let mut all: Vec<_> = measurements.into_iter().map(|measure| (measure, Samples::default())).collect();
        let count = all.len();
        for round in 0..WARM_UP_ROUNDS + self.rounds {
            let (later, first) = all.split_at_mut(round % count);
            for (measure, samples) in first.iter_mut().chain(later) {
                samples.0.extend(Some(measure()?).filter(|_| round >= WARM_UP_ROUNDS));
            }
        }
        Ok(all.into_iter().map(|(_, samples)| samples).collect())
    }
}

/// Sends one round's requests, one at a time, and gives the process's microseconds of CPU for each.
pub fn cpu_per_request(pid: u32, traffic: &Traffic, exchange: impl Fn() -> Result<()>) -> Result<f64> {
    let before = process::cpu(pid)?;
    (0..traffic.requests_per_round).try_for_each(|_| exchange())?;
    Ok((process::cpu(pid)? - before) / traffic.requests_per_round as f64)
}

/// One Envoy with one worker.
pub struct Proxy {
    pub envoy: Envoy,
    chain: Chain,
    client: ureq::Agent,
}

impl Proxy {
    fn start(chain: Chain, filters: Vec<serde_json::Value>, upstream: SocketAddr) -> Result<Self> {
        let listeners = [(HTTP1, Protocol::Http1), (HTTP2, Protocol::Http2)].map(|(name, protocol)| {
            filters.iter().cloned().fold(Listener::new(name, upstream).upstream_protocol(protocol), Listener::filter)
        });
        let envoy = Bootstrap::new(listeners).without_access_log().start();
        let envoy = envoy.with_context(|| format!("cannot start Envoy with {}", chain.name()))?;
        Ok(Self { envoy, chain, client: http::client() })
    }

    /// HTTP/1 would join small chunks again, while each HTTP/2 frame reaches the filter by itself.
    pub fn address(&self, traffic: &Traffic) -> Result<SocketAddr> {
        Ok(self.envoy.address(if matches!(traffic.pace, Pace::ReplyByByte | Pace::Endless) { HTTP2 } else { HTTP1 })?)
    }

    /// Sends one request, and fails unless the upstream's reply comes back byte for byte.
    pub fn exchange(&self, traffic: &Traffic) -> Result<()> {
        let address = self.address(traffic)?;
        let body = if traffic.pace == Pace::RequestByByte {
            Http2::with(address, async |client| client.send(traffic, 1, true).await?.read().await)?
        } else {
            traffic.post(&self.client, address)?.read_to_vec()?
        };
        ensure!(
            body == traffic.reply,
            "{} through {}: not the upstream's reply, but one that ends {:?}",
            traffic.name,
            self.chain.name(),
            String::from_utf8_lossy(body.rchunks(800).next().unwrap_or_default())
        );
        Ok(())
    }

    fn work(&self) -> Result<Vec<u64>> {
        self.chain.counters().iter().map(|prefix| Ok(self.envoy.stats(prefix)?.values().sum())).collect()
    }
}
