//! What a tool that the provider runs could do, given the limits that the request sets on it.

use super::url::{self, Target};
use super::{Action, Class, Host, Resource, name::Meaning};
use crate::Call;

/// `domains` limits a web tool, and `url` and `tools` an MCP server. Without them it could reach or do anything.
pub fn actions(declaration: &Call<'_>) -> Vec<Action> {
    let texts = |name: &str| -> Vec<_> {
        let value = declaration.arguments.field(name).ok().flatten();
        value.into_iter().flat_map(|it| it.items().chain([it])).filter_map(|it| it.as_str()).collect()
    };
    let egress = |name: &str| {
        let targets = texts(name).into_iter().flat_map(|it| url::targets(&it));
        let hosts = targets.map(|target| if let Target::Host(host) = target { host } else { Host::Unresolved });
        let mut resources: Vec<_> = hosts.map(Resource::Host).collect();
        resources.extend(resources.is_empty().then_some(Resource::Host(Host::Unresolved)));
        Action::new(Class::Egress, resources)
    };
    let plain = |class| Action { class, ..Action::default() };
    match declaration.name {
        "web_search" | "web_fetch" => vec![egress("domains")],
        "code_execution" => vec![plain(Some(Class::Execute))],
        "file_search" => vec![plain(Some(Class::Read))],
        "hosted_mcp" => {
            let mut classes: Vec<_> = (texts("tools").iter())
                .flat_map(|tool| match Meaning::of(tool) {
                    Meaning::Verbs(classes) => classes.into_iter().map(Some).collect(),
                    Meaning::Http => vec![Some(Class::Egress)],
                    Meaning::Unknown => vec![None],
                })
                .collect();
            classes.extend(classes.is_empty().then_some(None));
            classes.sort_unstable();
            classes.dedup();
            classes.into_iter().filter(|it| *it != Some(Class::Egress)).map(plain).chain([egress("url")]).collect()
        }
        _ => vec![plain(None)],
    }
}
