//! Commands that are built into the shell.

use crate::action::shell::program::Role::{Command, Loose, Run, Script, Text, Unsafe, Write};
use crate::action::shell::program::{CHANGE, INERT, ORDERED, Program, QUERY, RAW, Table, does, takes};
use crate::action::shell::readers;

const BUILTIN: Program = does(RAW);

pub const PROGRAMS: Table = &[
    (": true false exit return break continue wait sleep clear reset tput umask ulimit shopt unalias", BUILTIN),
    ("jobs dirs disown times help logout setopt", BUILTIN),
    ("echo", BUILTIN.read_by(readers::output::echo)),
    ("printf", BUILTIN.read_by(readers::output::printf)),
    ("pwd", BUILTIN.read_by(readers::output::pwd)),
    ("basename", INERT.read_by(readers::output::basename)),
    ("dirname", INERT.read_by(readers::output::dirname)),
    ("which type whereis whence", QUERY.read_by(readers::output::which)),
    ("test [", BUILTIN.read_by(readers::builtin::test)),
    ("let", BUILTIN.read_by(readers::builtin::arithmetic)),
    ("cd chdir pushd", INERT.read_by(readers::builtin::cd)),
    ("popd", BUILTIN.read_by(readers::builtin::popd)),
    ("export declare typeset local readonly", INERT.read_by(readers::builtin::declare)),
    ("unset getopts", INERT.read_by(readers::builtin::forget)),
    ("read", INERT.options(&[("-a -d -n -N -p -t -u -i", Text)]).read_by(readers::builtin::read)),
    (
        "mapfile readarray",
        INERT.options(&[("-d -n -O -s -u -c", Text), ("-C", Script)]).read_by(readers::builtin::read),
    ),
    ("set", INERT.options(&[("-o", Text)]).read_by(readers::builtin::set)),
    ("shift", BUILTIN.read_by(readers::builtin::shift)),
    ("alias", INERT.read_by(readers::builtin::alias)),
    ("eval", BUILTIN.read_by(readers::builtin::eval)),
    ("source .", does(ORDERED).on(&[Run, Loose])),
    ("trap", takes(&[Script, Text])),
    ("hash", INERT.options(&[("-p", Unsafe)])),
    ("history", QUERY.modes(&[("-c -d -w -a", CHANGE.on(&[Write]))])),
    ("builtin", takes(&[Command])),
    ("exec", takes(&[Command]).options(&[("-a", Text)]).flags("-c -l")),
    ("command", takes(&[Command]).flags("-p").modes(&[("-v -V", QUERY.read_by(readers::output::which))])),
];
