//! What a tool's name says.

use super::Class;
use super::tables::{self, Place};
use crate::glob::Glob;
use crate::text;

/// A tool's name as descriptors match it: in any case, with or without its MCP server's prefix.
/// One descriptor thus serves both the model's `mcp__github__create_issue` and the server's
/// `create_issue`.
pub(crate) struct ToolName(String);

impl ToolName {
    pub(crate) fn new(name: &str) -> Self {
        Self(name.trim().to_ascii_lowercase())
    }

    pub(crate) fn glob(pattern: &str) -> Glob {
        // A name has no folders, so `*` also crosses the `/` of `github/create_issue`.
        Glob::new(&Self::new(pattern).0.replace('*', "***"))
    }

    pub(crate) fn matches(&self, glob: &Glob) -> bool {
        let bare = without_server(&self.0);
        glob.matches(bare) || bare.len() < self.0.len() && glob.matches(&self.0)
    }
}

/// The effect that a name promises.
pub(super) enum Meaning {
    /// A raw HTTP client or a web tool: egress only, whatever the method.
    Http,
    /// The classes of its verbs, sorted; never empty.
    Verbs(Vec<Class>),
    Unknown,
}

impl Meaning {
    pub(super) fn of(name: &str) -> Self {
        let words = text::words(without_server(name));
        if is_http(&words) {
            return Self::Http;
        }
        let mut classes = Vec::new();
        let mut expects_verb = true;
        for word in words.split(' ') {
            let verb = tables::verb(word);
            if let Some((found, place)) = verb
                && (expects_verb || place == Place::Anywhere)
            {
                classes.extend_from_slice(found);
            }
            expects_verb = expects_verb && verb.is_none() || matches!(word, "and" | "or" | "then");
        }
        classes.sort_unstable();
        classes.dedup();
        match classes.is_empty() {
            true => Self::Unknown,
            false => Self::Verbs(classes),
        }
    }
}

/// True of `http_delete` and `WebFetch`, but not of `delete_http_route` or `fetch_orders`.
fn is_http(words: &str) -> bool {
    let any = |table: &[&str]| words.split(' ').any(|word| table.contains(&word));
    let client = any(tables::HTTP_CLIENTS);
    (client || any(tables::WEB_WORDS))
        && words.split(' ').all(|word| {
            [tables::HTTP_CLIENTS, tables::WEB_WORDS, tables::WEB_FILLERS].iter().any(|table| table.contains(&word))
                || client && tables::HTTP_METHODS.contains(&word)
        })
}

fn without_server(name: &str) -> &str {
    (name.split_at_checked("mcp__".len()))
        .filter(|(prefix, _)| prefix.eq_ignore_ascii_case("mcp__"))
        .and_then(|(_, rest)| rest.split_once("__"))
        .map_or(name, |(_, tool)| tool)
}
