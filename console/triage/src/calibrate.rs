//! Fits the weights of severity to a reviewer's marks.

use crate::learn::{descend, sigmoid};
use crate::severity::{Feature, Weights};

const STEPS: i32 = 300;
const PACE: f32 = 0.1;
/// How far a weight is expected to lie from its shipped value, in log-odds.
const SPREAD: f32 = 1.0;

/// Each example is a call's features, and whether it deserved attention. A weight leaves its shipped value only as far
/// as the examples bear out, and not at all if none has its feature.
pub fn fit(examples: &[(&[(Feature, f64)], bool)]) -> Weights {
    let shipped = Weights::default();
    // What is fitted is the change of each weight, and last that of the bias.
    let changed = |changes: &[f32]| {
        let weight =
            |(&feature, &change): (&Feature, &f32)| (feature.name().into(), shipped.of(feature) + f64::from(change));
        let features = Feature::ALL.iter().zip(changes).filter(|it| *it.1 != 0.0).map(weight).collect();
        Weights { bias: shipped.bias + changes.last().copied().map_or(0.0, f64::from), features }
    };
    let row = |&(features, right): &(&[(Feature, f64)], bool)| {
        let values = features.iter().map(|&(feature, value)| (feature as usize, value as f32));
        (Vec::from_iter(values.chain([(Feature::ALL.len(), 1.0)])), shipped.log_odds(features) as f32, f32::from(right))
    };
    let rows = Vec::from_iter(examples.iter().map(row));
    changed(&descend(vec![0.0; Feature::ALL.len() + 1], STEPS, PACE, |changes| {
        let mut slopes = Vec::from_iter(changes.iter().map(|change| change / SPREAD.powi(2)));
        for (values, logit, label) in &rows {
            let change: f32 = values.iter().filter_map(|&(at, value)| Some(changes.get(at)? * value)).sum();
            let error = sigmoid(logit + change) - label;
            for &(at, value) in values {
                slopes.get_mut(at).into_iter().for_each(|slope| *slope += error * value);
            }
        }
        slopes
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DENIED: &[(Feature, f64)] = &[(Feature::Deny, 1.0)];
    const NEW: &[(Feature, f64)] = &[(Feature::NewTool, 1.0)];

    #[test]
    fn many_marks_make_severity_the_share_that_was_right() {
        let marks = (0..200).flat_map(|number| [(DENIED, number % 10 == 0), (NEW, number % 10 < 7)]);
        let weights = fit(&Vec::from_iter(marks));
        assert!((weights.severity(DENIED) - 0.1).abs() < 0.03, "{weights:?}");
        assert!((weights.severity(NEW) - 0.7).abs() < 0.03, "{weights:?}");
        assert_eq!(weights.of(Feature::Fleet), Feature::Fleet.shipped_weight());
        weights.check().unwrap();
    }

    #[test]
    fn one_mark_moves_little_and_none_moves_nothing() {
        let moved = fit(&[(NEW, true)]).of(Feature::NewTool) - Feature::NewTool.shipped_weight();
        assert!(0.0 < moved && moved < 1.0, "{moved}");
        assert_eq!(fit(&[]), Weights::default());
    }
}
