//! Writes Responses events, keeping `sequence_number` rising: the TypeScript SDK resumes by it.

use remit_json::{Document, Value};

use crate::{
    Fault,
    fault::Stop,
    frame::Event,
    gate::Gate,
    json::{Fields, quote, set_all},
};

#[derive(Clone, Default)]
pub(super) struct Writer {
    /// The lowest number that the next event may have.
    next: u64,
    /// Events were added, so the upstream's numbers may be behind.
    pub ahead: bool,
}

impl Writer {
    /// Sends an event that holds no call, with these members changed.
    pub fn forward(&mut self, event: Event, mut changes: Vec<(&str, String)>, gate: &mut Gate) -> Result<(), Stop> {
        let Some(json) = event.json else { return gate.pass(event) };
        // A held event gets its number when it leaves.
        if let Some(number) = json.whole_number("sequence_number")?.filter(|_| gate.held.is_empty()) {
            self.ahead &= number < self.next;
            if self.ahead {
                changes.push(("sequence_number", self.next.to_string()));
            }
            self.next = if self.ahead { self.next } else { number }.saturating_add(1);
        }
        if changes.is_empty() {
            return gate.pass(event);
        }
        gate.write(event.frame.name.as_deref(), &set_all(json, &changes));
        Ok(())
    }

    /// Carries on from the number of an event that is being replaced.
    pub fn replace(&mut self, event: Value) -> Result<(), Fault> {
        self.next = self.next.max(event.whole_number("sequence_number")?.unwrap_or(0));
        Ok(())
    }

    /// Writes every event of one finished item.
    pub fn item(&mut self, position: usize, item: &str, gate: &mut Gate) -> Result<(), Fault> {
        let document = Document::parse(item.as_bytes(), gate.judging.limits.json_depth)?;
        let item = document.root();
        let at = format!(r#""output_index":{position}"#);
        let within = format!(r#"{at},"item_id":{}"#, item.field("id")?.map_or("\"\"", Value::raw));
        let mut write = |kind: &str, members: String| self.event(&format!("response.{kind}"), &members, gate);
        let mut announce = |field: &str, blank: &str| {
            let item = set_all(item, &[(field, blank.to_owned()), ("status", quote("in_progress"))]);
            write("output_item.added", format!(r#"{at},"item":{item}"#));
        };
        let spelt = match item.text("type")?.as_deref() {
            Some("function_call") => Some(("function_call_arguments", "arguments")),
            Some("custom_tool_call") => Some(("custom_tool_call_input", "input")),
            _ => None,
        };
        let spelt = spelt
            .map(|(kind, field)| Ok::<_, Fault>(item.field(field)?.map(|text| (kind, field, text))))
            .transpose()?;
        if let Some((kind, field, text)) = spelt.flatten().filter(|(.., text)| text.as_escaped().is_some()) {
            announce(field, "\"\"");
            let name = item.field("name")?.map_or("null", Value::raw);
            write(&format!("{kind}.delta"), format!(r#"{within},"delta":{}"#, text.raw()));
            write(&format!("{kind}.done"), format!(r#"{within},"name":{name},"{field}":{}"#, text.raw()));
        } else if let Some(part) = item.list("content")?.next().filter(|_| item.is("type", "message") == Ok(true)) {
            announce("content", "[]");
            let (within, text) =
                (format!(r#"{within},"content_index":0"#), part.field("text")?.map_or("\"\"", Value::raw));
            write("content_part.added", format!(r#"{within},"part":{}"#, set_all(part, &[("text", quote(""))])));
            write("output_text.delta", format!(r#"{within},"delta":{text},"logprobs":[]"#));
            write("output_text.done", format!(r#"{within},"text":{text},"logprobs":[]"#));
            write("content_part.done", format!(r#"{within},"part":{}"#, part.raw()));
        } else {
            write("output_item.added", format!(r#"{at},"item":{}"#, item.raw()));
        }
        write("output_item.done", format!(r#"{at},"item":{}"#, item.raw()));
        Ok(())
    }

    pub fn event(&mut self, kind: &str, members: &str, gate: &mut Gate) {
        gate.write(Some(kind), &format!(r#"{{"type":"{kind}","sequence_number":{},{members}}}"#, self.next));
        self.next = self.next.saturating_add(1);
        self.ahead = true;
    }
}
