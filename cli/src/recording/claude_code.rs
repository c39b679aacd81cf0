//! Claude Code's transcripts, and its `stream-json` output.

use std::collections::HashMap;

use anyhow::{Result, bail};
use remit_json::{Kind, Value};

use super::conversation::{Conversation, Proposal, Speaker, Turn};
use super::fields;
use crate::call::Call;

pub fn is_entry(value: Value, kind: &str) -> bool {
    matches!(kind, "user" | "assistant")
        || fields::has_any(value, &["sessionId", "session_id", "uuid", "leafUuid", "messageId"])
}

/// One session: the main conversation, and those of the sub-agents whose entries lie between its own.
#[derive(Default)]
pub struct Transcript {
    session: Option<String>,
    conversations: Vec<Conversation>,
    /// Positions in `conversations` by sub-agent.
    threads: HashMap<Option<String>, usize>,
}

impl Transcript {
    /// Returns the conversations that this entry ends.
    pub fn read(&mut self, entry: Value, line: u64) -> Result<Vec<Conversation>> {
        let from_model = match fields::text(entry, "type")?.as_deref() {
            Some("assistant") => true,
            Some("user") => false,
            _ => return Ok(Vec::new()),
        };
        let thread = match fields::is_set(entry, "isSidechain")? {
            true => Some(fields::text(entry, "agentId")?.unwrap_or_default().into_owned()),
            false => fields::text(entry, "parent_tool_use_id")?.map(String::from),
        };
        let speaker = if thread.is_none() && fields::is_set(entry, "isMeta")? {
            Speaker::Harness
        } else if from_model {
            Speaker::Agent
        } else if fields::is_set(entry, "isCompactSummary")? {
            Speaker::Compaction
        } else if thread.is_some() {
            Speaker::Brief
        } else {
            Speaker::Human
        };
        let turns = turns(entry, speaker, line)?;

        // A resumed session has a new id, but its first entry has a parent.
        let session = fields::text(entry, "sessionId")?.or(fields::text(entry, "session_id")?).map(String::from);
        let begins = session != self.session && entry.field("parentUuid")?.is_none();
        let ended = if begins { self.finish() } else { Vec::new() };
        self.session = session;
        let position = *self.threads.entry(thread).or_insert(self.conversations.len());
        match self.conversations.get_mut(position) {
            Some(conversation) => conversation.turns.extend(turns),
            None => self.conversations.push(Conversation { turns }),
        }
        Ok(ended)
    }

    pub fn finish(&mut self) -> Vec<Conversation> {
        std::mem::take(self).conversations
    }
}

fn turns(entry: Value, speaker: Speaker, line: u64) -> Result<Vec<Turn>> {
    let message = fields::required(entry, "message")?;
    let content = fields::required(message, "content")?;
    match content.kind() {
        Kind::String => return Ok(vec![Turn::Text(speaker, fields::prose(Some(content)))]),
        Kind::Array => {}
        _ => bail!("`content` must be a string or a list of blocks"),
    }
    let mut turns = Vec::new();
    for block in content.items() {
        turns.push(match fields::text(block, "type")?.as_deref() {
            Some("text") => Turn::Text(speaker, fields::prose(block.field("text")?)),
            Some("tool_result") => Turn::Result(fields::prose(block.field("content")?)),
            Some("tool_use") => Turn::Call(Proposal {
                call: Call::new(fields::tool_name(block, "name")?, fields::required(block, "input")?.raw().into()),
                line,
                reply: fields::text(message, "id")?.map(String::from),
                time_ms: fields::time_ms(entry),
            }),
            _ => continue,
        });
    }
    Ok(turns)
}
