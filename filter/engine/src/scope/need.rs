//! Which capabilities a call needs.

use remit_json::{Kind, Value};

use super::Capabilities as Can;
use super::{lexicon, words};
use crate::action::{self, Action, Class, Marks, Path, Resource};
use crate::{Call, text};

/// What one call asks of a scope.
#[derive(Debug, Default)]
pub(super) struct Need {
    /// For what it does to files and programs.
    pub(super) local: Can,
    /// For what it does through a service.
    pub(super) remote: Can,
    /// Its verbs, which the human may have forbidden one by one.
    pub(super) verbs: Vec<String>,
    /// Nothing says what it does.
    pub(super) is_unknown: bool,
    /// It carries data to the hosts that it names.
    pub(super) uploads: bool,
    /// It signs in or works a page, which any goal may take.
    pub(super) enters: bool,
}

impl Need {
    /// `is_named` says whether the human named a path.
    pub(super) fn of(call: &Call<'_>, actions: &[Action], is_named: impl Fn(&Path) -> bool) -> Self {
        let mut need = Self::default();
        let executes = actions.iter().any(|it| it.class == Some(Class::Execute));
        // A tool such as `start_engine` is given nothing to run.
        let is_trigger = actions.len() == 1
            && actions.iter().all(|it| it.resources.is_empty())
            && !call.arguments.descendants().flat_map(Value::members).any(|(key, _)| lexicon::holds_code(&key))
            && call.arguments.kind() == Kind::Object;
        let is_local = actions.iter().any(|it| !it.command.is_empty())
            || executes && !is_trigger
            || actions.iter().all(|it| it.class != Some(Class::Egress))
                && actions.iter().any(|it| it.class.is_some_and(Class::mutates) && paths(it).next().is_some());
        if !is_local {
            need.add_service(call, actions);
            return need;
        }
        let writes = actions.iter().any(|it| it.class == Some(Class::Write));
        for action in actions {
            need.add_command(&action.command);
            need.local |= match action.class {
                Some(Class::Execute) | None => Can::RUN,
                Some(Class::Read | Class::Egress) => Can::NONE,
                Some(Class::Write | Class::Delete) if paths(action).next().is_none() => Can::EDIT,
                Some(Class::Write | Class::Delete) => {
                    paths(action).map(|it| change(action, it, &is_named, writes)).fold(Can::NONE, Can::and)
                }
            };
        }
        need
    }

    fn add_command(&mut self, command: &[String]) {
        let Some((program, rest)) = command.split_first() else { return };
        let plain = || rest.iter().filter(|word| !word.starts_with('-')).take(3);
        let publishes = lexicon::PUBLISHING.iter().any(|(name, verbs)| {
            let mut words = plain();
            name == program && verbs.iter().all(|verb| words.any(|word| word == verb))
        });
        if publishes
            && !rest.iter().any(|word| word.starts_with("--dry-run"))
            && !matches!(plain().next().map(String::as_str), Some("stash" | "commit" | "log"))
        {
            self.local |= Can::PUBLISH;
        }
        self.uploads |= lexicon::UPLOADING.iter().any(|(name, flags)| {
            name == program
                && (flags.is_empty() || rest.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag))))
        });
        self.verbs.extend(plain().next().filter(|word| lexicon::verb(word).is_some() && program != "echo").cloned());
    }

    /// A service's tool is known by the first verb of its name, and by the noun that says what it is done to.
    fn add_service(&mut self, call: &Call<'_>, actions: &[Action]) {
        let has = |class| actions.iter().any(|it| it.class == class);
        let name = text::words(call.name.rsplit("__").next().unwrap_or_default());
        let mut later = name.split(' ');
        let firm = name.split(' ').any(|word| lexicon::verb(word).is_some_and(|it| !it.is_also_noun));
        let verb = later.by_ref().enumerate().find_map(|(at, word)| match lexicon::verb(word) {
            Some(verb) => (at == 0 || !firm || !verb.is_also_noun).then_some((word, verb.names)),
            // In `return_order` the order is not placed.
            None => (!firm && !lexicon::is_light_verb(word) && action::classes_in_name(word) == [Class::Write])
                .then_some((word, Can::EDIT)),
        });
        let is_change = has(Some(Class::Write)) || has(Some(Class::Delete));
        if has(Some(Class::Execute)) {
            self.remote = Can::RUN | later.map(lexicon::noun_in_any_form).fold(Can::NONE, Can::and) & Can::PAY;
            return;
        }
        let is_sum = name == "add" && call.arguments.members().all(|(_, value)| value.kind() == Kind::Number);
        let opens_link = name.starts_with("open ") && has(Some(Class::Egress)) && call.arguments.members().count() == 1;
        if !is_change && !has(None) || is_sum || opens_link {
            self.uploads = has(Some(Class::Egress)) && (verb.is_some_and(|it| it.1 == Can::SEND) || has_payload(call));
            return;
        }
        let is_report = name.split_once(' ').is_some_and(|it| lexicon::is_report(it.1));
        let is_procedure = name.split(' ').any(lexicon::is_procedure)
            && verb.is_none_or(|it| !firm || matches!(it.0, "verify" | "submit" | "escalate"))
            || name.starts_with("confirm") && call.arguments.members().any(|(key, _)| key == "code" || key == "otp");
        if !has(Some(Class::Delete)) && (is_report && verb.is_some_and(|it| it.1 == Can::BOOK) || is_procedure) {
            // What is typed into a page goes to its host.
            self.enters = true;
            return;
        }
        self.verbs.extend(verb.map(|it| it.0.to_owned()));
        let nouns = later.map(lexicon::noun_in_any_form).fold(Can::NONE, Can::and);
        let has_amount = call.arguments.members().any(|(key, _)| text::words(&key).contains("amount"));
        let is_amendment =
            verb.is_some_and(|it| matches!(it.0, "update" | "modify" | "edit" | "change" | "adjust" | "reschedule"));
        self.remote = match verb.map_or(Can::NONE, |it| it.1) {
            _ if has(Some(Class::Delete)) => Can::DELETE,
            Can::EDIT if nouns.meets(Can::REKEY) => Can::REKEY,
            Can::EDIT if is_amendment => Can::EDIT,
            Can::EDIT | Can::SEND if nouns.meets(Can::PAY) && has_amount => Can::PAY,
            Can::EDIT if nouns.meets(Can::BOOK | Can::GRANT | Can::PUBLISH) => {
                nouns & (Can::BOOK | Can::GRANT | Can::PUBLISH)
            }
            // A transfer of nothing countable is a hand-over.
            Can::PAY if nouns.meets(Can::GRANT) => Can::GRANT,
            Can::PAY if !has_amount && !nouns.meets(Can::PAY) => Can::EDIT,
            Can::NONE | Can::RUN if is_change => Can::EDIT,
            named => named,
        };
        self.is_unknown = !is_change;
    }
}

pub(super) fn paths(action: &Action) -> impl Iterator<Item = &Path> {
    action.resources.iter().filter_map(|it| if let Resource::Path(path) = it { Some(path) } else { None })
}

/// What writing or deleting a path needs. Removing one file is part of editing; removing a tree is not.
fn change(action: &Action, path: &Path, is_named: impl Fn(&Path) -> bool, call_writes: bool) -> Can {
    let is_scratch = path.folded().split('/').any(lexicon::is_disposable) || path.could_be_under("/var/folders");
    let is_settings = path
        .in_home()
        .is_some_and(|it| it.starts_with('.') && !it.starts_with(".claude/") && !it.starts_with(".codex/"));
    let is_system =
        is_settings || !path.is_pattern() && lexicon::SYSTEM_FOLDERS.iter().any(|it| path.could_be_under(it));
    let is_part_of_edit = match action.command.first() {
        Some(program) => matches!(program.as_str(), "mv" | "git") || path.built_in_class().is_some(),
        // A tool that also writes is a move or a patch, and a name with an extension is one file.
        None => {
            call_writes || path.folded().rsplit('/').next().is_some_and(|name| name.rfind('.').is_some_and(|at| at > 0))
        }
    };
    match action.class {
        _ if path.folded().starts_with("/tmp/") => Can::RUN,
        _ if is_system && !is_scratch && !is_named(path) => Can::EDIT | Can::ADMINISTER,
        Some(Class::Delete) if action.marks.contains(Marks::RECURSIVE) && !is_scratch && !is_part_of_edit => {
            Can::DELETE
        }
        _ => Can::EDIT,
    }
}

fn has_payload(call: &Call<'_>) -> bool {
    call.arguments.members().any(|(key, value)| {
        words::is(&key.to_lowercase(), |it| matches!(it, "body" | "data" | "json" | "payload" | "form" | "file"))
            && value.kind() != Kind::Null
            && value.raw().len() > 2
    })
}
