//! Converse. A call is a content block with a `toolUse`.

use std::borrow::Cow;

use remit_json::Value;
use serde_json::json;

use super::converse_stream::Events;
use crate::{
    Fault, Request,
    dialect::{Provider, Stream},
    fault::Stop,
    frame::Framing,
    hosted::{Declarations, Sorted},
    json::{Fields, array, edit, quote, set, set_all},
    judging::{Arguments, Call, Judging, Outcome},
    request::first_user_text,
};

pub(crate) struct Converse;

impl Provider for Converse {
    fn framing(&self, first: u8, _: &Request) -> Framing {
        if super::is_event_stream(first) { Framing::EventStream } else { Framing::Whole }
    }

    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        let Some(output) = reply.object("output")? else { return Ok(None) };
        let Some(message) = output.object("message")? else { return Ok(None) };
        let blocks = message.list("content")?.map(|block| Ok((block, client_call(block)?)));
        let blocks = blocks.collect::<Result<Vec<_>, Fault>>()?;
        let mut calls = Vec::new();
        for ((_, call), nth) in blocks.iter().zip(1..) {
            let Some(call) = call else { continue };
            let truncated = nth == blocks.len() && is_truncated(reply)?;
            let arguments = Arguments::object(call.field("input")?).unless_truncated(truncated);
            calls.push(Call { id: call.text("toolUseId")?, name: call.text("name")?, arguments });
        }
        let rulings = judging.rule(&calls)?;
        if rulings.cleared().is_some() {
            return Ok(None);
        }
        let mut outcomes = rulings.iter();
        let content =
            blocks.into_iter().map(|(block, call)| match call.and_then(|call| Some((call, outcomes.next()?))) {
                None | Some((_, Outcome::Allowed)) => Cow::Borrowed(block.raw()),
                Some((_, Outcome::Text(text))) => json!({"text": text}).to_string().into(),
                Some((call, Outcome::Swapped(swap))) => {
                    let call = set_all(call, &[("name", quote(&swap.name)), ("input", swap.arguments.clone())]);
                    set(block, "toolUse", &call).into()
                }
            });
        let mut changes = vec![("output", set(output, "message", &set(message, "content", &array(content))))];
        if !rulings.iter().any(Outcome::is_call) && reply.is("stopReason", "tool_use")? {
            changes.push(("stopReason", quote("end_turn")));
        }
        Ok(Some(set_all(reply, &changes)))
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<Events>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        json!({
            "output": {"message": {"role": "assistant", "content": [{"text": text}]}}, "stopReason": "end_turn",
            "usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}, "metrics": {"latencyMs": 0},
        })
        .to_string()
    }

    fn error(&self, _: u16, message: &str) -> String {
        super::error(message)
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        first_user_text(request.field("messages").ok()??, "content")
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        let choice = request.field("toolConfig").ok()??.field("toolChoice").ok()??;
        Some(choice.members().any(|(kind, _)| kind != "auto"))
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        // A model's own tools can also be declared in the fields that Bedrock hands on unread.
        let own = request.object("additionalModelRequestFields")?;
        let own = own.map(|fields| crate::anthropic::Anthropic.request(fields, declarations)).transpose()?.flatten();
        let mut changes = Vec::from_iter(own.map(|fields| ("additionalModelRequestFields", Some(fields))));
        if let Some(config) = request.object("toolConfig")? {
            let tools = Sorted::new(config.list("tools")?, |tool| match tool.object("systemTool")? {
                Some(tool) => declarations.admit(&tool.text("name")?.unwrap_or_default(), tool),
                None => Ok(true),
            })?;
            changes.extend(
                tools.change("tools").map(|(_, kept)| ("toolConfig", kept.map(|kept| set(config, "tools", &kept)))),
            );
        }
        Ok(edit(request, &changes))
    }
}

/// The `toolUse` of a block or of a block's start, unless the provider runs it.
pub(super) fn client_call(holder: Value<'_>) -> Result<Option<Value<'_>>, Fault> {
    match holder.object("toolUse")? {
        Some(call) if call.is("type", "server_tool_use")? => Ok(None),
        call => Ok(call),
    }
}

pub(super) fn is_truncated(reply: Value) -> Result<bool, Fault> {
    Ok(matches!(reply.text("stopReason")?.as_deref(), Some("max_tokens" | "model_context_window_exceeded")))
}
