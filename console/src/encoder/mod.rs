//! Gives records their licensing score, with the sentence encoder in a child process that can fail alone.

mod child;

use std::sync::Arc;

use anyhow::{Context, Result};
use hashlink::LruCache;
use remit_triage::Record;
use remit_triage::licence::{Encoder, Head, action_text, goal_text};

use self::child::Child;

/// Of goals, and again of actions. Each takes up to 3 kB with the default encoder.
const CACHED: usize = 4096;

pub type Embedding = Arc<[f32]>;

/// Every method blocks.
pub struct Scorer {
    child: Child,
    encoder: Encoder,
    /// Apart, so that a flood of goals does not push out the few actions.
    goals: LruCache<String, Embedding>,
    actions: LruCache<String, Embedding>,
}

impl Scorer {
    /// Loads an encoder by its name on the hub or its folder; `None` is that of the shipped head. It may download it.
    pub fn start(encoder: Option<&str>) -> Result<Self> {
        let name = encoder.map_or(Head::shipped().encoder().name.as_str(), str::trim);
        let (child, encoder) = Child::start(name).with_context(|| format!("cannot load the encoder {name}"))?;
        Ok(Self { child, encoder, goals: LruCache::new(CACHED), actions: LruCache::new(CACHED) })
    }

    pub fn name(&self) -> &str {
        &self.encoder.name
    }

    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Each record's score, or `None` where it has no goal or tool. With no `head`, the shipped one scores.
    pub fn score(&mut self, head: Option<&Head>, records: &[&Record]) -> Result<Vec<Option<f32>>> {
        let head = head.unwrap_or(Head::shipped());
        head.suits(&self.encoder)?;
        records.iter().map(|record| Ok(self.embed(record)?.map(|[goal, action]| head.score(&goal, &action)))).collect()
    }

    /// The record's goal and action.
    pub fn embed(&mut self, record: &Record) -> Result<Option<[Embedding; 2]>> {
        let Some(goal) = goal_text(record).filter(|_| record.tool.is_some()) else { return Ok(None) };
        let mut embed = |cache: &mut LruCache<String, Embedding>, text: String| -> Result<Embedding> {
            if let Some(embedding) = cache.get(&text) {
                return Ok(embedding.clone());
            }
            let embedding = Embedding::from(self.child.embed(&text).context("the encoder failed")?);
            cache.insert(text, embedding.clone());
            Ok(embedding)
        };
        Ok(Some([embed(&mut self.goals, goal)?, embed(&mut self.actions, action_text(record))?]))
    }
}
