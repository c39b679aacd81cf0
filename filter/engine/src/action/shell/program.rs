//! The terms in which the tables describe a program.

use super::arguments::Arguments;
use super::invocation::Invocation;

/// What a program, or one subcommand or mode of it, does with its words.
///
/// Lists of names are separated by spaces.
#[derive(Clone, Copy)]
pub struct Program {
    /// The constants below, joined with `|`.
    pub traits: u16,
    /// The role of the first operand, which is absent when one of these options gives it instead.
    pub lead: Option<(Role, &'static str)>,
    /// The role of each further operand. The last one repeats.
    pub operands: &'static [Role],
    /// Options that take a value.
    pub options: &'static [(&'static str, Role)],
    /// Options that take none. They need listing only where a subcommand or a command follows.
    pub flags: &'static str,
    /// The first of these whose option is given replaces the traits, operands and reader.
    pub modes: Table,
    /// Chosen by the first operand, or by [`BARE`]. With no match this entry itself applies.
    pub subcommands: Table,
    /// Where it connects unless a word says otherwise.
    pub host: Option<&'static str>,
    /// Reads what roles cannot describe.
    pub reader: Option<Reader>,
}

pub type Table = &'static [(&'static str, Program)];
pub type Reader = fn(&mut Invocation<'_>, &Arguments<'_>);

/// The name of the subcommand that applies when there is no operand.
pub const BARE: &str = "(none)";

pub const READS: u16 = 1;
pub const WRITES: u16 = 1 << 1;
pub const DELETES: u16 = 1 << 2;
pub const EXECUTES: u16 = 1 << 3;
/// It uses the network even if no word names a host.
pub const CONNECTS: u16 = 1 << 4;
/// It prints what it downloads or decodes.
pub const FETCHES: u16 = 1 << 5;
/// It joins its input and output to a connection.
pub const RELAYS: u16 = 1 << 6;
pub const PERSISTS: u16 = 1 << 7;
/// With no operand it works on the current folder.
pub const HERE: u16 = 1 << 8;
/// Its options are whole words after one dash, never clusters of letters.
pub const WORDY: u16 = 1 << 9;
/// Its options may also follow a subcommand.
pub const GLOBAL: u16 = 1 << 10;
/// Its options end at the first operand.
pub const ORDERED: u16 = 1 << 11;
/// It has no options: every word is an operand.
pub const RAW: u16 = 1 << 12;
/// Only Windows has it.
pub const WINDOWS: u16 = 1 << 13;

/// What a word is to the program that receives it.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Role {
    /// Only data.
    Text,
    /// Data that an option takes only when attached, as in `sed -i.bak`.
    Suffix,
    /// Unknown: it counts if it is a URL or a sensitive path.
    Loose,
    Read,
    ReadTree,
    /// A path whose name or status is read.
    List,
    ListTree,
    Write,
    WriteTree,
    /// A file that is read and rewritten.
    Edit,
    Delete,
    DeleteTree,
    /// The folder that the program changes to.
    Folder,
    /// A URL or a host.
    Url,
    /// A URL or `host:path`, or else a name that stands for one.
    Remote,
    /// Data in which `@file` sends a file.
    Upload,
    /// A file that is run.
    Run,
    /// Text that a shell runs.
    Script,
    /// Source code in another language.
    Code,
    /// A setting that can make the program run or do anything.
    Unsafe,
    /// `name=value` for git or ssh, where some values are commands.
    Setting,
    Sed,
    Awk,
    Sql,
    /// This word and all after it are a command.
    Command,
    /// This word and all after it are joined into a script.
    Joined,
}

impl Role {
    /// Whether a word in this role can change something or run something.
    pub fn mutates(self) -> bool {
        use Role::{Code, Delete, DeleteTree, Edit, Run, Script, Setting, Unsafe, Write, WriteTree};
        matches!(self, Write | WriteTree | Edit | Delete | DeleteTree | Run | Script | Code | Unsafe | Setting)
    }
}

/// A program with these traits, whose operands are data.
pub const fn does(traits: u16) -> Program {
    Program {
        traits,
        lead: None,
        operands: &[],
        options: &[],
        flags: "",
        modes: &[],
        subcommands: &[],
        host: None,
        reader: None,
    }
}

/// A program that acts only on its operands.
pub const fn takes(operands: &'static [Role]) -> Program {
    does(0).on(operands)
}

/// It has no effect.
pub const INERT: Program = does(0);
/// It reads the state of something that is no file.
pub const QUERY: Program = does(READS);
/// It changes the state of something that is no file.
pub const CHANGE: Program = does(WRITES);
/// It runs code that is out of sight.
pub const RUNNER: Program = does(EXECUTES).on(&[Role::Loose]);
pub const REMOTE_QUERY: Program = does(READS | CONNECTS);
pub const REMOTE_CHANGE: Program = does(WRITES | CONNECTS);
pub const REMOTE_DELETE: Program = does(DELETES | CONNECTS);
pub const REMOTE_RUNNER: Program = RUNNER.and(CONNECTS);

impl Program {
    pub const fn and(self, traits: u16) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    pub const fn lead(self, role: Role, unless: &'static str) -> Self {
        Self { lead: Some((role, unless)), ..self }
    }

    pub const fn on(self, operands: &'static [Role]) -> Self {
        Self { operands, ..self }
    }

    pub const fn options(self, options: &'static [(&'static str, Role)]) -> Self {
        Self { options, ..self }
    }

    pub const fn flags(self, flags: &'static str) -> Self {
        Self { flags, ..self }
    }

    pub const fn modes(self, modes: Table) -> Self {
        Self { modes, ..self }
    }

    pub const fn subcommands(self, subcommands: Table) -> Self {
        Self { subcommands, ..self }
    }

    pub const fn at(self, host: &'static str) -> Self {
        Self { host: Some(host), ..self }
    }

    pub const fn read_by(self, reader: Reader) -> Self {
        Self { reader: Some(reader), ..self }
    }

    pub const fn is(&self, any: u16) -> bool {
        self.traits & any != 0
    }

    /// Whether it changes or runs something, whatever its options.
    pub fn mutates(&self) -> bool {
        self.is(WRITES | DELETES | EXECUTES) || self.operands.iter().any(|role| role.mutates())
    }

    /// Whether some option would make it change or run something.
    pub fn can_mutate(&self) -> bool {
        self.options.iter().any(|(_, role)| role.mutates()) || self.modes.iter().any(|(_, mode)| mode.mutates())
    }
}

/// Whether a list of names has this one.
pub fn listed(names: &str, name: &str) -> bool {
    let (names, name) = (names.as_bytes(), name.as_bytes());
    name.first()
        .is_some_and(|first| names.split(|&byte| byte == b' ').any(|it| it.first() == Some(first) && it == name))
}
