//! Git.

use crate::action::shell::program::Role::{
    Command, Delete, DeleteTree, Folder, Joined, Loose, Read, ReadTree, Remote, Script, Setting, Text, Unsafe, Write,
    WriteTree,
};
use crate::action::shell::program::{
    BARE, CHANGE, DELETES, EXECUTES, HERE, INERT, Program, QUERY, READS, REMOTE_CHANGE, REMOTE_QUERY, REMOTE_RUNNER,
    RUNNER, Role, Table, does, takes,
};
use crate::action::shell::readers;

const INSPECT_OPTIONS: &[(&str, Role)] = &[
    ("-n -S -G -L --grep --author --committer --since --until --after --before --max-count --skip", Text),
    ("--output", Write),
    ("--contents", Read),
];
/// Its operands are revisions or paths.
const INSPECT: Program =
    QUERY.options(INSPECT_OPTIONS).modes(&[("--ext-diff", RUNNER)]).read_by(readers::git::contents);
const EDIT: Program = CHANGE.options(&[
    ("-m -b -B -c -C --message --author --date -s -X --strategy --source", Text),
    ("-F --file --pathspec-from-file", Read),
]);
const TRANSFER_OPTIONS: &[(&str, Role)] = &[
    ("-b -o -j --branch --depth --origin --filter --jobs --push-option", Text),
    ("--upload-pack --receive-pack --exec", Script),
    ("--template", Unsafe),
    ("--repo", Remote),
];
const TRANSFER: Program = REMOTE_CHANGE.on(&[Remote, Text]).options(TRANSFER_OPTIONS);
const LISTING: &[(&str, Role)] = &[("--contains --no-contains --merged --no-merged --points-at --sort --format", Text)];
/// It lists unless it is given a name.
const NAMER: Program = QUERY.options(LISTING).read_by(readers::git::creates_if_named);
const LISTS: Table = &[("list show", INSPECT)];
const LISTS_BY_DEFAULT: Table = &[("(none) list show status", QUERY)];

const SUBCOMMANDS: Table = &[
    (BARE, INERT),
    ("version", INERT),
    ("help", QUERY.modes(&[("-w --web", RUNNER)])),
    (
        "status ls-files ls-tree rev-parse describe merge-base name-rev show-ref show-branch for-each-ref \
         count-objects check-ignore check-attr check-mailmap check-ref-format cherry var verify-commit verify-tag \
         verify-pack patch-id stripspace",
        QUERY,
    ),
    ("log show diff blame annotate shortlog rev-list whatchanged range-diff cat-file", INSPECT),
    ("diff-tree diff-index diff-files", INSPECT),
    (
        "grep",
        QUERY
            .lead(Text, "-e -f")
            .on(&[ReadTree])
            .options(&[("-e -A -B -C -m", Text), ("-f", Read)])
            .modes(&[("-O --open-files-in-pager", RUNNER)]),
    ),
    ("fsck", QUERY.modes(&[("--lost-found", CHANGE)])),
    ("hash-object", takes(&[Read]).modes(&[("-w", CHANGE.on(&[Read]))])),
    ("symbolic-ref", QUERY.on(&[Text, Unsafe]).modes(&[("-d --delete", CHANGE)])),
    (
        "branch",
        NAMER.modes(&[
            ("-d -D --delete", does(DELETES)),
            ("-m -M -c -C -u -f -t --move --copy --set-upstream-to --unset-upstream --edit-description", CHANGE),
            ("-l --list --show-current --contains --merged --no-merged --points-at", QUERY),
        ]),
    ),
    ("tag", NAMER.modes(&[("-d --delete", does(DELETES)), ("-l -n -v --list --verify --contains", QUERY)])),
    ("stash", EDIT.flags("-u -a -k -p -q").subcommands(&[("list show", INSPECT), ("drop clear", does(DELETES))])),
    (
        "config",
        QUERY
            .options(&[("-f --file --type --default --blob", Text)])
            .modes(&[("-e --edit", RUNNER)])
            .read_by(readers::git::config),
    ),
    (
        "remote",
        CHANGE.flags("-v --verbose").subcommands(&[
            ("(none) get-url", QUERY),
            ("show", REMOTE_QUERY.on(&[Remote])),
            ("update prune", REMOTE_CHANGE),
        ]),
    ),
    ("reflog", INSPECT.flags("--all --oneline").subcommands(&[("expire delete drop", does(DELETES))])),
    ("worktree", CHANGE.subcommands(&[("list", QUERY), ("remove", takes(&[DeleteTree]))])),
    ("notes", CHANGE.subcommands(LISTS_BY_DEFAULT)),
    ("sparse-checkout rerere", CHANGE.subcommands(LISTS)),
    (
        "submodule",
        REMOTE_CHANGE.on(&[Loose]).subcommands(&[
            ("(none) status summary", QUERY),
            ("foreach", does(EXECUTES).on(&[Joined]).flags("--recursive -q --quiet")),
        ]),
    ),
    ("bisect", CHANGE.subcommands(&[("log", QUERY), ("run", does(EXECUTES).on(&[Command]))])),
    ("lfs", REMOTE_CHANGE.subcommands(&[("ls-files status env version", QUERY)])),
    ("add stage", CHANGE.on(&[ReadTree])),
    (
        "commit switch reset merge cherry-pick revert am init gc prune repack pack-refs update-ref \
         update-index read-tree write-tree commit-tree checkout-index replace maintenance mktag mktree merge-file \
         merge-tree commit-graph fast-import bundle",
        EDIT,
    ),
    ("checkout", EDIT.read_by(readers::git::checkout)),
    ("restore mv", EDIT.on(&[Write])),
    ("rebase", CHANGE.options(&[("-x --exec", Script)])),
    (
        "apply",
        CHANGE.on(&[Read]).modes(&[
            ("--apply", CHANGE.on(&[Read])),
            ("--check --stat --numstat --summary", takes(&[Read]).and(READS)),
        ]),
    ),
    ("format-patch", CHANGE.options(&[("-o --output-directory --output", Write)]).modes(&[("--stdout", QUERY)])),
    ("archive", QUERY.options(&[("-o --output", Write), ("--remote", Remote), ("--exec", Script)])),
    ("rm", takes(&[Delete]).modes(&[("--cached", CHANGE), ("-r", takes(&[DeleteTree]))])),
    ("clean", takes(&[DeleteTree]).and(HERE).options(&[("-e --exclude", Text)]).modes(&[("-n --dry-run", QUERY)])),
    ("fetch pull", TRANSFER),
    ("push", TRANSFER.modes(&[("-d --delete --prune --mirror", TRANSFER.and(DELETES))])),
    (
        "clone",
        TRANSFER.on(&[Remote, WriteTree]).options(&[
            ("-b -o -j --branch --depth --origin --filter --jobs --reference", Text),
            ("-u --upload-pack", Script),
            ("-c --config", Setting),
            ("--template", Unsafe),
        ]),
    ),
    ("ls-remote", REMOTE_QUERY.on(&[Remote, Text]).options(TRANSFER_OPTIONS)),
    ("send-email request-pull svn p4 daemon", REMOTE_RUNNER),
];

pub const PROGRAMS: Table = &[(
    "git",
    RUNNER
        .options(&[
            ("-C", Folder),
            ("-c", Setting),
            ("--git-dir --work-tree --namespace", Text),
            ("--exec-path --config-env", Unsafe),
        ])
        .flags("-P -p --no-pager --paginate --bare --no-optional-locks --no-replace-objects --literal-pathspecs")
        .subcommands(SUBCOMMANDS),
)];
