//! Programs that list, copy, change and remove files.

use crate::action::shell::program::Role::{
    Code, Command, Delete, DeleteTree, Edit, Folder, List, ListTree, Loose, Read, Script, Text, Write, WriteTree,
};
use crate::action::shell::program::{
    CHANGE, DELETES, EXECUTES, HERE, Program, QUERY, RAW, RUNNER, Role, Table, does, takes,
};
use crate::action::shell::readers;

const COPY_OPTIONS: &[(&str, Role)] = &[("-t --target-directory -S --suffix", Text)];
const COPY: Program = CHANGE.options(COPY_OPTIONS);
const RECURSIVE_WRITE: Table = &[("-R --recursive", takes(&[WriteTree]))];

pub const PROGRAMS: Table = &[
    (
        "ls dir vdir exa eza lsd",
        takes(&[List])
            .and(HERE)
            .options(&[("-I --ignore --hide --time-style --level --ignore-glob", Text)])
            .modes(&[("-R --recursive --tree", takes(&[ListTree]).and(HERE))])
            .read_by(readers::output::ls),
    ),
    (
        "tree",
        takes(&[ListTree]).and(HERE).options(&[("-L -I -P -H --filelimit --charset --sort", Text), ("-o", Write)]),
    ),
    ("du dust", takes(&[ListTree]).and(HERE).options(&[("-d -B -t --max-depth --exclude --threshold", Text)])),
    ("stat", takes(&[List]).options(&[("-c --format --printf", Text)])),
    ("readlink realpath", QUERY.on(&[List]).read_by(readers::output::realpath)),
    ("namei getfacl lsattr getcap mountpoint df", QUERY.on(&[List])),
    ("file", takes(&[Read]).options(&[("-m -f", Read), ("-e -F", Text)]).modes(&[("-C --compile", CHANGE)])),
    ("find gfind", does(RAW).read_by(readers::find::find)),
    (
        "fd fdfind",
        takes(&[ListTree])
            .and(HERE)
            .lead(Text, "")
            .options(&[
                ("-e -t -d -E -S -c -j --extension --type --max-depth --exclude --size --color --changed-within", Text),
                ("--search-path --base-directory", ListTree),
                ("-x -X --exec --exec-batch", Command),
            ])
            .modes(&[("-x -X --exec --exec-batch", RUNNER)]),
    ),
    ("locate mlocate plocate mdfind mdls", QUERY),
    ("mkdir mkfifo", takes(&[Write]).options(&[("-m --mode", Text)])),
    ("mknod", takes(&[Write, Text]).options(&[("-m", Text)])),
    ("mktemp", CHANGE),
    ("touch", takes(&[Write]).options(&[("-d -t --date", Text), ("-r --reference", List)])),
    ("truncate fallocate", takes(&[Write]).options(&[("-s -l -o --size --length", Text), ("-r --reference", List)])),
    ("tee sponge", takes(&[Write]).read_by(readers::output::tee)),
    ("rm grm srm", takes(&[Delete]).modes(&[("-r -R --recursive", takes(&[DeleteTree]))])),
    ("rmdir unlink", takes(&[Delete])),
    ("trash trash-put rimraf", takes(&[DeleteTree])),
    (
        "shred wipe",
        takes(&[Write])
            .options(&[("-n -s --iterations --size", Text), ("--random-source", Read)])
            .modes(&[("-u --remove", takes(&[Write]).and(DELETES))]),
    ),
    ("cp gcp ditto", COPY.read_by(readers::copy::copy)),
    ("mv gmv", COPY.read_by(readers::copy::rename)),
    ("ln link", COPY.read_by(readers::copy::link)),
    (
        "install",
        CHANGE
            .options(&[("-t --target-directory -S -m -o -g --mode --owner --group", Text), ("--strip-program", Script)])
            .modes(&[("-d --directory", takes(&[Write]))])
            .read_by(readers::copy::copy),
    ),
    ("dd gdd dcfldd", does(RAW).read_by(readers::copy::dd)),
    ("chmod chattr", CHANGE.and(RAW).read_by(readers::copy::chmod)),
    (
        "chown chgrp chflags chcon setcap",
        takes(&[Write]).lead(Text, "--reference").options(&[("--reference", List)]).modes(RECURSIVE_WRITE),
    ),
    ("setfacl", takes(&[Write]).options(&[("-m -x --modify --remove --set", Text)]).modes(RECURSIVE_WRITE)),
    ("xattr", QUERY.modes(&[("-w -d -c", CHANGE.on(&[Loose]))])),
    (
        "split csplit",
        CHANGE.on(&[Read, Text]).options(&[("-a -b -C -l -n -f --bytes --lines", Text), ("--filter", Script)]),
    ),
    (
        "patch",
        CHANGE.on(&[Edit, Read]).options(&[("-p -F", Text), ("-i --input", Read), ("-o -r", Write), ("-d", Folder)]),
    ),
    ("apply_patch applypatch apply-patch", does(RAW).read_by(readers::output::apply_patch)),
    ("dos2unix unix2dos strip", takes(&[Edit])),
    ("vi vim nvim view ex ed nano pico emacs", does(EXECUTES).on(&[Edit]).options(&[("-c --cmd --eval", Code)])),
    ("sudoedit", takes(&[Edit])),
];
