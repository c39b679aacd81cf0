//! Codex's rollouts: Responses API items, each in an envelope or, in early versions, bare.

use anyhow::{Context, Result};
use remit_json::Value;

use super::conversation::{Conversation, Proposal, Speaker, Turn};
use super::fields;
use crate::call::Call;

/// How the user turns that Codex itself writes begin.
const INJECTED: &[&str] = &["<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md"];

pub fn is_entry(value: Value, kind: &str) -> bool {
    match kind {
        "" => is_header(value) || fields::has_any(value, &["record_type"]),
        "message" => fields::has_any(value, &["role"]),
        "reasoning" => true,
        _ => fields::has_any(value, &["payload", "call_id"]),
    }
}

#[derive(Default)]
pub struct Rollout {
    conversation: Option<Conversation>,
    /// Calls with no result between them came in one reply.
    results: u64,
}

impl Rollout {
    /// Returns the conversation that this entry ends.
    pub fn read(&mut self, entry: Value, line: u64) -> Result<Option<Conversation>> {
        let turn = match (fields::text(entry, "type")?.as_deref(), entry.field("payload")?) {
            (Some("session_meta"), _) => return Ok(self.finish()),
            (None, _) if is_header(entry) => return Ok(self.finish()),
            (Some("compacted"), Some(summary)) => {
                Some(Turn::Text(Speaker::Brief, fields::prose(summary.field("message")?)))
            }
            (Some("response_item"), Some(item)) => self.turn(item, line, fields::time_ms(entry))?,
            (Some(_), None) => self.turn(entry, line, None)?,
            // Events repeat what the items say.
            _ => None,
        };
        if let Some(turn) = turn {
            self.conversation.get_or_insert_default().turns.push(turn);
        }
        Ok(None)
    }

    pub fn finish(&mut self) -> Option<Conversation> {
        self.conversation.take()
    }

    fn turn(&mut self, item: Value, line: u64, time_ms: Option<u64>) -> Result<Option<Turn>> {
        let kind = fields::text(item, "type")?.context("an item has no `type`")?;
        let call = match &*kind {
            "message" => return message(item).map(Some),
            "function_call" => {
                let arguments = fields::required(item, "arguments")?;
                Call::new(fields::tool_name(item, "name")?, arguments.as_str().unwrap_or(arguments.raw().into()).into())
            }
            "custom_tool_call" => {
                Call::freeform(fields::tool_name(item, "name")?, &fields::prose(item.field("input")?))
            }
            kind if kind.ends_with("_output") => {
                self.results += 1;
                return Ok(Some(Turn::Result(fields::prose(item.field("output")?))));
            }
            // One without a `call_id`, such as a web search, has already run at the provider.
            kind => match kind.strip_suffix("_call").zip(item.field("call_id")?) {
                Some((tool, _)) => {
                    let arguments = item.field("action")?.or(item.field("operation")?).or(item.field("arguments")?);
                    fields::call(tool.into(), Some(arguments.context("a call has no `action`")?))
                }
                None => return Ok(None),
            },
        };
        Ok(Some(Turn::Call(Proposal { call, line, reply: Some(self.results.to_string()), time_ms })))
    }
}

/// The first line of an early rollout.
fn is_header(value: Value) -> bool {
    ["id", "timestamp", "instructions"].iter().all(|key| fields::has_any(value, &[key]))
}

fn message(item: Value) -> Result<Turn> {
    let text = fields::prose(item.field("content")?);
    let speaker = match fields::text(item, "role")?.as_deref() {
        Some("assistant") => Speaker::Agent,
        Some("user") if !INJECTED.iter().any(|start| text.trim_start().starts_with(start)) => Speaker::Human,
        Some("user") => Speaker::Harness,
        _ => Speaker::System,
    };
    Ok(Turn::Text(speaker, text))
}
