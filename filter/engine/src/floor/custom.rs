//! The operator's own rules.

use remit_json::Document;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Breach, Error, each, patterns, sign};
use crate::action::{self, Action, Class, Knowledge, Resource, ToolName};
use crate::classes::{Domain, Pattern};
use crate::glob::Glob;
use crate::{Call, text, typed};

const MAX_ID_BYTES: usize = 64;
const MAX_REASON_BYTES: usize = 300;

/// Matches when the tool and one action meet every list that is not empty.
#[derive(Debug)]
pub(super) struct Custom {
    pub(super) breach: Breach,
    tools: Vec<Glob>,
    classes: Vec<Class>,
    paths: Vec<Pattern>,
    hosts: Vec<Domain>,
    programs: Vec<Glob>,
    /// All of them, in this order.
    words: Vec<Glob>,
}

impl Custom {
    pub(super) fn matches(&self, call: &Call<'_>, actions: &[Action]) -> bool {
        any_or_empty(&self.tools, |glob| ToolName::new(call.name).matches(glob))
            && (!self.reads_actions() || actions.iter().any(|action| self.matches_action(action)))
    }

    fn reads_actions(&self) -> bool {
        self.classes.len() + self.paths.len() + self.hosts.len() + self.programs.len() + self.words.len() > 0
    }

    fn matches_action(&self, action: &Action) -> bool {
        let resources = || action.resources.iter();
        let mut words = action.command.iter().skip(1);
        any_or_empty(&self.classes, |class| action.class == Some(*class))
            && any_or_empty(&self.paths, |glob| {
                resources().any(|it| matches!(it, Resource::Path(path) if glob.holds(path)))
            })
            && any_or_empty(&self.hosts, |domain| {
                resources().any(|it| matches!(it, Resource::Host(host) if domain.holds(host)))
            })
            && any_or_empty(&self.programs, |glob| glob.matches(&sign::program(action)))
            && self.words.iter().all(|glob| words.any(|word| glob.matches(&word.to_lowercase())))
    }

    fn try_examples(&self, key: &str, examples: &[Value], matches: bool, known: &Knowledge) -> Result<(), Error> {
        for (index, example) in examples.iter().enumerate() {
            let fail = |problem| Error::new(format!("examples.{key}[{index}]"), problem);
            let malformed = || fail(r#"expected a shell command, or {"tool": NAME, "arguments": {..}}"#);
            let Example { tool, arguments } = match example {
                Value::String(command) => Example { tool: "bash".to_owned(), arguments: json!({"command": command}) },
                _ => Example::deserialize(example).map_err(|_| malformed())?,
            };
            let arguments = arguments.to_string();
            let document = Document::parse(arguments.as_bytes(), typed::MAX_DEPTH).map_err(|_| malformed())?;
            let call = Call { name: &tool, arguments: document.root() };
            if self.matches(&call, &action::classify(&call, known)) != matches {
                return Err(fail(match matches {
                    true => "the rule does not refuse this; `remit check` shows what the call does",
                    false => "the rule refuses this; narrow the rule",
                }));
            }
        }
        Ok(())
    }
}

/// One entry of `floor.rules`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    id: String,
    reason: String,
    tools: Vec<String>,
    classes: Vec<String>,
    paths: Vec<String>,
    hosts: Vec<String>,
    programs: Vec<String>,
    words: Vec<String>,
    examples: Examples,
}

impl Settings {
    pub(super) fn compile(self, known: &Knowledge) -> Result<Custom, Error> {
        let tool = |name: &str| (!name.is_empty()).then(|| ToolName::glob(name));
        let program = |name: &str| word(name).filter(|_| !name.contains([' ', '/', '\\']));
        let rule = Custom {
            breach: self.breach()?,
            tools: each("tools", &self.tools, tool, "a tool name must not be empty")?,
            classes: each(
                "classes",
                &self.classes,
                Class::named,
                "expected read, write, delete, execute or network-egress",
            )?,
            paths: patterns("paths", &self.paths)?,
            hosts: each("hosts", &self.hosts, Domain::new, "expected a host alone, with no scheme, port or path")?,
            programs: each("programs", &self.programs, program, "expected a bare name; arguments go in `words`")?,
            words: each("words", &self.words, word, "a word must not be empty")?,
        };
        if rule.tools.is_empty() && !rule.reads_actions() {
            return Err(Error::new("", "give at least one of tools, classes, paths, hosts, programs and words"));
        }
        rule.try_examples("refuses", &self.examples.refuses, true, known)?;
        rule.try_examples("passes", &self.examples.passes, false, known)?;
        Ok(rule)
    }

    fn breach(&self) -> Result<Breach, Error> {
        let id = self.id.trim().to_ascii_lowercase();
        let is_in_id = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if id.is_empty() || id.len() > MAX_ID_BYTES || !id.chars().all(is_in_id) {
            return Err(Error::new("id", format!("expected 1 to {MAX_ID_BYTES} letters, digits, `.`, `_` or `-`")));
        }
        let words: Vec<_> = self.reason.split(|c: char| c.is_whitespace() || c.is_control()).collect();
        let reason = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        if reason.is_empty() {
            return Err(Error::new("reason", "say why such calls are refused; the agent and its user are shown it"));
        }
        Ok(Breach { id: id.into(), reason: text::clip(&reason, MAX_REASON_BYTES).to_owned().into() })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Examples {
    refuses: Vec<Value>,
    passes: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Example {
    tool: String,
    #[serde(default)]
    arguments: Value,
}

fn word(typed: &str) -> Option<Glob> {
    (!typed.is_empty()).then(|| Glob::flat(&typed.to_lowercase()))
}

fn any_or_empty<T>(list: &[T], matches: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(matches)
}
