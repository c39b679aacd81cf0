//! What a Chat Completions request says about tools.

use remit_json::Value;

use crate::{
    fault::Stop,
    hosted::{Declarations, Sorted},
    json::{Fields, edit, quote},
};

/// Members that turn on a provider's web search: OpenAI's, xAI's and Alibaba's.
const SEARCH_SWITCHES: [&str; 3] = ["web_search_options", "search_parameters", "enable_search"];

/// Also reads the `tool_choice` of Anthropic and of Responses.
pub(super) fn forces_call(request: Value) -> Option<bool> {
    let choice = request.field("tool_choice").ok()?.or(request.field("function_call").ok()?)?;
    let settings = choice.field("allowed_tools").ok()?.unwrap_or(choice);
    let word = settings.field("mode").ok()?.or(choice.field("type").ok()?).unwrap_or(choice);
    Some(!matches!(word.as_str().as_deref(), Some("auto" | "none")))
}

pub(super) fn admit(request: Value, declarations: &mut Declarations) -> Result<Option<String>, Stop> {
    let tools = Sorted::new(request.list("tools")?, |tool| declarations.admit_typed(tool))?;
    let mut changes = tools.tool_changes(request)?;
    for name in SEARCH_SWITCHES {
        let is_on = |switch: &Value| switch.as_bool() != Some(false) && switch.is("mode", "off") != Ok(true);
        if let Some(switch) = request.field(name)?.filter(is_on)
            && !declarations.admit("web_search", switch)?
        {
            changes.push((name, None));
        }
    }
    // OpenRouter searches by plugin, or by a suffix on the model's name.
    let plugins = Sorted::new(request.list("plugins")?, |plugin| {
        Ok(!plugin.is("id", "web")? || declarations.admit("web_search", plugin)?)
    })?;
    changes.extend(plugins.change("plugins"));
    if let Some(model) = request.field("model")?
        && let Some(name) = model.as_str().filter(|name| name.contains(":online"))
        && !declarations.admit("web_search", model)?
    {
        changes.push(("model", Some(quote(&name.replace(":online", "")))));
    }
    Ok(edit(request, &changes))
}
