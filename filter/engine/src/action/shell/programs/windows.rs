//! PowerShell's cmdlets with their aliases, and the commands of cmd.

use crate::action::shell::program::Role::{Delete, DeleteTree, Folder, List, Read, Text, Url, Write};
use crate::action::shell::program::{CONNECTS, DELETES, FETCHES, Program, RAW, READS, Table, WINDOWS, WRITES, does};
use crate::action::shell::readers::windows::{cmdlet, evaluate};

const CMDLET: Program = does(RAW | WINDOWS);

pub const PROGRAMS: Table = &[
    (
        "get-childitem gci get-item gi test-path resolve-path get-acl",
        CMDLET.and(READS).read_by(|run, _| cmdlet(run, &[List])),
    ),
    ("get-content get-filehash import-csv", CMDLET.and(READS).read_by(|run, _| cmdlet(run, &[Read]))),
    ("select-string sls findstr", CMDLET.and(READS).read_by(|run, _| cmdlet(run, &[Text, Read]))),
    (
        "get-location get-process get-service get-command get-date get-member get-computerinfo get-psdrive \
         get-nettcpconnection get-scheduledtask get-variable tasklist systeminfo",
        CMDLET.and(READS),
    ),
    (
        "select-object sort-object measure-object group-object where-object compare-object format-table format-list \
         out-string out-null out-host write-host convertfrom-json convertto-json join-path split-path start-sleep",
        CMDLET,
    ),
    ("write-output", CMDLET.read_by(crate::action::shell::readers::output::echo)),
    ("set-location", CMDLET.read_by(|run, _| cmdlet(run, &[Folder]))),
    (
        "set-content add-content clear-content out-file tee-object new-item ni export-csv",
        CMDLET.and(WRITES).read_by(|run, _| cmdlet(run, &[Write, Text])),
    ),
    ("copy-item copy xcopy", CMDLET.and(WRITES).read_by(|run, _| cmdlet(run, &[Read, Write]))),
    ("move-item rename-item move", CMDLET.and(WRITES).read_by(|run, _| cmdlet(run, &[DeleteTree, Write]))),
    ("remove-item rd del erase", CMDLET.and(DELETES).read_by(|run, _| cmdlet(run, &[Delete]))),
    (
        "invoke-webrequest iwr invoke-restmethod irm",
        CMDLET.and(CONNECTS | FETCHES).read_by(|run, _| cmdlet(run, &[Url, Text])),
    ),
    ("invoke-expression iex", CMDLET.read_by(evaluate)),
];
