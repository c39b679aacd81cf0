//! A view of one value in a document.

use std::{borrow::Cow, ops::Range};

use crate::{key, parse::Node, same_key, text};

#[derive(Clone, Copy, Debug)]
pub struct Value<'a> {
    /// The whole document.
    text: &'a str,
    /// This value's node, then those inside it.
    nodes: &'a [Node],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    Number,
    String,
    Array,
    Object,
}

/// A key that clients would read differently.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the key {0:?} is repeated or written in another letter case")]
pub struct Ambiguous(pub String);

impl<'a> Value<'a> {
    pub(crate) fn new(text: &'a str, nodes: &'a [Node]) -> Self {
        Self { text, nodes }
    }

    pub fn kind(self) -> Kind {
        match self.text.as_bytes().get(self.span().start) {
            Some(b'"') => Kind::String,
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b't' | b'f') => Kind::Bool,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    /// Where the value lies in the document.
    pub fn span(self) -> Range<usize> {
        self.nodes.first().map_or(0..0, |node| node.start as usize..node.end as usize)
    }

    /// The value's source text.
    pub fn raw(self) -> &'a str {
        self.text.get(self.span()).unwrap_or_default()
    }

    /// A string's source text without its quotes, escapes undecoded.
    pub fn as_escaped(self) -> Option<&'a str> {
        self.raw().strip_prefix('"')?.strip_suffix('"')
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.as_escaped().map(text::unescape)
    }

    pub fn as_f64(self) -> Option<f64> {
        self.raw().parse().ok()
    }

    pub fn as_u64(self) -> Option<u64> {
        self.raw().parse().ok()
    }

    pub fn as_bool(self) -> Option<bool> {
        self.raw().parse().ok()
    }

    /// An array's items; nothing for any other kind.
    pub fn items(self) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        self.children(Kind::Array)
    }

    /// An object's members in source order, repeated keys included; nothing for any other kind.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Value<'a>)> + Clone + use<'a> {
        self.entries().map(|(key, value)| (key.as_str().unwrap_or_default(), value))
    }

    /// As [`Self::members`], with each key as it stands in the document.
    pub fn entries(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> + Clone + use<'a> {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// This value and all inside it, keys included, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Value<'a>> + use<'a> {
        (0..self.nodes.len()).filter_map(move |at| Some(Self::split(self.text, self.nodes.get(at..)?)?.0))
    }

    /// The member that every client reads under the ASCII `name`. A null counts as absent.
    pub fn field(self, name: &str) -> Result<Option<Value<'a>>, Ambiguous> {
        let mut found: Option<Value<'a>> = None;
        for (key, value) in self.entries().filter(|(key, _)| key.may_spell(name)) {
            let Some(is_exact) = key.spells(name) else { continue };
            if !is_exact || found.is_some_and(|earlier| earlier.raw() != value.raw()) {
                return Err(Ambiguous(name.to_owned()));
            }
            found = Some(value);
        }
        Ok(found.filter(|value| value.kind() != Kind::Null))
    }

    /// A key that one object, at any depth, holds twice with different values.
    pub fn repeated_key(self) -> Option<String> {
        self.descendants().find_map(|value| value.clash(|key| key))
    }

    /// A key that this object holds in two letter cases with different values.
    pub fn case_variant_key(self) -> Option<String> {
        self.clash(|key| {
            if key.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
                key
            } else {
                key::fold(&key).collect()
            }
        })
    }

    fn clash(self, spell: impl Fn(Cow<'a, str>) -> Cow<'a, str>) -> Option<String> {
        if self.has_distinct_initials() {
            return None;
        }
        let mut members: Vec<_> = self.members().map(|(key, value)| (spell(key), value)).collect();
        members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        members.windows(2).find_map(|pair| match pair {
            [a, b] if a.0 == b.0 && a.1.raw() != b.1.raw() => Some(a.0.to_string()),
            _ => None,
        })
    }

    /// Whether each key starts with an ASCII letter of its own, which spares most small objects the sorting.
    fn has_distinct_initials(self) -> bool {
        let mut seen = 0u32;
        self.entries().all(|(key, _)| {
            let bit = key.initial().filter(u8::is_ascii_alphabetic).map_or(0, |letter| 1 << (letter % 32));
            let is_new = bit & !seen != 0;
            seen |= bit;
            is_new
        })
    }

    /// A string's first byte as it stands in the document.
    fn initial(self) -> Option<u8> {
        self.text.as_bytes().get(self.span().start + 1).copied()
    }

    /// Whether this key is exactly the name; `None` if it is not even the name in another letter case.
    fn spells(self, name: &str) -> Option<bool> {
        if self.as_escaped() == Some(name) {
            return Some(true);
        }
        let key = self.as_str()?;
        same_key(&key, name).then(|| key == name)
    }

    /// Rules out most keys by their first byte, before any decoding.
    fn may_spell(self, name: &str) -> bool {
        match (self.initial(), name.as_bytes().first()) {
            (Some(first), Some(wanted)) => first.eq_ignore_ascii_case(wanted) || first == b'\\' || !first.is_ascii(),
            _ => true,
        }
    }

    fn children(self, of: Kind) -> impl Iterator<Item = Value<'a>> + Clone + use<'a> {
        let mut rest = self.nodes.get(1..).filter(|_| self.kind() == of).unwrap_or_default();
        std::iter::from_fn(move || {
            let (child, after) = Self::split(self.text, rest)?;
            rest = after;
            Some(child)
        })
    }

    /// The value that `nodes` starts with, and the nodes after it.
    fn split(text: &'a str, nodes: &'a [Node]) -> Option<(Self, &'a [Node])> {
        let (nodes, after) = nodes.split_at_checked(nodes.first()?.inner as usize + 1)?;
        Some((Self { text, nodes }, after))
    }
}
