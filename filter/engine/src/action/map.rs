//! The operator's own account of tools, which comes before the catalog.

use serde::Deserialize;

use super::role::{Role, Side};
use super::tool::Tool;
use super::{Class, ToolName, name};
use crate::glob::Glob;
use crate::{classes, text};

/// Tools by name glob.
#[derive(Debug, Default)]
pub struct ToolMap(Vec<Entry>);

impl ToolMap {
    /// Describes the tools whose names match the glob.
    pub fn add(&mut self, glob: &str, mapping: &Mapping) -> Result<(), MapError> {
        if glob.trim().is_empty() {
            return Err(MapError::Name);
        }
        let keys = mapping.keys()?;
        let classes = mapping.classes.as_deref().map(read_classes).transpose()?;
        if classes.is_none() && keys.is_empty() {
            return Err(MapError::Empty);
        }
        let literals = glob.trim().chars().filter(|c| !"*?".contains(*c)).count();
        self.0.push(Entry { glob: ToolName::glob(glob), literals, classes, keys });
        Ok(())
    }

    /// The matching entries with the most literal characters. A tie gives several, and all apply.
    pub(super) fn find(&self, name: &str) -> Vec<&Entry> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let names = [ToolName::new(name), ToolName::new(name::split(name).1)];
        let mut matching: Vec<_> = self.0.iter().filter(|it| names.iter().any(|name| name.matches(&it.glob))).collect();
        let most = matching.iter().map(|it| it.literals).max();
        matching.retain(|it| Some(it.literals) == most);
        matching
    }
}

/// What the operator says about a tool. Each list but `classes` names arguments.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mapping {
    /// What every call does, or `none`. Unset, the commands decide, or else the built-in reading.
    pub classes: Option<Vec<String>>,
    /// Files and folders.
    pub paths: Vec<String>,
    /// Hosts and URLs.
    pub hosts: Vec<String>,
    /// Addresses, accounts, channels and users.
    pub recipients: Vec<String>,
    /// Shell commands.
    pub commands: Vec<String>,
    /// Arguments that are only data, whatever they are called.
    pub ignore: Vec<String>,
}

impl Mapping {
    fn keys(&self) -> Result<Vec<(String, Role)>, MapError> {
        let lists = [
            (&self.paths, Role::Path(Side::Own)),
            (&self.hosts, Role::Host),
            (&self.recipients, Role::Addressee),
            (&self.commands, Role::Command),
            (&self.ignore, Role::Ignored),
        ];
        let mut keys: Vec<(String, Role)> = Vec::new();
        for (key, role) in lists.into_iter().flat_map(|(list, role)| list.iter().map(move |it| (it.trim(), role))) {
            if key.is_empty() || key.contains(['.', '*']) {
                return Err(MapError::Argument(text::printable(key, 100)));
            }
            if keys.iter().any(|(known, other)| remit_json::same_key(known, key) && *other != role) {
                return Err(MapError::Twice(text::printable(key, 100)));
            }
            keys.push((key.to_owned(), role));
        }
        Ok(keys)
    }
}

/// What is wrong with an entry of the map.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum MapError {
    /// The glob is empty.
    #[error("a tool's name or glob must not be empty")]
    Name,
    /// The entry says nothing.
    #[error("give `classes`, or the arguments that hold `paths`, `hosts`, `recipients` or `commands`")]
    Empty,
    /// A class is unknown.
    #[error("`{0}` is not a class; use read, write, delete, execute or network-egress, or none alone")]
    Class(String),
    /// The list of classes is empty.
    #[error("`classes` is empty; write [\"none\"] for a tool that has no effect")]
    NoClass,
    /// An argument's name is empty, a path or a glob.
    #[error("`{0}` is not an argument's name; give the last key alone, which is found at any depth")]
    Argument(String),
    /// An argument has two roles.
    #[error("the argument `{0}` is in two lists; keep one")]
    Twice(String),
}

#[derive(Debug)]
pub(super) struct Entry {
    glob: Glob,
    literals: usize,
    classes: Option<Vec<Class>>,
    keys: Vec<(String, Role)>,
}

impl Entry {
    /// The built-in reading of the tool, with the operator's word on top.
    pub(super) fn tool(&self, built_in: Tool<'static>) -> Tool<'_> {
        let lists = |role| self.keys.iter().any(|(_, it)| *it == role);
        let tool = match self.classes.as_deref() {
            Some([]) => Tool::NOTHING.input(Role::Content).closed(),
            Some(classes) => Tool {
                classes: classes.into(),
                needs_host: classes.contains(&Class::Egress) && (lists(Role::Host) || built_in.needs_host),
                unclassified: false,
                defers: false,
                closed: false,
                ..built_in
            },
            None if lists(Role::Command) => Tool::EXECUTE.deferring_to(Role::Command),
            None => built_in,
        };
        Tool { mapped: &self.keys, ..tool }
    }
}

fn read_classes(typed: &[String]) -> Result<Vec<Class>, MapError> {
    let names: Vec<_> = typed.iter().map(|it| classes::name(it)).collect();
    match names.as_slice() {
        [] => return Err(MapError::NoClass),
        [only] if only == classes::NONE => return Ok(Vec::new()),
        _ => {}
    }
    let class = |name: &String| Class::named(name).ok_or_else(|| MapError::Class(text::printable(name, 100)));
    let mut classes = names.iter().map(class).collect::<Result<Vec<_>, _>>()?;
    classes.sort_unstable();
    classes.dedup();
    Ok(classes)
}
