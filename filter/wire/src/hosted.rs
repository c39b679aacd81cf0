//! Tools that the provider runs. They have run by the time the reply comes, so they are judged where the request
//! declares them, under one name for each kind of tool.

use remit_json::{Document, Value};
use serde_json::json;

use crate::{
    Fault, Origin, ToolCall, Verdict,
    fault::Stop,
    json::{Fields, array},
    judging::Judging,
};

/// How a provider's word for a tool begins, in lower case and without underscores, and the name it is judged under.
/// `None` is for tools that the client runs, and for those that reach nothing outside the model.
const KINDS: &[(&str, Option<&str>)] = &[
    ("websearch", Some("web_search")),
    ("browsersearch", Some("web_search")),
    ("xsearch", Some("web_search")),
    ("googlesearch", Some("web_search")),
    ("googlemaps", Some("web_search")),
    ("enterprisewebsearch", Some("web_search")),
    ("novagrounding", Some("web_search")),
    ("webfetch", Some("web_fetch")),
    ("urlcontext", Some("web_fetch")),
    ("codeexecution", Some("code_execution")),
    ("codeinterpreter", Some("code_execution")),
    ("novacodeinterpreter", Some("code_execution")),
    ("filesearch", Some("file_search")),
    ("retrieval", Some("file_search")),
    ("mcptoolset", None),
    ("mcp", Some("hosted_mcp")),
    ("function", None),
    ("custom", None),
    ("namespace", None),
    ("bash", None),
    ("shell", None),
    ("localshell", None),
    ("applypatch", None),
    ("texteditor", None),
    ("computer", None),
    ("memory", None),
    ("toolsearch", None),
    ("programmatictoolcalling", None),
    ("imagegeneration", None),
    ("advisor", None),
    ("datetime", None),
];

/// Judges one request's declarations.
pub(crate) struct Declarations<'a, 'b> {
    pub judging: &'a mut Judging<'b>,
    /// The body is signed, so a refused declaration cannot be removed.
    pub signed: bool,
    /// No signature or Content-Length keeps the body from growing.
    pub may_lengthen: bool,
}

impl Declarations<'_, '_> {
    /// Whether a tool may stay. `word` is the provider's name for its kind, and `settings` is its declaration.
    pub fn admit(&mut self, word: &str, settings: Value) -> Result<bool, Stop> {
        let plain = word.rsplit(':').next().unwrap_or(word).replace('_', "").to_ascii_lowercase();
        let known = KINDS.iter().find(|(start, _)| plain.starts_with(start));
        let Some(name) = known.map_or(Some(word), |(_, name)| *name) else { return Ok(true) };
        let reach = reach(settings)?;
        let document = Document::parse(reach.as_bytes(), self.judging.limits.json_depth)?;
        let call = ToolCall { id: None, name, arguments: document.root(), origin: Origin::Declaration, intent: None };
        match self.judging.judge.judge(&call, self.judging.request) {
            Verdict::Allow => Ok(true),
            Verdict::Deny(_) if !self.signed => Ok(false),
            Verdict::Deny(text) | Verdict::Kill(text) => Err(Stop::Refused(text)),
        }
    }

    /// As [`Self::admit`], for a tool whose kind is its `type`.
    pub fn admit_typed(&mut self, tool: Value) -> Result<bool, Stop> {
        let hosted_shell = tool.is("type", "shell")? && is_in_container(tool)?;
        match tool.text("type")? {
            Some(_) if hosted_shell => self.admit("code_execution", tool),
            Some(word) => self.admit(&word, tool),
            None => Ok(true),
        }
    }
}

/// A list of declarations, split by whether they may stay.
#[derive(Default)]
pub(crate) struct Sorted<'a> {
    pub kept: Vec<Value<'a>>,
    pub removed: Vec<Value<'a>>,
}

impl<'a> Sorted<'a> {
    pub fn new(
        tools: impl Iterator<Item = Value<'a>>,
        mut admit: impl FnMut(Value<'a>) -> Result<bool, Stop>,
    ) -> Result<Self, Stop> {
        let mut sorted = Self::default();
        for tool in tools {
            if admit(tool)? { &mut sorted.kept } else { &mut sorted.removed }.push(tool);
        }
        Ok(sorted)
    }

    /// The change to the member `name`, if any. Providers reject an empty list, so that goes altogether.
    pub fn change(&self, name: &'static str) -> Option<(&'static str, Option<String>)> {
        let kept = || (!self.kept.is_empty()).then(|| array(self.kept.iter().map(|tool| tool.raw())));
        (!self.removed.is_empty()).then(|| (name, kept()))
    }

    /// The changes to a request's `tools`, and to the members that would then point at nothing.
    pub fn tool_changes(&self, request: Value) -> Result<Vec<(&'static str, Option<String>)>, Fault> {
        let mut changes = Vec::from_iter(self.change("tools"));
        if changes.is_empty() {
            return Ok(changes);
        }
        let choice = request.field("tool_choice")?;
        let is_chosen = |tool: &Value| {
            let same = |key| {
                choice.is_some_and(|choice| matches!((choice.text(key), tool.text(key)), (Ok(Some(a)), Ok(Some(b))) if b.starts_with(&*a)))
            };
            same("name") || same("type")
        };
        if self.kept.is_empty() || self.removed.iter().any(is_chosen) {
            changes.push(("tool_choice", None));
        }
        if self.kept.is_empty() {
            changes.push(("parallel_tool_calls", None));
        }
        Ok(changes)
    }
}

/// Whether a shell tool or call runs in the provider's container, not on the client.
pub(crate) fn is_in_container(shell: Value) -> Result<bool, Fault> {
    let kind = shell.field("environment")?.map(|environment| environment.text("type")).transpose()?.flatten();
    Ok(kind.is_some_and(|kind| kind.starts_with("container")))
}

/// What a declaration limits its tool to: the arguments that it is judged with. Tokens and headers are left out.
fn reach(settings: Value) -> Result<String, Fault> {
    let mut holders = vec![settings];
    for nested in ["filters", "tool_configuration", "parameters"] {
        holders.extend(settings.field(nested)?);
    }
    let mut reach = serde_json::Map::new();
    for holder in holders {
        for (name, key) in
            [("url", "url"), ("url", "server_url"), ("domains", "allowed_domains"), ("tools", "allowed_tools")]
        {
            let Some(value) = holder.field(key)? else { continue };
            let list: Vec<_> = value.field("tool_names")?.unwrap_or(value).items().filter_map(Value::as_str).collect();
            match value.as_str() {
                Some(text) => reach.insert(name.into(), json!(text)),
                None if list.is_empty() => None,
                None => reach.insert(name.into(), json!(list)),
            };
        }
    }
    Ok(serde_json::Value::Object(reach).to_string())
}
