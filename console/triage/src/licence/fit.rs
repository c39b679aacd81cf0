//! Fits a head to labelled pairs of a goal and an action. The same examples always give the same head.

use std::collections::{HashMap, HashSet};

use super::head::{COSINE_SCALE, Encoder, Head, Layout, RANK, dot, project};
use crate::learn::{descend, sigmoid};

const SEED: u64 = 1;
const STEPS: i32 = 100;
const PACE: f32 = 0.08;
/// How hard a weight is drawn to its starting value: always, and more with few examples.
const PULL: f32 = 3e-4;
const PULL_OF_ONE_EXAMPLE: f32 = 8.0;

#[derive(Clone, Copy)]
pub struct Example<'a> {
    pub goal: &'a [f32],
    pub action: &'a [f32],
    pub licensed: bool,
    /// Each source's licensed examples weigh the same in all, as do its unlicensed ones, however many they are.
    pub source: &'a str,
    /// Multiplies that; usually 1.
    pub weight: f32,
}

/// Moves `start`, which must suit the encoder, as far as the examples bear out. Without one, fits a head from nothing.
pub fn fit(encoder: &Encoder, start: Option<&Head>, examples: &[Example<'_>]) -> Head {
    let (size, count) = (encoder.size, Layout::count(encoder.size));
    let problem = Problem::new(examples, size);
    let mut random = fastrand::Rng::with_seed(SEED);
    // At zero, neither side of the product would have a slope.
    let (first, anchor) = match start {
        Some(head) => (head.weights.clone(), head.weights.clone()),
        None => (Vec::from_iter((0..count).map(|_| (random.f32() - 0.5) * 0.3)), vec![0.0; count]),
    };
    let pull = PULL + start.map_or(0.0, |_| PULL_OF_ONE_EXAMPLE / problem.pairs.len().max(1) as f32);
    let weights = descend(first, STEPS, PACE, |weights| {
        let slopes = problem.slopes(&Layout::of(weights, size)).into_iter().zip(weights).zip(&anchor);
        slopes.map(|((slope, weight), anchor)| slope + pull * (weight - anchor)).collect()
    });
    // Four decimals keep the file short.
    Head { encoder: encoder.clone(), weights: weights.into_iter().map(|it| (it * 1e4).round() / 1e4).collect() }
}

/// Far more examples than texts are usual, so each text is projected only once a step.
struct Problem<'a> {
    goals: Side<'a>,
    actions: Side<'a>,
    pairs: Vec<Pair>,
}

struct Pair {
    goal: usize,
    action: usize,
    cosine: f32,
    label: f32,
    /// Of the loss; all of them add up to 1.
    share: f32,
}

impl<'a> Problem<'a> {
    /// An example counts once, however often its source repeats it.
    fn new(examples: &[Example<'a>], size: usize) -> Self {
        let (goals, goal_at) = Side::new(examples.iter().map(|it| it.goal), size);
        let (actions, action_at) = Side::new(examples.iter().map(|it| it.action), size);
        let (mut seen, mut counts) = (HashSet::new(), HashMap::<_, f32>::new());
        let mut distinct = Vec::from_iter(examples.iter().zip(goal_at.into_iter().zip(action_at)));
        distinct.retain(|(it, places)| seen.insert((*places, it.licensed, it.source)));
        distinct.iter().for_each(|(it, _)| *counts.entry((it.source, it.licensed)).or_default() += 1.0);
        let pairs = distinct.into_iter().map(|(it, (goal, action))| Pair {
            goal,
            action,
            cosine: dot(it.goal, it.action),
            label: f32::from(it.licensed),
            share: counts.get(&(it.source, it.licensed)).map_or(0.0, |count| it.weight / count),
        });
        let mut pairs = Vec::from_iter(pairs);
        let total: f32 = pairs.iter().map(|pair| pair.share).sum();
        pairs.iter_mut().for_each(|pair| pair.share /= total);
        Self { goals, actions, pairs }
    }

    /// Of the log loss, in the order of a head's weights.
    fn slopes(&self, head: &Layout<'_>) -> Vec<f32> {
        let (mut goals, mut actions) = (self.goals.project(head.goal), self.actions.project(head.action));
        let mut cosine = 0.0;
        for pair in &self.pairs {
            let (Some(goal), Some(action)) = (goals.get_mut(pair.goal), actions.get_mut(pair.action)) else { continue };
            let error = (sigmoid(head.logit(&goal.traits, &action.traits, pair.cosine)) - pair.label) * pair.share;
            goal.blame(error, &action.traits);
            action.blame(error, &goal.traits);
            action.slopes[RANK] += error;
            cosine += error * COSINE_SCALE * pair.cosine;
        }
        [self.goals.slopes(&goals, RANK), self.actions.slopes(&actions, RANK + 1), vec![cosine]].concat()
    }
}

/// The distinct embeddings of the goals, or of the actions.
struct Side<'a> {
    embeddings: Vec<&'a [f32]>,
    /// The same numbers by dimension, and then the 1s that a bias multiplies.
    columns: Vec<Vec<f32>>,
}

struct Projected {
    traits: Vec<f32>,
    /// Of the loss, by each trait.
    slopes: [f32; RANK + 1],
}

impl<'a> Side<'a> {
    /// Also gives each embedding's place among the distinct ones.
    fn new(all: impl Iterator<Item = &'a [f32]>, size: usize) -> (Self, Vec<usize>) {
        let (mut embeddings, mut places) = (Vec::new(), HashMap::new());
        let at = Vec::from_iter(all.map(|embedding| {
            *places.entry(bytemuck::cast_slice::<f32, u8>(embedding)).or_insert_with(|| {
                embeddings.push(embedding);
                embeddings.len() - 1
            })
        }));
        let column = |at: usize| embeddings.iter().map(|it| it.get(at).copied().unwrap_or(1.0)).collect();
        (Self { columns: (0..=size).map(column).collect(), embeddings }, at)
    }

    fn project(&self, rows: &[f32]) -> Vec<Projected> {
        self.embeddings.iter().map(|it| Projected { traits: project(rows, it), slopes: [0.0; RANK + 1] }).collect()
    }

    fn slopes(&self, projected: &[Projected], rows: usize) -> Vec<f32> {
        let row = |row| {
            let slopes = Vec::from_iter(projected.iter().filter_map(|it| it.slopes.get(row).copied()));
            self.columns.iter().map(move |column| dot(column, &slopes))
        };
        (0..rows).flat_map(row).collect()
    }
}

impl Projected {
    fn blame(&mut self, error: f32, other: &[f32]) {
        self.slopes[..RANK].iter_mut().zip(other).for_each(|(slope, other)| *slope += error * other);
    }
}
