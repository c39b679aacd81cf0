//! Puts one choice's streamed entries together into calls.
//!
//! Providers split, repeat and omit indices, ids and names, and each SDK makes something else of that. Every such
//! oddity is reported, so that the calls are sent again in a form with one reading.

use std::collections::BTreeMap;

use remit_json::Value;

use super::entry::{Entry, Form, SIGNATURE};
use crate::{
    Fault,
    arguments::Pieces,
    json::{enclose, is_blank, quote},
    judging::{Arguments, Call, Outcome},
};

#[derive(Clone, Default)]
pub(super) struct Assembly {
    pub drafts: Vec<Draft>,
    /// The latest draft to claim each index.
    by_index: BTreeMap<u64, usize>,
    by_id: BTreeMap<String, usize>,
    latest: Option<usize>,
    legacy: Option<usize>,
    /// Whether clients could read the entries so far in different ways.
    pub odd: bool,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub form: Form,
    id: Option<String>,
    name: String,
    pieces: Pieces,
    /// Members that this reader does not know, such as a thought signature, as source text by key.
    extras: BTreeMap<String, String>,
    fault: Option<Fault>,
}

impl Assembly {
    /// Returns how many bytes it kept.
    pub fn add(&mut self, entry: &Entry) -> usize {
        let entries = self.drafts.len() + self.by_index.len();
        let at = self.owner(entry).unwrap_or_else(|| self.begin(entry));
        if entry.form != Form::Legacy {
            self.latest = Some(at);
            self.odd |= entry.index != Some(at as u64);
            self.by_index.extend(entry.index.map(|index| (index, at)));
        }
        let mut kept = (self.drafts.len() + self.by_index.len() - entries) * size_of::<Draft>();
        let Some(draft) = self.drafts.get_mut(at) else { return kept };
        self.odd |= entry.form != draft.form && !matches!(entry.source.field("type"), Ok(None));
        if let Some(id) = &entry.id {
            self.odd |= draft.id.is_some();
            if draft.id.is_none() {
                draft.id = Some(id.to_string());
                self.by_id.insert(id.to_string(), at);
                kept += 2 * id.len();
            }
        }
        if let Some(name) = &entry.name {
            self.odd |= !draft.name.is_empty();
            draft.add_name(name);
            kept += name.len();
        }
        if let Some(arguments) = entry.arguments {
            let quoted = arguments.as_escaped().is_none().then(|| quote(arguments.raw()));
            let escaped = quoted.as_deref().unwrap_or(arguments.raw());
            let escaped = escaped.get(1..escaped.len() - 1).unwrap_or_default();
            self.odd |= quoted.is_some();
            draft.pieces.push(escaped);
            kept += escaped.len();
        }
        if entry.form != draft.form && (entry.name.is_some() || entry.arguments.is_some()) {
            draft.fault = Some(Fault::Unclear("the call changes its type"));
        }
        kept + draft.add_extras(entry.source, entry.form)
    }

    /// The draft that an entry continues.
    fn owner(&mut self, entry: &Entry) -> Option<usize> {
        if entry.form == Form::Legacy {
            return self.legacy;
        }
        let by_id = entry.id.as_deref().and_then(|id| self.by_id.get(id)).copied();
        let by_index = entry.index.and_then(|index| self.by_index.get(&index)).copied();
        if entry.name.is_none() {
            let opens_call = entry.id.is_some() && by_index.is_none() && by_id.is_none();
            return by_id.or(by_index).or(self.latest).filter(|_| !opens_call);
        }
        // A name under a new index starts a call, even where the provider gives all its calls one id.
        let at = if entry.index.is_some() { by_index.map(|at| by_id.unwrap_or(at)) } else { by_id.or(self.latest) }?;
        let draft = self.drafts.get_mut(at)?;
        let has_other_id = entry.id.is_some() && draft.id.is_some() && draft.id.as_deref() != entry.id.as_deref();
        let is_new = has_other_id
            || (entry.id.is_none()
                && (entry.arguments.is_some() || entry.name.as_deref() != Some(&draft.name))
                && !draft.name.is_empty()
                && draft.pieces.is_closed());
        (!is_new).then_some(at)
    }

    fn begin(&mut self, entry: &Entry) -> usize {
        let at = self.drafts.len();
        self.odd |= self.legacy.is_some() || (entry.form == Form::Legacy && at > 0);
        if entry.form == Form::Legacy {
            self.legacy = Some(at);
        }
        let (name, pieces, extras) = Default::default();
        self.drafts.push(Draft { form: entry.form, id: None, name, pieces, extras, fault: None });
        at
    }
}

impl Draft {
    pub fn call(&self, fault: Option<Fault>, truncated: bool) -> Call<'_> {
        let arguments = match (self.fault.clone().or(fault), self.form) {
            (Some(fault), _) => Arguments::Unreadable(fault),
            (None, Form::Custom) => Arguments::Freeform(self.pieces.quoted().into()),
            (None, Form::Function | Form::Legacy) => Arguments::Text(self.pieces.text()),
        };
        let name = Some(self.name.as_str().into()).filter(|_| !self.name.is_empty());
        Call { id: self.id.as_deref().map(Into::into), name, arguments: arguments.unless_truncated(truncated) }
    }

    /// The delta member that carries the whole call, as the `index`th of its choice.
    /// `first` is the choice's first call, whose signature goes to the first call that is sent.
    pub fn member(&self, index: usize, outcome: &Outcome, first: &Self) -> String {
        let (form, name, arguments) = match (outcome, self.form) {
            (Outcome::Swapped(swap), Form::Legacy) => (Form::Legacy, &swap.name, quote(&swap.arguments)),
            (Outcome::Swapped(swap), _) => (Form::Function, &swap.name, quote(&swap.arguments)),
            (_, form) => (form, &self.name, self.pieces.quoted()),
        };
        let body = format!(r#"{{"name":{},"{}":{arguments}}}"#, quote(name), form.arguments_field());
        let kind = match form {
            Form::Legacy => return format!(r#""function_call":{body}"#),
            Form::Function => "function",
            Form::Custom => "custom",
        };
        let id = quote(&self.id.clone().unwrap_or_else(|| format!("call_remit_{index}")));
        let known = format!(r#""index":{index},"id":{id},"type":"{kind}","{kind}":{body}"#);
        let signature =
            first.extras.get_key_value(SIGNATURE).filter(|_| index == 0 && !self.extras.contains_key(SIGNATURE));
        let extras = self.extras.iter().chain(signature).map(|(key, value)| format!("{}:{value}", quote(key)));
        format!(r#""tool_calls":[{}]"#, enclose('{', [known].into_iter().chain(extras), '}'))
    }

    fn add_name(&mut self, piece: &str) {
        if piece.starts_with(&self.name) && (piece.len() == self.name.len() || self.pieces.is_empty()) {
            piece.clone_into(&mut self.name);
        } else if self.pieces.is_empty() || self.name.is_empty() {
            self.name.push_str(piece);
        } else {
            self.fault = Some(Fault::Unclear("the call changes its name after its arguments have begun"));
        }
    }

    fn add_extras(&mut self, source: Value, form: Form) -> usize {
        let known = |key: &str| ["index", "id", "type", "function", "custom"].contains(&key);
        let extras = source.members().filter(|(key, value)| form != Form::Legacy && !known(key) && !is_blank(*value));
        extras
            .map(|(key, value)| {
                let size = key.len() + value.raw().len();
                self.extras.insert(key.into_owned(), value.raw().to_owned());
                size
            })
            .sum()
    }
}
