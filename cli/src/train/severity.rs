//! Calibrates severity.

use anyhow::Result;
use remit_triage::calibrate;
use remit_triage::record::Digest;
use remit_triage::severity::{Feature, Weights, features};

use super::examples::Example;
use super::{Learner, Row, Trial};

/// Licensing scores stay as they were recorded: a head that is fitted to these marks would look too good on them.
pub fn trial(examples: &[Example], in_use: Option<&Weights>) -> Result<Trial<Weights>> {
    let rows = Vec::from_iter(examples.iter().map(|it| (it, features(&it.record, &it.signals))));
    Trial::run(&Severity { in_use: in_use.cloned().unwrap_or_default() }, &rows)
}

struct Severity {
    in_use: Weights,
}

impl Learner for Severity {
    type Input = Vec<(Feature, f64)>;
    type Model = Weights;
    const GROUPS: &'static str = "sessions";

    fn rival_name(&self) -> &'static str {
        "in use"
    }

    fn keys(example: &Example) -> Vec<Digest> {
        vec![example.record.session()]
    }

    fn fit(&self, rows: &[&Row<'_, Self::Input>]) -> Weights {
        calibrate::fit(&Vec::from_iter(rows.iter().map(|(example, features)| (features.as_slice(), example.right))))
    }

    fn predict(weights: &Weights, features: &Self::Input) -> f64 {
        weights.severity(features)
    }

    fn rival(&self, features: &Self::Input) -> f64 {
        self.in_use.severity(features)
    }
}
