//! ConverseStream, and Nova's InvokeModel stream, which has the same events under their names as keys.

use remit_json::{Kind, Value};
use serde_json::json;

use super::converse::{client_call, is_truncated};
use crate::{
    Fault,
    blocks::{End, OpenCall, OpenCalls, Positions},
    dialect::Stream,
    fault::Stop,
    frame::{Event, Framing},
    gate::Gate,
    json::{Fields, quote, set},
    judging::Outcome,
    marker::Markers,
};

const START: &str = "contentBlockStart";
const DELTA: &str = "contentBlockDelta";
const STOP: &str = "contentBlockStop";
const END: &str = "messageStop";
const INDEX: &str = "contentBlockIndex";

pub(super) const NAMES: [&str; 5] = ["messageStart", START, DELTA, STOP, END];

#[derive(Clone, Default)]
pub(super) struct Events {
    /// Of tool blocks alone: text has no start event.
    positions: Positions,
    calls: OpenCalls,
}

impl Stream for Events {
    fn markers(&self) -> Option<Markers> {
        (!self.calls.all_refused()).then(|| self.call_markers())
    }

    fn call_markers(&self) -> Markers {
        &[b"toolu"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some((name, json)) = event.json.map(|json| unwrap(json, event.frame.name.as_deref())).transpose()? else {
            return gate.pass(event);
        };
        let index = json.whole_number(INDEX)?;
        let open = self.positions.find(index).filter(|block| self.calls.holds(block.position));
        let piece = json.object("delta")?.map(|delta| delta.object("toolUse")).transpose()?.flatten();
        match (name, open, piece) {
            (START, _, None) => self.start(index, event, json, gate),
            (DELTA, Some(block), Some(piece)) => {
                gate.repair_if(index != Some(block.position as u64));
                self.calls.add(block.position, piece.typed("input", Kind::String)?, event, gate)
            }
            (_, _, Some(_)) => match self.positions.find(index) {
                Some(block) if !block.is_call && name == DELTA && self.calls.is_empty() => gate.pass(event),
                Some(_) => {
                    // The call has left, and what was judged is what runs.
                    gate.discard();
                    Ok(())
                }
                None => Err(Fault::Unclear("arguments arrive for a block that has not started").into()),
            },
            (STOP, Some(block), None) => self.calls.stop(block.position, event, gate, write_call),
            (END, ..) => self.end_message(event, json, gate),
            _ if json.descendants().any(|value| !matches!(client_call(value), Ok(None))) => {
                Err(Fault::Unclear("an event of an unknown type holds a call").into())
            }
            _ if name.ends_with("Exception") => {
                self.calls.settle(End::CutOff, gate, write_call).and_then(|()| gate.pass(event))
            }
            _ => gate.pass(event),
        }
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if !self.calls.is_empty() {
            self.calls.settle(End::CutOff, gate, write_call)?;
            let reason = if self.calls.all_refused() { "end_turn" } else { "tool_use" };
            write(END, &json!({"stopReason": reason}).to_string(), gate);
        }
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        super::fail(message, gate);
    }
}

impl Events {
    fn start(&mut self, index: Option<u64>, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        let Some(start) = json.object("start")? else { return gate.pass(event) };
        let Some(tool) = start.object("toolUse")? else { return gate.pass(event) };
        let (is_call, id) = (client_call(start)?.is_some(), tool.text("toolUseId")?);
        if is_call && self.calls.repeats(id.as_deref()) {
            gate.repair_if(true);
            return Ok(());
        }
        self.calls.make_way(gate, write_call)?;
        self.positions.skip_to(index);
        let position = self.positions.add(index, is_call)?;
        let is_in_place = index == Some(position as u64);
        match is_call {
            true => gate.repair_if(!is_in_place),
            false if is_in_place => return gate.pass(event),
            false => return Err(Fault::Unclear("a provider's tool takes the index of an earlier block").into()),
        }
        self.calls.start(position, OpenCall::new(id, tool.text("name")?, tool.field("input")?), event, gate)
    }

    fn end_message(&mut self, event: Event, json: Value, gate: &mut Gate) -> Result<(), Stop> {
        self.calls.settle(if is_truncated(json)? { End::OutOfTokens } else { End::Complete }, gate, write_call)?;
        if self.calls.all_refused() && json.is("stopReason", "tool_use")? {
            write(END, &set(json, "stopReason", r#""end_turn""#), gate);
            return Ok(());
        }
        gate.pass(event)
    }
}

fn write_call(index: usize, start: Value, call: &OpenCall, outcome: &Outcome, gate: &mut Gate) -> Result<(), Fault> {
    let (_, start) = unwrap(start, (gate.framing != Framing::WrappedEventStream).then_some(START))?;
    let tool = start.object("start")?.map(client_call).transpose()?.flatten();
    let tool = tool.unwrap_or(start);
    let input = |text: &str| json!({"toolUse": {"input": text}});
    let (tool, delta) = match outcome {
        Outcome::Allowed => (Some(crate::json::patch(tool, &[("input", None)])), input(&call.arguments())),
        Outcome::Swapped(swap) => {
            let name = quote(&swap.name);
            (Some(crate::json::patch(tool, &[("name", Some(&name)), ("input", None)])), input(&swap.arguments))
        }
        Outcome::Text(text) => (None, json!({"text": text})),
    };
    if let Some(tool) = tool {
        write(START, &format!(r#"{{"{INDEX}":{index},"start":{{"toolUse":{tool}}}}}"#), gate);
    }
    write(DELTA, &format!(r#"{{"{INDEX}":{index},"delta":{delta}}}"#), gate);
    write(STOP, &format!(r#"{{"{INDEX}":{index}}}"#), gate);
    Ok(())
}

/// An event's name and body.
fn unwrap<'a>(json: Value<'a>, name: Option<&'a str>) -> Result<(&'a str, Value<'a>), Fault> {
    if let Some(name) = name {
        return Ok((name, json));
    }
    let mut found = None;
    for name in NAMES {
        if json.object(name)?.is_some_and(|body| found.replace((name, body)).is_some()) {
            return Err(Fault::Unclear("an event has two types"));
        }
    }
    Ok(found.unwrap_or(("", json)))
}

fn write(name: &str, body: &str, gate: &mut Gate) {
    if gate.framing == Framing::WrappedEventStream {
        gate.write(None, &format!(r#"{{"{name}":{body}}}"#));
    } else {
        gate.write(Some(name), body);
    }
}
