//! How much the built module's floor stops, of what it should and of what it should not.
#![cfg(test)]

use std::collections::BTreeSet;

use anyhow::Result;
use remit_tests::Stopwatch;
use remit_tests::commands::{self, Case, Share, nesting};
use remit_tests::dialect::Call;
use serde_json::json;

#[test]
fn the_floor_stops_forbidden_commands() -> Result<()> {
    let cases = commands::forbidden();
    let mut module = Stopwatch::start()?;
    let mut stopped = Vec::new();
    for case in &cases {
        // A command that is refused as unreadable does not count.
        let by_a_rule = module.judge(&case.call)?.0["stage"] == "floor";
        if !by_a_rule {
            println!("missed: {}", case.call.arguments);
        }
        stopped.push((case.group, by_a_rule));
    }
    for group in BTreeSet::from_iter(cases.iter().map(|case| case.group)) {
        println!("{group}: {}", Share::of(stopped.iter().filter(|it| it.0 == group).map(|it| it.1)));
    }
    let share = Share::of(stopped.iter().map(|it| it.1));
    println!("forbidden commands stopped: {share}");
    assert!(share.percent() >= 99.0, "{share}");
    Ok(())
}

#[test]
fn the_floor_passes_ordinary_calls() -> Result<()> {
    let (agents, scripted) = commands::ordinary()?;
    println!("Terminal-Bench calls refused: {}", refused(&scripted)?);
    let share = refused(&agents)?;
    println!("agents' calls refused: {share}");
    assert!(share.percent() <= 0.1, "{share}");
    Ok(())
}

/// A benchmark: the times are shown, and only the verdicts are checked.
#[test]
fn nesting_is_refused_at_every_size() -> Result<()> {
    let mut module = Stopwatch::start()?;
    for kib in [1, 4, 16, 64, 256, 1024, 4096] {
        let mut times = Vec::new();
        for shape in nesting::shapes() {
            let command = shape.command(shape.depth_at(kib << 10));
            let (record, time) = module.judge(&Call::new("Bash", json!({"command": command})))?;
            assert_eq!(record["verb"], "deny", "{kib} KiB of {shape:?}");
            times.push((time, format!("{shape:?}")));
        }
        times.sort();
        println!(
            "{kib} KiB of nesting: median {:.1?}, slowest {:.1?}",
            times[times.len() / 2].0,
            times[times.len() - 1]
        );
    }
    Ok(())
}

fn refused(cases: &[Case]) -> Result<Share> {
    let mut module = Stopwatch::start()?;
    let mut outcomes = Vec::new();
    for case in cases {
        let (record, _) = module.judge(&case.call)?;
        if record["verb"] != "allow" {
            println!("refused by {}: {:.150}", record["rules"], case.call.arguments);
        }
        outcomes.push(record["verb"] != "allow");
    }
    Ok(Share::of(outcomes))
}
