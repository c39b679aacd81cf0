//! OpenAI Chat Completions, and the many providers that copy it.

mod assembly;
mod entry;
mod request;
mod stream;

use remit_json::{Kind, Value};
use serde_json::json;

pub(crate) use self::entry::Entry;
use self::entry::Form;
use crate::{
    Fault,
    dialect::{Provider, Stream},
    fault::Stop,
    hosted::Declarations,
    json::{Fields, array, patch, quote, set, set_all},
    judging::{Judging, Outcome},
    request::first_user_text,
};

pub(crate) struct OpenaiChat;

/// Where a choice keeps its calls. Some clients read `message` in a stream and `delta` in a whole reply.
const HOLDERS: [&str; 2] = ["message", "delta"];

impl Provider for OpenaiChat {
    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        let mut calls = Vec::new();
        for choice in reply.list("choices")? {
            for holder in HOLDERS {
                let entries = Entry::all(choice.object(holder)?)?;
                let cut = is_truncated(choice)?.then_some(entries.len());
                calls.extend(entries.iter().zip(1..).map(|(entry, nth)| entry.call(cut == Some(nth))));
            }
        }
        let rulings = judging.rule(&calls)?;
        if rulings.cleared().is_some() {
            return Ok(None);
        }
        let mut outcomes = rulings.iter();
        let choices = reply.list("choices")?.map(|choice| rewrite_choice(choice, &mut outcomes));
        Ok(Some(set(reply, "choices", &array(choices.collect::<Result<Vec<_>, _>>()?))))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<stream::Chunks>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        json!({
            "id": "chatcmpl-remit", "object": "chat.completion", "created": 0, "model": "remit",
            "choices": [{"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        })
        .to_string()
    }

    fn error(&self, status: u16, message: &str) -> String {
        let kind = if status >= 500 { "server_error" } else { "invalid_request_error" };
        json!({"error": {"message": message, "type": kind, "param": null, "code": "remit_refused"}}).to_string()
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        first_user_text(request.field("messages").ok()??, "content")
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        request::forces_call(request)
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        request::admit(request, declarations)
    }
}

fn rewrite_choice<'a>(choice: Value, outcomes: &mut impl Iterator<Item = &'a Outcome>) -> Result<String, Fault> {
    let mut changes = Vec::new();
    let mut has_call = false;
    for holder in HOLDERS {
        let Some(message) = choice.object(holder)? else { continue };
        let ruled: Vec<_> = Entry::all(Some(message))?.into_iter().zip(&mut *outcomes).collect();
        has_call |= ruled.iter().any(|(_, outcome)| outcome.is_call());
        if ruled.iter().any(|(_, outcome)| !matches!(outcome, Outcome::Allowed)) {
            changes.push((holder, rewrite_message(message, "content", &ruled)?));
        }
    }
    if !has_call && !changes.is_empty() && awaits_results(choice)? {
        changes.push(("finish_reason", quote("stop")));
    }
    Ok(if changes.is_empty() { choice.raw().to_owned() } else { set_all(choice, &changes) })
}

/// The message with its refused calls gone, and their refusals added to its member `text`.
pub(crate) fn rewrite_message(message: Value, text: &str, ruled: &[(Entry, &Outcome)]) -> Result<String, Fault> {
    let (mut calls, mut legacy) = (Vec::new(), None);
    let mut signature = ruled.first().and_then(|(first, _)| first.signature());
    for (entry, outcome) in ruled.iter().filter(|(_, outcome)| outcome.is_call()) {
        match entry.form {
            Form::Legacy => legacy = Some(entry.rewritten(outcome, None)),
            Form::Function | Form::Custom => calls.push(entry.rewritten(outcome, signature.take())),
        }
    }
    let calls = (!calls.is_empty()).then(|| array(calls));
    let content = message.field(text)?;
    let content = match refusal_text(ruled.iter().map(|(_, outcome)| *outcome)) {
        Some(text) => append_text(content, &text),
        None => content.map_or("null", Value::raw).to_owned(),
    };
    Ok(patch(
        message,
        &[(text, Some(&content)), ("tool_calls", calls.as_deref()), ("function_call", legacy.as_deref())],
    ))
}

/// A `content` value with a paragraph added.
fn append_text(content: Option<Value>, text: &str) -> String {
    match content {
        Some(parts) if parts.kind() == Kind::Array => {
            let added = json!({"type": "text", "text": text}).to_string();
            array(parts.items().map(Value::raw).chain([added.as_str()]))
        }
        _ => match content.and_then(Value::as_str).filter(|said| !said.is_empty()) {
            Some(said) => quote(&format!("{said}\n\n{text}")),
            None => quote(text),
        },
    }
}

/// The refusals among some outcomes, a paragraph each.
fn refusal_text<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Option<String> {
    let texts =
        outcomes.filter_map(|outcome| if let Outcome::Text(text) = outcome { Some(text.as_str()) } else { None });
    Some(texts.collect::<Vec<_>>().join("\n\n")).filter(|text| !text.is_empty())
}

fn awaits_results(choice: Value) -> Result<bool, Fault> {
    Ok(matches!(choice.text("finish_reason")?.as_deref(), Some("tool_calls" | "function_call" | "tool_use")))
}

fn is_truncated(choice: Value) -> Result<bool, Fault> {
    Ok(matches!(choice.text("finish_reason")?.as_deref(), Some("length" | "model_length")))
}
