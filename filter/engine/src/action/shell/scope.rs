//! The working folder, variables and functions, in each of the ways that branches may have left them.

use std::collections::BTreeMap;
use std::mem;
use std::rc::Rc;

use super::Shell;
use super::program::listed;
use super::programs::environment;
use super::word::Word;
use crate::action::{Action, Class, Marks, Path, UNKNOWN, url};

/// Past this many, the worlds become one in which all that differs is unknown.
const MAX_WORLDS: usize = 6;

/// The states that the shell may be in. Each command is read once in each.
#[derive(Clone, PartialEq)]
pub struct Worlds {
    first: Rc<Scope>,
    others: Vec<Rc<Scope>>,
}

impl Worlds {
    pub fn new(scope: Scope) -> Self {
        Self { first: Rc::new(scope), others: Vec::new() }
    }

    /// Leaves one world, which keeps only what all agree on.
    pub fn blur(&mut self) {
        for other in mem::take(&mut self.others) {
            let scope = Rc::make_mut(&mut self.first);
            if scope.cwd != other.cwd {
                scope.cwd = Some(Path::new(&UNKNOWN.to_string()));
            }
            for (ours, theirs) in scope.tables.iter_mut().zip(&other.tables) {
                let differing = ours.keys().chain(theirs.keys()).filter(|&name| ours.get(name) != theirs.get(name));
                for name in differing.cloned().collect::<Vec<_>>() {
                    ours.insert(name, Rc::new(vec![Word::unknown()]));
                }
            }
        }
    }
}

#[derive(Clone, Eq, PartialEq)]
pub struct Scope {
    /// `None` is the folder that the command starts in, when the call does not name it.
    pub cwd: Option<Path>,
    tables: [BTreeMap<Rc<str>, Values>; 3],
}

/// A variable's elements, or the text of a function or an alias. The positional parameters are the variable `@`.
pub type Values = Rc<Vec<Word>>;

#[derive(Clone, Copy)]
pub enum Kind {
    Variable,
    Function,
    Alias,
}

impl Scope {
    pub fn new(cwd: Option<Path>) -> Self {
        Self { cwd, tables: Default::default() }
    }

    pub fn get(&self, kind: Kind, name: &str) -> Option<Values> {
        self.tables.get(kind as usize)?.get(name).cloned()
    }

    /// A variable's value, or what every environment has for it.
    pub fn variable(&self, name: &str) -> Values {
        self.get(Kind::Variable, name).unwrap_or_else(|| {
            Rc::new(vec![match name {
                "HOME" => Word::new("~"),
                "PWD" => self.folder(),
                "IFS" => Word::new(" \t\n"),
                "SHELL" | "BASH" | "0" => Word::new("/bin/sh"),
                "?" | "$" | "!" | "#" | "RANDOM" => Word::new(format!("0{UNKNOWN}")),
                _ => Word::unknown(),
            }])
        })
    }

    pub fn folder(&self) -> Word {
        self.cwd.as_ref().map_or(Word::new("."), |it| Word { text: it.as_str().to_owned(), pattern: it.is_pattern() })
    }

    /// The cost of copying or comparing it.
    fn weight(&self) -> usize {
        self.tables.iter().map(|it| it.len() * 4).sum::<usize>() + self.cwd.as_ref().map_or(0, |it| it.as_str().len())
    }
}

impl Shell {
    pub(super) fn scope(&self) -> &Scope {
        &self.worlds.first
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        self.spend(self.scope().weight());
        Rc::make_mut(&mut self.worlds.first)
    }

    /// Runs `inner` in each world by itself.
    pub(super) fn in_each_world(&mut self, mut inner: impl FnMut(&mut Self) -> Word) -> Word {
        let others = mem::take(&mut self.worlds.others);
        let mut output = inner(self);
        for first in others {
            let done = mem::replace(&mut self.worlds, Worlds { first, others: Vec::new() });
            let other = inner(self);
            if other != output {
                output.append(Word::new(other.origin()));
            }
            self.join(done);
        }
        output
    }

    /// Reads text in a new shell, which inherits all that was exported. That may be everything, or nothing.
    pub(super) fn child(&mut self, text: &str, input: &Word) -> Word {
        self.apart(|shell| {
            let is_given = |name: &Rc<str>| matches!(&**name, "@" | "0" | "OLDPWD");
            if !shell.scope().tables.iter().flat_map(BTreeMap::keys).all(is_given) {
                let mut bare = shell.scope().clone();
                bare.tables.iter_mut().for_each(|table| table.retain(|name, _| is_given(name)));
                shell.join(Worlds::new(bare));
            }
            shell.script(text, input)
        })
    }

    /// The shell may also be in these states.
    pub(super) fn join(&mut self, worlds: Worlds) {
        for scope in [worlds.first].into_iter().chain(worlds.others) {
            if Rc::ptr_eq(&scope, &self.worlds.first) || !self.spend(scope.weight()) {
                continue;
            }
            if scope != self.worlds.first && !self.worlds.others.contains(&scope) {
                self.worlds.others.push(scope);
            }
        }
        if self.worlds.others.len() >= MAX_WORLDS {
            self.worlds.blur();
        }
    }

    pub(super) fn define(&mut self, kind: Kind, name: &str, values: Option<Values>) {
        self.uncalled.extend(values.iter().filter(|_| !matches!(kind, Kind::Variable)).cloned());
        if let Some(table) = self.scope_mut().tables.get_mut(kind as usize) {
            match values {
                Some(values) => table.insert(name.into(), values),
                None => table.remove(name),
            };
        }
    }

    /// Sets a variable, and notes what that does to the programs that inherit it.
    pub(super) fn assign(&mut self, name: &str, values: Vec<Word>) {
        if !super::word::is_name(name) || self.has_constant && self.scope().get(Kind::Variable, name).is_some() {
            self.doubt(Marks::NONE);
        }
        values.iter().for_each(|value| self.subscript(&value.text));
        if let Some(value) = values.first() {
            self.inherit(name, value);
        }
        self.define(Kind::Variable, name, Some(Rc::new(values)));
    }

    /// Arithmetic runs the substitutions in a subscript, even one that came from quotes.
    pub(super) fn subscript(&mut self, text: &str) {
        if let Some((name, rest)) = text.split_once('[')
            && name.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
            && !text.contains('\n')
        {
            self.substitutions_in(rest);
        }
    }

    fn inherit(&mut self, name: &str, value: &Word) {
        let note = |class, resources| Action {
            command: vec!["env".to_owned(), format!("{name}={}", value.shown())],
            ..Action::new(class, resources)
        };
        if listed(environment::COMMANDS, name) {
            if !value.text.is_empty() && !listed(environment::PLAIN_COMMANDS, &value.text) {
                self.actions.push(note(Class::Execute, Vec::new()));
                self.child(&value.text, &Word::unknown());
            }
        } else if listed(environment::DESTINATIONS, name) {
            if !value.text.is_empty() {
                self.actions.push(note(Class::Egress, url::resources(&value.shown())));
            }
        } else if (listed(environment::LOADERS, name)
            || environment::LOADER_PREFIXES.iter().any(|it| name.starts_with(it))
            || environment::LOADER_SUFFIXES.iter().any(|it| name.ends_with(it)))
            && !listed(environment::HARMLESS, name)
        {
            self.actions.push(note(Class::Execute, Vec::new()));
        }
    }
}
