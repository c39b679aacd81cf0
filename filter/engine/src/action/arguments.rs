//! Finds the paths, hosts and commands in a call's arguments.

use remit_json::{Kind, Value};

use super::name::Meaning;
use super::tables::{self, Role};
use super::url::{self, Target};
use super::{Class, Host, Path};
use crate::text;

/// A longer string under a key that says nothing is content, unless it starts like a URL.
const MAX_GUESSED_BYTES: usize = 1024;
/// Enough source text for a scheme in which every character is escaped.
const SCHEME_BYTES: usize = 96;

#[derive(Default)]
pub(super) struct Found {
    pub(super) paths: Vec<Path>,
    pub(super) hosts: Vec<Host>,
    pub(super) command: bool,
    pub(super) file_url: bool,
}

impl Found {
    /// Walks the arguments without recursion, decoding only strings that may be resources.
    pub(super) fn in_arguments(arguments: Value<'_>, meaning: &Meaning) -> Self {
        let http = matches!(meaning, Meaning::Http);
        let sends = matches!(meaning, Meaning::Verbs(all) if all.contains(&Class::Egress));
        let free_form = match meaning {
            Meaning::Http => Role::Url,
            Meaning::Verbs(all) if all.contains(&Class::Execute) => Role::Command,
            _ => Role::Other,
        };
        let mut found = Self::default();
        let mut pending = vec![(free_form, arguments)];
        while let Some((role, value)) = pending.pop() {
            match value.kind() {
                Kind::Null | Kind::Bool => {}
                Kind::Number if role == Role::Host => found.add_url(value.raw()),
                Kind::Number => {}
                _ if role == Role::Command && value.kind() != Kind::Object => found.command = true,
                // A request's payload goes to its URL, whatever it mentions.
                _ if role == Role::Content && http => {}
                Kind::String => found.add_string(role, value, sends),
                Kind::Array => pending.extend(value.items().map(|item| (role, item))),
                Kind::Object => {
                    pending.extend(value.members().map(|(key, it)| (role_of(&key), it)));
                }
            }
        }
        found
    }

    fn add_string(&mut self, role: Role, value: Value<'_>, sends: bool) {
        let raw = value.raw();
        let skip = match role {
            Role::Content | Role::Command => true,
            Role::Other => raw.len() > MAX_GUESSED_BYTES && !may_be_url(raw),
            Role::Path | Role::Url | Role::Host | Role::Recipient => false,
        };
        if skip {
            return;
        }
        let decoded = value.as_str().unwrap_or_default();
        let text = decoded.trim_matches(|c: char| c <= ' ' || c.is_whitespace());
        match role {
            _ if text.is_empty() => {}
            Role::Url | Role::Host => self.add_url(text),
            _ if url::has_scheme(text) => self.add_url(text),
            Role::Recipient if sends && text.contains('@') => {
                self.hosts.extend(url::mail_domains(text));
            }
            Role::Path => self.paths.push(Path::new(text)),
            _ => self.guess_path(text),
        }
    }

    /// Under a key that says nothing, only what is spelt like a path is one.
    fn guess_path(&mut self, text: &str) {
        let rooted = text.starts_with(['/', '~', '.', '\\']);
        if (rooted || !text.contains(' ') && text.contains(['/', '\\'])) && !text.contains('\n') {
            let path = Path::new(text);
            if rooted || path.sensitivity() > super::Sensitivity::SecretName {
                self.paths.push(path);
            }
        }
    }

    fn add_url(&mut self, text: &str) {
        for target in url::targets(text) {
            match target {
                Target::Host(host) => self.hosts.push(host),
                Target::File(path) => {
                    self.file_url = true;
                    self.paths.push(path);
                }
            }
        }
    }
}

fn may_be_url(raw: &str) -> bool {
    let head = text::clip(raw, SCHEME_BYTES);
    head.contains(":/") || head.contains(":\\") || head.contains("\\u00")
}

/// A key's last word says most: `target_url` is a URL, and `url_text` is not.
fn role_of(key: &str) -> Role {
    // The second reading is for a server that ignores case, and so takes `uRl` for `url`.
    let by_last_word = |key: &str| {
        let words = text::words(key);
        let mut words = words.rsplit(' ');
        match words.next() {
            // A notebook cell's text, where `source` alone is a file to copy.
            Some("source") if words.clone().eq(["new"]) => Some(Role::Content),
            Some("name" | "names" | "list") => {
                (words.next().map(tables::role)).filter(|role| *role != Role::Command && *role != Role::Content)
            }
            word => word.map(tables::role),
        }
        .filter(|role| *role != Role::Other)
    };
    by_last_word(key)
        .or_else(|| {
            let mixed = key.contains(char::is_uppercase);
            mixed.then(|| by_last_word(&key.to_lowercase())).flatten()
        })
        .unwrap_or(Role::Other)
}
