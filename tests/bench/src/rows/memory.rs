//! The size of the module, and of what it keeps for a stream.

use std::fs;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{
    client::{Http2, read_up_to},
    figure::{Figure, Target},
    filters::Chain,
    lab::{Lab, Proxy},
    process,
    traffic::{Pace, Traffic},
};

/// Envoy's default circuit breaker allows 1,024.
const STREAMS: usize = 1000;
const TEXT_EVENTS: usize = 50;

pub fn module(_: &mut Lab) -> Result<Vec<Figure>> {
    let bytes = fs::metadata(remit_demo::module())?.len();
    Ok(vec![Figure::new("The module, MB", bytes as f64 / 1e6, Target::AtMost(6.0), format!("{bytes} bytes"))])
}

pub fn open_streams(lab: &mut Lab) -> Result<Vec<Figure>> {
    let whole = Traffic::chat(1000).paced(Pace::Endless);
    let text: Vec<_> = whole.events.iter().take(TEXT_EVENTS).flatten().copied().collect();
    let traffic = Traffic { reply: text.into(), ..whole };
    lab.upstream.play(&traffic);

    let (plain, remit) = (lab.fresh_proxy(Chain::Plain)?, lab.fresh_proxy(Chain::Remit)?);
    let [plain_heap] = per_stream(&plain, &traffic, || Ok([heap(&plain)?]))?;
    let [remit_heap, vm] =
        per_stream(&remit, &traffic, || Ok([heap(&remit)?, process::vm_memory(remit.envoy.pid())?]))?;
    let (host, kept) = (remit_heap - plain_heap, traffic.request.len() as f64);
    Ok(vec![Figure::new(
        "An open Chat stream, beyond the request that it keeps, KiB",
        (vm + host - kept) / 1024.0,
        Target::AtMost(16.0),
        format!("{vm:.0} bytes in the VM and {host:.0} in Envoy, less {kept:.0}"),
    )])
}

/// How much each gauge rises for a stream that has passed its text and waits for more.
fn per_stream<const N: usize>(
    proxy: &Proxy,
    traffic: &Traffic,
    gauges: impl Fn() -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    Http2::with(proxy.address(traffic)?, async |client| {
        let mut open = Vec::new();
        let mut open_more = async |count| {
            for _ in 0..count {
                let mut body = client.send(traffic, usize::MAX, true).await?.reply.await?.into_body();
                ensure!(read_up_to(&mut body, traffic.reply.len()).await? == traffic.reply, "not the upstream's text");
                open.push(body);
            }
            gauges()
        };
        // The first streams fill the room that loading the config left free.
        let (before, mut after) = (open_more(STREAMS / 5).await?, open_more(STREAMS - STREAMS / 5).await?);
        for (after, before) in after.iter_mut().zip(before) {
            *after = (*after - before) / (STREAMS - STREAMS / 5) as f64;
        }
        Ok(after)
    })
}

/// The bytes in use on Envoy's own heap.
fn heap(proxy: &Proxy) -> Result<f64> {
    let report: Value = serde_json::from_str(&proxy.envoy.admin("/memory")?)?;
    let allocated = report.get("allocated").and_then(Value::as_str).filter(|bytes| *bytes != "0");
    Ok(allocated.context("this Envoy does not report its memory")?.parse()?)
}
