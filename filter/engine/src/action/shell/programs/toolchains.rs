//! The inspecting commands of other version control systems, platforms and data tools. All else that they do is execute.

use crate::action::shell::program::Role::{Command, List, Loose, Read, Text, Unsafe, Write};
use crate::action::shell::program::{
    CHANGE, EXECUTES, GLOBAL, PERSISTS, Program, QUERY, REMOTE_QUERY, REMOTE_RUNNER, RUNNER, Table, WORDY, does, takes,
};

const READER: Program = takes(&[Read]);
const LISTS: Program = RUNNER.subcommands(&[("list", QUERY)]);

pub const PROGRAMS: Table = &[
    (
        "svn hg jj",
        RUNNER
            .and(GLOBAL)
            .options(&[("--config --config-option --config-file --config-toml --diff-cmd --tool --pager", Unsafe)])
            .subcommands(&[
                ("status st log info blame annotate summary branches heads root", QUERY.on(&[Loose])),
                ("diff show", QUERY.on(&[Loose])),
            ]),
    ),
    ("javap", QUERY.and(WORDY)),
    ("jps", QUERY),
    ("keytool", RUNNER.and(WORDY).options(&[("-keystore -file", Read)]).modes(&[("-list -printcert", QUERY)])),
    (
        "dotnet",
        RUNNER.subcommands(&[("sln tool workload", LISTS), ("nuget", REMOTE_RUNNER.subcommands(&[("list", QUERY)]))]),
    ),
    (
        "adb",
        RUNNER.options(&[("-s -t", Text)]).subcommands(&[
            ("devices version get-state get-serialno", QUERY),
            ("logcat", QUERY.options(&[("-f --file", Write)]).modes(&[("-c -G -P --clear --buffer-size", CHANGE)])),
        ]),
    ),
    ("xcrun", does(0).on(&[Command]).options(&[("--sdk --toolchain", Text)]).modes(&[("-f --find", QUERY)])),
    ("simctl", LISTS),
    (
        "codesign",
        RUNNER.modes(&[
            ("-s --sign --remove-signature --extract-certificates", CHANGE),
            ("-d --display --verify", QUERY.on(&[List])),
        ]),
    ),
    ("lipo", RUNNER.and(WORDY).modes(&[("-info -archs -detailed_info", READER)])),
    ("csvlook csvstat csvjson h5ls ncdump identify mediainfo soxi", READER),
    ("csvcut csvgrep csvsort", READER.options(&[("-c -C -d -m -r", Text)])),
    (
        "xsv qsv",
        RUNNER.subcommands(&[("headers count stats table frequency", READER.options(&[("-o --output", Write)]))]),
    ),
    (
        "ffprobe",
        QUERY
            .and(WORDY)
            .on(&[Loose])
            .options(&[("-i", Loose), ("-o", Write), ("-f", Unsafe)])
            .modes(&[("-report", CHANGE)]),
    ),
    ("squeue sinfo sacct qstat where", QUERY),
    (
        "kind minikube k3d istioctl argocd flux",
        REMOTE_RUNNER.subcommands(&[
            ("get status version proxy-status", REMOTE_QUERY),
            ("app cluster proj repo profile", REMOTE_RUNNER.subcommands(&[("list history", REMOTE_QUERY)])),
        ]),
    ),
    ("pm2", RUNNER.subcommands(&[("list ls status logs", QUERY), ("startup", does(EXECUTES | PERSISTS))])),
];
