//! What a tool's name says.

use super::Class;
use super::role::Role;
use super::tool::Tool;
use super::verbs::{self, Place};
use crate::glob::Glob;
use crate::text;

/// Namespaces that a provider puts before the agent's own tools.
const OWN_NAMESPACES: &[&str] = &["functions", "default_api", "tools"];

/// A tool's name as descriptors match it: in any case, with or without its MCP server's prefix.
/// One descriptor thus serves both the model's `mcp__github__create_issue` and the server's
/// `create_issue`.
pub(crate) struct ToolName(String);

impl ToolName {
    pub(crate) fn new(name: &str) -> Self {
        Self(name.trim().to_ascii_lowercase())
    }

    pub(crate) fn glob(pattern: &str) -> Glob {
        Glob::flat(&Self::new(pattern).0)
    }

    pub(crate) fn matches(&self, glob: &Glob) -> bool {
        let bare = split_mcp(&self.0).map_or(&*self.0, |(_, tool)| tool);
        glob.matches(bare) || bare.len() < self.0.len() && glob.matches(&self.0)
    }
}

/// The server, if the name has one, and the tool's own name.
pub(crate) fn split(name: &str) -> (Option<&str>, &str) {
    let name = name.trim();
    // Most names have no separator, and each search below takes long to set up.
    if !name.bytes().any(|byte| matches!(byte, b'.' | b'/' | b':'))
        && !name.as_bytes().array_windows().any(|it| it == b"__")
    {
        return (None, name);
    }
    let name = name.split_once(['.', ':']).filter(|(it, _)| OWN_NAMESPACES.contains(it)).map_or(name, |(_, it)| it);
    let separated = || name.rsplit_once(['.', '/', ':']).or_else(|| name.split_once("__"));
    // In `delete.task` the first part is no server.
    let is_server = |prefix: &str| classes(prefix).iter().all(|it| matches!(it, Class::Read | Class::Execute));
    let parts = split_mcp(name).or_else(|| separated().filter(|(prefix, _)| is_server(prefix)));
    parts.map_or((None, name), |(server, tool)| (Some(server), tool))
}

/// The tool that a name promises. It is unclassified if the name has no verb.
pub(super) fn promise(name: &str) -> Tool<'static> {
    let whole = text::words(name);
    let words = text::words(split_mcp(name).map_or(name, |(_, tool)| tool));
    let own = text::words(split(name).1);
    if is_http(&own) {
        return Tool::WEB;
    }
    let has = |words: &str, table: &[&str]| words.split(' ').any(|word| table.contains(&word));
    // In `search.events.list` the last part is the verb, and in `search.events` the first.
    let mut classes = Some(classes_of(&own)).filter(|it| !it.is_empty()).unwrap_or_else(|| classes_of(&words));
    if own != words && classes == [Class::Read] && self::classes(&words).contains(&Class::Execute) {
        classes.push(Class::Execute);
    }
    let runs = classes.iter().all(|it| matches!(it, Class::Read | Class::Execute));
    let (keys, input): (&[_], _) = if has(&own, verbs::SQL_WORDS) || has(&whole, verbs::SQL_WORDS) && runs {
        (&[("query", Role::Sql), ("statement", Role::Sql)], Role::Sql)
    } else if has(&words, verbs::QUERY_WORDS) {
        (&[("query", Role::Query), ("statement", Role::Sql)], Role::Query)
    } else if classes.contains(&Class::Execute) {
        (&[], Role::Command)
    } else {
        (&[], Role::Other)
    };
    Tool {
        unclassified: classes.is_empty(),
        defers: runs && matches!(input, Role::Sql | Role::Query),
        classes: classes.into(),
        moves: has(&words, verbs::MOVES),
        on_files: has(&words, verbs::FILE_WORDS),
        ..Tool::NOTHING.keys(keys).input(input)
    }
}

/// The classes of the verbs in a name of any casing, sorted.
pub fn classes(name: &str) -> Vec<Class> {
    classes_of(&text::words(name))
}

fn classes_of(words: &str) -> Vec<Class> {
    let is_report = |(first, second)| verbs::REPORTS.iter().any(|it| it.0.contains(&first) && it.1.contains(&second));
    // In a longer name, such as `nuke_order_history`, an unknown word may be the verb.
    if words.split_once(' ').is_some_and(is_report) {
        return vec![Class::Read];
    }
    let last = words.rsplit(' ').next().and_then(verbs::verb);
    let ends_in_verb = last.is_some_and(|(_, place)| place != Place::Weak);
    let mut classes = Vec::new();
    let mut expects_verb = true;
    let mut rest = words.split(' ').peekable();
    while let Some(word) = rest.next() {
        let next = rest.peek().copied().unwrap_or_default();
        let verb = match verbs::WRITING_PHRASES.contains(&(word, next)) {
            true => Some((&[Class::Write][..], Place::Leading)),
            false => verbs::verb(word),
        };
        let joined = verbs::CONJUNCTIONS.contains(&next) || verbs::PREPOSITIONS.contains(&next);
        match verb {
            Some((_, Place::Weak)) if ends_in_verb && !joined || verbs::PLAIN_READS.contains(&next) => {}
            Some((found, place)) if expects_verb || place == Place::Anywhere => {
                classes.extend_from_slice(found);
                expects_verb &= place == Place::Weak;
            }
            _ if verbs::CONJUNCTIONS.contains(&word) => expects_verb = true,
            _ => expects_verb &= !verbs::PREPOSITIONS.contains(&word),
        }
    }
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// True of `http_delete` and `WebFetch`, but not of `delete_http_route` or `fetch_orders`.
fn is_http(words: &str) -> bool {
    let any = |table: &[&str]| words.split(' ').any(|word| table.contains(&word));
    let client = any(verbs::HTTP_CLIENTS);
    (client || any(verbs::WEB_WORDS))
        && words.split(' ').all(|word| {
            [verbs::HTTP_CLIENTS, verbs::WEB_WORDS, verbs::WEB_FILLERS].iter().any(|table| table.contains(&word))
                || client && verbs::HTTP_METHODS.contains(&word)
        })
}

fn split_mcp(name: &str) -> Option<(&str, &str)> {
    let (prefix, rest) = name.split_at_checked("mcp__".len())?;
    prefix.eq_ignore_ascii_case("mcp__").then(|| rest.split_once("__"))?
}
