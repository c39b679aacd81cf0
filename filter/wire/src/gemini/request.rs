//! What a Gemini request says about tools.

use remit_json::{Kind, Value};

use super::member;
use crate::{
    Fault,
    fault::Stop,
    hosted::Declarations,
    json::{Fields, array, edit, enclose, set},
};

const TOOL_CONFIG: [&str; 2] = ["toolConfig", "tool_config"];

/// Gemini CLI's Code Assist API wraps the request.
pub(super) fn inner(request: Value<'_>) -> Result<Value<'_>, Fault> {
    Ok(request.object("request")?.unwrap_or(request))
}

pub(super) fn forces_call(request: Value) -> Option<bool> {
    let config = member(inner(request).ok()?, TOOL_CONFIG).ok()??;
    let mode = member(config, ["functionCallingConfig", "function_calling_config"]).ok()??.field("mode").ok()??;
    Some(mode.as_u64() == Some(2) || mode.as_str().is_some_and(|mode| mode.eq_ignore_ascii_case("any")))
}

/// Each member of a tool object declares one kind of tool.
pub(super) fn admit(outer: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
    let request = inner(outer)?;
    let Some(tools) = request.field("tools")? else { return Ok(None) };
    let (mut kept, mut changed) = (Vec::new(), false);
    for tool in tools.items().chain((tools.kind() == Kind::Object).then_some(tools)) {
        let mut members = Vec::new();
        for (key, settings) in tool.entries() {
            if settings.kind() == Kind::Null || declarations.admit(&key.as_str().unwrap_or_default(), settings)? {
                members.push([key.raw(), ":", settings.raw()].concat());
            } else {
                changed = true;
            }
        }
        kept.extend((!members.is_empty()).then(|| enclose('{', members, '}')));
    }
    let changes = match (changed, kept.is_empty()) {
        (false, _) => Vec::new(),
        (true, false) => vec![("tools", Some(array(kept)))],
        (true, true) => ["tools"].into_iter().chain(TOOL_CONFIG).map(|name| (name, None)).collect(),
    };
    let is_wrapped = request.span() != outer.span();
    Ok(edit(request, &changes).map(|request| if is_wrapped { set(outer, "request", &request) } else { request }))
}
