//! How fast the console takes records in, and how fast it shows the queue once it holds a million.

use std::{
    env, fs, thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use remit_console::{
    Console, Options,
    triage::model::{Findings, Status},
};
use remit_demo::{
    approver::{self, Approver},
    http,
};
use serde_json::Value;

use crate::{
    figure::{Figure, Target},
    fleet::Fleet,
    lab::Lab,
};

const RECORDS: i64 = 1_000_000;
const BATCH: i64 = 1000;
const TARGET_RATE: f64 = 10_000.0;
const TARGET_MS: f64 = 200.0;

pub fn console(lab: &mut Lab) -> Result<Vec<Figure>> {
    let postgres = env::var("REMIT_TEST_POSTGRES").context("this row needs PostgreSQL, which is not installed")?;
    let mut figures = measure(lab, "SQLite", None, Target::AtLeast(TARGET_RATE))?;
    figures.extend(measure(lab, "PostgreSQL", Some(postgres), Target::None)?);
    Ok(figures)
}

fn measure(lab: &Lab, name: &str, database: Option<String>, rate: Target) -> Result<Vec<Figure>> {
    let folder = tempfile::tempdir()?;
    let options = Options { listen: http::ANY_PORT, database, ..Options::new(folder.path().join("remit.json")) };
    let console = Console::start(options.clone())?;
    let reviewer = Approver::new(&console.url, &console.admin_token);
    ensure!(reviewer.get::<Status>("triage")?.records == 0, "the database must be empty");

    let (mut fleet, start) = (Fleet::new((options.clock)(), RECORDS), Instant::now());
    for _ in 0..RECORDS / BATCH {
        let lines = String::from_iter((0..BATCH).map(|_| fleet.line())) + "remit decision {\"time\": cut off";
        let receipt = approver::ingest(&console, &lines)?;
        ensure!((receipt.kept, receipt.malformed) == (BATCH, 1), "{receipt:?}");
    }
    let stored = start.elapsed().as_secs_f64();
    while reviewer.get::<Status>("triage")?.waiting > 0 {
        thread::sleep(Duration::from_millis(250));
    }
    let (ranked, status) = (start.elapsed().as_secs_f64(), reviewer.get::<Status>("triage")?);
    let mut basis = format!("stored after {stored:.0} s, ranked after {ranked:.0} s; {} findings", status.open);
    if let Ok(file) = fs::metadata(options.state.path.join("triage.db")) {
        basis += &format!("; {} bytes a record", file.len() / RECORDS.unsigned_abs());
    }
    let mut figures = vec![Figure::new(format!("Records a second, {name}"), RECORDS as f64 / ranked, rate, basis)];

    let top = reviewer.get::<Findings>("findings")?.findings.into_iter().next().context("there is no finding")?;
    let agent = top.agents.first().context("a finding has no agent")?;
    let views = [
        ("The queue page", vec!["findings".into(), "triage".into()]),
        ("The queue of one agent", vec![format!("findings?agent={agent}"), "triage".into()]),
        ("A filter that matches nothing", vec!["findings?reason=incoherent".into(), "triage".into()]),
        ("A finding with its timeline", vec![format!("findings/{}", top.id), format!("findings/{}/timeline", top.id)]),
        ("The three charts", ["agent", "reason", "verb"].map(|by| format!("triage/chart?by={by}&span=day")).into()),
    ];
    let times = lab.rounds(views.iter().map(|(_, paths): &(_, Vec<String>)| {
        || {
            let start = Instant::now();
            paths.iter().try_for_each(|path| reviewer.get::<Value>(path).map(drop))?;
            Ok(start.elapsed().as_secs_f64() * 1e3)
        }
    }))?;
    let view = |((view, _), time)| Figure::new(format!("{view}, {name}, ms"), time, Target::AtMost(TARGET_MS), "");
    figures.extend(views.into_iter().zip(times).map(view));
    Ok(figures)
}
