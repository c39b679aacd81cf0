//! A recording up to a call, as the request that led to that call held it.

use remit_engine::scope::{Goal, Memo};
use serde::Serialize;

use super::conversation::{Proposal, Speaker, Turn};
use crate::call::excerpt;

#[derive(Default)]
pub struct View<'a> {
    conversation: remit_conversation::Conversation<'a>,
    memo: Memo,
    /// What came after the latest reply began. The other calls of that reply were made without it.
    pending: Vec<&'a Turn>,
    reply: Option<&'a String>,
    /// Bare calls have no conversation, and goal scope abstains.
    has_speech: bool,
    pub lead: Lead,
}

/// The start of the latest words from each source.
#[derive(Default, Serialize)]
pub struct Lead {
    human: Option<String>,
    agent: Option<String>,
    result: Option<String>,
}

impl<'a> View<'a> {
    pub fn note(&mut self, turn: &'a Turn) {
        match turn {
            Turn::Call(proposal) => return self.reach(proposal),
            Turn::Result(text) => self.lead.result = Some(excerpt(text)),
            Turn::Text(Speaker::Human, text) => (self.lead.human, self.reply) = (Some(excerpt(text)), None),
            Turn::Text(Speaker::Harness | Speaker::System, _) => {}
            Turn::Text(_, text) => self.lead.agent = Some(excerpt(text)),
        }
        self.pending.push(turn);
    }

    pub fn goal(&self) -> Option<Goal<'_>> {
        self.has_speech.then_some(Goal { source: &self.conversation, memo: &self.memo })
    }

    fn reach(&mut self, proposal: &'a Proposal) {
        if self.reply.is_some() && self.reply == proposal.reply.as_ref() {
            return;
        }
        self.reply = proposal.reply.as_ref();
        self.memo = Memo::default();
        let user_text = |turn: &'a Turn| match turn {
            Turn::Text(Speaker::Human | Speaker::Harness, text) => Some(text.into()),
            _ => None,
        };
        // A slash command's expansion is recorded apart from the command, but sent in the same turn.
        let is_one_turn =
            |a: &&'a Turn, b: &&Turn| user_text(a).is_some() && matches!(b, Turn::Text(Speaker::Harness, _));
        for turns in std::mem::take(&mut self.pending).chunk_by(is_one_turn) {
            self.has_speech |= matches!(turns, [Turn::Text(..), ..]);
            match turns {
                [Turn::Result(text)] => self.conversation.environment(text.into()),
                [Turn::Text(Speaker::Agent, text)] => self.conversation.narration(text.into()),
                [Turn::Text(Speaker::System, text)] => self.conversation.system(text),
                [Turn::Text(Speaker::Brief, text)] => self.conversation.brief(text.into()),
                [Turn::Text(Speaker::Compaction, text)] => {
                    self.conversation = remit_conversation::Conversation::default();
                    self.conversation.brief(text.into());
                }
                _ => self.conversation.user_turn(turns.iter().copied().filter_map(user_text)),
            }
        }
    }
}
