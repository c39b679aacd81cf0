//! Gemini and Vertex AI. A call is a part with a `functionCall`; field names come in camel or snake case.

mod calls;
mod partial;
mod request;

use remit_json::Value;
use serde_json::json;

use self::calls::Calls;
use crate::{
    Fault, Request,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Framing},
    gate::{Gate, Part},
    hosted::Declarations,
    judging::Judging,
    marker::Markers,
    request::first_user_text,
    turns::Layout,
};

pub(crate) struct Gemini;

#[derive(Clone, Default)]
struct Chunks(Calls);

impl Provider for Gemini {
    fn framing(&self, first: u8, _: &Request) -> Framing {
        if first == b'[' { Framing::Array } else { Framing::of_text(first) }
    }

    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        let mut calls = Calls::default();
        let odd = calls.read(reply, judging.limits)?.odd;
        let (rulings, mut rewriter) = calls.rule(judging)?;
        if rulings.cleared().is_some() && !odd {
            return Ok(None);
        }
        Ok(Some(rewriter.rewrite(reply, &rulings)?))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<Chunks>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        let content = json!({"role": "model", "parts": [{"text": text}]});
        json!({"candidates": [{"index": 0, "content": content, "finishReason": "STOP"}]}).to_string()
    }

    fn error(&self, code: u16, message: &str) -> String {
        let status = match code {
            403 => "PERMISSION_DENIED",
            500.. => "UNAVAILABLE",
            _ => "INVALID_ARGUMENT",
        };
        json!({"error": {"code": code, "message": message, "status": status}}).to_string()
    }

    fn layout(&self) -> &'static Layout {
        &Layout { wrapper: Some("request"), system: &["systemInstruction", "system_instruction"], turns: &["contents"] }
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        first_user_text(request::inner(request).ok()?.field("contents").ok()??, "parts")
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        request::forces_call(request)
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        request::admit(request, declarations)
    }
}

impl Stream for Chunks {
    fn markers(&self) -> Option<Markers> {
        Some(self.call_markers())
    }

    fn call_markers(&self) -> Markers {
        &[b"function"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        let Some(chunk) = event.json else { return gate.pass(event) };
        let read = self.0.read(chunk, gate.judging.limits)?;
        gate.count(read.kept)?;
        gate.repair_if(read.odd);
        match read.part {
            Part::Other => gate.pass(event)?,
            part => gate.hold(event, part)?,
        }
        if self.0.is_open() && chunk.field("error")?.is_none() { Ok(()) } else { self.finish(gate) }
    }

    fn finish(&mut self, gate: &mut Gate) -> Result<(), Stop> {
        if gate.held.is_empty() {
            return Ok(());
        }
        let (rulings, mut rewriter) = self.0.rule(&mut gate.judging)?;
        gate.settle(&rulings, |gate, event, part| {
            match event.json.filter(|_| part == Part::Call) {
                Some(chunk) => gate.write(None, &rewriter.rewrite(chunk, &rulings)?),
                None => gate.pass(event)?,
            }
            Ok(())
        })?;
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        let error = Gemini.error(403, message);
        gate.write(None, &error);
        // The TypeScript SDK raises only on an error outside any SSE field, which is how Google sends one.
        let ending = if gate.framing == Framing::Array { "]".to_owned() } else { error + "\n" };
        gate.out.extend_from_slice(ending.as_bytes());
    }

    /// The Python SDK fails on an SSE comment. Gemini itself sends empty text.
    fn keep_alive(&self) -> Option<(Option<&'static str>, &'static str)> {
        Some((None, r#"{"candidates":[{"content":{"role":"model","parts":[{"text":""}]}}]}"#))
    }
}

/// A member and the name that it was found under.
fn either<'a>(object: Value<'a>, names: [&'static str; 2]) -> Result<Option<(&'static str, Value<'a>)>, Fault> {
    let [camel, snake] = names;
    match (object.field(camel)?, object.field(snake)?) {
        (Some(_), Some(_)) => Err(remit_json::Ambiguous(camel.to_owned()).into()),
        (first, second) => Ok(first.map(|value| (camel, value)).or(second.map(|value| (snake, value)))),
    }
}

fn member<'a>(object: Value<'a>, names: [&'static str; 2]) -> Result<Option<Value<'a>>, Fault> {
    Ok(either(object, names)?.map(|(_, value)| value))
}

fn will_continue(object: Value) -> Result<bool, Fault> {
    Ok(member(object, ["willContinue", "will_continue"])?.is_some_and(|flag| flag.as_bool() != Some(false)))
}
