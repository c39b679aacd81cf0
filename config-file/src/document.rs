//! Changes one value in JSON text and leaves every other byte alone, so that a diff shows only that.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::BOM;

#[derive(Clone)]
pub struct Document(String);

impl Document {
    /// Blank text stands for an empty object.
    pub fn parse(text: String) -> Result<Self> {
        let document = Self(text);
        if document.root().trim().is_empty() {
            return Ok(Self("{}\n".into()));
        }
        members(document.root()).context("it is not a JSON object")?;
        Ok(document)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// The value at `path`, where null counts as absent.
    pub fn value(&self, path: &[&str]) -> Option<Value> {
        let raw = path.iter().try_fold(self.root(), |object, key| Some(members(object).ok()?.get(*key)?.get()));
        serde_json::from_str(raw?).ok()?
    }

    /// Sets the value at `path`, adding the objects on the way that are missing.
    pub fn set(&mut self, path: &[&str], value: Value) -> Result<()> {
        let mut place = self.root().trim();
        let mut depth = 0;
        let mut name = "the config";
        while let Some(key) = path.get(depth).filter(|_| place != "null") {
            let found = members(place).ok();
            let found = found.with_context(|| format!("`{name}` must be a JSON object"))?;
            let Some(member) = found.get(*key) else { break };
            (place, name, depth) = (member.get(), key, depth + 1);
        }
        let nest = |from| {
            let keys = path.iter().skip(from).rev();
            keys.fold(value, |inner, key| json!({*key: inner}))
        };
        let replacement = match (path.get(depth), place.strip_suffix('}')) {
            (Some(key), Some(open)) => {
                let open = open.trim_end();
                let comma = if open == "{" { "" } else { "," };
                let (inner, outer) = (self.line_break(depth + 1), self.line_break(depth));
                let value = self.render(&nest(depth + 1), depth + 1)?;
                format!("{open}{comma}{inner}{}: {value}{outer}}}", json!(key))
            }
            _ => self.render(&nest(depth), depth)?,
        };
        let start = place.as_ptr().addr() - self.0.as_ptr().addr();
        let span = start..start + place.len();
        self.0.replace_range(span, &replacement);
        Ok(())
    }

    fn root(&self) -> &str {
        self.0.trim_start_matches(BOM)
    }

    fn render(&self, value: &Value, depth: usize) -> Result<String> {
        let mut text = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent().as_bytes());
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut text, formatter))?;
        Ok(String::from_utf8(text)?.replace('\n', &self.line_break(depth)))
    }

    fn line_break(&self, depth: usize) -> String {
        let ending = if self.0.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{ending}{}", self.indent().repeat(depth))
    }

    fn indent(&self) -> &str {
        let margins = self.0.lines().filter_map(|line| line.split_once('"'));
        margins
            .map(|(margin, _)| margin)
            .find(|margin| !margin.is_empty() && margin.trim_matches([' ', '\t']).is_empty())
            .unwrap_or("  ")
    }
}

/// The values are slices of `object`, which is how `set` learns where they lie.
fn members(object: &str) -> serde_json::Result<BTreeMap<String, &RawValue>> {
    serde_json::from_str(object)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_b_on(text: &str) -> Result<String> {
        let mut document = Document::parse(text.into())?;
        document.set(&["b", "on"], json!(true))?;
        Ok(document.0)
    }

    #[test]
    fn replaces_a_value_in_place() {
        let edited = with_b_on(r#" {"z":0.70, "b":{"on" : "é}", "a":1e2}}"#).unwrap();
        assert_eq!(edited, r#" {"z":0.70, "b":{"on" : true, "a":1e2}}"#);
    }

    #[test]
    fn adds_in_the_style_of_the_file() {
        assert_eq!(
            with_b_on("\u{feff}{\r\n\t\"z\": 1\r\n}\r\n").unwrap(),
            "\u{feff}{\r\n\t\"z\": 1,\r\n\t\"b\": {\r\n\t\t\"on\": true\r\n\t}\r\n}\r\n"
        );
    }

    #[test]
    fn fills_a_blank_file_an_empty_object_and_a_null() {
        for text in [" \n", "{ }\n", "{\n  \"b\": {}\n}\n", "{\n  \"b\": null\n}\n"] {
            let edited = with_b_on(text).unwrap();
            assert_eq!(edited, "{\n  \"b\": {\n    \"on\": true\n  }\n}\n");
        }
    }

    #[test]
    fn never_replaces_a_value_on_the_way() {
        let error = with_b_on(r#"{"b": [1]}"#).unwrap_err();
        assert_eq!(error.to_string(), "`b` must be a JSON object");
    }
}
