//! What a record says of a call for triage: its shape, and keyed hashes in place of its values. No stage reads it.

mod shape;

use std::hash::Hasher;
use std::sync::atomic::{AtomicU64, Ordering};

use remit_conversation::{Conversation, Detail, Part};
use sha2::{Digest, Sha256};
use siphasher::sip::SipHasher13;

use crate::action::{self, Action, Class, Marks, Resource};
use crate::scope::{self, Capabilities};
use crate::{Call, Facts, approval, text};

const MAX_TOUCHES: usize = 16;
const MAX_PROGRAMS: usize = 8;
const MAX_GOAL_BYTES: usize = 1024;

/// Describes calls.
#[derive(Debug, Default)]
pub struct Tracer {
    /// Whether a trace holds the human's words.
    with_goal: bool,
    key: Option<SipHasher13>,
    next_id: Option<(u64, AtomicU64)>,
}

/// One call, without its values.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub(crate) id: Option<u128>,
    pub(crate) session: Option<u64>,
    /// Of the arguments alone, since a harness renames a server's tools for the model.
    pub(crate) call: Option<u64>,
    pub(crate) needs: Capabilities,
    pub(crate) programs: Vec<&'static str>,
    pub(crate) marks: Marks,
    /// It is a harness's wrapper around a call to another tool.
    pub(crate) is_forwarded: bool,
    pub(crate) touches: Vec<Touch>,
    pub(crate) goal: Option<String>,
}

/// One thing that is done to one resource.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Touch {
    pub(crate) class: Option<Class>,
    pub(crate) shape: String,
    pub(crate) hash: Option<u64>,
}

impl Tracer {
    /// One that gives shapes alone until it is started.
    pub fn new(with_goal: bool) -> Self {
        Self { with_goal, ..Self::default() }
    }

    /// Turns on hashes, which agree wherever `secret` does, and ids, which differ wherever `random` does.
    pub fn start(&mut self, secret: Option<&str>, random: Option<&str>) {
        let derive = |text: &str| -> [u8; 16] {
            let digest = Sha256::new().chain_update("remit trace\0").chain_update(text).finalize();
            digest.first_chunk().copied().unwrap_or_default()
        };
        self.key = secret.map(|secret| SipHasher13::new_with_key(&derive(secret)));
        self.next_id = random.map(|random| (u128::from_le_bytes(derive(random)) as u64, AtomicU64::new(0)));
    }

    /// For input that could not be read. Its session is unknown, as its conversation is.
    pub(crate) fn blank(&self) -> Trace {
        let id = |(prefix, count): &(u64, AtomicU64)| {
            u128::from(*prefix) << 64 | u128::from(count.fetch_add(1, Ordering::Relaxed))
        };
        Trace { id: self.next_id.as_ref().map(id), ..Trace::default() }
    }

    pub(crate) fn trace(&self, call: &Call<'_>, actions: &[Action], facts: &Facts<'_>) -> Trace {
        let arguments = |call: &Call<'_>| self.hash(|hash| approval::spell(call.arguments, &mut |it| hash.write(it)));
        let carried = action::forwarded::with_inner(call, arguments);
        let mut programs = Vec::new();
        for program in actions.iter().filter_map(|action| action::known_program(action.command.first()?)) {
            if programs.len() < MAX_PROGRAMS && !programs.contains(&program) {
                programs.push(program);
            }
        }
        Trace {
            session: self.hash(|hash| hash.write((facts.session)().as_bytes())),
            call: carried.unwrap_or_else(|| arguments(call)),
            needs: scope::needs(call, actions),
            programs,
            marks: actions.iter().fold(Marks::NONE, |marks, action| marks | action.marks),
            is_forwarded: carried.is_some(),
            touches: self.touches(actions),
            goal: facts.goal.filter(|_| self.with_goal).and_then(|it| it.with(Detail::Speech, latest_words)).flatten(),
            ..self.blank()
        }
    }

    /// Secrets come first and ordinary paths last, so that a long list of files hides nothing.
    fn touches(&self, actions: &[Action]) -> Vec<Touch> {
        let all = actions.iter().flat_map(|action| action.resources.iter().map(move |resource| (action, resource)));
        let mut all: Vec<_> = all.filter(|it| !matches!(it.1, Resource::Endpoint(..))).collect();
        let mut touches = Vec::new();
        if all.len() > MAX_TOUCHES {
            all.sort_by_cached_key(|(action, resource)| shape::rank(action, resource));
        }
        for same in all.chunk_by(|a, b| a.0.class == b.0.class && a.1 == b.1) {
            let Some(&(action, resource)) = same.first().filter(|_| touches.len() < MAX_TOUCHES) else { break };
            let hash = self.hash(|hash| shape::name(resource).iter().for_each(|part| hash.write(part.as_bytes())));
            let touch = Touch { class: action.class, shape: shape::words(action, resource), hash };
            if !touches.contains(&touch) {
                touches.push(touch);
            }
        }
        touches
    }

    fn hash(&self, write: impl FnOnce(&mut SipHasher13)) -> Option<u64> {
        let mut hash = self.key?;
        write(&mut hash);
        Some(hash.finish())
    }
}

/// The human's last turn, after as many of the earlier ones as fit: "yes, go on" says little by itself.
fn latest_words(conversation: &Conversation<'_>) -> Option<String> {
    let mut turns = conversation.parts().iter().rev().filter_map(|part| match part {
        Part::Human(words) => Some(words.as_str()).filter(|words| !words.is_empty()),
        _ => None,
    });
    let mut goal = text::clip(turns.next()?, MAX_GOAL_BYTES).to_owned();
    for turn in turns {
        let kept = text::clip(turn, MAX_GOAL_BYTES.saturating_sub(goal.len() + 1));
        if !kept.is_empty() {
            goal = format!("{kept}\n{goal}");
        }
        if kept.len() < turn.len() {
            break;
        }
    }
    Some(goal)
}
