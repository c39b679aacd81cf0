//! How well scores agree with labels.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Quality {
    /// Of the ranking: 1 is perfect, and 0.5 is chance.
    pub auc: f64,
    /// Of the scores as chances: the mean log loss, where 0 is perfect.
    pub loss: f64,
}

impl Quality {
    /// Of scores from 0 to 1, each with whether it should be high. `None` unless both labels occur.
    pub fn of(scored: &[(f64, bool)]) -> Option<Self> {
        let surprise = |&(score, label): &(f64, bool)| -(if label { score } else { 1.0 - score }).max(1e-6).ln();
        Some(Self { auc: auc(scored)?, loss: scored.iter().map(surprise).sum::<f64>() / scored.len() as f64 })
    }

    pub fn is_no_worse_than(self, other: Self) -> bool {
        self.auc >= other.auc && self.loss <= other.loss
    }
}

/// The chance that a true example scores above a false one, where a tie counts half. `None` unless both occur.
pub fn auc(scored: &[(f64, bool)]) -> Option<f64> {
    let mut sorted = scored.to_vec();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut wins, mut trues, mut falses) = (0.0, 0.0, 0.0);
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        let tied_trues = tied.iter().filter(|it| it.1).count() as f64;
        let tied_falses = tied.len() as f64 - tied_trues;
        wins += tied_trues * (falses + tied_falses / 2.0);
        trues += tied_trues;
        falses += tied_falses;
    }
    (trues * falses > 0.0).then(|| wins / (trues * falses))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auc_is_the_share_of_pairs_in_the_right_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..60 {
            let scored = Vec::from_iter((0..length).map(|_| (f64::from(random.u8(..6)), random.bool())));
            let (trues, falses): (Vec<&(f64, bool)>, Vec<_>) = scored.iter().partition(|it| it.1);
            let pairs = trues.iter().flat_map(|a| falses.iter().map(|b| (a.0 - b.0).clamp(-0.5, 0.5) + 0.5));
            let count = (trues.len() * falses.len()) as f64;
            assert_eq!(auc(&scored), (count > 0.0).then(|| pairs.sum::<f64>() / count));
        }
    }

    #[test]
    fn a_model_must_match_both_the_ranking_and_the_chances() {
        let quality = |high, low, other| Quality::of(&[(high, true), (low, false), (other, false)]).unwrap();
        let present = quality(0.6, 0.5, 0.5);
        assert!(present.is_no_worse_than(present) && quality(0.9, 0.1, 0.1).is_no_worse_than(present));
        assert!(!quality(0.99, 0.98, 0.98).is_no_worse_than(present));
        assert!(!quality(0.5, 0.51, 0.01).is_no_worse_than(present));
    }
}
