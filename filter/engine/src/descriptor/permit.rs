//! Checks a call's arguments against a permit's limits.

use percent_encoding::percent_decode_str;
use remit_json::{Kind, Value, same_key};
use serde_json::Value as Expected;

use super::{Fault, Limit, Permit};
use crate::action::ToolName;
use crate::glob::Glob;

/// Bounds the recursion of [`Bound::holds_at`].
const MAX_PATH_STEPS: usize = 16;

/// A compiled permit.
#[derive(Debug)]
pub(super) struct Rule {
    pub(super) tool: Glob,
    bounds: Vec<Bound>,
}

impl Rule {
    pub(super) fn new(index: usize, permit: &Permit) -> Result<Self, Fault> {
        if permit.tool.trim().is_empty() {
            let claim = format!("permits[{index}].tool");
            return Err(Fault::invalid(&claim, "must not be empty"));
        }
        let bounds = permit.arguments.iter().map(|(path, limit)| {
            Bound::new(path, limit)
                .map_err(|problem| Fault::invalid(&format!("permits[{index}].arguments.{path}"), problem))
        });
        Ok(Self { tool: ToolName::glob(&permit.tool), bounds: bounds.collect::<Result<_, _>>()? })
    }

    pub(super) fn holds(&self, arguments: Value<'_>) -> bool {
        (self.bounds.iter()).all(|bound| bound.holds_at(arguments, Some(&bound.path)))
    }
}

#[derive(Debug)]
struct Bound {
    path: String,
    limit: Limit,
    glob: Option<Glob>,
}

impl Bound {
    fn new(path: &str, limit: &Limit) -> Result<Self, &'static str> {
        let path = path.trim();
        if path.split('.').any(str::is_empty) || path.split('.').count() > MAX_PATH_STEPS {
            return Err("must be a path of 1 to 16 names joined by dots");
        }
        if *limit == Limit::default() {
            return Err("sets no limit; give equal, one_of, glob, min or max");
        }
        if limit.min.zip(limit.max).is_some_and(|(min, max)| min > max) {
            return Err("has a min above its max");
        }
        if limit.one_of.as_ref().is_some_and(Vec::is_empty) {
            return Err("has an empty one_of");
        }
        Ok(Self { path: path.to_owned(), limit: limit.clone(), glob: limit.glob.as_deref().map(Glob::new) })
    }

    /// Whether the path leads to something, and all that it leads to is within the limit.
    /// Servers differ in which spelling of a key they read, so every spelling counts.
    fn holds_at(&self, value: Value<'_>, path: Option<&str>) -> bool {
        let Some(path) = path else {
            return self.admits(value);
        };
        let (step, rest) = match path.split_once('.') {
            Some((step, rest)) => (step, Some(rest)),
            None => (path, None),
        };
        if value.kind() == Kind::Array {
            if step == "*" {
                return value.items().all(|item| self.holds_at(item, rest));
            }
            let item = step.parse().ok().and_then(|index| value.items().nth(index));
            return item.is_some_and(|item| self.holds_at(item, rest));
        }
        let verdicts = value.members().filter_map(|(key, member)| {
            if same_key(&key, step) {
                Some(self.holds_at(member, rest))
            } else {
                // A key may itself hold dots.
                same_key(&key, path).then(|| self.admits(member))
            }
        });
        verdicts.min().unwrap_or(false)
    }

    fn admits(&self, value: Value<'_>) -> bool {
        let limit = &self.limit;
        let number = || value.as_f64().filter(|number| number.is_finite());
        (limit.equal.as_ref()).is_none_or(|expected| equals(value, expected))
            && (limit.one_of.as_ref()).is_none_or(|all| all.iter().any(|it| equals(value, it)))
            && (limit.min).is_none_or(|min| number().is_some_and(|number| number >= min))
            && (limit.max).is_none_or(|max| number().is_some_and(|number| number <= max))
            && (self.glob.as_ref().zip(limit.glob.as_ref())).is_none_or(|(glob, pattern)| {
                (value.as_str()).is_some_and(|text| glob.matches(&text) && !escapes(glob, pattern, &text))
            })
    }
}

/// Whether a text that matches the pattern could still name something outside it.
fn escapes(glob: &Glob, pattern: &str, text: &str) -> bool {
    let decoded = percent_decode_str(text).decode_utf8_lossy();
    let climbs = (decoded.split(['/', '\\', '?', '#', ';'])).any(|segment| segment.trim() == "..");
    // `https://*.example.com/**` must not admit `https://evil.test#.example.com/`.
    let moves_host =
        pattern.contains("://") && (text.split('/').nth(2)).is_some_and(|host| host.contains(['?', '#', '\\', '@']));
    // `*@example.com` must not admit `a@evil.test,b@example.com`.
    let addresses = pattern.matches('@').count();
    let adds_address = addresses > 0 && text.matches('@').count() > addresses;
    // `*.md` must not admit `\other\folder.md`.
    let changes_folder = text.contains('\\') && !pattern.contains('\\') && !glob.matches(&text.replace('\\', "/"));
    // URL parsers drop tabs and line breaks, and C strings end at a NUL.
    climbs || changes_folder || moves_host || adds_address || decoded.contains(char::is_control)
}

/// JSON equality, in which `1` is `1.0`. Recurses only as deep as the signed value.
fn equals(value: Value<'_>, expected: &Expected) -> bool {
    match expected {
        Expected::Null => value.kind() == Kind::Null,
        Expected::Bool(expected) => value.as_bool() == Some(*expected),
        Expected::String(expected) => value.as_str().is_some_and(|text| text == *expected),
        // Neighbouring 64-bit ids are one double, so integers are compared as integers.
        Expected::Number(expected) => match (value.raw().parse::<i128>(), expected.as_i128()) {
            (Ok(integer), Some(expected)) => integer == expected,
            (Err(_), Some(expected)) if expected.unsigned_abs() >= 1 << 53 => false,
            _ => value.as_f64().is_some() && value.as_f64() == expected.as_f64(),
        },
        Expected::Array(expected) => {
            value.kind() == Kind::Array
                && value.items().count() == expected.len()
                && value.items().zip(expected).all(|(a, b)| equals(a, b))
        }
        Expected::Object(expected) => {
            value.kind() == Kind::Object
                && value.members().count() == expected.len()
                && expected.iter().all(|(name, expected)| {
                    (value.members()).any(|(key, member)| key == *name && equals(member, expected))
                })
        }
    }
}
