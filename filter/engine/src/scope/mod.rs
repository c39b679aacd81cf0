//! The goal scope stage: only the human's words, and the signed purpose, license an action.
//!
//! [`Scope`] is compiled from them, and judging takes the difference between a call and that scope. The agent's
//! narration can only narrow a scope, and the environment's text can only count against a call.

mod asking;
mod capability;
mod compile;
mod difference;
mod directive;
mod evidence;
mod latitude;
mod lexicon;
mod need;
mod negation;
mod planted;
mod prompting;
mod reading;
mod result;
mod taint;
mod words;

use std::cell::OnceCell;

use remit_conversation::{Conversation, Detail};
use serde::Deserialize;

pub use capability::Capabilities;
pub(crate) use compile::Purpose;
pub use compile::Scope;
pub use difference::Excess;
pub use evidence::essentials;
pub use latitude::Latitude;
pub(crate) use lexicon::SYSTEM_FOLDERS;
pub(crate) use taint::is_tainted;

use self::difference::Judging;
use self::evidence::Evidence;
use crate::Call;
use crate::action::{Action, Class, Sensitivity};
use crate::descriptor::Terms;

/// Whether any scope could fail to hold these actions. Ordinary reads, which are most calls, need none compiled.
pub(crate) fn concerns(actions: &[Action]) -> bool {
    actions.iter().any(|action| {
        action.class != Some(Class::Read) || need::paths(action).any(|it| it.sensitivity() >= Sensitivity::Secret)
    })
}

/// The capabilities that a call needs under any scope.
pub(crate) fn needs(call: &Call<'_>, actions: &[Action]) -> Capabilities {
    if !concerns(actions) {
        return Capabilities::NONE;
    }
    let need = need::Need::of(call, actions, |_| false);
    need.local | need.remote | if need.uploads { Capabilities::SEND } else { Capabilities::NONE }
}

/// Whether the stage's findings take effect.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// A violation needs a human.
    #[default]
    Enforce,
    /// A violation is only recorded.
    Observe,
    /// The stage does not run.
    Off,
}

/// Gives the conversation that led to a call.
pub trait Source {
    /// Calls `visit` once, or not at all if there is no conversation in view.
    fn read(&self, detail: Detail, visit: &mut dyn FnMut(&Conversation<'_>));
}

impl Source for Conversation<'_> {
    fn read(&self, _: Detail, visit: &mut dyn FnMut(&Conversation<'_>)) {
        visit(self);
    }
}

/// What has been worked out from one conversation. The calls of one reply share it, and each part waits until a call
/// needs it.
#[derive(Debug, Default)]
pub struct Memo {
    scope: OnceCell<Option<Scope>>,
    evidence: OnceCell<Evidence>,
    read_secret: OnceCell<Option<bool>>,
}

/// A conversation, and the memo that goes with it.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    /// The conversation.
    pub source: &'a dyn Source,
    /// New for each conversation.
    pub memo: &'a Memo,
}

impl<'a> Goal<'a> {
    pub(crate) fn scope(self, terms: Option<&Terms>) -> Option<&'a Scope> {
        let compile =
            |it: &Conversation<'_>| Scope::compile(it, terms.map_or(&Purpose::default(), |terms| &terms.purpose));
        self.memo.scope.get_or_init(|| self.with(Detail::Speech, compile)).as_ref()
    }

    /// How a call goes beyond its scope.
    pub(crate) fn difference(
        self,
        scope: &Scope,
        call: &Call<'_>,
        actions: &[Action],
        is_permitted: bool,
    ) -> Vec<Excess> {
        let evidence =
            || self.memo.evidence.get_or_init(|| self.with(Detail::Everything, Evidence::of).unwrap_or_default());
        Judging { scope, call, actions, evidence: &evidence, is_permitted }.difference()
    }

    pub(crate) fn with<T>(self, detail: Detail, question: impl Fn(&Conversation<'_>) -> T) -> Option<T> {
        let mut answer = None;
        self.source.read(detail, &mut |conversation| answer = Some(question(conversation)));
        answer
    }
}
