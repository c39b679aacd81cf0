//! Stories on the wasmtime harness.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use remit_host_harness::Direction::{self, Request as Inbound, Response as Outbound};
use remit_host_harness::{End, Frame, Headers, Message, Plugin, Properties, Proxy, Settings, StreamId};

use crate::console::{self, Console};
use crate::host::{checkout, module};
use crate::proxy::Backend;
use crate::script::{Ending, Side, Step, contains, held_back};
use crate::{Body, Reply, Request, Seen, Setup};

/// The built module, compiled once.
pub fn plugin() -> Result<&'static Plugin> {
    static PLUGIN: LazyLock<Result<Plugin>> =
        LazyLock::new(|| Ok(Plugin::compile(&fs::read(module()?)?, &checkout().join("target/wasmtime-cache"))?));
    PLUGIN.as_ref().map_err(|error| anyhow!("{error:#}"))
}

/// A proxy whose module counts its instructions.
pub fn counting(setup: &Setup) -> Result<crate::Proxy> {
    let plugin = Plugin::compile_counting(&fs::read(module()?)?, &checkout().join("target/wasmtime-cache"))?;
    Ok(crate::Proxy::new(Harness::with(&plugin, setup)?))
}

/// How long a paused exchange is given to end.
const PATIENCE_SECONDS: usize = 90;

pub(crate) struct Harness {
    proxy: Proxy,
    console: Option<Console>,
    /// The seconds that each open callout has waited, by worker and token.
    waits: HashMap<(usize, u32), u64>,
}

impl Harness {
    pub fn start(setup: &Setup) -> Result<Self> {
        Self::with(plugin()?, setup)
    }

    fn with(plugin: &Plugin, setup: &Setup) -> Result<Self> {
        let buffer_limit = setup.buffer_limit as usize;
        let mut settings = Settings { workers: setup.workers, buffer_limit, ..Settings::default() };
        for (key, value) in &setup.node_metadata {
            settings.properties.set(&["xds", "node", "metadata", key], value);
        }
        if setup.console.is_some() {
            settings.clusters.push(console::CLUSTER.into());
            settings.environment = console::environment();
        }
        let proxy = Proxy::start(plugin, settings, setup.config.as_bytes())?;
        Ok(Self { proxy, console: setup.console.clone(), waits: HashMap::new() })
    }

    /// Lets the console answer until one of the two directions has ended, or the time is up.
    fn wait(&mut self, stream: StreamId, direction: Direction) -> Result<()> {
        for _ in 0..self.console.as_ref().map_or(0, |_| PATIENCE_SECONDS) {
            self.idle()?;
            if self.proxy.delivered(stream, direction)?.end != End::Open
                || self.proxy.delivered(stream, Outbound)?.end != End::Open
            {
                break;
            }
            self.waits.values_mut().for_each(|waited| *waited += 1);
            self.proxy.advance(Duration::from_secs(1))?;
        }
        Ok(())
    }

    /// Returns whether the console answered any.
    fn answer_callouts(&mut self, console: &Console) -> Result<bool> {
        let mut answered = false;
        for callout in self.proxy.callouts() {
            let (key, Message { headers, body, .. }) = ((callout.worker, callout.token), &callout.request);
            let secret = headers.text("authorization").or(headers.text("x-api-key")).unwrap_or_default();
            let waited = self.waits.get(&key).copied();
            self.waits.entry(key).or_default();
            if let Some((status, body)) =
                console.answer(headers.text(":path").unwrap_or_default(), secret, body, waited)?
            {
                let headers = Headers::from_iter([(":status", status.to_string().as_str())]);
                self.proxy.answer(&callout, Message { headers, body: body.into(), ..Message::default() })?;
                answered = true;
            }
        }
        Ok(answered)
    }

    fn play(&mut self, stream: StreamId, direction: Direction, headers: &Headers, body: &Body) -> Result<()> {
        let proxy = &mut self.proxy;
        proxy.send(stream, direction, Frame::Headers { headers: body.framed(headers), end: body.is_absent() })?;
        for (count, step) in (1..).zip(&body.steps) {
            let end = count == body.steps.len() && matches!(body.ending, Ending::Sized);
            match step {
                Step::Chunk(bytes) => proxy.send(stream, direction, Frame::Data { bytes: bytes.clone(), end })?,
                Step::Gate(side, text) => {
                    let towards = match side {
                        Side::Client => Outbound,
                        Side::Upstream => Inbound,
                    };
                    ensure!(contains(&proxy.delivered(stream, towards)?.body, text), held_back(text));
                }
                Step::Pause(pause) => proxy.advance(*pause)?,
            }
        }
        let last = match &body.ending {
            Ending::Sized => return Ok(()),
            Ending::Chunked => Frame::Data { bytes: Vec::new(), end: true },
            Ending::Trailers(trailers) => Frame::Trailers(trailers.clone()),
            Ending::Reset => Frame::Reset,
        };
        Ok(proxy.send(stream, direction, last)?)
    }
}

impl Backend for Harness {
    fn exchange(&mut self, request: &Request, reply: &Reply) -> Result<Seen> {
        let mut connection = Properties::default();
        connection.set(&["connection", "mtls"], [u8::from(request.peer.is_some())]);
        if let Some(spiffe_id) = &request.peer {
            connection.set(&["connection", "uri_san_peer_certificate"], spiffe_id);
            connection.set(&["connection", "peer_certificate_valid"], [1]);
        }
        let stream = self.proxy.open(request.worker, connection)?;
        self.play(stream, Inbound, &request.headers, &request.body)?;
        self.wait(stream, Inbound)?;
        let upstream = self.proxy.delivered(stream, Inbound)?.clone();
        if upstream.end == End::Complete {
            self.play(stream, Outbound, &reply.headers, &reply.body)?;
            self.wait(stream, Outbound)?;
        }
        let client = self.proxy.delivered(stream, Outbound)?.clone();
        ensure!(client.end != End::Open, "the exchange never ends");
        let state = self.proxy.close(stream)?;
        let records = state.get("wasm.remit").map(|json| serde_json::from_slice(json)).transpose()?;
        Ok(Seen { client, upstream, records: records.unwrap_or_default(), ..Seen::default() })
    }

    fn idle(&mut self) -> Result<()> {
        let Some(console) = self.console.clone() else { return Ok(()) };
        loop {
            self.proxy.advance(Duration::from_millis(1))?;
            if !self.answer_callouts(&console)? {
                return Ok(());
            }
        }
    }

    fn log(&self) -> Result<Vec<String>> {
        Ok(self.proxy.log().into_iter().map(|line| line.text).collect())
    }

    fn metrics(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.proxy.metrics())
    }

    fn harness(&mut self) -> Result<&mut Proxy> {
        Ok(&mut self.proxy)
    }
}
