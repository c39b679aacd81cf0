//! Stories on real Envoy, between a client and an upstream that both follow the script.

mod body;
mod callouts;
mod client;
mod pki;
mod upstream;

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use remit_demo::envoy::{Bootstrap, Envoy, Listener, Protocol};
use tokio::runtime::{Builder, Runtime};
use tokio::time::timeout;

use self::body::Exchange;
use self::pki::Pki;
use self::upstream::Upstream;
use crate::host::module;
use crate::proxy::Backend;
use crate::{Reply, Request, Seen, Setup};

const LISTENER: &str = "story";
const METRIC_PREFIX: &str = "wasmcustom.";
const SMALLEST_WINDOW: u32 = 65_535;

/// Bounds a failing test only; no passing test waits for it.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct RealEnvoy {
    envoy: Envoy,
    protocol: Protocol,
    pki: Option<Pki>,
    upstream: Upstream,
    runtime: Runtime,
    exchanges: usize,
}

impl RealEnvoy {
    pub fn start(setup: &Setup, protocol: Protocol) -> Result<Self> {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let upstream = runtime.block_on(Upstream::start())?;
        let pki = setup.mutual_tls.then(Pki::new).transpose()?;
        let mut listener = Listener::new(LISTENER, upstream.address)
            .module(&module()?, &setup.config)
            .upstream_protocol(protocol)
            .buffer_limit(setup.buffer_limit)
            .http2_window(setup.buffer_limit.max(SMALLEST_WINDOW));
        if let Some(console) = &setup.console {
            let address = runtime.block_on(callouts::serve(console.clone()))?;
            listener = listener.callouts(address, crate::console::environment());
        }
        if let Some(pki) = &pki {
            listener = listener.mutual_tls(pki.listener_files()?);
        }
        let mut bootstrap = Bootstrap::new([listener]).workers(setup.workers);
        for (key, value) in &setup.node_metadata {
            bootstrap = bootstrap.node_metadata(key, value);
        }
        Ok(Self { envoy: bootstrap.start()?, protocol, pki, upstream, runtime, exchanges: 0 })
    }

    /// Envoy gives a connection to the least busy worker, so keeping the misses open soon reaches the wanted one.
    fn connect(&self, address: SocketAddr, worker: usize) -> Result<TcpStream> {
        let start = Instant::now();
        let mut misses = Vec::new();
        let mut before = self.accepted()?;
        ensure!(worker < before.len(), "there is no worker {worker}");
        loop {
            let connection = TcpStream::connect(address)?;
            let mut after = self.accepted()?;
            while after == before {
                ensure!(start.elapsed() < PATIENCE, "worker {worker} takes no connection");
                thread::sleep(Duration::from_millis(1));
                after = self.accepted()?;
            }
            if after.get(worker) != before.get(worker) {
                return Ok(connection);
            }
            misses.push(connection);
            before = after;
        }
    }

    /// How many connections each worker has taken.
    fn accepted(&self) -> Result<Vec<u64>> {
        let stats = self.envoy.stats("listener.127.")?.into_iter();
        let counts = stats.filter(|(name, _)| name.contains(".worker_") && name.ends_with(".downstream_cx_total"));
        Ok(counts.map(|(_, count)| count).collect())
    }
}

impl Backend for RealEnvoy {
    fn exchange(&mut self, request: &Request, reply: &Reply) -> Result<Seen> {
        self.exchanges += 1;
        let exchange = Exchange::new(self.exchanges.to_string(), reply.clone());
        self.upstream.expect(&exchange);
        let socket = self.connect(self.envoy.address(LISTENER)?, request.worker)?;
        let tls = self.pki.as_ref().map(|pki| pki.connector(request.peer.as_deref())).transpose()?;
        let sending = client::send(socket, tls, self.protocol, request, &exchange);
        let sent = self.runtime.block_on(async { timeout(PATIENCE, sending).await });
        exchange.check_gates()?;
        let log = || format!("Envoy's log:\n{}", self.envoy.log().unwrap_or_default());
        sent.context("the exchange never ends").flatten().with_context(log)?;
        let records = self.envoy.exchange(&exchange.id)?.records;
        let (client, upstream) = (exchange.client.borrow().clone(), exchange.upstream.borrow().clone());
        Ok(Seen { client, upstream, records, ..Seen::default() })
    }

    fn idle(&mut self) -> Result<()> {
        thread::sleep(Duration::from_millis(100));
        Ok(())
    }

    fn log(&self) -> Result<Vec<String>> {
        let log = self.envoy.log()?;
        let texts = log.lines().filter_map(|line| line.split_once("] wasm log")?.1.split_once(": "));
        Ok(texts.map(|(_plugin, text)| text.to_owned()).collect())
    }

    fn metrics(&self) -> Result<BTreeMap<String, u64>> {
        let stats = self.envoy.stats(METRIC_PREFIX)?.into_iter();
        Ok(stats.map(|(name, value)| (name.replacen(METRIC_PREFIX, "", 1), value)).collect())
    }
}
