//! Commented YAML documents.

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_saphyr::DoubleQuoted;

/// One file of YAML.
#[derive(Default)]
pub struct Manifest {
    pub warnings: Vec<String>,
    parts: Vec<(String, Value)>,
}

impl Manifest {
    /// Adds a document under a comment, which may have several lines or none. Null members are left out.
    pub fn push(&mut self, comment: impl Into<String>, mut document: Value) {
        drop_nulls(&mut document);
        self.parts.push((comment.into(), document));
    }

    pub fn documents(&self) -> Vec<&Value> {
        self.parts.iter().map(|(_, document)| document).collect()
    }

    pub fn yaml(&self) -> Result<String> {
        let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
        let mut texts = Vec::new();
        for (comment, document) in &self.parts {
            let comment =
                String::from_iter(comment.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n"));
            texts.push(comment + &serde_saphyr::to_string_with_options(&Escapable(document), options.clone())?);
        }
        Ok(texts.join("---\n"))
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// Printing turns invisible characters into `\u` escapes, which YAML reads only inside double quotes.
struct Escapable<'a>(&'a Value);

impl Serialize for Escapable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::String(text) if text.chars().any(|it| !matches!(it, ' '..='~' | '\n')) => {
                DoubleQuoted(text).serialize(serializer)
            }
            Value::Array(items) => serializer.collect_seq(items.iter().map(Escapable)),
            Value::Object(members) => serializer.collect_map(members.iter().map(|(key, it)| (key, Escapable(it)))),
            other => other.serialize(serializer),
        }
    }
}
