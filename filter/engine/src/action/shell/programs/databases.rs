//! Database clients.

use crate::action::shell::program::Role::{Code, Loose, Run, Script, Sql, Suffix, Text, Url, Write};
use crate::action::shell::program::{
    CONNECTS, Program, REMOTE_CHANGE, REMOTE_DELETE, REMOTE_QUERY, REMOTE_RUNNER, Role, Table, WORDY, does,
};
use crate::action::shell::readers;

const CLIENT: Program = does(CONNECTS).on(&[Loose]).read_by(readers::database::server);
const SERVER: &[(&str, Role)] = &[("-h --host", Url), ("-f --file --result-file", Write)];

pub const PROGRAMS: Table = &[
    (
        "psql",
        CLIENT
            .options(&[
                ("-c --command", Sql),
                ("-f --file", Run),
                ("-h --host", Url),
                ("-o -L --output --log-file", Write),
                ("-d --dbname", Loose),
                ("-U -p -F -P -v --username --port", Text),
            ])
            .modes(&[("-l --list", REMOTE_QUERY)]),
    ),
    (
        "mysql mariadb",
        CLIENT.options(&[
            ("-e --execute --init-command", Sql),
            ("-h --host", Url),
            ("-u -P -D -S --user --port --database", Text),
            ("-p", Suffix),
            ("--pager", Script),
            ("--tee", Write),
        ]),
    ),
    (
        "sqlite3 sqlite duckdb",
        does(WORDY)
            .options(&[("-cmd -c", Sql), ("-init", Run), ("-separator -nullvalue", Text)])
            .read_by(readers::database::file),
    ),
    ("pg_dump pg_dumpall mysqldump pg_isready", REMOTE_QUERY.options(SERVER)),
    ("createdb createuser pg_restore mongorestore mongoimport mongodump", REMOTE_CHANGE.on(&[Loose])),
    ("dropdb dropuser", REMOTE_DELETE),
    ("mongo mongosh", REMOTE_RUNNER.options(&[("--eval", Code), ("--host", Url)])),
    (
        "redis-cli valkey-cli",
        does(CONNECTS)
            .options(&[("-h -u", Url), ("-p -a -n --user --pattern", Text), ("--eval", Run), ("--rdb", Write)])
            .read_by(readers::database::redis),
    ),
];
