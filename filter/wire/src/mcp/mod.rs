//! MCP: the calls are JSON-RPC requests, so they are judged before the server sees them.

mod mirror;
pub(crate) mod relay;

pub(crate) use mirror::Mirror;
use remit_json::{Kind, Value};
use serde_json::json;

use crate::{
    Answer, Fault, Verdict,
    json::{Fields, array},
    judging::{Arguments, Call, Judging, WITHHELD},
};

const PARSE_ERROR: i32 = -32700;
const HEADER_MISMATCH: i32 = -32020;
/// In the range that JSON-RPC leaves to implementations.
const STOPPED: i32 = -32003;
const READ: &str = "resources/read";
const INTENT: &str = "remit/intent";
const MAX_BATCH: usize = 1024;

/// Returns the answer for the client, if any call in the request is refused. A batch goes whole or not at all.
pub(crate) fn inspect(body: Value, mirror: &Mirror, judging: &mut Judging) -> Result<Option<Answer>, Fault> {
    let batch = body.kind() == Kind::Array;
    let messages: Vec<_> = if batch { body.items().collect() } else { vec![body] };
    let calls = messages.iter().map(|message| call(*message)).collect::<Result<Vec<_>, _>>()?;
    if calls.len() > MAX_BATCH && calls.iter().any(Option::is_some) {
        return Err(Fault::Unclear("a batch holds more than 1,024 messages"));
    }
    for (message, call) in messages.iter().zip(&calls).take(MAX_BATCH) {
        if let Err(fault) = mirror.check(*message) {
            let (id, name) = call.as_ref().map_or((None, None), |call| (call.id.as_deref(), call.name.as_deref()));
            let text = judging.judge.unreadable(id, name, &fault);
            let body = failure(message.field("id")?.map_or("null", Value::raw), HEADER_MISMATCH, &text);
            return Ok(Some(Answer { status: 400, body }));
        }
    }
    // The request's own limit has already bounded these arguments.
    let mut judge = |call, message| judging.verdict_with_intent(call, 0, intent(message));
    let verdicts: Vec<_> =
        calls.iter().zip(&messages).map(|(call, message)| Some(judge(call.as_ref()?, *message))).collect();
    if verdicts.iter().flatten().all(|verdict| *verdict == Verdict::Allow) {
        return Ok(None);
    }
    let mut answers = Vec::new();
    for (message, verdict) in messages.into_iter().zip(verdicts) {
        let id = message.field("id")?.filter(|_| matches!(message.field("method"), Ok(Some(_))));
        let (text, is_kill) = match &verdict {
            None if id.is_none() => continue,
            None | Some(Verdict::Allow) => (WITHHELD, false),
            Some(Verdict::Deny(text)) => (text.as_str(), false),
            Some(Verdict::Kill(text)) => (text.as_str(), true),
        };
        let id = id.map_or("null", Value::raw);
        // Only a tool's result can say that it failed.
        let has_result = !is_kill && message.is("method", "tools/call")?;
        answers.push(if has_result { tool_error(id, text) } else { failure(id, STOPPED, text) });
    }
    Ok(Some(Answer { status: 200, body: if batch { array(answers) } else { answers.concat() } }))
}

/// Whether a body is JSON-RPC.
pub(crate) fn is_rpc(body: Value) -> bool {
    !matches!(body.items().next().unwrap_or(body).field("jsonrpc"), Ok(None))
}

fn call(message: Value<'_>) -> Result<Option<Call<'_>>, Fault> {
    if message.kind() == Kind::Array
        && message.descendants().any(|value| value.as_str().is_some_and(|text| text == "method"))
    {
        return Err(Fault::Unclear("a batch holds another batch"));
    }
    let method = message.field("method")?.and_then(Value::as_str);
    let Some(method @ ("tools/call" | READ)) = method.as_deref() else { return Ok(None) };
    let id = message.field("id")?.map(|id| id.as_str().unwrap_or(id.raw().into()));
    let read = || {
        let params = message.object("params")?.ok_or(Fault::Nameless)?;
        if method == READ {
            let uri = params.typed("uri", Kind::String)?.ok_or(Fault::Shape { field: "uri", expected: "a string" })?;
            return Ok((Some(READ.into()), Arguments::Text(format!(r#"{{"uri":{}}}"#, uri.raw()).into())));
        }
        let arguments =
            params.field("arguments").map_or_else(|key| Arguments::Unreadable(key.into()), Arguments::object);
        Ok((params.text("name")?, arguments))
    };
    let (name, arguments) = read().unwrap_or_else(|fault| (None, Arguments::Unreadable(fault)));
    Ok(Some(Call { id, name, arguments }))
}

/// An ambiguous key gives text that is no intent, which is then refused as malformed.
fn intent(message: Value<'_>) -> Option<&str> {
    let mut value = message;
    for key in ["params", "_meta", INTENT] {
        let Ok(inner) = value.field(key) else { return Some("") };
        value = inner?;
    }
    Some(value.raw())
}

/// The id is source text, so that a number too large for a float comes back as it was sent.
fn tool_error(id: &str, text: &str) -> String {
    let result = json!({"content": [{"type": "text", "text": text}], "isError": true, "resultType": "complete"});
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

fn failure(id: &str, code: i32, message: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{}}}"#, json!({"code": code, "message": message}))
}
