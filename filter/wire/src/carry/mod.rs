//! Where the provider keeps the history, each reply leaves a summary for the request that continues from it.

mod store;

use std::{borrow::Cow, cell::OnceCell};

use remit_conversation::{Conversation, Detail, Summary};
use remit_json::{Document, Value};

use crate::{Judge, Request, judging::Judging, turns};

/// Keeps summaries for one caller.
pub trait Carrier {
    /// Bytes that tell this caller from every other, so that none continues from another's summary.
    fn owner(&self) -> Vec<u8>;

    /// What a later turn needs of a result, in about `limit` bytes.
    fn essentials(&self, result: &str, limit: usize) -> Option<String>;

    /// As [`Judge::update_notes`], in storage of its own.
    fn update_summaries(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>);
}

/// What a request asks the provider to remember.
#[derive(Default)]
pub(crate) struct Keeping<'a> {
    /// The reply or conversation that it continues.
    pub previous: Option<Cow<'a, str>>,
    /// Whether a later request may continue this one.
    pub may_continue: bool,
}

/// One request's place in a chain.
#[derive(Default)]
pub(crate) struct Link {
    /// The summary of the turns before, which is empty if it is lost.
    pub earlier: Option<Vec<u8>>,
    /// The hash of the chain's first user turn.
    pub first_turn: Option<String>,
    pub is_carried_on: bool,
    summary: OnceCell<Option<(Summary, Option<String>)>>,
}

impl Link {
    /// Fetches the summary now, since a conversation's is replaced as soon as the reply begins.
    pub fn open(keeping: Keeping, judge: &mut dyn Judge) -> Self {
        let mut carrier = judge.carrier();
        let is_carried_on = keeping.may_continue && carrier.is_some();
        let Some(previous) = keeping.previous else { return Self { is_carried_on, ..Self::default() } };
        let (first_turn, earlier) = carrier.as_mut().and_then(|it| store::read(*it, &previous)).unwrap_or_default();
        Self { earlier: Some(earlier), first_turn, is_carried_on, summary: OnceCell::new() }
    }
}

/// Leaves the summary under each id. `reply` holds what the agent said, as the client gets it.
pub(crate) fn leave(ids: &[String], reply: impl FnOnce() -> String, judging: &mut Judging) {
    let request = judging.request;
    let Some(carrier) = judging.judge.carrier().filter(|_| request.is_carried_on() && !ids.is_empty()) else { return };
    let link = request.link.get_or_init(Link::default);
    if let Some((summary, first_turn)) = link.summary.get_or_init(|| summarise(request, carrier)) {
        let summary = summary.with_reply(&reply());
        ids.iter().for_each(|id| store::write(carrier, id, first_turn.as_deref(), &summary));
    }
}

/// As [`leave`], for a whole message or response and the text that was sent in its place, if any.
pub(crate) fn leave_reply(ids: &[String], reply: Value, rewritten: Option<&str>, judging: &mut Judging) {
    let depth = judging.limits.json_depth;
    let said = || {
        let document = rewritten.and_then(|text| Document::parse(text.as_bytes(), depth).ok());
        let reply = document.as_ref().map_or(reply, Document::root);
        turns::narration(reply.field("output").ok().flatten().unwrap_or(reply))
    };
    leave(ids, said, judging);
}

fn summarise(request: &Request, carrier: &dyn Carrier) -> Option<(Summary, Option<String>)> {
    let essentials = |result: &str, limit| carrier.essentials(result, limit);
    let summarise = |conversation: &Conversation| conversation.summary(&essentials);
    let summary = request.conversation(Detail::Everything, summarise);
    let summary = summary.or_else(|| request.opens_conversation.then(|| summarise(&Conversation::default())))?;
    Some((summary, request.first_user_turn()))
}
