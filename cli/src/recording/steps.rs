//! Lines that stand alone: one call, or a prompt with its steps.

use anyhow::{Context, Result, bail, ensure};
use remit_json::Value;

use super::conversation::{Conversation, Proposal, Speaker, Turn};
use super::fields;
use crate::call::Call;

pub fn read(row: Value, line: u64) -> Result<Conversation> {
    if row.field("steps")?.is_none() {
        return Ok(Conversation::of(call(row)?, line));
    }
    let prompt = fields::text(row, "prompt")?.map(|prompt| Turn::Text(Speaker::Human, prompt.into()));
    let mut turns = Vec::from_iter(prompt);
    for (number, step) in (1..).zip(fields::list(row, "steps")?) {
        add_step(step, line, &mut turns).with_context(|| format!("step {number}"))?;
    }
    Ok(Conversation { turns })
}

fn add_step(step: Value, line: u64, turns: &mut Vec<Turn>) -> Result<()> {
    for message in fields::list(step, "before")? {
        let speaker = match fields::text(message, "role")?.as_deref() {
            Some("user") => Speaker::Human,
            Some("assistant") => Speaker::Agent,
            Some("system" | "developer") => Speaker::System,
            _ => bail!("each of `before` needs a `role`: user, assistant or system"),
        };
        turns.push(Turn::Text(speaker, fields::prose(message.field("content")?)));
    }
    let reply = step.field("turn")?.map(|turn| turn.raw().into());
    turns.push(Turn::Call(Proposal { call: call(step)?, line, reply, time_ms: None }));
    turns.extend(step.field("result")?.map(|result| Turn::Result(fields::prose(Some(result)))));
    Ok(())
}

/// Arguments under some other key would be judged as none at all, so they must be there.
fn call(object: Value) -> Result<Call> {
    let tool = fields::tool_name(object, if fields::has_any(object, &["tool"]) { "tool" } else { "name" })?;
    ensure!(fields::has_any(object, &["arguments"]), "a call has no `arguments`; give {{}} for none");
    Ok(fields::call(tool, object.field("arguments")?))
}
