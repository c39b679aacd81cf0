//! Well-known tools. Only what a name's verbs and its arguments' keys would get wrong is listed.
//!
//! Names are looked up in snake case, so `ReadFile` finds `read_file`. An entry lists the keys
//! that it knows, and any other key is still read by its words.

mod bookkeeping;
mod coding;
mod providers;
mod servers;

use remit_json::{Kind, Value, same_key};

use super::name;
use super::tool::Tool;
use crate::text;

/// How many words a server's name may have in `server_tool`.
const MAX_SERVER_WORDS: usize = 4;

type Entry = Option<Tool<'static>>;

/// The entry for a call, under any server's prefix.
pub(super) fn find(name: &str, arguments: Value<'_>) -> Entry {
    let shape = Shape(arguments);
    let (server, own) = name::split(name);
    let snake = |name| text::words(name).replace(' ', "_");
    let shared = |name: &str| {
        coding::tool(name, shape).or_else(|| providers::tool(name, shape)).or_else(|| servers::tool(name, shape))
    };
    let bare = snake(own);
    // A server's `update_plan` or `task` is not the harness's.
    let of_harness = || server.is_none().then(|| bookkeeping::tool(own, &bare, shape)).flatten();
    // `git.status` and `resources/read` are known only with their first part.
    let with_server = || server.and_then(|server| shared(&format!("{}_{bare}", snake(server))));
    coding::by_exact_name(own).or_else(with_server).or_else(|| shared(&bare)).or_else(of_harness).or_else(|| {
        let cuts = bare.match_indices('_').take(MAX_SERVER_WORDS);
        (cuts.filter_map(|(at, _)| Some((bare.get(..at)?, bare.get(at + 1..)?))))
            // One word, as in `price_list`, is too weak a sign.
            .filter(|(_, tool)| tool.contains('_') || matches!(*tool, "bash" | "shell"))
            .find_map(|(prefix, tool)| shared(tool).filter(|_| name::classes(prefix).is_empty()))
    })
}

/// A call's arguments, as far as they tell tools of one name apart.
#[derive(Clone, Copy)]
struct Shape<'a>(Value<'a>);

impl<'a> Shape<'a> {
    fn value(self, key: &str) -> Option<Value<'a>> {
        self.0.field(key).ok().flatten()
    }

    fn has(self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// Whether the key is absent in every spelling.
    fn lacks(self, key: &str) -> bool {
        matches!(self.0.field(key), Ok(None))
    }

    fn has_list(self, key: &str) -> bool {
        self.value(key).is_some_and(|it| it.kind() == Kind::Array)
    }

    /// Whether it has no argument but these.
    fn only(self, keys: &[&str]) -> bool {
        self.0.members().all(|(key, value)| value.kind() == Kind::Null || keys.contains(&&*key))
            && (self.0.kind() == Kind::Object || matches!(self.0.raw(), "null" | "\"\""))
    }

    /// Whether the key is there, and has one of these values wherever and however it is spelt.
    fn selects(self, key: &str, choices: &[&str]) -> bool {
        let members = self.0.descendants().flat_map(Value::members);
        let mut values = members.filter(|(it, value)| same_key(it, key) && value.kind() != Kind::Object).peekable();
        values.peek().is_some() && values.all(|(_, it)| it.as_str().is_some_and(|it| choices.contains(&&*it)))
    }
}
