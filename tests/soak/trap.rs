//! A trap refuses traffic, and Envoy then replaces the VM. The shipped module has no way to trap, so a copy gets one.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use remit_tests::{End, agent};
use wasmparser::{Parser, Payload, TypeRef};

use crate::case::{Case, Kind, Mishap};
use crate::client::{play, see};
use crate::stage::Stage;

#[test]
fn a_trap_refuses_traffic_and_then_heals() -> Result<()> {
    let copy = tempfile::NamedTempFile::new()?;
    fs::write(&copy, trapping_in("proxy_on_request_trailers", fs::read(remit_demo::module())?)?)?;
    let stage = Stage::start(copy.path(), 1, true)?;
    let (world, runtime) = (&stage.world, &stage.runtime);
    let case = |number, form, kind| Case { number, form, kind, mishap: Mishap::None, life: Duration::ZERO };
    let spring = || runtime.block_on(see(world, &Case { mishap: Mishap::Trailers, ..case(0, Some(0), Kind::Allowed) }));
    let judges = |number| {
        let kinds = [Kind::Allowed, Kind::Denied, Kind::Approved, Kind::Rejected].into_iter();
        let mut cases = (number..).zip(kinds.flat_map(|kind| [(None, kind), (Some(0), kind)]));
        cases.try_for_each(|(number, (form, kind))| runtime.block_on(play(world, &case(number, form, kind))).map(drop))
    };
    judges(100).context("before the trap")?;
    ensure!(stage.traps()?.is_empty(), "it trapped too soon");

    let (shared, slow) = (Arc::clone(world), Case { life: Duration::from_secs(6), ..case(2, Some(0), Kind::Denied) });
    let before = stage.stat("cluster.upstream.upstream_rq_200")?;
    let under_way = runtime.spawn(async move { see(&shared, &slow).await });
    let has_begun = || stage.stat("cluster.upstream.upstream_rq_200").is_ok_and(|now| now > before);
    stage.envoy.wait_for("a reply to begin", || Ok(has_begun().then_some(())))?;
    ensure!(spring()?.status() == 503, "the request that trapped was not refused");

    // The first reload is at once. After a second trap Envoy backs off, and must refuse everything meanwhile.
    ensure!(spring()?.status() == 503, "the request that trapped was not refused");
    let mut refused = 0;
    loop {
        let seen = runtime.block_on(see(world, &case(4, None, Kind::Denied)))?;
        if seen.status() != 503 {
            ensure!(seen.client_has("[remit]"), "a call passed unjudged: {}", seen.client_text());
            break;
        }
        refused += 1;
        ensure!(refused < 1_200, "the VM was not replaced");
        std::thread::sleep(Duration::from_millis(50));
    }
    println!("{refused} requests, 50 ms apart, were refused before the VM was replaced");

    let cut = runtime.block_on(under_way)??;
    ensure!(cut.client.end == End::Reset && !cut.client_has(agent::MARK), "a stream went on: {}", cut.client_text());
    ensure!(!stage.traps()?.is_empty(), "Envoy's log tells of no trap");
    judges(200).context("after the trap")?;
    world.tally.check()
}

/// Fills the body of an exported function with `unreachable`.
fn trapping_in(export: &str, mut module: Vec<u8>) -> Result<Vec<u8>> {
    let (mut imported, mut index, mut bodies) = (0, None, Vec::new());
    for payload in Parser::new(0).parse_all(&module) {
        match payload? {
            Payload::ImportSection(imports) => {
                imported = imports.into_imports().flatten().filter(|it| matches!(it.ty, TypeRef::Func(_))).count();
            }
            Payload::ExportSection(exports) => {
                index = exports.into_iter().flatten().find(|it| it.name == export).map(|it| it.index as usize);
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.range()),
            _ => {}
        }
    }
    let body = &bodies[index.context("no such export")? - imported];
    // Zero is also a count of no locals. The last byte is `end`.
    module[usize::try_from(body.start)?..usize::try_from(body.end)? - 1].fill(0);
    Ok(module)
}
