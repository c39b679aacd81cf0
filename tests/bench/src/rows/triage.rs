//! How fast the console takes records in, and how fast it shows the queue once it holds a million.

use std::{
    env, fs,
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, ensure};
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

    let fleet = Mutex::new(Fleet::new((options.clock)(), RECORDS));
    let send = |records: i64, batch: i64, senders: i64| -> Result<f64> {
        let sender = || -> Result<()> {
            let client = http::client();
            for _ in 0..records / batch / senders {
                let mut fleet = fleet.lock().map_err(|_| anyhow!("a sender panicked"))?;
                let lines = String::from_iter((0..batch).map(|_| fleet.line())) + "remit decision {\"time\": cut off";
                drop(fleet);
                let receipt = approver::ingest(&client, &console, &lines)?;
                ensure!((receipt.kept, receipt.malformed) == (batch, 1), "{receipt:?}");
            }
            Ok(())
        };
        let start = Instant::now();
        thread::scope(|scope| {
            let senders = Vec::from_iter((0..senders).map(|_| scope.spawn(sender)));
            senders.into_iter().try_for_each(|it| it.join().map_err(|_| anyhow!("a sender panicked"))?)
        })?;
        while reviewer.get::<Status>("triage")?.waiting > 0 {
            thread::sleep(Duration::from_millis(100));
        }
        Ok(records as f64 / start.elapsed().as_secs_f64())
    };
    let in_bulk = send(RECORDS, 1000, 1)?;
    let mut basis = format!("{} findings", reviewer.get::<Status>("triage")?.open);
    if let Ok(file) = fs::metadata(options.state.path.join("triage.db")) {
        basis += &format!("; {} bytes a record", file.len() / RECORDS.unsigned_abs());
    }
    let mut figures = vec![Figure::new(format!("Records a second, 1000 a batch, {name}"), in_bulk, rate, basis)];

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
    let trickled = send(RECORDS / 5, 10, 100)?;
    figures.push(Figure::new(format!("Records a second, 10 a batch from 100 senders, {name}"), trickled, rate, ""));
    Ok(figures)
}
