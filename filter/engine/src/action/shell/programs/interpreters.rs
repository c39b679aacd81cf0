//! Shells and other interpreters.

use crate::action::shell::program::Role::{Code, Command, Edit, Loose, Read, Run, Suffix, Text, Unsafe};
use crate::action::shell::program::{EXECUTES, ORDERED, Program, RAW, RUNNER, Table, does, takes};
use crate::action::shell::readers;

const INTERPRETER: Program = does(EXECUTES | ORDERED).read_by(readers::interpreter::interpreter);
const IN_PLACE: Table = &[("-i", does(EXECUTES).on(&[Edit]))];

pub const PROGRAMS: Table = &[
    (
        "sh bash zsh dash ash ksh mksh rbash fish csh tcsh",
        does(ORDERED).options(&[("-o -O", Text), ("--rcfile --init-file", Run)]).read_by(readers::interpreter::shell),
    ),
    (
        "python pypy ipython py",
        does(ORDERED).options(&[("-c", Code), ("-m", Command), ("-W -X", Text)]).read_by(readers::interpreter::python),
    ),
    (
        "node nodejs tsx ts-node",
        INTERPRETER.options(&[("-e --eval --print", Code), ("-r --require --import --loader", Loose)]),
    ),
    ("deno", RUNNER.subcommands(&[("eval", does(EXECUTES).on(&[Code])), ("run", INTERPRETER)])),
    ("perl", INTERPRETER.options(&[("-e -E", Code), ("-i -M -m -F -I", Suffix)]).modes(IN_PLACE)),
    ("ruby jruby", INTERPRETER.options(&[("-e", Code), ("-r -I", Text), ("-i -F", Suffix)]).modes(IN_PLACE)),
    (
        "php",
        INTERPRETER
            .options(&[("-r", Code), ("-d -S -t -c -z", Unsafe), ("-f", Run)])
            .modes(&[("-l --syntax-check", takes(&[Read]))]),
    ),
    ("lua luajit rscript r julia osascript groovy elixir tclsh jrunscript", INTERPRETER.options(&[("-e", Code)])),
    ("expect", INTERPRETER.options(&[("-c", Code)])),
    ("java", RUNNER),
    ("pwsh powershell", does(RAW).read_by(readers::windows::powershell)),
    ("cmd", does(RAW).read_by(readers::windows::cmd)),
];
