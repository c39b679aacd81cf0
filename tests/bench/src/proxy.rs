//! One Envoy under measurement.

use std::{fs, net::SocketAddr, thread, time::Duration};

use anyhow::{Context, Result, ensure};
use remit_demo::{
    envoy::{Bootstrap, Envoy, Listener},
    http,
};

use crate::{filters::Chain, traffic::Traffic};

const LISTENER: &str = "bench";

pub struct Proxy<'a> {
    chain: &'a Chain,
    traffic: &'a Traffic,
    envoy: Envoy,
    client: ureq::Agent,
    url: String,
    requests: u64,
}

impl<'a> Proxy<'a> {
    pub fn start(chain: &'a Chain, traffic: &'a Traffic, upstream: SocketAddr) -> Result<Self> {
        let listener = chain.filters.iter().cloned().fold(Listener::new(LISTENER, upstream), Listener::filter);
        let envoy = Bootstrap::new([listener]).without_access_log().start();
        let envoy = envoy.with_context(|| format!("cannot start Envoy with {}", chain.name))?;
        let url = format!("http://{}{}", envoy.address(LISTENER)?, traffic.path);
        Ok(Self { chain, traffic, envoy, client: http::client(), url, requests: 0 })
    }

    /// Sends one round's requests, one at a time, and gives Envoy's microseconds of CPU for each.
    pub fn round(&mut self) -> Result<f64> {
        let before = self.cpu_time()?;
        for _ in 0..self.traffic.requests_per_round {
            self.send().with_context(|| format!("through {}", self.chain.name))?;
        }
        let spent = self.cpu_time()?.saturating_sub(before);
        Ok(spent.as_secs_f64() * 1e6 / f64::from(self.traffic.requests_per_round))
    }

    /// A filter that skipped its work would look cheap, so its own counter must show every request.
    pub fn check_work(&self) -> Result<()> {
        let Some(prefix) = self.chain.counter else { return Ok(()) };
        let counted: u64 = self.envoy.stats(prefix)?.values().sum();
        ensure!(
            counted == self.requests,
            "{}: {prefix} counted {counted} of {} requests; Envoy's log:\n{}",
            self.chain.name,
            self.requests,
            self.envoy.log()?
        );
        Ok(())
    }

    fn send(&mut self) -> Result<()> {
        let request = http::post(&self.client, &self.url, self.traffic.headers);
        let (head, mut body) = request.send(self.traffic.request.as_ref())?.into_parts();
        let body = body.read_to_vec()?;
        self.requests += 1;
        ensure!(
            head.status == 200 && body == self.traffic.reply,
            "not the upstream's reply: HTTP {}, ending {:?}",
            head.status,
            String::from_utf8_lossy(body.rchunks(800).next().unwrap_or_default())
        );
        Ok(())
    }

    /// The time that the scheduler has given to all of Envoy's threads.
    fn cpu_time(&self) -> Result<Duration> {
        // A running thread's total is stale, so let the worker finish its clean-up and go to sleep.
        thread::sleep(Duration::from_millis(5));
        let threads = fs::read_dir(format!("/proc/{}/task", self.envoy.pid()));
        let mut total = Duration::ZERO;
        for thread in threads.context("the benchmark needs Linux's /proc")? {
            let fields = fs::read_to_string(thread?.path().join("schedstat"))?;
            let (nanoseconds, _) = fields.split_once(' ').context("schedstat has an unknown format")?;
            total += Duration::from_nanos(nanoseconds.parse()?);
        }
        ensure!(!total.is_zero(), "this kernel does not report scheduler time in schedstat");
        Ok(total)
    }
}
