//! What a shell command does.

use std::borrow::Cow;

use super::{Action, Class, Path};

/// The actions of a command that starts in `cwd`.
pub(crate) fn analyse(_command: Source<'_>, _cwd: Option<&Path>, _max_nesting: usize) -> Vec<Action> {
    vec![Action::new(Class::Execute, Vec::new())]
}

/// A command as a tool receives it.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// Text for a shell to read.
    Script(&'a str),
    /// A program and its arguments.
    Argv(&'a [Cow<'a, str>]),
}
