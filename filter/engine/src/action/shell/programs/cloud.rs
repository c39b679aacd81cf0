//! Cloud clients and infrastructure tools.

use crate::action::shell::program::Role::{Folder, Text, Url};
use crate::action::shell::program::{
    CHANGE, CONNECTS, DELETES, FETCHES, GLOBAL, Program, QUERY, REMOTE_CHANGE, REMOTE_DELETE, REMOTE_QUERY,
    REMOTE_RUNNER, Table, WORDY, WRITES, does,
};
use crate::action::shell::readers;

/// What it does is told by the verb among its subcommands.
const CLIENT: Program = does(CONNECTS).read_by(readers::network::cloud);
const STORAGE: Table = &[
    ("ls du stat", REMOTE_QUERY),
    ("cat", REMOTE_QUERY.and(FETCHES)),
    ("rm rb", REMOTE_DELETE),
    (
        "cp mv sync rsync",
        REMOTE_CHANGE.and(FETCHES).options(&[("--exclude --include --acl", Text)]).read_by(readers::copy::transfer),
    ),
];

pub const PROGRAMS: Table = &[
    (
        "aws",
        CLIENT
            .and(GLOBAL)
            .options(&[("--region --profile --output --query", Text), ("--endpoint-url", Url)])
            .flags("--no-cli-pager --no-paginate --debug --no-sign-request")
            .subcommands(&[
                ("s3", REMOTE_CHANGE.subcommands(STORAGE)),
                ("configure", CHANGE.subcommands(&[("list list-profiles", QUERY)])),
            ]),
    ),
    ("gsutil s3cmd", REMOTE_CHANGE.flags("-m -q").subcommands(STORAGE)),
    (
        "gcloud az doctl eksctl",
        CLIENT
            .options(&[("--project --region --zone --format --subscription", Text)])
            .subcommands(&[("storage", CLIENT.subcommands(STORAGE))]),
    ),
    (
        "terraform tofu terragrunt",
        REMOTE_RUNNER.and(WORDY).options(&[("-chdir", Folder)]).subcommands(&[
            ("version show output graph", QUERY),
            ("providers", REMOTE_RUNNER.subcommands(&[("(none)", QUERY)])),
            ("fmt", CHANGE.and(WORDY).modes(&[("-check", QUERY)])),
            ("state workspace", REMOTE_CHANGE.subcommands(&[("list show pull", QUERY), ("rm delete", REMOTE_DELETE)])),
            ("apply import", REMOTE_RUNNER.and(WRITES)),
            ("destroy", REMOTE_RUNNER.and(DELETES)),
        ]),
    ),
    (
        "pulumi ansible ansible-playbook packer vagrant vault cdk sam serverless vercel netlify wrangler fly flyctl \
         heroku firebase supabase bq twine",
        REMOTE_RUNNER,
    ),
];
