//! Reads a request's turns into a [`Conversation`]. The dialects' shapes do not clash, so one reader serves them all.

mod result;

use std::borrow::Cow;

use remit_conversation::{Conversation, Detail};
use remit_json::{Kind, Value, same_key};

use crate::{Fault, json::Fields};

/// Where a dialect's request keeps its system prompt and its turns.
pub(crate) struct Layout {
    /// A member that may hold the whole request.
    pub wrapper: Option<&'static str>,
    pub system: &'static [&'static str],
    pub turns: &'static [&'static str],
}

pub(crate) const MESSAGES: Layout = Layout { wrapper: None, system: &["system"], turns: &["messages"] };

/// Parts that hold no text for the scope. Thinking is not what the agent said: the human may never have seen it.
const SILENT: &[&str] = &[
    "thinking",
    "redacted_thinking",
    "reasoning",
    "reasoningContent",
    "image",
    "image_url",
    "input_image",
    "input_audio",
    "computer_screenshot",
    "video",
    "cachePoint",
    "item_reference",
];

/// Gemini CLI answers a call with one of these, and puts the result in the text parts that follow.
const RESULT_FOLLOWS: [&str; 2] = ["\"Tool execution succeeded.\"", "\"Binary content "];

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    System,
    User,
    Agent,
    Other,
}

/// A piece of a turn, not yet decoded.
enum Piece<'a> {
    Text(Value<'a>),
    Brief(Option<Value<'a>>),
    Call {
        name: Cow<'a, str>,
        arguments: Option<Value<'a>>,
        is_encoded: bool,
    },
    /// Text, or parts that hold some.
    Result(Value<'a>),
    /// A result that is JSON.
    Json(Value<'a>),
}

impl Layout {
    /// Returns whether the request has any turn.
    pub fn read<'a>(&self, request: Value<'a>, detail: Detail, conversation: &mut Conversation<'a>) -> bool {
        let request = self.wrapper.and_then(|name| request.object(name).ok()?).unwrap_or(request);
        for system in self.system.iter().flat_map(|name| spellings(request, name)) {
            say(Speaker::System, &pieces(system).unwrap_or_default(), detail, conversation);
        }
        let mut has_turn = false;
        for name in self.turns {
            let is_clear = request.field(name).is_ok();
            for turn in spellings(request, name).flat_map(one_or_many) {
                has_turn = true;
                let read = read_turn(turn).ok().filter(|_| is_clear);
                let (speaker, pieces) = read.unwrap_or_else(|| (Speaker::Other, vec![Piece::Json(turn)]));
                say(speaker, &pieces, detail, conversation);
            }
        }
        has_turn
    }
}

/// What the agent says in a reply's message or items.
pub(crate) fn narration(turns: Value) -> String {
    let mut conversation = Conversation::default();
    for (speaker, pieces) in one_or_many(turns).filter_map(|turn| read_turn(turn).ok()) {
        say(speaker, &pieces, Detail::Speech, &mut conversation);
    }
    match conversation.parts().last() {
        Some(remit_conversation::Part::Narration(text)) => text.to_string(),
        _ => String::new(),
    }
}

fn read_turn(turn: Value<'_>) -> Result<(Speaker, Vec<Piece<'_>>), Fault> {
    if turn.kind() == Kind::String {
        return Ok((Speaker::User, vec![Piece::Text(turn)]));
    }
    let speaker = match turn.text("role")?.map(|role| role.to_ascii_lowercase()).as_deref() {
        Some("system" | "developer") => Speaker::System,
        Some("user") if turn.field("tool_call_id")?.is_none() => Speaker::User,
        Some("assistant" | "model") => Speaker::Agent,
        None if turn.field("parts")?.is_some() => Speaker::User,
        _ => Speaker::Other,
    };
    // An item of Responses that is no message is a part by itself.
    let is_item = turn.text("type")?.is_some_and(|kind| kind != "message") && turn.field("role")?.is_none();
    let mut pieces = match (is_item, turn.field("content")?) {
        (true, _) => return Ok((Speaker::Other, part_pieces(turn)?)),
        (false, Some(content)) if speaker == Speaker::Other => vec![Piece::Result(content)],
        (false, _) => pieces(turn)?,
    };
    for call in turn.list("tool_calls")?.chain(turn.object("function_call")?) {
        pieces.push(call_piece(first(call, &["function", "custom"])?.unwrap_or(call), "")?);
    }
    Ok((speaker, pieces))
}

/// The pieces of a message, or of content without one around it.
fn pieces(message: Value<'_>) -> Result<Vec<Piece<'_>>, Fault> {
    let content = first(message, &["content", "parts"])?.or((message.kind() != Kind::Object).then_some(message));
    let mut pieces = Vec::new();
    for part in content.into_iter().flat_map(one_or_many) {
        pieces.extend(part_pieces(part)?);
    }
    Ok(pieces)
}

fn part_pieces(part: Value<'_>) -> Result<Vec<Piece<'_>>, Fault> {
    if part.kind() == Kind::String {
        return Ok(vec![Piece::Text(part)]);
    }
    let Some(kind) = part.text("type")? else { return Ok(Vec::from_iter(keyed_piece(part)?)) };
    let piece = match kind.as_ref() {
        "text" | "input_text" | "output_text" => part.typed("text", Kind::String)?.map(Piece::Text),
        "refusal" => part.typed("refusal", Kind::String)?.map(Piece::Text),
        "compaction" | "compaction_summary" => Some(Piece::Brief(part.field("content")?)),
        kind if SILENT.contains(&kind) => None,
        kind if kind.ends_with("tool_use") || kind.ends_with("_call") => {
            let call = call_piece(part, kind.trim_end_matches("_call"))?;
            let result = first(part, &["output", "outputs", "results"])?.map(Piece::Result);
            return Ok([call].into_iter().chain(result).collect());
        }
        _ => Some(Piece::Result(part)),
    };
    Ok(Vec::from_iter(piece))
}

/// Gemini and Bedrock name a part's kind by its key.
fn keyed_piece(part: Value<'_>) -> Result<Option<Piece<'_>>, Fault> {
    if let Some(call) = first(part, &["functionCall", "function_call", "toolUse"])? {
        return call_piece(call, "").map(Some);
    }
    if let Some(result) = first(part, &["functionResponse", "function_response"])? {
        return Ok(result.field("response")?.map(Piece::Json));
    }
    let guarded = part.object("guardContent")?.map(|guard| guard.object("text")).transpose()?.flatten();
    if let Some(guarded) = guarded.filter(|guarded| guarded.raw().contains("\"grounding_source\"")) {
        return Ok(Some(Piece::Result(guarded)));
    }
    let is_thought = part.field("thought")?.and_then(Value::as_bool) == Some(true);
    Ok(match guarded.unwrap_or(part).typed("text", Kind::String)? {
        _ if is_thought => None,
        Some(text) => Some(Piece::Text(text)),
        None => Some(Piece::Result(part)),
    })
}

fn call_piece<'a>(call: Value<'a>, unnamed: &str) -> Result<Piece<'a>, Fault> {
    let name = call.text("name")?.unwrap_or_else(|| unnamed.to_owned().into());
    let encoded = call.field("arguments")?;
    let arguments = encoded.or(first(call, &["input", "args", "action", "actions", "operation"])?);
    Ok(Piece::Call { name, arguments, is_encoded: encoded.is_some() })
}

fn say<'a>(mut speaker: Speaker, pieces: &[Piece<'a>], detail: Detail, conversation: &mut Conversation<'a>) {
    let mut texts = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) if speaker != Speaker::Other => texts.extend(text.as_str()),
            Piece::Brief(text) if speaker != Speaker::System => {
                conversation.brief(text.and_then(Value::as_str).unwrap_or_default());
            }
            Piece::Json(result) => {
                let raw = result.raw();
                if speaker == Speaker::User && raw.len() < 256 && RESULT_FOLLOWS.iter().any(|it| raw.contains(it)) {
                    conversation.user_turn(texts.drain(..));
                    speaker = Speaker::Other;
                }
                if detail == Detail::Everything {
                    conversation.environment(raw.into());
                }
            }
            _ if detail == Detail::Speech || speaker == Speaker::System => {}
            Piece::Text(result) | Piece::Result(result) => result::read(*result, conversation),
            Piece::Call { name, arguments, is_encoded } => {
                let decoded = arguments.filter(|_| *is_encoded).and_then(Value::as_str);
                conversation.call(name.clone(), decoded.unwrap_or_else(|| arguments.map_or("{}", Value::raw).into()));
            }
            Piece::Brief(_) => {}
        }
    }
    texts.retain(|text| !text.trim().is_empty());
    match speaker {
        Speaker::System => texts.iter().for_each(|text| conversation.system(text)),
        Speaker::User => conversation.user_turn(texts),
        // Citations cut one sentence into many blocks.
        Speaker::Agent if texts.len() > 1 => conversation.narration(texts.join(" ").into()),
        Speaker::Agent | Speaker::Other => texts.into_iter().for_each(|text| conversation.narration(text)),
    }
}

/// The first of these members that the object has.
fn first<'a>(object: Value<'a>, names: &[&str]) -> Result<Option<Value<'a>>, Fault> {
    names.iter().try_fold(None, |found: Option<Value<'a>>, name| Ok(found.or(object.field(name)?)))
}

/// Every member that some provider could read under this name.
fn spellings<'a>(object: Value<'a>, name: &str) -> impl Iterator<Item = Value<'a>> {
    object.members().filter(move |(key, _)| same_key(key, name)).map(|(_, value)| value)
}

fn one_or_many(value: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    value.items().chain(matches!(value.kind(), Kind::String | Kind::Object).then_some(value))
}
