//! Threads that the provider keeps. It remembers a call that was refused as text, and wants a result for it.

use remit_json::Value;
use serde_json::json;

use crate::{
    Fault, Judge,
    json::{Fields, array, set},
    notes,
};

/// The beta header that a request for a thread carries.
pub(super) const BETA: &str = "message-threads";

pub(super) fn remember(message_id: Option<&str>, call_id: Option<&str>, refusal: &str, judge: &mut dyn Judge) {
    if let Some((message_id, call_id)) = message_id.zip(call_id) {
        let result = json!({"type": "tool_result", "tool_use_id": call_id, "is_error": true, "content": refusal});
        notes::add(judge, message_id, &result.to_string());
    }
}

/// The id of the message that a request continues from.
pub(super) fn previous(request: Value<'_>) -> Result<Option<std::borrow::Cow<'_, str>>, Fault> {
    Ok(request.field("thread")?.map(|thread| thread.text("previous_message_id")).transpose()?.flatten())
}

/// The `messages` to send instead, if results are owed. They go first in the first turn, as the provider requires.
pub(super) fn mend(request: Value, judge: &mut dyn Judge) -> Result<Option<String>, Fault> {
    let mut content = previous(request)?.map(|id| notes::read(judge, &id)).unwrap_or_default();
    let mut messages = request.list("messages")?;
    let Some(first) = messages.next().filter(|_| !content.is_empty()) else { return Ok(None) };
    if let Some(said) = first.field("content")? {
        content.extend(said.as_escaped().map(|_| format!(r#"{{"type":"text","text":{}}}"#, said.raw())));
        content.extend(said.items().map(|block| block.raw().to_owned()));
    }
    let first = set(first, "content", &array(content));
    Ok(Some(array([first.as_str()].into_iter().chain(messages.map(|message| message.raw())))))
}
