//! The encoder and the head that a console scores with.

use anyhow::{Context, Result, ensure};
use remit_console::Scorer;
use remit_console::triage::model::{Licensing, Status};
use remit_triage::licence::{Head, goal_text};

use super::examples::Example;
use crate::console::Client;

/// Starts the console's encoder on this machine. Also gives the head in use, if that suits it.
pub fn scorer<'a>(
    client: &Client,
    named: Option<&str>,
    in_use: Option<&'a Head>,
    examples: &[Example],
) -> Result<(Scorer, Option<&'a Head>)> {
    let Status { licence, .. } = client.get("/triage")?;
    let Licensing { encoder, fault, .. } = licence.context("the console runs without --encoder")?;
    let has_goals = examples.iter().any(|it| goal_text(&it.record).is_some());
    ensure!(has_goals, "no marked call has a goal, which `records.goal` in the config adds");
    let scorer = Scorer::start(Some(named.unwrap_or(&encoder)))?;
    let start = Some(in_use.unwrap_or(Head::shipped())).filter(|head| head.suits(scorer.encoder()).is_ok());
    // A head for some other encoder would put an end to the console's scores.
    let is_its_own = start.is_some() || fault.is_some() || scorer.name() == encoder;
    ensure!(is_its_own, "{} is not the console's encoder, which is {encoder}", scorer.name());
    Ok((scorer, start))
}
