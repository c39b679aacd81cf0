//! The module under abuse in real Envoy: a soak, and a forced trap.
#![cfg(test)]

mod case;
mod client;
mod console;
mod stage;
mod trap;
mod upstream;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, ensure};

use crate::case::{Case, Kind};
use crate::stage::Stage;

/// How much Envoy may grow between the second quarter of a run and the last.
const MAX_GROWTH_KIB: u64 = 8 << 10;
/// A shorter run is all warm-up, so its memory says nothing.
const LONG: Duration = Duration::from_secs(300);
const ROUNDS: u32 = 120;

/// What has gone wrong, and how often each outcome came about.
#[derive(Default)]
pub struct Tally {
    faults: Mutex<Vec<String>>,
    outcomes: Mutex<BTreeMap<String, u64>>,
}

impl Tally {
    fn note(&self, outcome: Result<String>) {
        match outcome {
            Ok(outcome) => *self.outcomes.lock().unwrap().entry(outcome).or_default() += 1,
            Err(fault) => self.faults.lock().unwrap().push(format!("{fault:#}")),
        }
    }

    fn check(&self) -> Result<()> {
        let faults = self.faults.lock().unwrap();
        ensure!(faults.is_empty(), "{} faults, from:\n{}", faults.len(), faults[..faults.len().min(10)].join("\n"));
        Ok(())
    }
}

fn setting(name: &str, default: u64) -> Result<u64> {
    Ok(env::var(name).map_or(Ok(default), |text| text.parse())?)
}

#[test]
fn no_abuse_traps_leaks_or_refuses_honest_work() -> Result<()> {
    let (length, streams) = (Duration::from_secs(setting("SOAK_SECONDS", 12)?), setting("SOAK_STREAMS", 30)?);
    // The more streams, the slower each, so that about 60 end in a second.
    let life = Duration::from_millis(streams * 1000 / 60);
    let mut stage = Stage::start(&remit_demo::module(), 2, false)?;
    let (start, numbers) = (Instant::now(), Arc::new(AtomicU64::new(0)));
    // A few agents are always between two streams.
    let agents = streams + streams / 20 + 1;
    let agents = Vec::from_iter((0..agents).map(|agent| {
        let (world, numbers) = (Arc::clone(&stage.world), Arc::clone(&numbers));
        stage.runtime.spawn(async move {
            tokio::time::sleep(life.mul_f64(agent as f64 / agents as f64)).await;
            while start.elapsed() < length {
                let case = Case::drawn(numbers.fetch_add(1, Ordering::Relaxed), life);
                world.tally.note(client::play(&world, &case).await);
            }
        })
    }));

    // A long run has 30 changes of config and 8 deaths of the console; a short one has 3 and 1.
    let (change_every, kill_every) = if length >= LONG { (4, 15) } else { (40, 120) };
    let (mut open, mut memory) = (Vec::new(), Vec::new());
    for round in 1..=ROUNDS {
        thread::sleep((start + length * round / ROUNDS).saturating_duration_since(Instant::now()));
        if round < ROUNDS {
            open.push(stage.stat("http.agent.downstream_rq_active")?);
            memory.push(stage.resident_kib()?);
        }
        if round % change_every == change_every / 2 {
            stage.change_config()?;
        }
        if round % kill_every == kill_every / 2 {
            stage.console.die_for(length / ROUNDS)?;
        }
    }
    agents.into_iter().try_for_each(|agent| stage.runtime.block_on(agent))?;
    stage.envoy.wait_for("every stream to end", || {
        Ok((stage.stat("http.agent.downstream_rq_active").ok() == Some(0)).then_some(()))
    })?;
    let traps = stage.traps()?;
    ensure!(traps.is_empty(), "{traps:#?}");

    let outcomes = stage.world.tally.outcomes.lock().unwrap().clone();
    let quarters = Vec::from_iter(memory.chunks(30).map(|it| it.iter().sum::<u64>() / it.len() as u64));
    open.sort_unstable();
    let open = open[open.len() / 2];
    println!("{} exchanges in {length:?}, a median of {open} open: {outcomes:#?}", outcomes.values().sum::<u64>());
    println!("Envoy's resident KiB in each quarter: {quarters:?}");
    stage.world.tally.check()?;
    for kind in [Kind::Allowed, Kind::Denied, Kind::Killed] {
        ensure!(outcomes.contains_key(&format!("{kind:?}")), "no call was {kind:?}");
    }
    if length >= LONG {
        for kind in [Kind::Approved, Kind::Rejected, Kind::Ignored] {
            ensure!(outcomes.contains_key(&format!("{kind:?}")), "no call was {kind:?}");
        }
        ensure!(open >= streams, "too few streams were open");
        ensure!(quarters[3] <= quarters[1] + MAX_GROWTH_KIB, "Envoy's memory grew");
    }
    Ok(())
}
