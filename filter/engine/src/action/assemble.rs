//! Gives each resource in a call's arguments the class that is done to it.

use std::collections::BTreeMap;

use super::arguments::Found;
use super::role::{Role, Side};
use super::tool::Tool;
use super::{Action, Class, Host, Marks, Path, Resource};

/// Braces that would give a call more globs than this are kept as they are written.
const MAX_ALTERNATIVES: usize = 32;

/// The tool's own actions, one for each class, and then those of its commands.
pub(super) fn actions(tool: &Tool<'_>, mut found: Found) -> Vec<Action> {
    add_globs(&mut found);
    let mut own: BTreeMap<Option<Class>, Vec<Resource>> = BTreeMap::new();
    let classes: &[Class] = if found.settled { &[] } else { &tool.classes };
    let has_files = !found.paths.is_empty();
    // Reading a URL, as in `get_page`, reads nothing local; and fetching a file URL sends nothing.
    let replaced = match classes {
        [Class::Read] => !has_files && !found.destinations.is_empty(),
        [Class::Egress] => found.destinations.is_empty() && found.file_url,
        _ => false,
    };
    if !replaced {
        own.extend(classes.iter().map(|class| (Some(*class), Vec::new())));
        if tool.needs_host && found.destinations.is_empty() {
            found.destinations.push(Resource::Host(Host::Unresolved));
        }
    }
    if found.runs {
        own.entry(Some(Class::Execute)).or_default();
    } else if tool.unclassified && !found.settled {
        own.entry(None).or_default();
    }
    for (side, path) in found.paths {
        for class in classes_of_path(tool, classes, side) {
            own.entry(class).or_default().push(Resource::Path(path.clone()));
        }
    }
    if !found.destinations.is_empty() {
        own.entry(Some(Class::Egress)).or_default().append(&mut found.destinations);
    }
    // Egress sorts last, and a change after a read.
    if let Some(mut last) = own.last_entry() {
        last.get_mut().append(&mut found.recipients);
    }
    let own = own.into_iter().map(|(class, resources)| {
        let marks = match class {
            // Nothing says that the tool stops at a folder.
            Some(Class::Delete) if tool.input != Role::Patch && has_files => Marks::RECURSIVE,
            Some(class) if classes.contains(&class) => tool.marks,
            _ => Marks::NONE,
        };
        Action { class, resources, marks, command: Vec::new() }
    });
    found.actions.splice(..0, own);
    found.actions
}

fn classes_of_path(tool: &Tool<'_>, classes: &[Class], side: Side) -> Vec<Option<Class>> {
    let writes = classes.contains(&Class::Write);
    let sends = classes.contains(&Class::Egress);
    match side {
        Side::Source if tool.moves || classes == [Class::Delete] => vec![Some(Class::Delete)],
        Side::Source => vec![Some(Class::Read)],
        Side::Output if classes != [Class::Delete] => vec![Some(Class::Write)],
        Side::Target if writes => vec![Some(Class::Write)],
        // What is uploaded is read.
        _ if sends => vec![Some(Class::Read)],
        _ if classes.is_empty() => vec![None],
        _ => classes.iter().filter(|it| **it != Class::Egress).copied().map(Some).collect(),
    }
}

/// A search's globs are taken from its folder.
fn add_globs(found: &mut Found) {
    let folder = match found.paths.as_slice() {
        [(_, only)] if !found.globs.is_empty() => Some(only.clone()),
        _ => None,
    };
    for glob in found.globs.iter().filter(|it| !it.starts_with('!')) {
        let braces = glob.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)));
        let braces = braces.filter(|(_, (list, _))| list.split(',').count() * found.globs.len() <= MAX_ALTERNATIVES);
        let (head, (list, tail)) = braces.unwrap_or((glob, ("", "")));
        let paths = list.split(',').map(|it| Path::pattern(folder.as_ref(), &format!("{head}{it}{tail}")));
        found.paths.extend(paths.map(|path| (Side::Own, path)));
    }
}
