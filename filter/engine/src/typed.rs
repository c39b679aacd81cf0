//! Reads JSON that an operator wrote (a config, a descriptor's claims) into Rust types.
//!
//! Stricter than `serde_json` where a mistake could hide: a repeated key is an error, and an array
//! is never read as a struct. Looser where the meaning is plain: `3.0` is an integer, because
//! Istio re-serialises every number as a double, and enum words ignore case and stray spaces.

use std::collections::BTreeSet;

use remit_json::{Document, Kind, Value};
use serde::de::value::{Error as Problem, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};

use crate::text;

/// Reads a whole JSON text as a `T`.
pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Error> {
    let document = Document::parse(json, MAX_DEPTH).map_err(|error| {
        // Only to word the message: serde_json counts lines and columns.
        let located = serde_json::from_slice::<de::IgnoredAny>(json).err();
        Error::Syntax(located.map_or_else(|| error.to_string(), |error| error.to_string()))
    })?;
    serde_path_to_error::deserialize(Reader(document.root())).map_err(|error| {
        let place = match error.path().iter().next() {
            Some(_) => error.path().to_string(),
            None => "the top level".to_owned(),
        };
        Error::Shape { place: text::printable(&place, 200), problem: text::printable(&error.inner().to_string(), 500) }
    })
}

/// Why a JSON text is not the expected type.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Error {
    /// It is not JSON.
    #[error("not valid JSON: {0}")]
    Syntax(String),
    /// A key is unknown, repeated or missing, or a value has the wrong type.
    #[error("{place}: {problem}")]
    Shape {
        /// The path to the value, such as `limits.json_depth`.
        place: String,
        /// What is wrong there.
        problem: String,
    },
}

/// Bounds the recursion of every reader of operators' JSON.
pub(crate) const MAX_DEPTH: usize = 32;

/// Doubles hold every integer up to here.
const MAX_EXACT: f64 = 9_007_199_254_740_992.0;

struct Reader<'a>(Value<'a>);

impl Reader<'_> {
    fn number<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let raw = self.0.raw();
        if let Ok(number) = raw.parse() {
            return visitor.visit_u64(number);
        }
        if let Ok(number) = raw.parse() {
            return visitor.visit_i64(number);
        }
        match self.0.as_f64().filter(|number| number.is_finite()) {
            Some(number) if number.fract() == 0.0 && number.abs() <= MAX_EXACT => visitor.visit_i64(number as i64),
            Some(number) => visitor.visit_f64(number),
            None => Err(de::Error::custom("the number is out of range")),
        }
    }

    fn object<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let mut seen = BTreeSet::new();
        if let Some((key, _)) = self.0.members().find(|(key, _)| !seen.insert(key.clone())) {
            let problem = format!("the key `{key}` is repeated; keep one");
            return Err(de::Error::custom(problem));
        }
        let members = self.0.members().map(|(key, value)| (key, Reader(value)));
        visitor.visit_map(MapDeserializer::new(members))
    }
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0.kind() {
            Kind::Null => visitor.visit_unit(),
            Kind::Bool => visitor.visit_bool(self.0.as_bool() == Some(true)),
            Kind::Number => self.number(visitor),
            Kind::String => visitor.visit_str(&self.0.as_str().unwrap_or_default()),
            Kind::Array => visitor.visit_seq(SeqDeserializer::new(self.0.items().map(Reader))),
            Kind::Object => self.object(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0.kind() {
            Kind::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _name: &'static str, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        match self.0.kind() {
            Kind::Object => self.object(visitor),
            _ => Err(de::Error::custom("expected an object")),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        words: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let typed = self.0.as_str().unwrap_or(self.0.raw().into());
        let word = words
            .iter()
            .find(|word| self.0.kind() == Kind::String && word.eq_ignore_ascii_case(typed.trim()))
            .ok_or_else(|| {
            let words = words.join("`, `");
            de::Error::custom(format!("`{typed}` is not one of `{words}`"))
        })?;
        visitor.visit_enum(word.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_, Problem> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
