//! The CPU that each filter adds to a request in real Envoy. docs/performance.md has the method.

mod filters;
mod held;
mod proxy;
mod summary;
mod traffic;

use std::{fs, process::Command};

use anyhow::{Context, Result};
use remit_demo::envoy;
use tempfile::NamedTempFile;

use crate::{filters::Chain, proxy::Proxy, summary::Summary, traffic::Traffic};

const ROUNDS: usize = 21;
const WARM_UP_ROUNDS: usize = 2;

fn main() -> Result<()> {
    if std::env::args().any(|word| word == "held") {
        return held::run();
    }
    let empty_module = NamedTempFile::new()?;
    fs::write(&empty_module, envoy::empty_module()?)?;
    let (empty, remit) = (Chain::empty(empty_module.path()), Chain::remit()?);

    let version = Command::new(envoy::program()).arg("--version").output().context("cannot run Envoy")?;
    println!("{}", String::from_utf8_lossy(&version.stdout).trim());
    println!("module: {} bytes", fs::metadata(remit_demo::module())?.len());
    println!("CPU per request in µs: median of {ROUNDS} rounds (first to third quartile)\n");
    println!(
        "| traffic | plain Envoy | empty wasm adds | Remit adds | native adds | Remit / native | native filters |"
    );
    println!("|---|---|---|---|---|---|---|");
    for traffic in traffic::table() {
        let chains = [&Chain::plain(), &empty, &remit, &traffic.native];
        let rounds = measure(&traffic, chains).with_context(|| traffic.name.clone())?;
        let column = |cell: fn([f64; 4]) -> f64| Summary::of(rounds.iter().copied().map(cell));
        println!(
            "| {} | {:.0} | {:.0} | {:.0} | {:.0} | {:.2} | {} |",
            traffic.name,
            column(|[plain, ..]| plain),
            column(|[plain, empty, ..]| empty - plain),
            column(|[plain, _, remit, _]| remit - plain),
            column(|[plain, _, _, native]| native - plain),
            column(|[plain, _, remit, native]| (remit - plain) / (native - plain)),
            traffic.native.name,
        );
    }
    Ok(())
}

/// Each round's microseconds of CPU per request, for each chain in an Envoy of its own.
fn measure<const N: usize>(traffic: &Traffic, chains: [&Chain; N]) -> Result<Vec<[f64; N]>> {
    let upstream = traffic.upstream()?;
    let proxies = chains.iter().map(|chain| Proxy::start(chain, traffic, upstream.address()));
    let mut proxies = proxies.collect::<Result<Vec<_>>>()?;

    let mut rounds = vec![[0.0; N]; WARM_UP_ROUNDS + ROUNDS];
    for (number, round) in rounds.iter_mut().enumerate() {
        let mut order: Vec<_> = proxies.iter_mut().zip(round).collect();
        order.rotate_left(number % N);
        for (proxy, cost) in order {
            *cost = proxy.round()?;
        }
    }
    for proxy in &proxies {
        proxy.check_work()?;
    }
    Ok(rounds.split_off(WARM_UP_ROUNDS))
}
