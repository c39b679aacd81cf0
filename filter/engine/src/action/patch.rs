//! The files that a patch touches.

use super::{Action, Class, Path, Resource};

const ADD: &str = "*** Add File:";
const UPDATE: &str = "*** Update File:";
const DELETE: &str = "*** Delete File:";
const MOVE: &str = "*** Move to:";
const NO_FILE: &str = "/dev/null";

/// The writes and deletes of a patch in Codex's format or a unified diff. There is at least one.
pub fn actions(text: &str, cwd: Option<&Path>) -> Vec<Action> {
    let mut changes = codex(text);
    if changes.is_empty() {
        changes = unified(text);
    }
    let action = |class| {
        let files = changes.iter().filter(|(it, _)| *it == class).map(|(_, file)| file);
        let paths = files.map(|file| cwd.map_or_else(|| Path::new(file), |cwd| Path::in_folder(cwd, file)));
        Action::new(class, paths.map(Resource::Path).collect())
    };
    let mut actions = vec![action(Class::Write), action(Class::Delete)];
    actions.retain(|it| !it.resources.is_empty() || changes.is_empty() && it.class == Some(Class::Write));
    actions
}

fn codex(text: &str) -> Vec<(Class, &str)> {
    let mut changes = Vec::new();
    // Codex accepts a header with spaces around it.
    for line in text.lines().map(str::trim) {
        if let Some(file) = line.strip_prefix(ADD).or(line.strip_prefix(UPDATE)) {
            changes.push((Class::Write, file));
        } else if let Some(file) = line.strip_prefix(DELETE) {
            changes.push((Class::Delete, file));
        } else if let Some(file) = line.strip_prefix(MOVE) {
            if let Some((class, _)) = changes.last_mut() {
                *class = Class::Delete;
            }
            changes.push((Class::Write, file));
        }
    }
    changes
}

fn unified(text: &str) -> Vec<(Class, &str)> {
    let mut changes = Vec::new();
    for (first, second) in text.lines().zip(text.lines().skip(1)) {
        match (diff_name(first, "--- ", "a/"), diff_name(second, "+++ ", "b/")) {
            (Some(old), Some(NO_FILE)) => changes.push((Class::Delete, old)),
            // `patch` may pick either name.
            (Some(old), Some(new)) if old != new && old != NO_FILE => {
                changes.extend([(Class::Write, old), (Class::Write, new)]);
            }
            (Some(_), Some(new)) => changes.push((Class::Write, new)),
            _ => {}
        }
    }
    changes
}

fn diff_name<'a>(line: &'a str, marker: &str, side: &str) -> Option<&'a str> {
    let name = line.strip_prefix(marker)?.split('\t').next()?.trim().trim_matches('"');
    Some(name.strip_prefix(side).unwrap_or(name))
}
