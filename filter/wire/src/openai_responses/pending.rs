//! A call item that is still streaming, and whether its events all tell the same story.

use remit_json::{Document, Kind, Value};

use super::item::{Item, same_value};
use crate::{
    Fault,
    arguments::Pieces,
    json::{Fields, is_blank, set},
};

#[derive(Clone, Default)]
pub(super) struct Pending {
    /// The item as it was announced, unless it came whole.
    added: Option<String>,
    id: Option<String>,
    pieces: Pieces,
    /// The text of the `.done` events for its arguments.
    said: Pieces,
    pub done: Option<String>,
}

/// The bytes kept from one event.
pub(super) struct Kept {
    pub pieces: usize,
    pub copies: usize,
}

impl Pending {
    pub fn added(item: &Item) -> Self {
        Self { added: Some(item.source.raw().to_owned()), id: item.id.as_deref().map(String::from), ..Self::default() }
    }

    pub fn has_id(&self, item: &Item) -> bool {
        self.id.is_some() && self.id.as_deref() == item.id.as_deref()
    }

    /// Takes an event about the arguments.
    pub fn add(&mut self, event: Value) -> Result<Kept, Fault> {
        let piece = event.typed("delta", Kind::String)?.and_then(Value::as_escaped).unwrap_or_default();
        self.pieces.push(piece);
        let mut kept = Kept { pieces: piece.len(), copies: 0 };
        for field in ["arguments", "input", "diff", "command"] {
            let copy = event.typed(field, Kind::String)?.and_then(Value::as_escaped).unwrap_or_default();
            self.said.push(copy);
            kept.copies += copy.len();
        }
        Ok(kept)
    }

    /// The item that counts, and whether any event differs from it. One that never ended is marked incomplete.
    pub fn conclude(&self, json_depth: usize) -> Result<(String, bool), Fault> {
        let parse = |text| Document::parse(String::as_bytes(text), json_depth);
        let added = self.added.as_ref().map(parse).transpose()?;
        let added = added.as_ref().map(|added| Item::read(added.root())).transpose()?.flatten();
        let done = self.done.as_ref().map(parse).transpose()?;
        let Some(done) = done.as_ref().map(|done| Item::read(done.root())).transpose()?.flatten() else {
            let added = added.ok_or(Fault::Unfinished)?;
            return Ok((set(added.source, "status", r#""incomplete""#), true));
        };
        let streamed = if self.pieces.is_empty() { &self.said } else { &self.pieces };
        if let Some((field @ ("arguments" | "input"), _)) =
            done.arguments.filter(|(_, value)| value.as_escaped() == Some(""))
            && !streamed.is_empty()
        {
            return Ok((set(done.source, field, &streamed.quoted()), true));
        }
        let text = streamed_text(&done)?;
        let differs = [&self.pieces, &self.said].iter().any(|pieces| !pieces.is_empty() && pieces.text() != text);
        let agrees = added.is_none_or(|added| foretells(&added, &done, self.pieces.is_empty()));
        Ok((done.source.raw().to_owned(), differs || !agrees))
    }
}

/// The part of an item that deltas spell out.
fn streamed_text(item: &Item) -> Result<String, Fault> {
    let Some((_, arguments)) = item.arguments else { return Ok(String::new()) };
    let parts = [Some(arguments), arguments.field("diff")?].into_iter().flatten();
    Ok(parts.chain(arguments.field("commands")?.into_iter().flat_map(Value::items)).filter_map(Value::as_str).collect())
}

/// Whether the announced item says nothing that the finished one does not. Clients add deltas to announced text.
fn foretells(added: &Item, done: &Item, without_deltas: bool) -> bool {
    let fits = |early: Value, late: Option<Value>| is_blank(early) || late.is_some_and(|late| same_value(early, late));
    let late = done.arguments.map(|(_, late)| late);
    let arguments_fit = added.arguments.is_none_or(|(_, early)| match (early.kind(), late) {
        (Kind::Object, Some(late)) => early.members().all(|(key, early)| fits(early, late.field(&key).ok().flatten())),
        _ => fits(early, late.filter(|_| without_deltas)),
    });
    added.kind == done.kind && added.name == done.name && arguments_fit
}
