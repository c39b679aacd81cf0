//! What an argument holds, and the words in its key that say so.

use crate::text;

/// What an argument holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Role {
    Path(Side),
    /// A path if it is spelt like one: a `destination` may also be a city or an account.
    Place(Side),
    /// A glob, taken from the tool's path.
    Glob,
    /// Where a command starts.
    Folder,
    Url,
    /// A URL, or a name in a scheme of the server's own.
    Uri,
    /// Text whose URLs will be fetched.
    Links,
    Host,
    /// Someone to whom a change is sent.
    Addressee,
    /// A user, account or channel that the call concerns.
    Party,
    /// A script, or an array that is a program and its arguments.
    Command,
    /// A script, or an array of scripts.
    Commands,
    /// The program that runs the commands.
    Shell,
    /// Variables for the commands.
    Environment,
    Patch,
    Sql,
    /// SQL or a search phrase.
    Query,
    /// Text that is only data and is never decoded. Keys inside it are still read.
    Content,
    /// Data, with all that is inside it.
    Ignored,
    Other,
}

/// What is done to a path.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Side {
    /// What the tool does.
    Own,
    /// It is read, or moved away.
    Source,
    /// It is written, if the tool writes.
    Target,
    /// It is written, whatever else the tool does.
    Output,
}

/// The keys, beside a command, of the folder where it starts.
#[rustfmt::skip]
pub(super) const FOLDER_KEYS: &[&str] = &[
    "cwd", "workdir", "working_directory", "workingDirectory", "working_dir", "workingDir", "directory", "dir_path",
    "dir", "exec_dir",
];
/// The keys, beside a command, of its arguments.
pub(super) const ARGUMENT_KEYS: &[&str] = &["args", "arguments"];
pub(super) const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "shell"];

impl Role {
    /// A key's last word says most: `target_url` is a URL, and `url_text` is not.
    pub(super) fn of(key: &str, parent: Self) -> Self {
        match Self::by_words(&text::words(key), parent) {
            // A server that ignores case takes `uRl` for `url`.
            Self::Other if key.contains(char::is_uppercase) => {
                Self::by_words(&text::words(&key.to_lowercase()), parent)
            }
            role => role,
        }
    }

    fn by_words(words: &str, parent: Self) -> Self {
        let mut backwards = words.rsplit(' ');
        let (last, before) = (backwards.next().unwrap_or_default(), backwards.next());
        let role = match (before, last) {
            // A notebook cell's text, where `source` alone is a file to copy.
            (Some("new"), "source") => Self::Content,
            (Some("command"), "line") => Self::Command,
            (Some("sql"), "query" | "statement" | "text" | "string" | "command") => Self::Sql,
            (Some("file"), "pattern") => Self::Glob,
            (None, "id" | "address" | "value" | "number") if matches!(parent, Self::Addressee | Self::Party) => parent,
            (Some(word), "name" | "names" | "list") if matches!(noun(word), Self::Path(_) | Self::Url) => noun(word),
            (Some(word), "name" | "names" | "list" | "id" | "ids" | "number" | "numbers" | "address" | "addresses") => {
                match noun(word) {
                    Self::Host if last.starts_with("id") => Self::Other,
                    role @ (Self::Host | Self::Addressee | Self::Party) => role,
                    _ => Self::Other,
                }
            }
            _ => noun(last),
        };
        match (role, before.and(words.split(' ').next()).and_then(side)) {
            (Self::Path(_), Some(side)) => Self::Path(side),
            (Self::Party, Some(Side::Source)) => Self::Ignored,
            (Self::Party, _) if parent == Self::Addressee => parent,
            (Self::Party, _) if words.split(' ').any(|it| noun(it) == Self::Addressee) => Self::Addressee,
            _ => role,
        }
    }
}

fn side(word: &str) -> Option<Side> {
    match word {
        "source" | "src" | "from" | "old" | "input" | "sender" => Some(Side::Source),
        "destination" | "dest" | "dst" | "to" | "new" => Some(Side::Target),
        "output" | "out" | "save" => Some(Side::Output),
        _ => None,
    }
}

#[rustfmt::skip]
fn noun(word: &str) -> Role {
    match word {
        "path" | "paths" | "file" | "files" | "filename" | "filenames" | "filepath" | "filepaths" | "pathname" | "dir"
        | "dirs" | "directory" | "directories" | "folder" | "cwd" | "workdir" => Role::Path(Side::Own),

        "attachment" | "attachments" => Role::Path(Side::Source),
        "outfile" => Role::Path(Side::Output),
        "source" | "sources" | "src" | "from" => Role::Place(Side::Source),
        "destination" | "dest" | "dst" | "target" => Role::Place(Side::Target),
        "glob" | "globs" => Role::Glob,

        "url" | "urls" | "uri" | "uris" | "href" | "endpoint" | "baseurl" | "webhook" | "proxy" => Role::Url,

        "host" | "hosts" | "hostname" | "ip" => Role::Host,

        "to" | "cc" | "bcc" | "recipient" | "recipients" | "receiver" | "receivers" | "attendee" | "attendees"
        | "participant" | "participants" | "invitee" | "invitees" | "payee" | "beneficiary" => Role::Addressee,

        "email" | "emails" | "phone" | "user" | "users" | "username" | "usernames" | "userid" | "member" | "members"
        | "assignee" | "assignees" | "reviewer" | "reviewers" | "collaborator" | "collaborators" | "customer"
        | "contact" | "account" | "accounts" | "iban" | "wallet" | "channel" | "channels" | "chat" => Role::Party,

        "command" | "cmd" | "commandline" | "cmdline" | "argv" | "script" => Role::Command,
        "commands" | "cmds" => Role::Commands,
        "sql" => Role::Sql,

        "content" | "contents" | "text" | "body" | "data" | "json" | "payload" | "string" | "str" | "patch" | "diff"
        | "code" | "message" | "title" | "subject" | "description" | "comment" | "summary" | "prompt" | "query"
        | "pattern" | "regex" | "note" | "notes" | "reason" | "referer" | "explanation" | "justification" | "thought"
        | "instruction" | "instructions" | "html" | "markdown" | "manifest" | "replacement" | "edit" | "term"
        | "question" | "answer" | "caption" | "progress" => Role::Content,

        _ => Role::Other,
    }
}
