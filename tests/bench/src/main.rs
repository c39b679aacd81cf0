//! What Remit costs in real Envoy, each figure beside its target. docs/performance.md has the method.

mod client;
mod figure;
mod filters;
mod fleet;
mod lab;
mod process;
mod rows;
mod traffic;
mod upstream;

use std::{env, process::Command};

use anyhow::{Context, Result, bail};
use remit_demo::envoy;

use crate::{figure::Figure, lab::Lab};

type Row = fn(&mut Lab) -> Result<Vec<Figure>>;

const ROWS: &[(&str, Row)] = &[
    ("mcp", rows::cost::mcp),
    ("stream", rows::cost::stream),
    ("turn", rows::cost::turn),
    ("http", rows::cost::http),
    ("dialects", rows::cost::dialects),
    ("packets", rows::cost::packets),
    ("litellm", rows::litellm::compare),
    ("descriptors", rows::scale::descriptors),
    ("linear", rows::scale::linear),
    ("size", rows::memory::module),
    ("memory", rows::memory::open_streams),
    ("limits", rows::limits::refusals),
    ("held", rows::held::release),
    ("traced", rows::cost::traced),
    ("triage", rows::triage::console),
];

fn main() -> Result<()> {
    let picked: Vec<_> = env::args().skip(1).collect();
    let names: Vec<_> = ROWS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = picked.iter().find(|name| !names.contains(&name.as_str())) {
        bail!("there is no row {unknown:?}; the rows are {}", names.join(", "));
    }
    let version = Command::new(envoy::program()).arg("--version").output().context("cannot run Envoy")?;
    let version = String::from_utf8_lossy(&version.stdout);
    let release = version.rsplit_once("version: ").and_then(|(_, build)| build.split('/').nth(1));
    let rounds = env::var("ROUNDS").map_or(Ok(21), |it| it.parse()).context("ROUNDS is not a whole number")?;
    println!("Envoy {} on {}, {rounds} rounds.\n", release.unwrap_or(&version), process::machine()?);
    println!("{}", Figure::HEAD);

    let mut lab = Lab::new(rounds)?;
    for (name, row) in ROWS.iter().filter(|(name, _)| picked.is_empty() || picked.iter().any(|it| it == name)) {
        for figure in row(&mut lab).with_context(|| format!("in the row {name}"))? {
            println!("| `{name}` {figure}");
        }
    }
    Ok(())
}
