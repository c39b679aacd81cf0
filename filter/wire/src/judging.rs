//! The one path from a dialect's calls to what becomes of them.

use std::borrow::Cow;

use remit_json::{Document, Value};

use crate::{
    Fault, Judge, Limits, Origin, Refusal, Request, Settings, ToolCall, Verdict,
    arguments::{check_keys, check_object, read_arguments},
    fault::Stop,
};

pub(crate) struct Judging<'a> {
    pub judge: &'a mut dyn Judge,
    pub request: &'a Request,
    pub limits: &'a Limits,
    /// A kill ends a stream, but only turns the calls of a whole reply into text.
    pub streamed: bool,
    refusal: Option<Refusal>,
}

/// A call as a dialect found it.
pub(crate) struct Call<'a> {
    pub id: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub arguments: Arguments<'a>,
}

pub(crate) enum Arguments<'a> {
    /// An object in the reply itself.
    Object(Value<'a>),
    /// JSON text that should hold an object. Empty text stands for no arguments.
    Text(Cow<'a, str>),
    /// JSON text of any kind, such as the string of a tool that takes free text.
    Freeform(Cow<'a, str>),
    Unreadable(Fault),
}

/// One outcome for each call, in order.
pub(crate) struct Rulings(Vec<Outcome>);

pub(crate) enum Outcome {
    Allowed,
    /// The call becomes this assistant text.
    Text(String),
    Swapped(Swap),
}

/// A call to a tool that the request did not declare, which takes the refused call's place and id.
pub(crate) struct Swap {
    pub name: String,
    /// JSON text with the reason alone.
    pub arguments: String,
    reason: String,
}

/// Proof that every held call was allowed. Held bytes leave unchanged only in exchange for it.
pub(crate) struct Cleared(());

impl<'a> Judging<'a> {
    pub fn new(judge: &'a mut dyn Judge, request: &'a Request, settings: &'a Settings, streamed: bool) -> Self {
        Self { judge, request, limits: &settings.limits, streamed, refusal: settings.refusal }
    }

    pub fn rule(&mut self, calls: &[Call]) -> Result<Rulings, Stop> {
        let size = calls.iter().map(|call| call.arguments.size()).sum();
        let verdicts: Vec<_> = calls.iter().map(|call| self.verdict(call, size)).collect();
        let kill = verdicts.iter().find_map(|verdict| match verdict {
            Verdict::Kill(text) => Some(text.clone()),
            _ => None,
        });
        if let Some(text) = kill.clone().filter(|_| self.streamed) {
            return Err(Stop::Refused(text));
        }
        let is_denied = verdicts.iter().any(|verdict| matches!(verdict, Verdict::Deny(_)));
        let swap_name = (is_denied && kill.is_none())
            .then(|| self.request.swap_name.get_or_init(|| self.swap_name()).clone())
            .flatten();
        let outcomes = verdicts.into_iter().map(|verdict| match verdict {
            Verdict::Allow if kill.is_none() => Outcome::Allowed,
            Verdict::Allow => Outcome::Text(WITHHELD.to_owned()),
            Verdict::Deny(reason) | Verdict::Kill(reason) => match swap_name.clone() {
                Some(name) => Outcome::Swapped(Swap {
                    name,
                    arguments: serde_json::json!({"reason": reason}).to_string(),
                    reason,
                }),
                None => Outcome::Text(reason),
            },
        });
        Ok(Rulings(outcomes.collect()))
    }

    /// `size` is that of the arguments of all the calls judged together.
    pub fn verdict(&mut self, call: &Call, size: usize) -> Verdict {
        self.verdict_with_intent(call, size, None)
    }

    pub fn verdict_with_intent(&mut self, call: &Call, size: usize, intent: Option<&str>) -> Verdict {
        self.limits.check_calls(size).and_then(|()| self.read_and_judge(call, intent)).unwrap_or_else(|fault| {
            Verdict::Deny(self.judge.unreadable(call.id.as_deref(), call.name.as_deref(), &fault))
        })
    }

    /// The name for refused calls, if they are to stay calls.
    fn swap_name(&self) -> Option<String> {
        if self.refusal == Some(Refusal::Text) {
            return None;
        }
        self.request.read(|request| {
            if self.refusal.is_none() && !self.request.provider()?.forces_call(request)? {
                return None;
            }
            // Longer than any declared name that begins the same way, so equal to none.
            let lists = request.members().filter(|(key, _)| !matches!(key.as_ref(), "messages" | "input" | "contents"));
            let names = lists.flat_map(|(_, list)| list.descendants()).filter_map(Value::as_escaped);
            let taken = names.filter(|name| name.starts_with(SWAP_NAME) && name.len() < 64).map(str::len).max();
            Some(format!("{SWAP_NAME:_<width$}", width = taken.map_or(0, |length| length + 1)))
        })
    }

    fn read_and_judge(&mut self, call: &Call, intent: Option<&str>) -> Result<Verdict, Fault> {
        let document;
        let arguments = match &call.arguments {
            Arguments::Unreadable(fault) => return Err(fault.clone()),
            Arguments::Object(value) => check_object(*value).map(|()| *value)?,
            Arguments::Text(text) => {
                document = read_arguments(text.as_bytes(), self.limits)?;
                document.root()
            }
            Arguments::Freeform(text) => {
                document = Document::parse(text.as_bytes(), self.limits.json_depth)?;
                check_keys(document.root()).map(|()| document.root())?
            }
        };
        let name = call.name.as_deref().ok_or(Fault::Nameless)?;
        Ok(self
            .judge
            .judge(&ToolCall { id: call.id.as_deref(), name, arguments, origin: Origin::Call, intent }, self.request))
    }
}

pub(crate) const SWAP_NAME: &str = "remit_refused";
pub(crate) const WITHHELD: &str = "[remit] This call was not run, because another call sent with it was stopped.";

impl<'a> Arguments<'a> {
    /// The arguments in a field that may be absent.
    pub fn object(value: Option<Value<'a>>) -> Self {
        value.map_or(Self::Text(Cow::Borrowed("")), Self::Object)
    }

    /// A call with nothing in it, at the point where the model ran out of tokens, never got its arguments.
    pub fn unless_truncated(self, truncated: bool) -> Self {
        let empty = match &self {
            Self::Object(value) => crate::json::is_blank(*value),
            Self::Text(text) => text.trim_ascii().is_empty(),
            // Free text has no closing bracket to show that it is whole.
            Self::Freeform(_) => true,
            Self::Unreadable(_) => false,
        };
        if truncated && empty { Self::Unreadable(Fault::Unfinished) } else { self }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Object(value) => value.raw().len(),
            Self::Text(text) | Self::Freeform(text) => text.len(),
            Self::Unreadable(_) => 0,
        }
    }
}

impl Rulings {
    pub fn cleared(&self) -> Option<Cleared> {
        self.0.iter().all(|outcome| matches!(outcome, Outcome::Allowed)).then_some(Cleared(()))
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Outcome> {
        self.0.iter()
    }
}

impl Outcome {
    pub fn refusal(&self) -> Option<&str> {
        match self {
            Self::Allowed => None,
            Self::Text(reason) | Self::Swapped(Swap { reason, .. }) => Some(reason),
        }
    }

    /// Whether the client still gets a call in this place.
    pub fn is_call(&self) -> bool {
        !matches!(self, Self::Text(_))
    }
}
