//! MCP: the calls are JSON-RPC requests, so they are judged before the server sees them.

use remit_json::{Kind, Value};
use serde_json::json;

use crate::{
    Answer, Fault, Verdict,
    json::{Fields, array},
    judging::{Arguments, Call, Judging, WITHHELD},
};

const PARSE_ERROR: i32 = -32700;
/// In the range that JSON-RPC leaves to implementations.
const STOPPED: i32 = -32003;

/// Returns the answer for the client, if any call in the request is refused. A batch goes whole or not at all.
pub(crate) fn inspect(body: Value, judging: &mut Judging) -> Result<Option<Answer>, Fault> {
    let batch = body.kind() == Kind::Array;
    let messages: Vec<_> = if batch { body.items().collect() } else { vec![body] };
    let calls = messages.iter().map(|message| call(*message)).collect::<Result<Vec<_>, _>>()?;
    // The request's own limit has already bounded these arguments.
    let verdicts: Vec<_> = calls.iter().map(|call| call.as_ref().map(|call| judging.verdict(call, 0))).collect();
    if verdicts.iter().flatten().all(|verdict| *verdict == Verdict::Allow) {
        return Ok(None);
    }
    let mut answers = Vec::new();
    for (message, verdict) in messages.into_iter().zip(verdicts) {
        let id = message.field("id")?.filter(|_| matches!(message.field("method"), Ok(Some(_))));
        let answer = match verdict {
            Some(Verdict::Allow) => tool_error(WITHHELD),
            Some(Verdict::Deny(text)) => tool_error(&text),
            Some(Verdict::Kill(text)) => error(STOPPED, &text),
            None if id.is_some() => error(STOPPED, WITHHELD),
            None => continue,
        };
        answers.push(response(id.map_or("null", Value::raw), &answer));
    }
    Ok(Some(Answer { status: 200, body: if batch { array(answers) } else { answers.concat() } }))
}

pub(crate) fn unreadable(message: &str) -> String {
    response("null", &error(PARSE_ERROR, message))
}

fn call(message: Value<'_>) -> Result<Option<Call<'_>>, Fault> {
    if message.kind() == Kind::Array {
        return Err(Fault::Unclear("a batch holds another batch"));
    }
    if !message.is("method", "tools/call")? {
        return Ok(None);
    }
    let id = message.field("id")?.map(|id| id.as_str().unwrap_or(id.raw().into()));
    let read = || {
        let params = message.object("params")?.ok_or(Fault::Nameless)?;
        let arguments =
            params.field("arguments").map_or_else(|key| Arguments::Unreadable(key.into()), Arguments::object);
        Ok((params.text("name")?, arguments))
    };
    let (name, arguments) = read().unwrap_or_else(|fault| (None, Arguments::Unreadable(fault)));
    Ok(Some(Call { id, name, arguments }))
}

fn tool_error(text: &str) -> String {
    let result = json!({"content": [{"type": "text", "text": text}], "isError": true, "resultType": "complete"});
    format!(r#""result":{result}"#)
}

fn error(code: i32, message: &str) -> String {
    format!(r#""error":{}"#, json!({"code": code, "message": message}))
}

/// The id is source text, so that a number too large for a float comes back as it was sent.
fn response(id: &str, member: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},{member}}}"#)
}
