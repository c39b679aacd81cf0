//! The Responses event stream. A call is held from its `output_item.added` to its `output_item.done`.

use std::collections::BTreeMap;

use remit_json::{Document, Value};
use serde_json::json;

use super::{item::Item, pending::Pending, snapshot::Ledger, writer::Writer};
use crate::{
    Fault,
    blocks::Positions,
    dialect::Stream,
    fault::Stop,
    frame::Event,
    gate::{Gate, Part},
    json::{Fields, quote},
    marker::Markers,
};

const ADDED: &str = "response.output_item.added";
const DONE: &str = "response.output_item.done";
const INDEX: &str = "output_index";
/// How the types of the events that spell out a client's call begin.
const PIECES: [&str; 4] =
    ["response.function_call", "response.custom_tool_call", "response.apply_patch_call", "response.local_shell_call"];

#[derive(Clone, Default)]
pub(super) struct Events {
    positions: Positions,
    /// Held calls by position, and how many of them have not ended.
    pending: BTreeMap<usize, Pending>,
    unfinished: usize,
    /// The bytes of held items and `.done` events, which repeat what the pieces say.
    copies: usize,
    ledger: Ledger,
    writer: Writer,
}

impl Stream for Events {
    fn markers(&self) -> Option<Markers> {
        (!self.positions.renumbers() && !self.writer.ahead).then_some(&[b"_call", b"\"item\"", b"\"output\""])
    }

    fn call_markers(&self) -> Markers {
        &[b"_call", b"mcp_approval", b"\"execution\""]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(json) = event.json else { return gate.pass(event) };
        let kind = json.text("type")?;
        let kind = kind.as_deref().or(event.frame.name.as_deref()).unwrap_or_default();
        match (json.object("response")?, json.object("item")?) {
            (Some(_), Some(_)) => Err(Fault::Unclear("an event holds both a response and an item").into()),
            (Some(response), None) => self.snapshot(kind, response, event, gate),
            (None, Some(item)) => self.item(kind, item, event, json, gate),
            (None, None) => self.detail(kind, event, json, gate),
        }
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if !self.pending.is_empty() {
            self.settle(gate)?;
            self.fail("[remit] The provider's reply was cut off inside a call, which was not run.", gate);
        }
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        // The SDKs raise on `error`; other clients read the members beside it, or wait for `response.failed`.
        let error =
            json!({"type": "invalid_request_error", "code": "remit_refused", "message": message, "param": null});
        let mut writer = self.writer.clone();
        let members = format!(r#""code":"remit_refused","message":{},"param":null,"error":{error}"#, quote(message));
        writer.event("error", &members, gate);
        let error = json!({"code": "invalid_prompt", "message": message});
        let response =
            json!({"id": "resp_remit", "object": "response", "status": "failed", "output": [], "error": error});
        writer.event("response.failed", &format!(r#""response":{response}"#), gate);
    }

    fn size(&self) -> usize {
        self.ledger.size + self.copies
    }
}

impl Events {
    fn snapshot(&mut self, kind: &str, response: Value, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        if !self.pending.is_empty() {
            gate.repair_if(true);
            let is_final = matches!(kind, "response.completed" | "response.incomplete" | "response.failed");
            for (index, source) in response.list("output")?.enumerate().filter(|_| is_final) {
                let open =
                    self.positions.find(Some(index as u64)).and_then(|block| self.pending.get_mut(&block.position));
                if let (Some(open), Some(_)) = (open, Item::read(source)?) {
                    open.done.get_or_insert_with(|| source.raw().to_owned());
                }
            }
            if !is_final {
                // A progress report in the middle of a call could only show half of it.
                return Ok(());
            }
            self.settle(gate)?;
        }
        if kind == "response.created" {
            for (index, source) in response.list("output")?.enumerate() {
                self.positions.add(Some(index as u64), Item::read(source)?.is_some())?;
            }
        }
        let rewritten = self.ledger.reconcile(response, "output", &mut gate.judging)?;
        self.writer.forward(event, Vec::from_iter(rewritten.map(|response| ("response", response))), gate)
    }

    fn item(&mut self, kind: &str, source: Value, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let index = json.whole_number(INDEX)?;
        let Some(item) = Item::read(source)? else {
            if kind == ADDED {
                self.positions.add(index, false)?;
            }
            return self.detail(kind, event, json, gate);
        };
        let block = self.positions.find(index).filter(|block| block.is_call);
        let open = block.filter(|block| self.pending.get(&block.position).is_some_and(|open| open.done.is_none()));
        let (position, part) = match (kind, open) {
            (ADDED, Some(block)) if self.pending.get(&block.position).is_some_and(|open| open.has_id(&item)) => {
                gate.repair_if(true);
                return Ok(());
            }
            (DONE, Some(block)) => (block.position, Part::Piece),
            (DONE, None) if block.is_some() && self.ledger.has(&item) => {
                // The call has left, and what was judged is what runs.
                gate.discard();
                return Ok(());
            }
            (ADDED | DONE, _) => {
                if kind == DONE {
                    self.positions.skip_to(index);
                }
                let position = self.positions.add(index, true)?;
                self.pending.insert(position, if kind == ADDED { Pending::added(&item) } else { Pending::default() });
                self.unfinished += 1;
                (position, Part::Call)
            }
            _ => return Err(Fault::Unclear("an event of an unknown type holds a call").into()),
        };
        gate.repair_if(index != Some(position as u64));
        gate.hold(event, part)?;
        self.copies += source.raw().len();
        gate.judging.limits.check_body(self.copies)?;
        if let Some(open) = self.pending.get_mut(&position).filter(|_| kind == DONE) {
            open.done = Some(source.raw().to_owned());
            self.unfinished -= 1;
        }
        if self.unfinished == 0 { self.settle(gate) } else { Ok(()) }
    }

    /// An event about one item, or about none.
    fn detail(&mut self, kind: &str, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let index = json.whole_number(INDEX)?;
        let is_piece = PIECES.iter().any(|start| kind.starts_with(start));
        let block = self.positions.find(index).filter(|_| index.is_some() || is_piece);
        if let Some(block) = block.filter(|block| block.is_call) {
            if let Some(open) = self.pending.get_mut(&block.position) {
                gate.repair_if(open.done.is_some() || index != Some(block.position as u64) || kind == DONE);
                let kept = open.add(json)?;
                gate.count(kept.pieces)?;
                self.copies += kept.copies;
                gate.judging.limits.check_body(self.copies)?;
                return gate.hold(event, Part::Piece);
            }
            if kind.contains("_call") || self.markers().is_none() {
                gate.discard();
                return Ok(());
            }
        }
        if is_piece {
            // Arguments for no call in sight: a client could add them to any.
            gate.discard();
            return Ok(());
        }
        if kind == "error" {
            self.settle(gate)?;
        }
        let moved = block.filter(|block| self.positions.renumbers() && index != Some(block.position as u64));
        self.writer.forward(event, Vec::from_iter(moved.map(|block| (INDEX, block.position.to_string()))), gate)
    }

    fn settle(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if self.pending.is_empty() {
            return Ok(());
        }
        (self.unfinished, self.copies) = (0, 0);
        let (pending, depth) = (std::mem::take(&mut self.pending), gate.judging.limits.json_depth);
        let concluded = pending.values().map(|open| open.conclude(depth)).collect::<Result<Vec<_>, _>>()?;
        gate.repair_if(self.writer.ahead || concluded.iter().any(|(_, odd)| *odd));
        let documents = concluded.iter().map(|(item, _)| Document::parse(item.as_bytes(), depth));
        let documents = documents.collect::<Result<Vec<_>, _>>()?;
        let items = documents.iter().map(|document| Item::read(document.root())?.ok_or(Fault::Unfinished));
        let items = items.collect::<Result<Vec<_>, _>>()?;
        let rulings = gate.judging.rule(&items.iter().map(Item::call).collect::<Vec<_>>())?;
        let settled = pending.keys().zip(&items).zip(rulings.iter());
        let sent: Vec<_> = settled
            .map(|((position, item), outcome)| {
                (*position, self.ledger.record(*position, item, outcome, &mut gate.judging))
            })
            .collect();
        let mut sent = sent.into_iter();
        gate.settle(&rulings, |gate, event, part| match (part, event.json) {
            (Part::Call, Some(json)) => {
                let Some((position, item)) = sent.next() else { return Ok(()) };
                self.writer.replace(json)?;
                Ok(self.writer.item(position, &item, gate)?)
            }
            _ => self.writer.forward(event, Vec::new(), gate),
        })?;
        Ok(())
    }
}
