//! Fits the licensing head. A call that deserved attention counts as unlicensed.

use anyhow::Result;
use remit_console::{Embedding, Scorer};
use remit_triage::licence::{self, Encoder, Head};
use remit_triage::record::Digest;

use super::examples::Example;
use super::{Learner, Row, Trial, progress};

/// With no head to start from, the new one must match plain cosine.
pub fn trial(examples: &[Example], scorer: &mut Scorer, start: Option<&Head>) -> Result<Trial<Head>> {
    let mut rows = Vec::new();
    for example in progress("Embedding", examples.len())?.wrap_iter(examples.iter()) {
        rows.extend(scorer.embed(&example.record)?.map(|pair| (example, pair)));
    }
    Trial::run(&Licence { encoder: scorer.encoder(), start }, &rows)
}

struct Licence<'a> {
    encoder: &'a Encoder,
    start: Option<&'a Head>,
}

impl Learner for Licence<'_> {
    type Input = [Embedding; 2];
    type Model = Head;
    const GROUPS: &'static str = "sessions with different goals";

    fn rival_name(&self) -> &'static str {
        if self.start.is_some() { "in use" } else { "plain cosine" }
    }

    fn keys(example: &Example) -> Vec<Digest> {
        example.record.session.into_iter().chain([Digest::of(licence::goal_text(&example.record))]).collect()
    }

    fn fit(&self, rows: &[&Row<'_, Self::Input>]) -> Head {
        let examples = rows.iter().map(|(example, [goal, action])| licence::Example {
            goal,
            action,
            licensed: !example.right,
            source: &example.source,
            weight: example.weight.unwrap_or(1.0),
        });
        licence::fit(self.encoder, self.start, &Vec::from_iter(examples))
    }

    fn predict(head: &Head, [goal, action]: &Self::Input) -> f64 {
        1.0 - f64::from(head.score(goal, action))
    }

    fn rival(&self, pair: &Self::Input) -> f64 {
        let [goal, action] = pair;
        self.start.map_or_else(|| f64::from(1.0 - licence::dot(goal, action)) / 2.0, |head| Self::predict(head, pair))
    }
}
