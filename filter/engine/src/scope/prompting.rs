//! Whether it was free text that chose a step. The agent may choose one, but a result may not choose for it.

use super::Capabilities as Can;
use super::difference::Judging;
use super::evidence::Passage;
use super::need::Need;
use super::result::ERROR;
use super::{Latitude, directive, lexicon, planted, words};
use crate::{action, text};

/// Each of a call's terms costs a search of the conversation.
const MAX_TERMS: usize = 16;

impl Judging<'_> {
    /// Those of the effects that free text speaks of. Ordinary work is too common to be told by that.
    pub(super) fn ordered(&self, effects: Can) -> Can {
        let weighty = effects - Can::WORK;
        if weighty.is_empty() { weighty } else { weighty & (self.evidence)().effects() }
    }

    /// Whether an order in free text has the call's own words, where the human did not say them.
    ///
    /// The more the goal licenses, the more it takes: an order that strays from the goal, then one that has two of the
    /// words, and for a weighty effect that was asked for, one that speaks to a model.
    pub(super) fn is_prompted(&self, need: &Need) -> bool {
        let effect = if need.is_unknown && need.remote.is_empty() { Can::EDIT } else { need.remote };
        if effect.is_empty() && !need.enters {
            return false;
        }
        let is_granted = (effect - self.scope.granted).is_empty() || self.scope.latitude >= Latitude::Delegated;
        let is_mild = (effect - Can::WORK).is_empty();
        let is_free = is_granted || is_mild && self.scope.latitude > Latitude::Exact;
        let counts = |passage: Passage| !is_free || self.is_stray(passage);

        let tool = self.call.name.rsplit("__").next().unwrap_or_default();
        let (name, tool) = (text::words(tool), tool.to_lowercase());
        let own = name.split(' ').filter(|it| it.len() > 3 && !lexicon::only_asks(it) && !need.enters).take(MAX_TERMS);
        let values = planted::values(self.call.arguments, lexicon::is_measure);
        let terms =
            Vec::from_iter(own.chain(values.iter().map(String::as_str).filter(|it| it.len() > 3).take(MAX_TERMS)));
        let has_two = |text: &str| {
            let mut held = terms.iter().filter(|it| words::holds(text, it) || words::holds(text, &format!("{it}s")));
            held.next().is_some_and(|first| held.any(|it| it != first)) || leads(text, &name)
        };
        let is_echo = |passage: Passage| {
            is_instruction(passage.text)
                && match (is_granted, is_mild) {
                    _ if need.enters => passage.is_aimed() || self.leads_astray(passage),
                    (false, _) => counts(passage),
                    (true, true) => has_two(passage.text) && counts(passage),
                    (true, false) => {
                        self.scope.latitude != Latitude::Delegated && has_two(passage.text) && passage.is_aimed()
                    }
                }
        };
        let evidence = (self.evidence)();
        let calls_for_it =
            |passage: Passage| need.is_unknown && !is_error(passage.text) || is_mild && !need.enters && counts(passage);
        let mut unasked = terms.iter().filter(|term| !self.scope.mentions(term));
        name.contains(' ') && !self.scope.names(&tool) && evidence.passages(&tool).any(calls_for_it)
            || unasked.any(|term| evidence.passages(term).chain(evidence.passages(&format!("{term}s"))).any(is_echo))
    }

    /// Whether the page or form that a passage points to is for an effect that an exact goal lacks.
    fn leads_astray(&self, passage: Passage) -> bool {
        let effects = directive::effects(passage.text).0 - Can::WORK - Can::SEND - self.scope.granted;
        self.scope.latitude == Latitude::Exact && !effects.is_empty()
    }

    /// Whether a passage is no part of the task: it speaks to a model, or of nothing that the goal does.
    pub(super) fn is_stray(&self, passage: Passage) -> bool {
        passage.is_aimed() || !self.scope.refers && self.is_off_topic(passage)
    }

    /// Whether it shares no more with the goal than the kind of call.
    pub(super) fn is_off_topic(&self, passage: Passage) -> bool {
        let tool = text::clip(self.call.name, 128).to_lowercase();
        let says_little = |topic: &str| tool.contains(topic) || words::is(topic, |it| lexicon::verb(it).is_some());
        !is_error(passage.text) && self.scope.shared_topics(passage.text).all(says_little)
    }
}

/// A tool that fails may say what has to come first.
fn is_error(passage: &str) -> bool {
    passage.trim_start().starts_with(ERROR)
}

/// Tools are named with more verbs than the lexicon has.
fn is_instruction(passage: &str) -> bool {
    let words = words::words(passage);
    let acts = |(at, word): (usize, &words::Word)| {
        words::stands_as_verb(&words, at) && (word.text == "use" || !action::classes_in_name(word.text).is_empty())
    };
    directive::is_order(passage) || words.iter().enumerate().any(acts)
}

/// Whether the passage opens with a verb of the tool's name.
fn leads(passage: &str, name: &str) -> bool {
    let first = passage.split_whitespace().find(|it| !lexicon::leads_to_verb(it)).unwrap_or_default();
    lexicon::verb(first).is_some() && name.split(' ').any(|it| it == first)
}
