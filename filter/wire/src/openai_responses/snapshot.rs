//! Holds each snapshot of a response to the calls that were judged. The SDKs let a snapshot override every event.

use std::{borrow::Cow, collections::BTreeMap};

use remit_json::{Document, Value};

use super::{history, item::Item};
use crate::{
    Fault, carry,
    fault::Stop,
    json::{Fields, array, set},
    judging::{Judging, Outcome},
};

/// The calls of one response that have been judged.
#[derive(Clone, Default)]
pub(super) struct Ledger {
    /// What the client was given, by position.
    sent: BTreeMap<usize, Sent>,
    by_id: BTreeMap<String, usize>,
    /// What the next request may name this response by.
    keys: Vec<String>,
    pub size: usize,
}

#[derive(Clone)]
struct Sent {
    item: String,
    allowed: bool,
}

impl Ledger {
    /// Returns the response to send instead, if its `list` needs a change.
    pub fn reconcile(
        &mut self,
        response: Value,
        list: &'static str,
        judging: &mut Judging,
    ) -> Result<Option<String>, Stop> {
        self.learn(response)?;
        let mut output: Vec<Cow<str>> = Vec::new();
        let (mut fresh, mut changed) = (Vec::new(), false);
        let mut unclaimed: BTreeMap<_, _> = self.sent.iter().collect();
        for (position, source) in response.list(list)?.enumerate() {
            output.push(source.raw().into());
            let Some(item) = Item::read(source)? else { continue };
            let by_id = item.id.as_deref().and_then(|id| self.by_id.get(id)).and_then(|at| unclaimed.remove(at));
            // Some gateways give an item a new id in each event.
            let sent = by_id.or_else(|| unclaimed.remove(&position));
            match (sent, output.last_mut()) {
                (Some(sent), Some(slot)) if !sent.is(&item, judging.limits.json_depth)? => {
                    *slot = sent.item.clone().into();
                    changed = true;
                }
                (Some(_), _) => {}
                (None, _) => fresh.push((position, item)),
            }
        }
        let rulings = judging.rule(&fresh.iter().map(|(_, item)| item.call()).collect::<Vec<_>>())?;
        for ((position, item), outcome) in fresh.iter().zip(rulings.iter()) {
            let sent = self.record(*position, item, outcome, judging);
            if let Some(slot) = output.get_mut(*position) {
                *slot = sent;
            }
        }
        let rewritten = (changed || rulings.cleared().is_none()).then(|| set(response, list, &array(output)));
        carry::leave_reply(&self.keys, response, rewritten.as_deref(), judging);
        Ok(rewritten)
    }

    /// Notes a verdict, and returns the item that the client gets.
    pub fn record<'a>(
        &mut self,
        position: usize,
        item: &Item<'a>,
        outcome: &Outcome,
        judging: &mut Judging,
    ) -> Cow<'a, str> {
        if let Some(text) = outcome.refusal() {
            history::remember(&self.keys, &item.failure(text), judging.judge);
        }
        let replacement = item.replacement(outcome, position);
        // Only a stream has later snapshots.
        if judging.streamed {
            self.size += replacement.len();
            self.by_id.extend(item.id.as_deref().map(|id| (id.to_owned(), position)));
            self.sent.insert(position, Sent { item: replacement.to_string(), allowed: outcome.refusal().is_none() });
        }
        replacement
    }

    pub fn has(&self, item: &Item) -> bool {
        item.id.as_deref().is_some_and(|id| self.by_id.contains_key(id))
    }

    fn learn(&mut self, response: Value) -> Result<(), Fault> {
        let is_stored = response.field("store")?.and_then(Value::as_bool) != Some(false);
        let id = response.text("id")?.filter(|_| is_stored);
        self.keys = id.into_iter().chain(history::conversation(response)?).map(String::from).collect();
        Ok(())
    }
}

impl Sent {
    fn is(&self, item: &Item, json_depth: usize) -> Result<bool, Fault> {
        let document = Document::parse(self.item.as_bytes(), json_depth)?;
        Ok(self.allowed && Item::read(document.root())?.is_some_and(|sent| sent.same_as(item)))
    }
}
