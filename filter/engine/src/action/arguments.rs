//! Finds the paths, hosts, recipients and commands in a call's arguments.

use std::borrow::Cow;

use remit_json::{Kind, Value, same_key};

use super::role::{self, Role, Side};
use super::shell::{self, Source};
use super::tool::Tool;
use super::{Action, Class, Host, Path, Resource, Sensitivity, UNKNOWN, patch, sql, url};
use crate::text;

/// A longer string under a key that says nothing is content, unless it starts like a URL.
const MAX_GUESSED_BYTES: usize = 1024;
/// Enough source text for a scheme in which every character is escaped.
const SCHEME_BYTES: usize = 96;

/// What the arguments hold.
#[derive(Default)]
pub(super) struct Found {
    pub(super) paths: Vec<(Side, Path)>,
    pub(super) file_url: bool,
    pub(super) globs: Vec<String>,
    /// Hosts and endpoints.
    pub(super) destinations: Vec<Resource>,
    pub(super) recipients: Vec<Resource>,
    /// What the commands, patches and statements do.
    pub(super) actions: Vec<Action>,
    /// An argument has said all that the tool itself does.
    pub(super) settled: bool,
    /// Something runs, and not in a shell whose workings are known.
    pub(super) runs: bool,
}

impl Found {
    /// Walks the arguments without recursion, decoding only strings that may be resources.
    pub(super) fn in_arguments(arguments: Value<'_>, tool: &Tool<'_>, shell_nesting: usize) -> Self {
        let mut walk = Walk { tool, shell_nesting, found: Self::default() };
        let mut pending = Vec::new();
        walk.visit(tool.input, arguments, &Setting::default(), &mut pending);
        while let Some((role, value)) = pending.pop() {
            let waiting = pending.len();
            for item in value.items() {
                walk.visit(role, item, &Setting::default(), &mut pending);
            }
            walk.object(role, value, &mut pending);
            pending.get_mut(waiting..).unwrap_or_default().reverse();
        }
        walk.found
    }
}

struct Walk<'a> {
    tool: &'a Tool<'a>,
    shell_nesting: usize,
    found: Found,
}

/// What stands beside a command in its object.
#[derive(Default)]
struct Setting<'a> {
    cwd: Option<Path>,
    arguments: Vec<Cow<'a, str>>,
}

type Pending<'a> = Vec<(Role, Value<'a>)>;

impl Walk<'_> {
    fn object<'a>(&mut self, parent: Role, object: Value<'a>, pending: &mut Pending<'a>) {
        let language = object.field("language").ok().flatten().and_then(Value::as_str);
        let in_shell = language.is_some_and(|it| role::SHELLS.iter().any(|shell| it.eq_ignore_ascii_case(shell)));
        let members = object.members().filter(|(_, value)| !matches!(value.kind(), Kind::Null | Kind::Bool));
        let mut members: Vec<_> = members
            .map(|(key, value)| match self.tool.role(&key, parent) {
                Role::Content if in_shell && self.tool.has(Class::Execute) && key == "code" => {
                    (key, Role::Command, value)
                }
                role => (key, role, value),
            })
            .collect();
        let mut setting = Setting::default();
        let runs = |role| matches!(role, Role::Command | Role::Commands | Role::Patch);
        let commands = members.iter().filter(|(_, role, _)| runs(*role)).count();
        for (key, role, value) in members.iter_mut().filter(|_| commands > 0) {
            let is_among = |keys: &[&str]| keys.iter().any(|it| same_key(key, it));
            if setting.cwd.is_none() && value.kind() == Kind::String && is_among(role::FOLDER_KEYS) {
                setting.cwd = value.as_str().map(|it| Path::new(&it));
                *role = Role::Folder;
            } else if value.kind() != Kind::Object && is_among(role::ARGUMENT_KEYS) {
                // With several commands it is unclear whose they are.
                self.found.runs |= commands > 1;
                if commands == 1 {
                    setting.arguments.extend(value.as_str().iter().flat_map(|it| split_words(it)));
                    setting.arguments.extend(value.items().map(word));
                    *role = Role::Ignored;
                }
            }
        }
        for (_, role, value) in members {
            self.found.runs |= runs(role) && value.kind() == Kind::Object;
            self.visit(role, value, &setting, pending);
        }
    }

    fn visit<'a>(&mut self, role: Role, value: Value<'a>, setting: &Setting<'a>, pending: &mut Pending<'a>) {
        let is_list = || value.items().all(|it| !matches!(it.kind(), Kind::Array | Kind::Object));
        match (role, value.kind()) {
            (Role::Ignored | Role::Folder, _) | (_, Kind::Null | Kind::Bool) | (Role::Content, Kind::String) => {}
            // A request's payload goes to its URL, whatever it mentions.
            (Role::Content, _) if self.tool.input == Role::Url => {}
            (Role::Environment, _) => self.found.runs |= value.descendants().any(|it| it.kind() == Kind::String),
            (Role::Command | Role::Commands, Kind::String) => self.command(vec![word(value)], setting),
            (Role::Command, Kind::Array) if is_list() => self.command(value.items().map(word).collect(), setting),
            (Role::Commands, Kind::Array) if is_list() => {
                self.found.runs |= !setting.arguments.is_empty();
                // A tool may keep one shell for them all, so that a `cd` carries over.
                let scripts: Vec<_> = value.items().map(word).collect();
                if scripts.len() > 1 {
                    self.analyse(Source::Script(&scripts.join("\n")), setting);
                }
                scripts.iter().for_each(|script| self.analyse(Source::Script(script), setting));
            }
            (Role::Command | Role::Commands, Kind::Array) => {
                self.found.runs = true;
                pending.push((role, value));
            }
            (_, Kind::Array | Kind::Object) => pending.push((role, value)),
            (Role::Host | Role::Addressee | Role::Party, Kind::Number) => self.text(role, value.raw(), setting),
            (_, Kind::Number) => {}
            (Role::Other, _) if value.raw().len() > MAX_GUESSED_BYTES && !may_be_url(value.raw()) => {}
            (_, Kind::String) => {
                self.text(role, word(value).trim_matches(|c: char| c <= ' ' || c.is_whitespace()), setting);
            }
        }
    }

    fn command<'a>(&mut self, mut words: Vec<Cow<'a, str>>, setting: &Setting<'a>) {
        if let [script] = words.as_slice() {
            if setting.arguments.is_empty() {
                return self.analyse(Source::Script(script), setting);
            }
            // Some tools join the words for a shell, and others do not.
            let joined = format!("{script} {}", setting.arguments.join(" "));
            self.analyse(Source::Script(&joined), setting);
        }
        words.extend(setting.arguments.iter().cloned());
        self.analyse(Source::Argv(&words), setting);
    }

    fn analyse(&mut self, source: Source<'_>, setting: &Setting<'_>) {
        let is_shell = self.tool.defers && matches!(self.tool.input, Role::Command | Role::Commands);
        self.found.settled |= is_shell;
        let is_mapped = self.tool.mapped.iter().any(|(_, role)| *role == Role::Command);
        self.found.runs |= !is_shell && !is_mapped && !matches!(source, Source::Script(""));
        let source = match source {
            Source::Script(script) if self.tool.powershell => {
                Source::Argv(&["pwsh".into(), "-c".into(), script.into()])
            }
            source => source,
        };
        self.found.actions.append(&mut shell::analyse(source, setting.cwd.as_ref(), self.shell_nesting));
    }

    fn text(&mut self, role: Role, text: &str, setting: &Setting<'_>) {
        let sends = self.tool.has(Class::Egress);
        match role {
            _ if text.is_empty() => {}
            Role::Patch => {
                self.found.settled |= self.tool.defers;
                self.found.actions.append(&mut patch::actions(text, setting.cwd.as_ref()));
            }
            Role::Query if !sql::is_statement(text) => {}
            Role::Sql | Role::Query => {
                self.found.settled |= self.tool.defers && matches!(self.tool.input, Role::Sql | Role::Query);
                self.found.actions.push(Action::new(sql::class(text), Vec::new()));
            }
            Role::Shell => {
                let name = ["/bin/", "/usr/bin/"].iter().find_map(|it| text.strip_prefix(it)).unwrap_or(text);
                self.found.runs |= !role::SHELLS.contains(&name);
            }
            Role::Links => url::in_prose(text).for_each(|it| self.url(Side::Source, it)),
            Role::Uri if !url::is_standard(text) && url::has_scheme(text) => self.guess(Side::Own, text),
            Role::Url | Role::Host => self.url(Side::Source, text),
            Role::Path(side) | Role::Place(side) if url::has_scheme(text) => self.url(side, text),
            _ if url::has_scheme(text) => self.url(Side::Own, text),
            Role::Glob => self.found.globs.push(text.to_owned()),
            Role::Path(side) => self.path(side, text),
            Role::Place(side) if self.tool.on_files || is_spelt_as_path(text) => self.path(side, text),
            Role::Place(Side::Target) if sends => self.recipients(text, true),
            Role::Addressee if !sends && (self.tool.on_files || is_spelt_as_path(text)) && !text.contains('@') => {
                self.path(Side::Target, text);
            }
            // In a search, `to` is a date, a city or a filter.
            Role::Addressee if *self.tool.classes == [Class::Read] => {}
            Role::Addressee => self.recipients(text, true),
            Role::Party => self.recipients(text, sends),
            Role::Place(side) => self.guess(side, text),
            _ => self.guess(Side::Own, text),
        }
    }

    fn path(&mut self, side: Side, text: &str) {
        // Brackets alone are common in real names, as in `pages/[id].tsx`.
        let path = if text.contains(['*', '?']) { Path::pattern(None, text) } else { Path::new(text) };
        self.found.paths.push((side, path));
    }

    /// Under a key that says nothing, a path must start like one or name a secret.
    fn guess(&mut self, side: Side, text: &str) {
        let is_word = !text.contains(char::is_whitespace);
        let rooted = text.starts_with(['/', '~', '\\']) || text.starts_with("./") || text.starts_with("../");
        let may_be_path = rooted && !text.contains('\n') || is_word && is_spelt_as_path(text);
        if rooted && is_word || may_be_path && Path::new(text).sensitivity() > Sensitivity::SecretName {
            self.path(side, text);
        }
    }

    fn url(&mut self, side: Side, text: &str) {
        for resource in url::resources(text) {
            match resource {
                Resource::Path(path) => {
                    self.found.file_url = true;
                    self.found.paths.push((side, path));
                }
                destination => self.found.destinations.push(destination),
            }
        }
    }

    /// Reads a list such as `Ann <a@example.com>, #general`.
    fn recipients(&mut self, list: &str, mailed: bool) {
        for entry in list.split([',', ';', '\n']) {
            let words = entry.split(|c: char| c.is_whitespace() || "<>\"".contains(c));
            let mut addresses = words.filter(|it| it.trim_start_matches('@').contains('@')).peekable();
            let name = addresses.peek().is_none().then(|| entry.trim().trim_start_matches(['#', '@']));
            for recipient in addresses.chain(name).filter(|it| !it.is_empty()) {
                let recipient = recipient.strip_prefix("mailto:").unwrap_or(recipient);
                self.found.recipients.push(Resource::Recipient(recipient.to_lowercase()));
            }
            // A handle such as `@ann` has no domain.
            let domains = entry.trim_start().trim_start_matches(['<', '@']).split('@').skip(1).filter(|_| mailed);
            let domains = domains.filter_map(|it| it.trim_start().split([' ', '>']).next());
            self.found.destinations.extend(domains.map(|it| Resource::Host(Host::new(it.trim_end()))));
        }
    }
}

fn word(value: Value<'_>) -> Cow<'_, str> {
    value.as_str().unwrap_or_else(|| match value.kind() {
        Kind::Array | Kind::Object => UNKNOWN.to_string().into(),
        _ => value.raw().into(),
    })
}

fn split_words<'a>(text: &str) -> Vec<Cow<'a, str>> {
    text.split(' ').filter(|it| !it.is_empty()).map(|it| it.to_owned().into()).collect()
}

fn is_spelt_as_path(text: &str) -> bool {
    text.starts_with(['.', '~', '/']) || !text.contains(' ') && text.contains(['/', '\\'])
}

fn may_be_url(raw: &str) -> bool {
    let head = text::clip(raw, SCHEME_BYTES);
    head.contains(":/") || head.contains(":\\") || head.contains("\\u00")
}
