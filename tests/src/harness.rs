//! Stories on the wasmtime harness.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};
use remit_host_harness::Direction::{self, Request as Inbound, Response as Outbound};
use remit_host_harness::{End, Frame, Headers, Plugin, Properties, Proxy, Settings, StreamId};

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

pub(crate) struct Harness(Proxy);

impl Harness {
    pub fn start(setup: &Setup) -> Result<Self> {
        let plugin = plugin()?;
        let buffer_limit = setup.buffer_limit as usize;
        let mut settings = Settings { workers: setup.workers, buffer_limit, ..Settings::default() };
        for (key, value) in &setup.node_metadata {
            settings.properties.set(&["xds", "node", "metadata", key], value);
        }
        Ok(Self(Proxy::start(plugin, settings, setup.config.as_bytes())?))
    }

    fn play(&mut self, stream: StreamId, direction: Direction, headers: &Headers, body: &Body) -> Result<()> {
        let proxy = &mut self.0;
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
        let stream = self.0.open(request.worker, connection)?;
        self.play(stream, Inbound, &request.headers, &request.body)?;
        let upstream = self.0.delivered(stream, Inbound)?.clone();
        if upstream.end == End::Complete {
            self.play(stream, Outbound, &reply.headers, &reply.body)?;
        }
        let client = self.0.delivered(stream, Outbound)?.clone();
        ensure!(client.end != End::Open, "the exchange never ends");
        let state = self.0.close(stream)?;
        let records = state.get("wasm.remit").map(|json| serde_json::from_slice(json)).transpose()?;
        Ok(Seen { client, upstream, records: records.unwrap_or_default(), ..Seen::default() })
    }

    fn log(&self) -> Result<Vec<String>> {
        Ok(self.0.log().into_iter().map(|line| line.text).collect())
    }

    fn metrics(&self) -> Result<BTreeMap<String, u64>> {
        Ok(self.0.metrics())
    }

    fn harness(&mut self) -> Result<&mut Proxy> {
        Ok(&mut self.0)
    }
}
