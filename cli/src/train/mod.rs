//! Fits a model to labelled records, and tries it on those that it has not seen.

pub mod console;
pub mod examples;
pub mod head;
pub mod severity;

use std::collections::HashSet;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use remit_triage::learn::{Folds, Quality};
use remit_triage::record::Digest;
use serde::Serialize;

use self::examples::Example;
use crate::report::Report;

const MIN_EXAMPLES: usize = 20;
/// For each verdict. With fewer, some fold would be fitted to a single case of it.
const MIN_GROUPS: usize = 3;

/// A kind of model, and what it reads of an example.
trait Learner {
    type Input;
    type Model;
    /// What the groups that are held out together are.
    const GROUPS: &'static str;

    /// What `rival` stands for.
    fn rival_name(&self) -> &'static str;
    /// Examples that share a key are held out together.
    fn keys(example: &Example) -> Vec<Digest>;
    fn fit(&self, rows: &[&Row<'_, Self::Input>]) -> Self::Model;
    /// The chance that the call deserves attention.
    fn predict(model: &Self::Model, input: &Self::Input) -> f64;
    /// The same, by the model to beat.
    fn rival(&self, input: &Self::Input) -> f64;
}

type Row<'a, Input> = (&'a Example, Input);

#[derive(Serialize)]
#[serde(untagged, bound = "")]
pub enum Trial<Model> {
    Skipped {
        #[serde(rename = "skipped")]
        why: String,
    },
    Held {
        examples: usize,
        model_labelled: usize,
        /// How many of the examples the quality is measured on.
        measured: usize,
        rival_name: &'static str,
        rival: Quality,
        new: Quality,
        /// Fitted to all the examples, if it is no worse.
        #[serde(skip)]
        winner: Option<Model>,
    },
}

impl<Model> Trial<Model> {
    /// Cross-validates, so that even a few marks are all put to use.
    fn run<L: Learner<Model = Model>>(learner: &L, rows: &[Row<'_, L::Input>]) -> Result<Self> {
        let folds = Folds::new(&Vec::from_iter(rows.iter().map(|(it, _)| (L::keys(it), it.right))));
        let grouped = || rows.iter().map(|(example, _)| *example).zip(folds.groups());
        if let Some(why) = lack(grouped(), L::GROUPS) {
            return Ok(Self::Skipped { why });
        }
        // A model's drafts must not outvote the reviewers on whether learning from them helped.
        let by_reviewers = lack(grouped().filter(|(it, _)| !it.model_labelled), L::GROUPS).is_none();

        let (bar, mut rival, mut new) = (progress("Fitting", Folds::COUNT + 1)?, Vec::new(), Vec::new());
        for fold in 0..Folds::COUNT {
            bar.set_position(fold as u64);
            let [rest, held] = folds.split(rows, fold);
            let model = learner.fit(&rest);
            for (example, input) in held.into_iter().filter(|(it, _)| !(by_reviewers && it.model_labelled)) {
                rival.push((learner.rival(input), example.right));
                new.push((L::predict(&model, input), example.right));
            }
        }
        bar.inc(1);
        let measured = new.len();
        let (rival, new) = Quality::of(&rival).zip(Quality::of(&new)).context("one verdict is missing")?;
        let winner = new.is_no_worse_than(rival).then(|| learner.fit(&Vec::from_iter(rows)));
        let model_labelled = rows.iter().filter(|(it, _)| it.model_labelled).count();
        Ok(Self::Held {
            examples: rows.len(),
            model_labelled,
            measured,
            rival_name: learner.rival_name(),
            rival,
            new,
            winner,
        })
    }

    pub fn is_skipped(&self) -> bool {
        matches!(self, Self::Skipped { .. })
    }

    pub fn winner(self) -> Option<Model> {
        if let Self::Held { winner, .. } = self { winner } else { None }
    }

    pub fn describe(&self, title: &str, report: &mut Report) {
        match self {
            Self::Skipped { why } => report.line(format!("{title}: not fitted: {why}")),
            Self::Held { examples, model_labelled, measured, rival_name, rival, new, winner } => {
                let drafts =
                    if *model_labelled > 0 { format!(", {model_labelled} model-labelled") } else { String::new() };
                report.line(format!(
                    "{title}: {examples} examples{drafts}; quality on {measured}, each held out in turn"
                ));
                for (name, Quality { auc, loss }) in [(*rival_name, rival), ("new", new)] {
                    report.field(name, format!("AUC {auc:.3}, log loss {loss:.3}"));
                }
                report.field(
                    "verdict",
                    if winner.is_some() { "the new one is no worse" } else { "the new one is worse" },
                );
            }
        }
    }
}

/// Why these examples, each with its group, are too few.
fn lack<'a>(examples: impl Iterator<Item = (&'a Example, usize)>, groups: &str) -> Option<String> {
    let all = Vec::from_iter(examples.map(|(example, group)| (example.right, group)));
    let [right, wrong] = [true, false].map(|it| HashSet::<_>::from_iter(all.iter().filter(|one| one.0 == it)).len());
    (all.len() < MIN_EXAMPLES || right.min(wrong) < MIN_GROUPS).then(|| {
        format!(
            "too few marks: it takes {MIN_EXAMPLES}, with each verdict in {MIN_GROUPS} {groups}, \
             and there are {}, with right in {right} and wrong in {wrong}",
            all.len()
        )
    })
}

/// It shows only where standard error is a terminal.
fn progress(title: &'static str, steps: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos} of {len}")?;
    Ok(ProgressBar::new(steps as u64).with_style(style).with_message(title).with_finish(ProgressFinish::AndClear))
}
