//! One item of `tool_calls`, or a legacy `function_call`: a whole call, or a piece of one.

use std::borrow::Cow;

use remit_json::{Kind, Value};

use crate::{
    Fault,
    json::{Fields, edit, is_blank, quote},
    judging::{Arguments, Call, Outcome},
};

/// Where Gemini puts the thought signature that it wants back on the first call of a turn.
pub(super) const SIGNATURE: &str = "extra_content";

pub(crate) struct Entry<'a> {
    pub source: Value<'a>,
    pub form: Form,
    pub index: Option<u64>,
    pub id: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub arguments: Option<Value<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Function,
    /// A tool that takes free text.
    Custom,
    Legacy,
}

impl<'a> Entry<'a> {
    /// The entries of a message or a delta.
    pub fn all(holder: Option<Value<'a>>) -> Result<Vec<Self>, Fault> {
        let Some(holder) = holder else { return Ok(Vec::new()) };
        let legacy = holder.object("function_call")?.map(|call| Self::new(call, Form::Legacy, Some(call)));
        // Some gateways fill every reply with an empty `function_call`.
        let legacy = legacy.transpose()?.filter(|entry| entry.name.is_some() || entry.arguments.is_some());
        holder.list("tool_calls")?.map(Self::read).chain(legacy.map(Ok)).collect()
    }

    fn read(source: Value<'a>) -> Result<Self, Fault> {
        let says_something = |body: &Value| body.members().any(|(_, value)| !is_blank(value));
        let function = source.object("function")?.filter(says_something);
        let custom = source.object("custom")?.filter(says_something);
        match (source.text("type")?.as_deref(), function, custom) {
            (Some("custom"), None, _) | (None, None, Some(_)) => Self::new(source, Form::Custom, custom),
            (Some("custom"), Some(_), _) | (None, Some(_), Some(_)) => {
                Err(Fault::Unclear("a call is both a function and a custom tool"))
            }
            _ => Self::new(source, Form::Function, function),
        }
    }

    fn new(source: Value<'a>, form: Form, body: Option<Value<'a>>) -> Result<Self, Fault> {
        let (name, arguments) = match body {
            Some(body) => (body.text("name")?, body.field(form.arguments_field())?),
            None => (None, None),
        };
        let arguments = arguments.filter(|arguments| arguments.as_escaped() != Some(""));
        let index = source.field("index")?.and_then(Value::as_u64);
        Ok(Self { source, form, index, id: source.text("id")?, name, arguments })
    }

    /// The entry that the client gets, with the signature of a refused call before it, if it has none of its own.
    pub fn rewritten(&self, outcome: &Outcome, signature: Option<Value>) -> Cow<'a, str> {
        let mut changes = Vec::from_iter(
            signature
                .filter(|_| self.signature().is_none())
                .map(|signature| (SIGNATURE, Some(signature.raw().to_owned()))),
        );
        if let Outcome::Swapped(swap) = outcome {
            // Ollama's arguments are an object, and everyone else's a string.
            let is_object = self.arguments.is_some_and(|arguments| arguments.kind() == Kind::Object);
            let arguments = if is_object { swap.arguments.clone() } else { quote(&swap.arguments) };
            let body = format!(r#"{{"name":{},"arguments":{arguments}}}"#, quote(&swap.name));
            if self.form == Form::Legacy {
                return body.into();
            }
            changes.extend([("type", Some(quote("function"))), ("function", Some(body)), ("custom", None)]);
        }
        edit(self.source, &changes).map_or(self.source.raw().into(), Cow::Owned)
    }

    pub fn signature(&self) -> Option<Value<'a>> {
        self.source.field(SIGNATURE).ok()?
    }

    /// The entry as a whole call. `truncated` if the model ran out of tokens in it.
    pub fn call(&self, truncated: bool) -> Call<'a> {
        let arguments = match (self.form, self.arguments) {
            (Form::Custom, input) => Arguments::Freeform(input.map_or("\"\"", Value::raw).into()),
            (_, Some(text)) if text.kind() == Kind::String => Arguments::Text(text.as_str().unwrap_or_default()),
            (_, object) => Arguments::object(object),
        };
        Call { id: self.id.clone(), name: self.name.clone(), arguments: arguments.unless_truncated(truncated) }
    }
}

impl Form {
    pub fn arguments_field(self) -> &'static str {
        if self == Self::Custom { "input" } else { "arguments" }
    }
}
