//! What a call does, whatever any policy thinks of it.

mod arguments;
mod assemble;
mod catalog;
pub(crate) mod forwarded;
mod host;
pub(crate) mod hosted;
mod map;
mod marks;
mod name;
mod patch;
mod path;
mod role;
mod sensitivity;
mod shell;
mod sql;
pub(crate) mod tables;
mod tool;
pub mod url;
mod verbs;
mod wildcard;

use std::fmt;
use std::net::IpAddr;

pub use host::Host;
pub use map::{MapError, Mapping, ToolMap};
pub use marks::Marks;
pub(crate) use name::{ToolName, classes as classes_in_name, split as split_name};
pub use path::Path;
pub use sensitivity::Sensitivity;
pub(crate) use shell::known_program;

use crate::Call;
use arguments::Found;
use tool::Tool;

/// The actions of a call; none for a call that has no effect.
///
/// The operator's map comes first, then the catalog, then the verbs in the tool's name.
pub fn classify(call: &Call<'_>, known: &Knowledge) -> Vec<Action> {
    let carried = forwarded::with_inner(call, |inner| own_actions(inner, known));
    carried.filter(|_| known.tools.find(call.name).is_empty()).unwrap_or_else(|| own_actions(call, known))
}

fn own_actions(call: &Call<'_>, known: &Knowledge) -> Vec<Action> {
    let built_in = catalog::find(call.name, call.arguments).unwrap_or_else(|| name::promise(call.name));
    let read =
        |tool: &Tool<'_>| assemble::actions(tool, Found::in_arguments(call.arguments, tool, known.shell_nesting));
    match known.tools.find(call.name).as_slice() {
        [] => read(&built_in),
        entries => entries.iter().flat_map(|entry| read(&entry.tool(built_in.clone()))).collect(),
    }
}

/// Stands for the part of a word whose value is known only when the call runs.
pub const UNKNOWN: char = '\u{fffd}';

/// What the operator adds to the built-in tables.
#[derive(Debug)]
pub struct Knowledge {
    /// The operator's own tools.
    pub tools: ToolMap,
    /// How deeply a shell command may nest before it counts as unreadable.
    pub shell_nesting: usize,
}

impl Default for Knowledge {
    fn default() -> Self {
        Self { tools: ToolMap::default(), shell_nesting: 32 }
    }
}

/// One effect of a call.
#[derive(Clone, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Action {
    /// `None` when nothing says what the tool does.
    pub class: Option<Class>,
    /// Exactly what this class is done to: a copy reads one path and writes another.
    pub resources: Vec<Resource>,
    /// How it is done.
    pub marks: Marks,
    /// For a shell action, the program's base name and then its resolved words, without wrappers.
    pub command: Vec<String>,
}

impl Action {
    /// An unmarked action that is no shell command.
    pub fn new(class: Class, resources: Vec<Resource>) -> Self {
        Self { class: Some(class), resources, ..Self::default() }
    }

    /// What this action exposes of one of its paths. Listing names reveals no secret.
    pub fn sensitivity_of(&self, path: &Path) -> Sensitivity {
        if self.marks.contains(Marks::NAMES_ONLY) { Sensitivity::Ordinary } else { path.sensitivity() }
    }

    /// The same action with further marks.
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }
}

/// A kind of effect.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Class {
    /// Looks at something.
    Read,
    /// Creates or changes something.
    Write,
    /// Removes something.
    Delete,
    /// Runs a program or code.
    Execute,
    /// Sends something over the network.
    Egress,
}

impl Class {
    /// The names by which descriptors declare classes.
    pub const DECLARED: &[(&str, Self)] = &[
        ("fs.read", Self::Read),
        ("fs.write", Self::Write),
        ("fs.delete", Self::Delete),
        ("exec", Self::Execute),
        ("http.get", Self::Egress),
        ("http.post", Self::Egress),
    ];

    /// A class as records name it or as descriptors do, in any letter case.
    pub fn named(typed: &str) -> Option<Self> {
        let is = |name: &str| name.eq_ignore_ascii_case(typed.trim());
        Self::DECLARED.iter().find(|(name, class)| is(name) || is(class.name())).map(|&(_, class)| class)
    }

    /// The word used in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Delete => "delete",
            Self::Execute => "execute",
            Self::Egress => "network-egress",
        }
    }

    /// Whether a read-only agent must not do this.
    pub fn mutates(self) -> bool {
        matches!(self, Self::Write | Self::Delete | Self::Execute)
    }
}

/// Something that an action touches.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Resource {
    /// A file or folder.
    Path(Path),
    /// A network destination, or a recipient's domain.
    Host(Host),
    /// Stands beside the host when a port is given.
    Endpoint(Host, u16),
    /// An address, account, channel or user, in lower case.
    Recipient(String),
}

impl fmt::Display for Resource {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.fmt(out),
            Self::Host(host) => host.fmt(out),
            Self::Endpoint(Host::Address(IpAddr::V6(address)), port) => write!(out, "[{address}]:{port}"),
            Self::Endpoint(host, port) => write!(out, "{host}:{port}"),
            Self::Recipient(name) => name.fmt(out),
        }
    }
}
