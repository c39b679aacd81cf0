//! The verbs that tools are named with, in lower case.

use super::Class::{self, Delete, Egress, Execute, Read, Write};

/// Where in a tool's name a word is taken for a verb.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Place {
    Anywhere,
    /// Only as the first verb or after `and`, since it is also a noun: `get_commit`.
    Leading,
    /// As `Leading`, but it is mostly a noun, and yields to a verb that ends the name: `order_list`.
    Weak,
}

#[rustfmt::skip]
pub(super) fn verb(word: &str) -> Option<(&'static [Class], Place)> {
    Some(match word {
        "read" | "get" | "list" | "ls" | "search" | "find" | "grep" | "glob" | "view" | "show" | "cat" | "describe"
        | "fetch" | "lookup" | "look" | "query" | "inspect" | "retrieve" | "stat" | "count" | "diff" | "check"
        | "browse" | "peek" | "preview" | "display" | "explain" | "compare" | "calculate" | "estimate" | "summarize"
        | "summarise" | "analyze" | "analyse" | "recommend" | "suggest" | "locate" | "recall" | "enumerate"
        | "geocode" | "translate" | "whoami" | "exists" => (&[Read], Place::Leading),

        "write" | "create" | "update" | "edit" | "modify" | "replace" | "insert" | "append" | "prepend" | "add"
        | "rename" | "move" | "save" | "mkdir" | "upsert" | "overwrite" | "cancel" | "approve" | "reject" | "revoke"
        | "enable" | "disable" | "assign" | "unassign" | "reassign" | "reset" | "apply" | "activate" | "deactivate"
        | "reactivate" | "reschedule" | "rebook" | "subscribe" | "unsubscribe" | "suspend" | "unlock" | "unblock"
        | "reopen" | "escalate" | "enroll" | "renew" | "amend" | "unfreeze" | "unset" | "unarchive" | "unfollow"
        | "unstar" | "unpin" | "unmute" | "unshare" | "unpublish" | "redeem" | "rotate" | "regenerate" | "promote"
        | "demote" | "deprovision" | "configure" | "mutate" => (&[Write], Place::Anywhere),

        "set" | "put" | "patch" | "copy" | "cp" | "mv" | "duplicate" | "commit" | "merge" | "rebase" | "close"
        | "change" | "mark" | "book" | "reserve" | "grant" | "fork" | "checkout" | "checkin" | "archive" | "restore"
        | "revert" | "rollback" | "undo" | "scale" | "stop" | "pause" | "resume" | "restart" | "reboot" | "shutdown"
        | "touch" | "chmod" | "chown" | "download" | "clone" | "import" | "export" | "sync" | "migrate" | "make"
        | "generate" | "register" | "accept" | "decline" | "deny" | "confirm" | "acknowledge" | "dismiss" | "complete"
        | "finalize" | "fulfill" | "upgrade" | "downgrade" | "extend" | "adjust" | "increase" | "decrease"
        | "increment" | "toggle" | "turn" | "freeze" | "ban" | "kick" | "mute" | "snooze" | "join" | "follow"
        | "attach" | "detach" | "associate" | "allocate" | "provision" | "authorize" | "manage" | "init" | "initialize"
        | "initiate" | "reorder" | "waive" | "void" | "settle" | "rsvp" | "remember" | "drain" | "cordon" | "uncordon"
        | "fill" | "refuel" | "transition" | "connect" | "disconnect" | "login" | "logout" | "signup"
        | "abort" | "control" => (&[Write], Place::Leading),

        "schedule" | "store" | "editor" | "order" | "place" | "return" | "exchange" | "rent" | "hold" | "open" | "lock"
        | "block" | "sign" | "resolve" | "comment" | "label" | "tag" | "flag" | "star" | "pin" | "link" | "rate"
        | "vote" | "react" | "draft" | "compose" | "record" | "claim" | "dispute" | "capture" | "switch" | "leave"
        | "release" | "backup" | "rollout" | "process" | "request" | "convert" => (&[Write], Place::Weak),

        "send" | "resend" | "upload" | "publish" | "withdraw" => (&[Write, Egress], Place::Anywhere),

        "post" | "push" | "reply" | "respond" | "forward" | "share" | "invite" | "submit" | "pay" | "refund"
        | "transfer" | "charge" | "buy" | "sell" | "purchase" | "donate" | "remit" | "reimburse" | "disburse"
        | "deploy" | "notify" | "broadcast" | "announce" | "retweet" | "dial"
        | "dispatch" => (&[Write, Egress], Place::Leading),

        "email" | "mail" | "message" | "sms" | "dm" | "tweet" | "wire" | "deposit" | "payout" | "trade"
        | "ship" => (&[Write, Egress], Place::Weak),

        "delete" | "del" | "remove" | "rm" | "rmdir" | "unlink" | "destroy" | "purge" | "erase" | "wipe" | "drop"
        | "truncate" | "clear" | "uninstall" | "discard" | "prune" | "terminate" | "expunge" | "evict" | "shred"
        | "deregister" | "unregister" => (&[Delete], Place::Anywhere),

        "trash" | "empty" | "flush" | "clean" | "cleanup" | "forget" => (&[Delete], Place::Leading),

        "exec" | "execute" | "eval" | "spawn" | "kill" | "rerun" => (&[Execute], Place::Anywhere),

        "run" | "bash" | "sh" | "zsh" | "shell" | "powershell" | "pwsh" | "terminal" | "python" | "repl"
        | "interpreter" | "evaluate" | "execution" | "launch" | "start" | "invoke" | "install" | "trigger" | "retry"
        | "compile" => (&[Execute], Place::Leading),

        "build" | "ssh" => (&[Execute], Place::Weak),

        _ => return None,
    })
}

/// Two words that change something although the first alone does not.
pub(super) const WRITING_PHRASES: &[(&str, &str)] = &[("check", "in"), ("check", "out"), ("top", "up"), ("opt", "out")];
/// A word of the first list before one of the second is a noun, as in `order_status`. Verbs that could have such an
/// object (`post_status`, `email_details`, `transfer_balance`) are left out.
#[rustfmt::skip]
pub(super) const REPORTS: &[(&[&str], &[&str])] = &[
    (
        &[
            "order", "exchange", "return", "book", "refund", "build", "claim", "dispute", "release", "rollout", "trade",
            "deposit", "payout", "purchase", "commit", "deploy", "transfer", "charge", "schedule", "request",
        ],
        &["status", "history", "details", "info", "rate", "rates", "eligibility", "tracking", "stats", "availability"],
    ),
    (&["return", "refund", "exchange"], &["policy"]),
    (&["store"], &["hours", "locator"]),
];
/// A weak verb before one of these is the name of a service, as in `mail_list_messages`.
pub(super) const PLAIN_READS: &[&str] = &["get", "list", "read", "fetch", "retrieve", "describe", "lookup", "view"];
/// Another verb may follow.
pub(super) const CONJUNCTIONS: &[&str] = &["and", "or", "then"];
/// What follows is a noun, as in `enqueue_to_list`.
pub(super) const PREPOSITIONS: &[&str] = &["to", "from", "in", "into", "on", "of", "for", "by", "with", "as"];
pub(super) const MOVES: &[&str] = &["move", "mv", "rename"];
/// With one of these in the name, a source or a target is a path however it is spelt.
pub(super) const FILE_WORDS: &[&str] = &["file", "files", "dir", "directory", "folder", "path", "fs", "cp", "mv"];
#[rustfmt::skip]
pub(super) const SQL_WORDS: &[&str] = &[
    "sql", "mysql", "mssql", "psql", "postgres", "postgresql", "pg", "sqlite", "mariadb", "duckdb", "clickhouse",
    "snowflake", "bigquery", "redshift",
];
/// A tool with one of these may take a statement or a search phrase.
pub(super) const QUERY_WORDS: &[&str] = &["query", "db", "database", "statement", "graphql"];

/// A name made only of words from these four tables is raw HTTP. It needs a client or a web word,
/// and only a client makes a method harmless.
pub(super) const HTTP_CLIENTS: &[&str] = &["http", "https", "curl", "wget", "requests"];
#[rustfmt::skip]
pub(super) const WEB_WORDS: &[&str] = &[
    "fetch", "web", "url", "webpage", "website", "webfetch", "websearch", "browse", "navigate", "scrape", "crawl",
];
#[rustfmt::skip]
pub(super) const WEB_FILLERS: &[&str] = &[
    "get", "read", "search", "open", "visit", "request", "make", "call", "api", "browser", "google", "tool", "to",
    "page",
];
pub(super) const HTTP_METHODS: &[&str] = &["post", "put", "patch", "delete", "head", "options", "send"];
