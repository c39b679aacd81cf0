//! What a tool that the provider runs could do, given the limits that the request sets on it.

use std::borrow::Cow;

use remit_json::Document;

use super::{Action, Class, Host, Knowledge, Resource, url};
use crate::Call;

/// `domains` limits a web tool, and `url` and `tools` an MCP server. Without them it could reach or do anything.
pub fn actions(declaration: &Call<'_>, known: &Knowledge) -> Vec<Action> {
    let texts = |name: &str| -> Vec<_> {
        let value = declaration.arguments.field(name).ok().flatten();
        value.into_iter().flat_map(|it| it.items().chain([it])).filter_map(|it| it.as_str()).collect()
    };
    let egress = |name: &str| {
        let targets = texts(name).into_iter().flat_map(|it| url::resources(&it));
        let remote = |it| if matches!(it, Resource::Path(_)) { Resource::Host(Host::Unresolved) } else { it };
        let mut resources: Vec<_> = targets.map(remote).collect();
        resources.extend(resources.is_empty().then_some(Resource::Host(Host::Unresolved)));
        Action::new(Class::Egress, resources)
    };
    let plain = |class| Action { class, ..Action::default() };
    match declaration.name {
        "web_search" | "web_fetch" => vec![egress("domains")],
        "code_execution" => vec![plain(Some(Class::Execute))],
        "file_search" => vec![plain(Some(Class::Read))],
        "hosted_mcp" => {
            let empty = Document::parse(b"{}", 1).ok();
            let of_tool = |tool: &Cow<'_, str>| {
                let name = format!("mcp__hosted__{tool}");
                empty.as_ref().map(|it| super::classify(&Call { name: &name, arguments: it.root() }, known))
            };
            let tools = texts("tools");
            let mut classes: Vec<_> = tools.iter().filter_map(of_tool).flatten().map(|it| it.class).collect();
            classes.extend(tools.is_empty().then_some(None));
            classes.sort_unstable();
            classes.dedup();
            classes.into_iter().filter(|it| *it != Some(Class::Egress)).map(plain).chain([egress("url")]).collect()
        }
        _ => vec![plain(None)],
    }
}
