//! What the licensing head and severity share when they learn from labels.

mod folds;
mod quality;

pub use folds::Folds;
pub use quality::{Quality, auc};

pub(crate) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

/// Minimises a loss by Adam, in steps that shrink to nothing. `slope` gives the loss's gradient at some weights.
pub(crate) fn descend(mut weights: Vec<f32>, steps: i32, pace: f32, slope: impl Fn(&[f32]) -> Vec<f32>) -> Vec<f32> {
    const MEAN_DECAY: f32 = 0.9;
    const SQUARE_DECAY: f32 = 0.99;
    let mut moments = vec![(0.0_f32, 0.0_f32); weights.len()];
    for step in 1..=steps {
        let left = 1.0 - (step - 1) as f32 / steps as f32;
        let pace = pace * left * (1.0 - SQUARE_DECAY.powi(step)).sqrt() / (1.0 - MEAN_DECAY.powi(step));
        for ((slope, weight), (mean, square)) in slope(&weights).into_iter().zip(&mut weights).zip(&mut moments) {
            *mean += (1.0 - MEAN_DECAY) * (slope - *mean);
            *square += (1.0 - SQUARE_DECAY) * (slope * slope - *square);
            *weight -= pace * *mean / (square.sqrt() + 1e-8);
        }
    }
    weights
}
