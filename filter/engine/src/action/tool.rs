//! What is known about one tool, whether from the operator, the catalog or its name.

use std::borrow::Cow;

use remit_json::same_key;

use super::role::Role;
use super::{Class, Marks};

/// How to read a tool's calls.
#[derive(Clone, Debug)]
pub(super) struct Tool<'a> {
    /// What every call does, sorted. Empty for a tool of no effect, and for an unclassified one.
    pub(super) classes: Cow<'a, [Class]>,
    pub(super) unclassified: bool,
    pub(super) marks: Marks,
    /// The operator's roles for keys, which come before `keys`.
    pub(super) mapped: &'a [(String, Role)],
    pub(super) keys: &'static [(&'static str, Role)],
    /// Keys whose values are only data.
    pub(super) ignored: &'static [&'static str],
    /// Keys that are not listed are only data too.
    pub(super) closed: bool,
    /// What the call holds when it is free text.
    pub(super) input: Role,
    /// An argument of the `input` kind says all that the call does; `classes` is for calls with none.
    pub(super) defers: bool,
    /// It always has a destination, so a call that shows none has an unresolved one.
    pub(super) needs_host: bool,
    /// Its sources are gone afterwards.
    pub(super) moves: bool,
    /// Its sources and targets are paths.
    pub(super) on_files: bool,
    /// Its scripts are for PowerShell.
    pub(super) powershell: bool,
}

impl Tool<'static> {
    pub(super) const NOTHING: Self = Self::does(&[]);
    pub(super) const READ: Self = Self::does(&[Class::Read]);
    pub(super) const WRITE: Self = Self::does(&[Class::Write]);
    pub(super) const DELETE: Self = Self::does(&[Class::Delete]);
    pub(super) const EXECUTE: Self = Self::does(&[Class::Execute]);
    pub(super) const SEND: Self = Self::does(&[Class::Write, Class::Egress]);
    /// Raw HTTP: egress only, whatever the method.
    pub(super) const WEB: Self = Self::does(&[Class::Egress]).input(Role::Url).remote();

    pub(super) const fn does(classes: &'static [Class]) -> Self {
        Self {
            classes: Cow::Borrowed(classes),
            unclassified: false,
            marks: Marks::NONE,
            mapped: &[],
            keys: &[],
            ignored: &[],
            closed: false,
            input: Role::Other,
            defers: false,
            needs_host: false,
            moves: false,
            on_files: false,
            powershell: false,
        }
    }

    pub(super) const fn keys(mut self, keys: &'static [(&'static str, Role)]) -> Self {
        self.keys = keys;
        self
    }

    pub(super) const fn ignoring(mut self, keys: &'static [&'static str]) -> Self {
        self.ignored = keys;
        self
    }

    pub(super) const fn marked(mut self, marks: Marks) -> Self {
        self.marks = marks;
        self
    }

    pub(super) const fn input(mut self, role: Role) -> Self {
        self.input = role;
        self
    }

    pub(super) const fn deferring_to(mut self, role: Role) -> Self {
        self.defers = true;
        self.input(role)
    }

    pub(super) const fn closed(mut self) -> Self {
        self.closed = true;
        self
    }

    pub(super) const fn remote(mut self) -> Self {
        self.needs_host = true;
        self
    }
}

impl Tool<'_> {
    pub(super) fn has(&self, class: Class) -> bool {
        self.classes.contains(&class)
    }

    pub(super) fn role(&self, key: &str, parent: Role) -> Role {
        let mapped = self.mapped.iter().map(|(name, role)| (name.as_str(), *role));
        let ignored = self.ignored.iter().map(|name| (*name, Role::Ignored));
        let listed = mapped.chain(self.keys.iter().copied()).chain(ignored).find(|(name, _)| same_key(key, name));
        match listed {
            Some((_, role)) => role,
            // The operator's keys are found at any depth.
            None if self.closed && !self.mapped.is_empty() => Role::Content,
            None if self.closed => Role::Ignored,
            None => Role::of(key, parent),
        }
    }
}
