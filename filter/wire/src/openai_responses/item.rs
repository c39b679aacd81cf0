//! The output items that a client acts on, and what takes a refused one's place.

use std::borrow::Cow;

use remit_json::{Kind, Value};
use serde_json::json;

use crate::{
    Fault,
    hosted::is_in_container,
    json::Fields,
    judging::{Arguments, Call, Outcome},
};

/// Every item written here has this in its id, by which the next request's copy is known.
pub(super) const MARK: &str = "_remit_";

/// Items that look like calls but have already run at the provider.
const PROVIDER_RUN: &[&str] = &[
    "code_execution_call",
    "code_interpreter_call",
    "file_search_call",
    "image_generation_call",
    "mcp_call",
    "tool_search_call",
    "view_image_call",
    "view_x_video_call",
    "web_search_call",
    "x_search_call",
];

/// Where an item keeps its arguments, whichever it has.
const ARGUMENTS: [&str; 5] = ["arguments", "input", "action", "actions", "operation"];

/// A transparent pixel: a computer call can be answered only with a screenshot.
const PIXEL: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYAAAAAYAAjCB0C8AAAAASUVORK5CYII=";

/// A call for the client to run, or a request for its consent.
pub(super) struct Item<'a> {
    pub source: Value<'a>,
    pub kind: Cow<'a, str>,
    pub id: Option<Cow<'a, str>>,
    pub name: Option<Cow<'a, str>>,
    pub arguments: Option<(&'static str, Value<'a>)>,
}

impl<'a> Item<'a> {
    /// `None` for any other item. An unknown kind of call counts as the client's.
    pub fn read(source: Value<'a>) -> Result<Option<Self>, Fault> {
        let Some(kind) = source.text("type")? else { return Ok(None) };
        let id = source.text("call_id")?;
        let is_call = match kind.as_ref() {
            "function_call" | "custom_tool_call" | "local_shell_call" | "apply_patch_call" | "computer_call" => true,
            "mcp_approval_request" => true,
            "shell_call" => !is_in_container(source)?,
            kind if kind.ends_with("_output") => false,
            _ if source.is("execution", "client")? => true,
            kind => kind.ends_with("_call") && id.is_some() && !PROVIDER_RUN.contains(&kind),
        };
        if !is_call {
            return Ok(None);
        }
        let mut arguments = None;
        for field in ARGUMENTS {
            match (source.field(field)?, arguments) {
                (Some(value), Some((_, first))) if !crate::json::is_blank(value) && !crate::json::is_blank(first) => {
                    return Err(Fault::Unclear("a call has two sets of arguments"));
                }
                (Some(value), first) if first.is_none() || !crate::json::is_blank(value) => {
                    arguments = Some((field, value))
                }
                _ => {}
            }
        }
        let has_own_name = matches!(kind.as_ref(), "function_call" | "custom_tool_call" | "mcp_approval_request");
        let name =
            if has_own_name { source.text("name")? } else { Some(kind.trim_end_matches("_call").to_owned().into()) };
        Ok(Some(Self { source, id: id.or(source.text("id")?), kind, name, arguments }))
    }

    pub fn call(&self) -> Call<'a> {
        let arguments = match self.arguments {
            _ if self.source.is("status", "incomplete") == Ok(true) => Arguments::Unreadable(Fault::Unfinished),
            Some(("arguments", text)) if text.kind() == Kind::String => {
                Arguments::Text(text.as_str().unwrap_or_default())
            }
            Some(("input" | "actions", value)) => Arguments::Freeform(value.raw().into()),
            other => Arguments::object(other.map(|(_, value)| value)),
        };
        Call { id: self.id.clone(), name: self.name.clone(), arguments }
    }

    /// Whether the two would run the same thing.
    pub fn same_as(&self, other: &Item) -> bool {
        let same_arguments = match (self.arguments, other.arguments) {
            (Some((_, a)), Some((_, b))) => same_value(a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        let namespace =
            |item: &Item| item.source.field("namespace").map(|space| space.map(|space| space.raw().to_owned()));
        self.kind == other.kind && self.name == other.name && same_arguments && namespace(self) == namespace(other)
    }

    /// The item that the client gets. `position` keeps the ids of a reply's refusals apart.
    pub fn replacement(&self, outcome: &Outcome, position: usize) -> Cow<'a, str> {
        let tag: String =
            self.id.iter().flat_map(|id| id.chars()).filter(char::is_ascii_alphanumeric).take(40).collect();
        let item = match outcome {
            Outcome::Allowed => return self.source.raw().into(),
            Outcome::Text(text) => json!({
                "id": format!("msg{MARK}{position}{tag}"), "type": "message", "status": "completed", "role": "assistant",
                "content": [{"type": "output_text", "text": text, "annotations": [], "logprobs": []}],
            }),
            Outcome::Swapped(swap) => json!({
                "id": format!("fc{MARK}{position}{tag}"), "type": "function_call", "status": "completed",
                "call_id": self.id, "name": swap.name, "arguments": swap.arguments,
            }),
        };
        item.to_string().into()
    }

    /// The input item that tells a provider, which still remembers this call, that it failed.
    pub fn failure(&self, text: &str) -> String {
        let (id, kind) = (&self.id, format!("{}_output", self.kind));
        match self.kind.as_ref() {
            "mcp_approval_request" => {
                json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": false, "reason": text})
            }
            "shell_call" => {
                let output = json!({"stdout": "", "stderr": text, "outcome": {"type": "exit", "exit_code": 1}});
                json!({"type": kind, "call_id": id, "output": [output]})
            }
            "apply_patch_call" => json!({"type": kind, "call_id": id, "status": "failed", "output": text}),
            "computer_call" => {
                json!({"type": kind, "call_id": id, "output": {"type": "computer_screenshot", "image_url": PIXEL}})
            }
            "tool_search_call" => {
                json!({"type": "tool_search_output", "call_id": id, "execution": "client", "tools": []})
            }
            _ => json!({"type": kind, "call_id": id, "output": text}),
        }
        .to_string()
    }
}

pub(super) fn same_value(a: Value, b: Value) -> bool {
    let tree = |value: Value| {
        serde_json::from_str::<serde_json::Value>(value.raw()).ok().filter(|_| value.repeated_key().is_none())
    };
    a.raw() == b.raw() || tree(a).is_some_and(|a| Some(a) == tree(b))
}
