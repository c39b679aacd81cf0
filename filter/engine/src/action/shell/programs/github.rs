//! The command-line clients of GitHub and GitLab.

use crate::action::shell::program::Role::{Read, Text, Upload, Url};
use crate::action::shell::program::{
    CONNECTS, FETCHES, GLOBAL, INERT, Program, QUERY, REMOTE_CHANGE, REMOTE_DELETE, REMOTE_QUERY, REMOTE_RUNNER,
    RUNNER, Table, does,
};
use crate::action::shell::readers;

const POST: Program = REMOTE_CHANGE.options(&[("-F --body-file --notes-file", Read), ("-b -t --body --title", Text)]);
const VERBS: Table = &[
    ("list ls view status diff checks watch check get verify", REMOTE_QUERY.modes(&[("--web", RUNNER)])),
    ("delete delete-asset remove", REMOTE_DELETE),
    ("upload", POST.on(&[Text, Read])),
];
const FORGE: Program = RUNNER.and(GLOBAL).options(&[("-R --repo", Text), ("--hostname", Url)]).subcommands(&[
    (
        "pr mr issue repo release run workflow ci label project cache secret variable ruleset org ssh-key gpg-key",
        POST.subcommands(VERBS),
    ),
    ("gist", POST.subcommands(&[("list view", REMOTE_QUERY.and(FETCHES)), ("create new", POST.on(&[Read]))])),
    ("search status", REMOTE_QUERY),
    ("(none) version help completion", INERT),
    ("auth", REMOTE_RUNNER.subcommands(&[("status", REMOTE_QUERY)])),
    ("config alias extension", RUNNER.subcommands(&[("get list", QUERY)])),
    (
        "api",
        does(CONNECTS | FETCHES)
            .options(&[
                ("-X --method -f --raw-field -H --header -q --jq -t --template -p --preview --cache", Text),
                ("-F --field", Upload),
                ("--input", Read),
            ])
            .read_by(readers::network::forge_api),
    ),
]);

pub const PROGRAMS: Table = &[("gh", FORGE.at("api.github.com")), ("glab", FORGE.at("gitlab.com"))];
