//! Typed reading of JSON fields, and writing JSON around source text that must stay as it is.

use std::borrow::Cow;

use remit_json::{Kind, Value};

use crate::Fault;

/// Each reader refuses a field of the wrong type, since clients differ in what they make of one.
pub(crate) trait Fields<'a>: Copy {
    fn typed(self, field: &'static str, kind: Kind) -> Result<Option<Value<'a>>, Fault>;

    /// An empty string counts as absent.
    fn text(self, field: &'static str) -> Result<Option<Cow<'a, str>>, Fault> {
        Ok(self.typed(field, Kind::String)?.and_then(Value::as_str).filter(|text| !text.is_empty()))
    }

    fn object(self, field: &'static str) -> Result<Option<Value<'a>>, Fault> {
        self.typed(field, Kind::Object)
    }

    fn list(self, field: &'static str) -> Result<impl Iterator<Item = Value<'a>> + Clone, Fault> {
        Ok(self.typed(field, Kind::Array)?.into_iter().flat_map(Value::items))
    }

    /// `None` for anything but a whole number from zero up.
    fn whole_number(self, field: &'static str) -> Result<Option<u64>, Fault>;

    fn is(self, field: &'static str, word: &str) -> Result<bool, Fault> {
        Ok(self.text(field)?.is_some_and(|text| text == word))
    }
}

impl<'a> Fields<'a> for Value<'a> {
    fn whole_number(self, field: &'static str) -> Result<Option<u64>, Fault> {
        Ok(self.field(field)?.and_then(Value::as_u64))
    }

    fn typed(self, field: &'static str, kind: Kind) -> Result<Option<Value<'a>>, Fault> {
        match self.field(field)? {
            Some(value) if value.kind() != kind => Err(Fault::Shape { field, expected: describe(kind) }),
            value => Ok(value),
        }
    }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Bool => "true or false",
        Kind::Number => "a number",
        Kind::String => "a string",
        Kind::Array => "an array",
        Kind::Object => "an object",
    }
}

/// Whether a value says nothing: null, or an empty string, array or object.
pub(crate) fn is_blank(value: Value) -> bool {
    match value.kind() {
        Kind::Null => true,
        Kind::Bool | Kind::Number => false,
        Kind::String => value.as_escaped() == Some(""),
        Kind::Array | Kind::Object => value.descendants().nth(1).is_none(),
    }
}

/// The object with each named member set to the given JSON text, or removed for `None`.
pub(crate) fn patch(object: Value, changes: &[(&str, Option<&str>)]) -> String {
    let kept = object
        .entries()
        .filter(|(key, _)| key.as_str().is_some_and(|key| changes.iter().all(|(name, _)| *name != key)))
        .map(|(key, value)| [key.raw(), ":", value.raw()].concat());
    let changed = changes.iter().filter_map(|(name, value)| Some(["\"", name, "\":", (*value)?].concat()));
    enclose('{', kept.chain(changed), '}')
}

/// The object with one member set to the given JSON text.
pub(crate) fn set(object: Value, name: &str, value: &str) -> String {
    patch(object, &[(name, Some(value))])
}

/// The object with several members set.
pub(crate) fn set_all(object: Value, changes: &[(&str, String)]) -> String {
    patch(object, &changes.iter().map(|(name, value)| (*name, Some(value.as_str()))).collect::<Vec<_>>())
}

/// As [`patch`], or `None` if there is nothing to change.
pub(crate) fn edit(object: Value, changes: &[(&str, Option<String>)]) -> Option<String> {
    let changes: Vec<_> = changes.iter().map(|(name, value)| (*name, value.as_deref())).collect();
    (!changes.is_empty()).then(|| patch(object, &changes))
}

pub(crate) fn array(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    enclose('[', items, ']')
}

pub(crate) fn enclose(open: char, items: impl IntoIterator<Item = impl AsRef<str>>, close: char) -> String {
    let mut text = String::from(open);
    for item in items {
        if text.len() > 1 {
            text.push(',');
        }
        text.push_str(item.as_ref());
    }
    text.push(close);
    text
}

pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
