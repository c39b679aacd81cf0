//! Ollama's own API. Each line is complete in itself, with calls shaped like those of Chat Completions.

use remit_json::Value;
use serde_json::json;

use crate::{
    Request,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::{Event, Framing},
    gate::Gate,
    json::{Fields, set},
    judging::Judging,
    marker::Markers,
    openai_chat::{Entry, rewrite_message},
    request::first_user_text,
    turns::Layout,
};

#[derive(Clone)]
pub(crate) struct Ollama;

impl Provider for Ollama {
    fn framing(&self, first: u8, request: &Request) -> Framing {
        let streams = || request.read(|request| request.field("stream").ok()??.as_bool()) != Some(false);
        if first == b'{' && streams() { Framing::Lines } else { Framing::of_text(first) }
    }

    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        // `/api/generate` has no message: its calls and text lie in the reply itself.
        let message = reply.field("message")?.filter(|message| message.kind() == remit_json::Kind::Object);
        let entries = Entry::all(message.or(Some(reply)))?;
        let rulings = judging.rule(&entries.iter().map(|entry| entry.call(false)).collect::<Vec<_>>())?;
        if rulings.cleared().is_some() {
            return Ok(None);
        }
        let ruled: Vec<_> = entries.into_iter().zip(rulings.iter()).collect();
        Ok(Some(match message {
            Some(message) => set(reply, "message", &rewrite_message(message, "content", &ruled)?),
            None => rewrite_message(reply, "response", &ruled)?,
        }))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::new(Self)
    }

    fn text_reply(&self, text: &str) -> String {
        let message = json!({"role": "assistant", "content": text});
        json!({"model": "remit", "message": message, "response": text, "done": true, "done_reason": "stop"}).to_string()
    }

    fn error(&self, _: u16, message: &str) -> String {
        json!({"error": message}).to_string()
    }

    fn layout(&self) -> &'static Layout {
        &Layout { wrapper: None, system: &["system"], turns: &["messages", "prompt"] }
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        let prompt = || Some(request.text("prompt").ok()??.into_owned());
        request.field("messages").ok()?.map_or_else(prompt, |messages| first_user_text(messages, "content"))
    }
}

impl Stream for Ollama {
    fn markers(&self) -> Option<Markers> {
        Some(self.call_markers())
    }

    fn call_markers(&self) -> Markers {
        &[b"_call"]
    }

    fn read(&mut self, event: Event, gate: &mut Gate) -> Result<(), Stop> {
        match event.json.map(|line| self.whole(line, &mut gate.judging)).transpose()?.flatten() {
            Some(line) => gate.write(None, &line),
            None => gate.pass(event)?,
        }
        Ok(())
    }

    fn fail(&self, message: &str, gate: &mut Gate) {
        gate.write(None, &self.error(403, message));
        gate.out.push(b'\n');
    }
}
