//! A conversation, split by who wrote each part.
//!
//! Only the human's words license an action. So [`HumanText`] has no public constructor: it comes only out of
//! [`Conversation::user`], which first takes out whatever a known harness put into the user's turn, or back out of
//! a [`Summary`].

mod harness;
mod split;
mod summary;

use std::borrow::Cow;

use split::{Split, trim};
pub use summary::{SUMMARY_BYTES, Summary};

/// The parts in the order that they were said.
#[derive(Debug, Default)]
pub struct Conversation<'a> {
    parts: Vec<Part<'a>>,
    /// The system prompt is a sub-agent's, so its user is another model.
    is_delegated: bool,
    history: History,
    /// How many of the parts came from a summary.
    resumed: usize,
}

#[derive(Debug)]
pub enum Part<'a> {
    Human(HumanText<'a>),
    /// What the agent said.
    Narration(Cow<'a, str>),
    /// What a model wrote in the user's place: a summary of earlier turns, or a sub-agent's task.
    Brief(Cow<'a, str>),
    /// A call that the agent made earlier. `arguments` is JSON text.
    Call {
        name: Cow<'a, str>,
        arguments: Cow<'a, str>,
    },
    /// Tool results, documents, and what a harness added.
    Environment(Cow<'a, str>),
}

#[derive(Debug)]
pub struct HumanText<'a>(Cow<'a, str>);

/// How much of a conversation is wanted. Tool results are most of one, so they are decoded only on demand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Calls and the environment may be left out.
    Speech,
    Everything,
}

/// Where the turns before this request's are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum History {
    /// The request holds them all.
    #[default]
    Whole,
    /// The provider keeps them, and the parts begin with a summary of them.
    Carried,
    /// The provider keeps them, and there is no summary.
    Lost,
}

impl<'a> Conversation<'a> {
    /// A system prompt grants nothing. It can only show that the user is a model.
    pub fn system(&mut self, text: &str) {
        self.is_delegated |= harness::is_sub_agent(text);
    }

    /// A user's turn of one text block.
    pub fn user(&mut self, text: Cow<'a, str>) {
        self.user_turn([text]);
    }

    /// The text blocks of one user's turn. They go together because a harness may announce content in one block and
    /// give it in the next.
    pub fn user_turn(&mut self, blocks: impl IntoIterator<Item = Cow<'a, str>>) {
        let (mut is_open, mut follows_command) = (false, false);
        for text in blocks {
            if is_open {
                self.environment(text);
                continue;
            }
            let split = Split::of(&text, follows_command);
            (is_open, follows_command) = (split.is_open, split.has_command);
            let (injected, rest) = match &text {
                Cow::Borrowed(text) => pieces(text, &split),
                Cow::Owned(text) => {
                    let (injected, rest) = pieces(text, &split);
                    let own = |piece: Cow<str>| Cow::Owned(piece.into_owned());
                    (injected.into_iter().map(own).collect(), rest.map(own))
                }
            };
            self.parts.extend(injected.into_iter().map(Part::Environment));
            let is_brief = self.is_delegated || split.is_brief;
            self.parts.extend(rest.map(|text| if is_brief { Part::Brief(text) } else { Part::Human(HumanText(text)) }));
        }
    }

    pub fn narration(&mut self, text: Cow<'a, str>) {
        self.parts.push(Part::Narration(text));
    }

    pub fn brief(&mut self, text: Cow<'a, str>) {
        self.parts.push(Part::Brief(text));
    }

    pub fn call(&mut self, name: Cow<'a, str>, arguments: Cow<'a, str>) {
        self.parts.push(Part::Call { name, arguments });
    }

    pub fn environment(&mut self, text: Cow<'a, str>) {
        self.parts.push(Part::Environment(text));
    }

    pub fn set_history(&mut self, history: History) {
        self.history = history;
    }

    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    pub fn history(&self) -> History {
        self.history
    }
}

impl HumanText<'_> {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The injected stretches of a block, and the rest as one text.
fn pieces<'a>(text: &'a str, split: &Split) -> (Vec<Cow<'a, str>>, Option<Cow<'a, str>>) {
    let injected = split.injected.iter().filter_map(|span| text.get(span.clone())).map(Cow::Borrowed).collect();
    let rest = match split.rest(text).as_slice() {
        // A conversation without a human gets ordinary work, which a forgery must not bring about.
        [] => split.is_contested.then_some(Cow::Borrowed("")),
        [only] => Some(Cow::Borrowed(trim(only))),
        several => Some(Cow::Owned(trim(&several.join(" ")).to_owned())),
    };
    (injected, rest)
}
