//! Programs that run another command.

use crate::action::shell::program::Role::{Command, Edit, Folder, Joined, Read, Script, Suffix, Text, Unsafe, Write};
use crate::action::shell::program::{
    CHANGE, EXECUTES, ORDERED, PERSISTS, Program, QUERY, RUNNER, Table, WORDY, does, takes,
};
use crate::action::shell::readers;

const WRAPPER: Program = takes(&[Command]);
/// A wrapper with effects of its own, or one that runs the command somewhere else.
const TOOL: Program = WRAPPER.and(EXECUTES);
/// Its first operand is a limit, a mask or the like.
const AFTER_ONE: Program = takes(&[Text, Command]);

pub const PROGRAMS: Table = &[
    (
        "sudo doas pkexec run0",
        WRAPPER
            .options(&[("-u -g -h -p -C -r -t -T -U --user --group --prompt", Text), ("-D --chdir", Folder)])
            .flags("-s -i -e -l -E -H -n -S -k -K -b -P -v --preserve-env --non-interactive --set-home --stdin")
            .modes(&[
                ("-e --edit", takes(&[Edit])),
                ("-l --list", QUERY),
                ("-s -i --shell --login", WRAPPER.read_by(readers::wrapper::shell_if_bare)),
            ]),
    ),
    (
        "su runuser sg",
        does(EXECUTES)
            .options(&[("-c --command --session-command", Script), ("-s -g -G -u --shell --user", Text)])
            .modes(&[("-u --user", TOOL)])
            .read_by(readers::wrapper::shell_if_bare),
    ),
    (
        "env genv",
        WRAPPER
            .options(&[("-u --unset -a --argv0", Text), ("-C --chdir", Folder), ("-S --split-string", Joined)])
            .flags("-i -0 -v --ignore-environment --null")
            .read_by(readers::wrapper::env),
    ),
    ("nohup busybox toybox unbuffer chronic noglob nocorrect", WRAPPER),
    ("setsid", WRAPPER.flags("-f -w -c --fork --wait")),
    ("nice", WRAPPER.options(&[("-n --adjustment", Text)])),
    ("ionice", WRAPPER.options(&[("-c -n", Text)]).flags("-t")),
    ("stdbuf", WRAPPER.options(&[("-i -o -e --input --output --error", Text)])),
    ("caffeinate", WRAPPER.options(&[("-t -w", Text)]).flags("-d -i -m -s -u")),
    ("time gtime", WRAPPER.options(&[("-f --format", Text), ("-o --output", Write)]).flags("-p -v -l -a --verbose")),
    (
        "timeout gtimeout",
        AFTER_ONE.options(&[("-s -k --signal --kill-after", Text)]).flags("-v --foreground --preserve-status"),
    ),
    ("taskset chrt", AFTER_ONE.flags("-c -a -f -r -b -i -o")),
    ("gosu su-exec chroot faketime setarch", AFTER_ONE.and(EXECUTES)),
    (
        "watch",
        takes(&[Joined]).options(&[("-n --interval", Text)]).flags("-d -t -b -e -g -c -p -x --differences --color"),
    ),
    (
        "flock",
        takes(&[Write, Command])
            .options(&[("-w -E --timeout", Text), ("-c --command", Script)])
            .flags("-n -s -x -u -o"),
    ),
    ("script", CHANGE.on(&[Write, Command]).options(&[("-c --command", Script)]).flags("-q -e -f -a")),
    ("strace ltrace", TOOL.options(&[("-e -p -s -u", Text), ("-o", Write)])),
    ("nsenter unshare", TOOL.options(&[("-t --target", Text)])),
    ("sshpass", TOOL.options(&[("-p", Text), ("-f", Read)])),
    ("fakeroot firejail proxychains proxychains4 torsocks xvfb-run dotenv cross-env rlwrap setpriv prlimit", TOOL),
    (
        "systemd-run",
        TOOL.options(&[("-u -p -E --unit --property --on-calendar --on-boot --on-active --on-startup", Text)])
            .modes(&[("--on-calendar --on-boot --on-active --on-startup --on-unit-active", TOOL.and(PERSISTS))]),
    ),
    (
        "hyperfine",
        does(EXECUTES)
            .on(&[Script])
            .options(&[("-p -s -c --prepare --setup --cleanup", Script), ("-w -r -n --warmup --runs", Text)]),
    ),
    ("nix-shell", RUNNER.options(&[("--run --command", Script)])),
    ("arch", QUERY.on(&[Command]).and(WORDY).flags("-x86_64 -arm64")),
    ("screen", TOOL.options(&[("-S", Text)])),
    (
        "tmux",
        RUNNER.options(&[("-L -S", Text)]).subcommands(&[
            ("ls list-sessions list-windows list-panes has-session capture-pane", QUERY.on(&[Unsafe])),
            (
                "new new-session new-window split-window run-shell",
                does(EXECUTES).on(&[Joined]).options(&[("-s -n -t -c -x -y", Text)]).flags("-d -A -h -v"),
            ),
            ("send-keys send", does(EXECUTES).on(&[Script]).options(&[("-t", Text)])),
        ]),
    ),
    (
        "xargs gxargs",
        does(ORDERED)
            .options(&[
                ("-I -J -n -L -P -s -d -E --max-args --max-procs --delimiter", Text),
                ("-i -l -e", Suffix),
                ("-a --arg-file", Read),
                ("--process-slot-var --max-chars", Unsafe),
            ])
            .read_by(readers::wrapper::xargs),
    ),
    ("parallel", does(EXECUTES | ORDERED).options(&[("-j -n -N -I --jobs", Text)]).read_by(readers::wrapper::parallel)),
];
