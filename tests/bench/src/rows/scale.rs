//! How the cost grows with the config and with the traffic.

use anyhow::{Result, ensure};
use remit_demo::provider::OpenAiChat;

use crate::{
    figure::{Figure, Target},
    filters::{Chain, MANY_DESCRIPTORS},
    lab::Lab,
    process,
    traffic::{Pace, Traffic, write_file},
};

pub fn descriptors(lab: &mut Lab) -> Result<Vec<Figure>> {
    let traffic = Traffic::mcp_write(200).times(300);
    lab.upstream.play(&traffic);
    let crowded = lab.proxy(Chain::CrowdedRemit)?;
    crowded.exchange(&traffic)?;
    let load = process::cpu_of_threads(crowded.envoy.pid(), "wrk:")?;
    let bound = crowded.envoy.stats("wasmcustom.remit.descriptors_bound")?.into_values().sum::<u64>();
    ensure!(bound == MANY_DESCRIPTORS as u64, "only {bound} descriptors bind");

    let [many, one] = lab.added([(Chain::CrowdedRemit, &traffic), (Chain::Remit, &traffic)])?;
    Ok(vec![
        Figure::new(
            format!("{}: with {MANY_DESCRIPTORS} descriptors / with one", traffic.name),
            many.over(&one),
            Target::AtMost(1.2),
            format!("{:.0} µs / {:.0} µs", many.median(), one.median()),
        ),
        Figure::new(
            format!("Loading {MANY_DESCRIPTORS} descriptors in one VM, s"),
            load / 1e6,
            Target::None,
            format!("{:.0} µs each", load / MANY_DESCRIPTORS as f64),
        ),
    ])
}

/// How to make the traffic in a size, its usual size, and how it is sent.
type Kind<'a> = (&'a dyn Fn(usize) -> Traffic, usize, Pace);

/// Linear growth gives 10, and quadratic growth 100.
pub fn linear(lab: &mut Lab) -> Result<Vec<Figure>> {
    let streamed_call = |bytes| {
        let traffic = Traffic::stream(&OpenAiChat, 10, write_file(bytes));
        Traffic { name: format!("Streamed call, {}", traffic.name), ..traffic }
    };
    let kinds: [Kind; 7] = [
        (&Traffic::mcp_write, 200_000, Pace::AtOnce),
        (&Traffic::chat, 1000, Pace::AtOnce),
        (&Traffic::turn, 200_000, Pace::AtOnce),
        (&streamed_call, 6000, Pace::AtOnce),
        (&Traffic::mcp_write, 6000, Pace::RequestByByte),
        (&Traffic::chat, 30, Pace::ReplyByByte),
        (&streamed_call, 200, Pace::ReplyByByte),
    ];
    let grow = |(make, size, pace): Kind| {
        let (requests, how) = if pace == Pace::AtOnce { (20, "") } else { (1, ", a byte a chunk") };
        let (usual, large) = (make(size).paced(pace).times(requests), make(10 * size).paced(pace));
        let large = large.times(requests.div_ceil(5));
        let [more, less] = lab.added([(Chain::Remit, &large), (Chain::Remit, &usual)])?;
        let basis = format!("{:.0} µs / {:.0} µs", more.median(), less.median());
        let name = format!("{}{how}: ten times the size / this", usual.name);
        Ok(Figure::new(name, more.over(&less), Target::AtMost(15.0), basis))
    };
    kinds.into_iter().map(grow).collect()
}
