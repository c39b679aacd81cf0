//! How an action is done, where its class and resources do not say.

use std::ops::{BitOr, BitOrAssign};

/// A set of marks.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct Marks(u16);

impl Marks {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// It reaches the whole tree below each path.
    pub const RECURSIVE: Self = Self(1);
    /// It lists or stats, and reads no content.
    pub const NAMES_ONLY: Self = Self(1 << 1);
    /// It could not be parsed or resolved. The class is always execute.
    pub const OPAQUE: Self = Self(1 << 2);
    /// It runs code straight from a download or a decoder.
    pub const RUNS_FETCHED: Self = Self(1 << 3);
    /// It joins a shell to a network connection.
    pub const REVERSE_SHELL: Self = Self(1 << 4);
    /// It starts copies of itself without end.
    pub const FORK_BOMB: Self = Self(1 << 5);
    /// It installs something that runs later by itself.
    pub const PERSISTS: Self = Self(1 << 6);
    /// It is nested past the limit, so what it does was not read.
    pub const TOO_DEEP: Self = Self(1 << 7);
    /// The shell parser could not read it. It is also opaque.
    pub const UNPARSED: Self = Self(1 << 8);

    const NAMES: &[(Self, &str)] = &[
        (Self::RECURSIVE, "recursive"),
        (Self::NAMES_ONLY, "names_only"),
        (Self::OPAQUE, "opaque"),
        (Self::RUNS_FETCHED, "runs_fetched"),
        (Self::REVERSE_SHELL, "reverse_shell"),
        (Self::FORK_BOMB, "fork_bomb"),
        (Self::PERSISTS, "persists"),
        (Self::TOO_DEEP, "too_deep"),
        (Self::UNPARSED, "unparsed"),
    ];

    /// The word for each mark in the set.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.iter().filter(move |(mark, _)| self.contains(*mark)).map(|(_, name)| *name)
    }

    /// Whether every one of these marks is in the set.
    pub const fn contains(self, marks: Self) -> bool {
        self.0 & marks.0 == marks.0
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Marks {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
