//! Anthropic Messages. A call is a `tool_use` content block.

mod stream;
mod thread;

use std::{borrow::Cow, collections::BTreeSet};

use remit_json::Value;
use serde_json::json;

use crate::{
    Fault, Head,
    carry::{self, Keeping},
    dialect::{Provider, Stream},
    fault::Stop,
    hosted::{Declarations, Sorted},
    json::{Fields, array, edit, patch, quote, set_all},
    judging::{Arguments, Call, Judging, Outcome},
    request::first_user_text,
};

pub(crate) struct Anthropic;

impl Provider for Anthropic {
    fn whole(&self, reply: Value, judging: &mut Judging) -> Result<Option<String>, Stop> {
        let rewritten = judge_message(reply, judging)?.rewritten;
        if judging.request.is_carried_on() {
            let id = reply.text("id")?.map(String::from);
            carry::leave_reply(id.as_slice(), reply, rewritten.as_deref(), judging);
        }
        Ok(rewritten)
    }

    fn stream(&self) -> Box<dyn Stream> {
        Box::<stream::Events>::default()
    }

    fn text_reply(&self, text: &str) -> String {
        json!({
            "id": "msg_remit", "type": "message", "role": "assistant", "model": "remit",
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn", "stop_sequence": null, "usage": {"input_tokens": 0, "output_tokens": 0},
        })
        .to_string()
    }

    fn error(&self, status: u16, message: &str) -> String {
        let kind = match status {
            403 => "permission_error",
            413 => "request_too_large",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        json!({"type": "error", "error": {"type": kind, "message": message}}).to_string()
    }

    fn keeping<'a>(&self, request: Value<'a>) -> Option<Keeping<'a>> {
        request.field("thread").ok()??;
        Some(Keeping { previous: thread::previous(request).ok()?, may_continue: true })
    }

    fn first_user_turn(&self, request: Value) -> Option<String> {
        // Where the provider keeps the history, the request's own first turn is not the conversation's.
        if thread::previous(request).ok()?.is_some() {
            return None;
        }
        first_user_text(request.field("messages").ok()??, "content")
    }

    fn forces_call(&self, request: Value) -> Option<bool> {
        crate::openai_chat::OpenaiChat.forces_call(request)
    }

    fn request(&self, request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
        let servers = Sorted::new(request.list("mcp_servers")?, |server| declarations.admit("mcp", server))?;
        let gone = servers.removed.iter().map(|server| server.text("name")).collect::<Result<BTreeSet<_>, _>>()?;
        let tools = Sorted::new(request.list("tools")?, |tool| match tool.text("mcp_server_name")? {
            Some(server) => Ok(!gone.contains(&Some(server))),
            None => declarations.admit_typed(tool),
        })?;
        let mut changes = tools.tool_changes(request)?;
        changes.extend(servers.change("mcp_servers"));
        if declarations.may_lengthen {
            changes.extend(thread::mend(request, declarations.judging.judge)?.map(|turns| ("messages", Some(turns))));
        }
        Ok(edit(request, &changes))
    }

    fn may_lengthen_request(&self, head: Head) -> bool {
        head.mentions("anthropic-beta", thread::BETA)
    }
}

struct Judged {
    rewritten: Option<String>,
    /// Whether the client still gets a call.
    has_call: bool,
}

/// Judges a whole message, which may also be the one in a `message_start` event.
fn judge_message(message: Value, judging: &mut Judging) -> Result<Judged, Stop> {
    let mut blocks = Vec::new();
    let mut calls = Vec::new();
    let mut content = message.list("content")?.peekable();
    while let Some(block) = content.next() {
        let is_call = is_call(block)?;
        if is_call {
            let truncated = content.peek().is_none() && is_truncated(message)?;
            let arguments = Arguments::object(block.field("input")?).unless_truncated(truncated);
            calls.push(Call { id: block.text("id")?, name: block.text("name")?, arguments });
        }
        blocks.push((block, is_call));
    }
    let rulings = judging.rule(&calls)?;
    let has_call = rulings.iter().any(Outcome::is_call);
    if rulings.cleared().is_some() {
        return Ok(Judged { rewritten: None, has_call });
    }
    for (call, outcome) in calls.iter().zip(rulings.iter()) {
        if let Outcome::Text(text) = outcome {
            thread::remember(message.text("id")?.as_deref(), call.id.as_deref(), text, judging.judge);
        }
    }
    let mut outcomes = rulings.iter();
    let content = array(blocks.into_iter().map(|(block, is_call)| match is_call.then(|| outcomes.next()).flatten() {
        None | Some(Outcome::Allowed) => Cow::Borrowed(block.raw()),
        Some(Outcome::Swapped(swap)) => {
            set_all(block, &[("name", quote(&swap.name)), ("input", swap.arguments.clone())]).into()
        }
        Some(Outcome::Text(text)) => json!({"type": "text", "text": text}).to_string().into(),
    }));
    let mut changes = vec![("content", Some(content.as_str()))];
    if !has_call && message.is("stop_reason", "tool_use")? {
        changes.push(("stop_reason", Some(r#""end_turn""#)));
    }
    Ok(Judged { rewritten: Some(patch(message, &changes)), has_call })
}

/// Whether the client runs this block. `server_tool_use` and `mcp_tool_use` have already run.
fn is_call(block: Value) -> Result<bool, Fault> {
    block.is("type", "tool_use")
}

fn is_truncated(message: Value) -> Result<bool, Fault> {
    Ok(matches!(message.text("stop_reason")?.as_deref(), Some("max_tokens" | "model_context_window_exceeded")))
}
