//! Collects the calls of one or more Gemini chunks, and writes those chunks again.

use std::{borrow::Cow, collections::BTreeMap};

use remit_json::{Kind, Value};
use serde_json::json;

use super::{either, member, partial::Partial, will_continue};
use crate::{
    Fault, Limits,
    arguments::read_arguments,
    fault::Stop,
    gate::Part,
    json::{Fields, array, edit, is_blank, quote, set},
    judging::{Arguments, Call, Judging, Outcome, Rulings},
};

const CALL: [&str; 2] = ["functionCall", "function_call"];
const PIECES: [&str; 2] = ["partialArgs", "partial_args"];
const SIGNATURE: [&str; 2] = ["thoughtSignature", "thought_signature"];

#[derive(Clone, Default)]
pub(super) struct Calls {
    drafts: Vec<Draft>,
    /// The draft that each candidate will continue.
    open: BTreeMap<u64, usize>,
    /// Gemini signs only the first of parallel calls and wants that signature back. This is one whose call was refused.
    spare_signature: Option<String>,
}

#[derive(Clone)]
struct Draft {
    id: Option<String>,
    name: String,
    args: String,
    partial: Option<Partial>,
    fault: Option<Fault>,
}

/// What one chunk turned out to be.
pub(super) struct Read {
    pub part: Part,
    pub kept: usize,
    pub odd: bool,
}

pub(super) struct Rewriter<'a> {
    /// Each call's arguments, where they came in pieces.
    assembled: Vec<Option<String>>,
    next: usize,
    /// Where the last call that the client gets stands.
    last_call: Option<usize>,
    spare_signature: &'a mut Option<String>,
}

impl Calls {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn read(&mut self, chunk: Value, limits: &Limits) -> Result<Read, Fault> {
        let mut read = Read { part: Part::Other, kept: 0, odd: false };
        let (mut has_call, mut has_more) = (false, false);
        for candidate in inner(chunk)?.list("candidates")? {
            let index = candidate.whole_number("index")?.unwrap_or(0);
            for part in parts(candidate)? {
                let call = member(part, CALL)?;
                has_call |= call.is_some();
                has_more |= part.entries().nth(1).is_some() || call.is_none_or(|call| call.text("name") != Ok(None));
                if let Some(call) = call {
                    self.add(index, call, limits, &mut read)?;
                }
            }
            if let Some(reason) = member(candidate, ["finishReason", "finish_reason"])? {
                has_more = true;
                let stopped = reason.as_u64() == Some(1) || reason.as_str().is_some_and(|reason| reason == "STOP");
                self.close(index, stopped);
            }
        }
        if has_call {
            read.part = if has_more || self.drafts.is_empty() { Part::Call } else { Part::Piece };
        }
        Ok(read)
    }

    /// Judges the calls so far. One that is still open was cut off.
    pub fn rule(&mut self, judging: &mut Judging) -> Result<(Rulings, Rewriter<'_>), Stop> {
        while let Some(&candidate) = self.open.keys().next() {
            self.close(candidate, false);
        }
        let drafts = std::mem::take(&mut self.drafts);
        let assembled: Vec<_> = drafts.iter().map(|draft| Some(draft.partial.as_ref()?.tree.to_string())).collect();
        let calls = drafts.iter().zip(&assembled).map(|(draft, assembled)| Call {
            id: draft.id.as_deref().map(Cow::Borrowed),
            name: Some(Cow::Borrowed(&draft.name)),
            arguments: match &draft.fault {
                Some(fault) => Arguments::Unreadable(fault.clone()),
                None => Arguments::Text(Cow::Borrowed(assembled.as_ref().unwrap_or(&draft.args))),
            },
        });
        let rulings = judging.rule(&calls.collect::<Vec<_>>())?;
        let last_call = rulings.iter().rposition(Outcome::is_call);
        Ok((rulings, Rewriter { assembled, next: 0, last_call, spare_signature: &mut self.spare_signature }))
    }

    fn add(&mut self, candidate: u64, call: Value, limits: &Limits, read: &mut Read) -> Result<(), Fault> {
        if call.kind() != Kind::Object {
            return Err(Fault::Shape { field: "functionCall", expected: "an object" });
        }
        let args = call.field("args")?.filter(|args| !is_blank(*args));
        let pieces = member(call, PIECES)?.filter(|pieces| !is_blank(*pieces));
        if let Some(name) = call.text("name")? {
            // A call that is still open ends here, and one after a refusal may need the signature.
            read.odd |= self.open.contains_key(&candidate) || self.spare_signature.is_some();
            self.close(candidate, true);
            let (id, args) = (call.text("id")?.map(String::from), args.map_or("", Value::raw).to_owned());
            read.kept += args.len();
            self.open.insert(candidate, self.drafts.len());
            self.drafts.push(Draft { id, name: name.into_owned(), args, partial: None, fault: None });
        } else if args.is_some() {
            return Err(Fault::Nameless);
        }
        let Some(draft) = self.open.get(&candidate).and_then(|at| self.drafts.get_mut(*at)) else {
            // A piece of a call that has left. The rewrite drops it.
            read.odd |= pieces.is_some();
            return Ok(());
        };
        for piece in pieces.into_iter().flat_map(Value::items) {
            match draft.add(piece, limits) {
                Ok(kept) => read.kept += kept,
                Err(fault) => draft.fault = Some(fault),
            }
            limits.check_calls(read.kept)?;
        }
        read.odd |= draft.partial.as_ref().is_some_and(|partial| partial.odd);
        if !will_continue(call)? {
            self.close(candidate, true);
        }
        Ok(())
    }

    fn close(&mut self, candidate: u64, complete: bool) {
        let draft = self.open.remove(&candidate).and_then(|at| self.drafts.get_mut(at));
        if let Some(draft) = draft.filter(|_| !complete) {
            draft.fault.get_or_insert(Fault::Unfinished);
        }
    }
}

impl Draft {
    fn add(&mut self, piece: Value, limits: &Limits) -> Result<usize, Fault> {
        let partial = self.partial.get_or_insert_default();
        if !self.args.is_empty() {
            let args = std::mem::take(&mut self.args);
            read_arguments(args.as_bytes(), limits)?;
            partial.tree =
                serde_json::from_str(&args).map_err(|_| Fault::Shape { field: "args", expected: "plain JSON" })?;
            partial.odd = true;
        }
        partial.add(piece)
    }
}

impl Rewriter<'_> {
    /// The chunk with each call whole where it began, or refused there, and with later pieces gone.
    pub fn rewrite(&mut self, chunk: Value, rulings: &Rulings) -> Result<String, Fault> {
        let reply = inner(chunk)?;
        let mut candidates = Vec::new();
        for candidate in reply.list("candidates")? {
            let mut kept = parts(candidate)?
                .filter_map(|part| self.part(part, rulings).transpose())
                .collect::<Result<Vec<_>, _>>()?;
            if kept.is_empty() {
                kept.push(r#"{"text":""}"#.to_owned());
            }
            candidates.push(match candidate.object("content")? {
                Some(content) => set(candidate, "content", &set(content, "parts", &array(kept))),
                None => candidate.raw().to_owned(),
            });
        }
        let rewritten = set(reply, "candidates", &array(candidates));
        Ok(if reply.span() == chunk.span() { rewritten } else { set(chunk, "response", &rewritten) })
    }

    fn part(&mut self, part: Value, rulings: &Rulings) -> Result<Option<String>, Fault> {
        let Some((key, call)) = either(part, CALL)? else { return Ok(Some(part.raw().to_owned())) };
        let Some(name) = call.text("name")? else { return Ok(None) };

        let (Some(outcome), Some(assembled)) = (rulings.iter().nth(self.next), self.assembled.get(self.next)) else {
            return Ok(None);
        };
        self.next += 1;
        let signature = member(part, SIGNATURE)?.map(|signature| signature.raw().to_owned());
        let (name, args) = match outcome {
            Outcome::Allowed => (quote(&name), assembled.as_deref().or(call.field("args")?.map(Value::raw))),
            Outcome::Swapped(swap) => (quote(&swap.name), Some(swap.arguments.as_str())),
            Outcome::Text(text) => {
                // With no call left to carry it, the signature goes back on the text.
                let stays = signature.as_ref().filter(|_| self.last_call < Some(self.next));
                let stays = stays.map(|signature| format!(r#","thoughtSignature":{signature}"#)).unwrap_or_default();
                *self.spare_signature = signature.or(self.spare_signature.take());
                return Ok(Some(format!(r#"{{"text":{}{stays}}}"#, json!(text))));
            }
        };
        let id = call.field("id")?.map(|id| format!(r#""id":{},"#, id.raw())).unwrap_or_default();
        let args = args.filter(|args| *args != "null").unwrap_or("{}");
        let mut changes = vec![(key, Some(format!(r#"{{{id}"name":{name},"args":{args}}}"#)))];
        changes.extend(
            self.spare_signature.take().filter(|_| signature.is_none()).map(|spare| ("thoughtSignature", Some(spare))),
        );
        Ok(edit(part, &changes))
    }
}

/// Gemini CLI's Code Assist API wraps each chunk.
fn inner(chunk: Value<'_>) -> Result<Value<'_>, Fault> {
    match (chunk.object("response")?, chunk.field("candidates")?) {
        (Some(_), Some(_)) => Err(Fault::Unclear("a chunk has candidates both inside and outside `response`")),
        (wrapped, _) => Ok(wrapped.unwrap_or(chunk)),
    }
}

fn parts(candidate: Value<'_>) -> Result<impl Iterator<Item = Value<'_>>, Fault> {
    Ok(candidate.object("content")?.map(|content| content.list("parts")).transpose()?.into_iter().flatten())
}
