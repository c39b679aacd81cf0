//! Vertex's `partialArgs`: arguments that arrive as values at JSON paths.

use remit_json::Value;
use serde_json::Value as Tree;

use super::{member, will_continue};
use crate::Fault;

const BAD_PATH: Fault = Fault::Unclear("a `jsonPath` does not fit the arguments so far");
/// The tree is dropped and written recursively, so its depth has a cap of its own.
const MAX_DEPTH: usize = 128;
/// A generous figure for what one step of a path adds to the tree.
const NODE_BYTES: usize = 128;

#[derive(Clone, Default)]
pub(super) struct Partial {
    pub tree: Tree,
    /// The path of a string that has said it will continue.
    pub open: Option<String>,
    /// A value was given twice, which clients resolve differently.
    pub odd: bool,
}

impl Partial {
    /// Returns how many bytes it kept.
    pub fn add(&mut self, piece: Value) -> Result<usize, Fault> {
        let path = member(piece, ["jsonPath", "json_path"])?.and_then(Value::as_str).ok_or(BAD_PATH)?;
        let text = member(piece, ["stringValue", "string_value"])?;
        let others = [["numberValue", "number_value"], ["boolValue", "bool_value"]].map(|names| member(piece, names));
        let others: Vec<_> = others.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        let continues = self.open.take().is_some_and(|open| open == path);
        if will_continue(piece)? {
            self.open = Some(path.to_string());
        }
        let says_null = piece.members().any(|(key, _)| key == "nullValue" || key == "null_value");
        if text.is_none() && others.is_empty() && !says_null {
            return Ok(0);
        }
        let (slot, made) = slot(&mut self.tree, &path)?;
        self.odd |= others.len() + usize::from(text.is_some()) > 1;
        let kept = made * NODE_BYTES + if made > 0 { path.len() } else { 0 } + text.map_or(0, |text| text.raw().len());
        match (text.and_then(Value::as_str), slot) {
            (Some(more), Tree::String(text)) => {
                self.odd |= !continues && !more.is_empty();
                text.push_str(&more);
            }
            (text, slot) => {
                self.odd |= !slot.is_null();
                let scalar = || {
                    others.first().and_then(|value| {
                        value.as_bool().map(Tree::Bool).or_else(|| Some(Tree::Number(value.raw().parse().ok()?)))
                    })
                };
                *slot = text.map(Tree::from).or_else(scalar).unwrap_or_default();
                self.odd |= slot.is_null() && !says_null;
            }
        }
        Ok(kept)
    }
}

/// The place that a path such as `$.a[0]['b.c']` names, and how many places had to be made on the way.
fn slot<'a>(mut tree: &'a mut Tree, path: &str) -> Result<(&'a mut Tree, usize), Fault> {
    let mut rest = path.strip_prefix('$').filter(|rest| !rest.is_empty()).ok_or(BAD_PATH)?;
    let mut made = 0;
    for _ in 0..MAX_DEPTH {
        if rest.is_empty() {
            return Ok((tree, made));
        }
        let step;
        (step, rest) = next_step(rest).ok_or(BAD_PATH)?;
        if tree.is_null() {
            *tree =
                if matches!(step, Step::Key(_)) { Tree::Object(Default::default()) } else { Tree::Array(Vec::new()) };
        }
        tree = match (step, tree) {
            (Step::Key(key), Tree::Object(members)) => {
                made += usize::from(!members.contains_key(key));
                members.entry(key).or_insert(Tree::Null)
            }
            (Step::Index(index), Tree::Array(items)) => {
                if index == items.len() {
                    made += 1;
                    items.push(Tree::Null);
                }
                items.get_mut(index).ok_or(BAD_PATH)?
            }
            _ => return Err(BAD_PATH),
        };
    }
    Err(remit_json::Error::TooDeep(MAX_DEPTH).into())
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

fn next_step(path: &str) -> Option<(Step<'_>, &str)> {
    if let Some(rest) = path.strip_prefix('.') {
        let (key, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        return (!key.is_empty()).then_some((Step::Key(key), rest));
    }
    let rest = path.strip_prefix('[')?;
    for (quote, end) in [('\'', "']"), ('"', "\"]")] {
        if let Some(rest) = rest.strip_prefix(quote) {
            return rest
                .split_once(end)
                .filter(|(key, _)| !key.contains('\\'))
                .map(|(key, rest)| (Step::Key(key), rest));
        }
    }
    let (index, rest) = rest.split_once(']')?;
    Some((Step::Index(index.parse().ok()?), rest))
}
