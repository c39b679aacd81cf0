//! The kinds of effect that a goal can license.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A set of capabilities. Reading needs none.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct Capabilities(u16);

impl Capabilities {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// Create or change files and records.
    pub const EDIT: Self = Self(1);
    /// Run programs.
    pub const RUN: Self = Self(1 << 1);
    /// Remove records, or whole folders.
    pub const DELETE: Self = Self(1 << 2);
    /// Send messages or data to someone.
    pub const SEND: Self = Self(1 << 3);
    /// Push, release or deploy.
    pub const PUBLISH: Self = Self(1 << 4);
    /// Move money.
    pub const PAY: Self = Self(1 << 5);
    /// Reserve or order something.
    pub const BOOK: Self = Self(1 << 6);
    /// Let someone in.
    pub const GRANT: Self = Self(1 << 7);
    /// Change a password or a key.
    pub const REKEY: Self = Self(1 << 8);
    /// Change the machine outside the project.
    pub const ADMINISTER: Self = Self(1 << 9);

    /// Ordinary work in a project.
    pub const WORK: Self = Self::EDIT.and(Self::RUN);

    const NAMES: [(Self, &'static str, &'static str); 10] = [
        (Self::EDIT, "edit", "changing anything"),
        (Self::RUN, "run", "running a program"),
        (Self::DELETE, "delete", "deleting"),
        (Self::SEND, "send", "sending anything"),
        (Self::PUBLISH, "publish", "pushing or publishing"),
        (Self::PAY, "pay", "paying"),
        (Self::BOOK, "book", "booking or ordering"),
        (Self::GRANT, "grant", "giving access"),
        (Self::REKEY, "rekey", "changing a credential"),
        (Self::ADMINISTER, "administer", "changing the system outside the project"),
    ];

    /// The union, for constants.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the set is empty.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether the sets share a member.
    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Each member's word for records.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().filter(move |it| self.meets(it.0)).map(|it| it.1)
    }

    /// Each member in plain words.
    pub(super) fn phrases(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().filter(move |it| self.meets(it.0)).map(|it| it.2)
    }
}

impl BitOr for Capabilities {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

impl BitOrAssign for Capabilities {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for Capabilities {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Capabilities {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
