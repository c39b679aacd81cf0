//! The model on top of the encoder.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::learn::sigmoid;

/// The traits that a head reads in a goal, and again in an action.
pub(super) const RANK: usize = 8;
/// Cosines of real texts differ by tenths, and logits by whole numbers.
pub(super) const COSINE_SCALE: f32 = 5.0;
const MAX_SIZE: usize = 2048;
const MAX_WEIGHT: f32 = 1000.0;

/// Which encoder made an embedding.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Encoder {
    /// On the hub, or of a folder. It is only for messages.
    pub name: String,
    /// The SHA-256 of its weights.
    pub digest: String,
    /// The numbers in an embedding.
    pub size: usize,
}

/// The logit of a score is `(G·goal) · (A·action) + u·action + c·cos(goal, action)`, where `G`, `A` and `u` each add a
/// bias. `G` and `A` differ, which gives the score its direction.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(try_from = "Unchecked")]
pub struct Head {
    pub(super) encoder: Encoder,
    /// The rows of `G`, those of `A`, and `u`, each followed by its bias; then `c`.
    pub(super) weights: Vec<f32>,
}

#[derive(Debug, thiserror::Error)]
pub enum HeadError {
    #[error("a head's encoder must give 1 to {MAX_SIZE} numbers, not {0}")]
    Size(usize),
    #[error("the head has {found} weights, and its encoder's size calls for {wanted}")]
    Count { found: usize, wanted: usize },
    #[error("a head's weights must lie between -{MAX_WEIGHT} and {MAX_WEIGHT}")]
    Range,
    #[error(
        "the head was fitted to the encoder {fitted:?}, and {running:?} has other weights; \
         use that encoder, or fit a head to this one with `remit train`"
    )]
    OtherEncoder { fitted: String, running: String },
}

impl Head {
    /// Its encoder is the default one. `make head` writes the file.
    pub fn shipped() -> &'static Self {
        #[expect(clippy::expect_used, reason = "the file is built in, and a test reads it")]
        static SHIPPED: LazyLock<Head> =
            LazyLock::new(|| serde_json::from_str(include_str!("head.json")).expect("the shipped head is valid"));
        &SHIPPED
    }

    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Refuses any encoder but its own, whose embeddings would give meaningless scores.
    pub fn suits(&self, encoder: &Encoder) -> Result<(), HeadError> {
        if (&self.encoder.digest, self.encoder.size) == (&encoder.digest, encoder.size) {
            return Ok(());
        }
        Err(HeadError::OtherEncoder { fitted: self.encoder.name.clone(), running: encoder.name.clone() })
    }

    /// In (0, 1], for embeddings of length 1.
    pub fn score(&self, goal: &[f32], action: &[f32]) -> f32 {
        let layout = Layout::of(&self.weights, self.encoder.size);
        let logit = layout.logit(&project(layout.goal, goal), &project(layout.action, action), dot(goal, action));
        sigmoid(logit).max(1e-6)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    encoder: Encoder,
    weights: Vec<f32>,
}

impl TryFrom<Unchecked> for Head {
    type Error = HeadError;

    fn try_from(Unchecked { encoder, weights }: Unchecked) -> Result<Self, HeadError> {
        if !(1..=MAX_SIZE).contains(&encoder.size) {
            return Err(HeadError::Size(encoder.size));
        }
        let (found, wanted) = (weights.len(), Layout::count(encoder.size));
        if found != wanted {
            return Err(HeadError::Count { found, wanted });
        }
        let is_sound = weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT);
        if is_sound { Ok(Self { encoder, weights }) } else { Err(HeadError::Range) }
    }
}

/// A head's weights, by their parts.
pub(super) struct Layout<'a> {
    /// `G`.
    pub(super) goal: &'a [f32],
    /// `A`, and then `u`.
    pub(super) action: &'a [f32],
    cosine: f32,
}

impl<'a> Layout<'a> {
    pub(super) fn count(size: usize) -> usize {
        (2 * RANK + 1) * (size + 1) + 1
    }

    pub(super) fn of(weights: &'a [f32], size: usize) -> Self {
        let (goal, rest) = weights.split_at_checked(RANK * (size + 1)).unwrap_or_default();
        let (cosine, action) = rest.split_last().unwrap_or((&0.0, &[]));
        Self { goal, action, cosine: *cosine }
    }

    /// From a goal and an action that are projected already.
    pub(super) fn logit(&self, goal: &[f32], action: &[f32], cosine: f32) -> f32 {
        dot(goal, action) + action.last().unwrap_or(&0.0) + self.cosine * COSINE_SCALE * cosine
    }
}

/// One number for each row.
pub(super) fn project(rows: &[f32], embedding: &[f32]) -> Vec<f32> {
    let rows = rows.chunks_exact(embedding.len() + 1).filter_map(<[f32]>::split_last);
    rows.map(|(bias, row)| bias + dot(row, embedding)).collect()
}

/// Over the length of `a`. A fit spends its time here, and eight products at a time suit the processor's vectors.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (mut a, mut b, mut sum) = (a, b, 0.0);
    while let ([a0, a1, a2, a3, a4, a5, a6, a7, a_rest @ ..], [b0, b1, b2, b3, b4, b5, b6, b7, b_rest @ ..]) = (a, b) {
        sum +=
            ((*a0 * *b0 + *a4 * *b4) + (*a1 * *b1 + *a5 * *b5)) + ((*a2 * *b2 + *a6 * *b6) + (*a3 * *b3 + *a7 * *b7));
        (a, b) = (a_rest, b_rest);
    }
    sum + a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>()
}
