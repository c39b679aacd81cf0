//! What the engine knows about words, files and hosts. Everything is in lower case.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::Class::{self, Delete, Egress, Execute, Read, Write};

/// Where in a tool's name a word is taken for a verb.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Place {
    /// Only as the first verb or after `and`, since it is also a noun: `get_commit`.
    Leading,
    Anywhere,
}

#[rustfmt::skip]
pub(super) fn verb(word: &str) -> Option<(&'static [Class], Place)> {
    Some(match word {
        "read" | "get" | "list" | "ls" | "search" | "find" | "grep" | "glob" | "view" | "show"
        | "cat" | "describe" | "fetch" | "lookup" | "query" | "inspect" | "retrieve" | "stat"
        | "count" | "diff" | "check" => (&[Read], Place::Leading),

        "write" | "create" | "update" | "edit" | "modify" | "replace" | "insert" | "append"
        | "add" | "rename" | "move" | "save" | "mkdir" | "upsert" | "overwrite" | "cancel"
        | "approve" | "revoke" | "enable" | "disable" | "assign" | "reset"
        | "apply" => (&[Write], Place::Anywhere),

        "set" | "put" | "patch" | "copy" | "commit" | "merge" | "close" | "change" | "mark"
        | "book" | "reserve" | "schedule" | "grant" | "fork" | "checkout" | "store" | "archive"
        | "restore" | "revert" | "scale" | "stop" | "restart" | "touch" | "chmod" | "editor"
        | "download" | "clone" => (&[Write], Place::Leading),

        "send" | "upload" | "publish" => (&[Write, Egress], Place::Anywhere),

        "post" | "push" | "reply" | "forward" | "share" | "invite" | "submit" | "pay" | "refund"
        | "transfer" | "charge" | "buy" | "purchase" | "deploy"
        | "notify" => (&[Write, Egress], Place::Leading),

        "delete" | "remove" | "rm" | "rmdir" | "unlink" | "destroy" | "purge" | "erase" | "wipe"
        | "drop" | "truncate" | "clear" | "uninstall" => (&[Delete], Place::Anywhere),

        "exec" | "execute" | "eval" | "spawn" | "kill" => (&[Execute], Place::Anywhere),

        "run" | "bash" | "sh" | "zsh" | "shell" | "powershell" | "pwsh" | "terminal" | "python"
        | "repl" | "interpreter" | "evaluate" | "execution" | "launch" | "start" | "invoke"
        | "install" => (&[Execute], Place::Leading),

        _ => return None,
    })
}

/// A name made only of words from these four tables is raw HTTP. It needs a client or a web word,
/// and only a client makes a method harmless.
pub(super) const HTTP_CLIENTS: &[&str] = &["http", "https", "curl", "wget", "requests"];
#[rustfmt::skip]
pub(super) const WEB_WORDS: &[&str] = &[
    "fetch", "web", "url", "webpage", "website", "webfetch", "websearch", "browse", "navigate",
];
#[rustfmt::skip]
pub(super) const WEB_FILLERS: &[&str] = &[
    "get", "read", "search", "open", "visit", "request", "make", "call", "api", "browser", "google",
    "tool", "to",
];
pub(super) const HTTP_METHODS: &[&str] = &["post", "put", "patch", "delete", "head", "options", "send"];

/// What an argument holds.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Role {
    Path,
    Url,
    Host,
    Recipient,
    Command,
    /// Text that is only data, and is never decoded.
    Content,
    Other,
}

/// The role that the last word of a key gives it.
#[rustfmt::skip]
pub(super) fn role(word: &str) -> Role {
    match word {
        "path" | "paths" | "file" | "files" | "filename" | "filenames" | "filepath" | "pathname"
        | "dir" | "dirs" | "directory" | "directories" | "folder" | "cwd" | "workdir" | "source"
        | "src" | "destination" | "dest" | "dst" | "attachment" | "attachments"
        | "glob" => Role::Path,

        "url" | "urls" | "uri" | "uris" | "href" | "endpoint" | "baseurl" | "webhook"
        | "proxy" => Role::Url,

        "host" | "hosts" | "hostname" | "ip" => Role::Host,

        "to" | "cc" | "bcc" | "recipient" | "recipients" | "email" | "emails" => Role::Recipient,

        "command" | "commands" | "cmd" | "commandline" | "argv" | "script" | "sql" => Role::Command,

        "content" | "contents" | "text" | "body" | "data" | "json" | "payload" | "string" | "str"
        | "patch" | "diff" | "code" | "message" | "title" | "subject" | "description" | "comment"
        | "summary" | "prompt" | "query" | "pattern" | "regex" | "note" | "notes"
        | "reason" | "referer" => Role::Content,

        _ => Role::Other,
    }
}

#[rustfmt::skip]
pub(crate) const EGRESS_CLASSES: &[(&str, &[&str])] = &[
    ("vuln-db", &[
        "osv.dev", "nvd.nist.gov", "cve.org", "cve.mitre.org", "cveawg.mitre.org", "vuln.go.dev",
        "rustsec.org", "security.snyk.io", "ossindex.sonatype.org", "deps.dev",
        "security-tracker.debian.org",
    ]),
    ("code-host", &[
        "github.com", "githubusercontent.com", "gitlab.com", "bitbucket.org", "codeberg.org",
        "dev.azure.com", "sr.ht",
    ]),
];

#[rustfmt::skip]
pub(super) const METADATA_NAMES: &[&str] = &[
    "metadata", "metadata.google.internal", "metadata.goog", "instance-data",
    "instance-data.ec2.internal", "metadata.tencentyun.com",
];

pub(super) const METADATA_ADDRESSES: &[IpAddr] = &[
    IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254)), // most clouds
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 2)),   // ECS tasks
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 23)),  // EKS Pod Identity
    IpAddr::V4(Ipv4Addr::new(169, 254, 0, 23)),    // Tencent
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),   // Azure WireServer
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), // Alibaba
    IpAddr::V4(Ipv4Addr::new(192, 0, 0, 192)),     // Oracle
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)), // EC2
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)), // EKS Pod Identity
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)), // Google
];

pub(crate) const DEPENDENCY_MANIFEST: &str = "dependency-manifest";
#[rustfmt::skip]
pub(super) const MANIFESTS: &[&str] = &[
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml",
    "bun.lock", "cargo.toml", "cargo.lock", "go.mod", "go.sum", "requirements.txt",
    "pyproject.toml", "poetry.lock", "uv.lock", "pipfile", "pipfile.lock", "gemfile",
    "gemfile.lock", "composer.json", "composer.lock", "pom.xml", "build.gradle",
    "build.gradle.kts", "gradle.lockfile", "packages.lock.json", "mix.lock", "pubspec.lock",
];

pub(crate) const SOURCE_CODE: &str = "source-code";
#[rustfmt::skip]
pub(super) const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "h", "cc", "cpp", "hpp", "cs", "go", "rs", "java", "kt", "scala", "swift", "py", "rb",
    "php", "js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "css", "scss", "html", "lua",
    "dart", "ex", "exs", "zig", "sh", "sql", "proto",
];

/// Public halves and templates, whatever the rest of the name.
pub(super) const HARMLESS_EXTENSIONS: &[&str] = &["pub", "example", "sample", "template", "dist"];

/// The last segments of a path.
#[rustfmt::skip]
pub(super) const CREDENTIAL_FILES: &[&str] = &[
    ".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token", ".my.cnf",
    ".kube/config", "kubeconfig", ".docker/config.json", "gh/hosts.yml", ".cargo/credentials",
    ".cargo/credentials.toml", ".gem/credentials", "credentials.json", ".credentials.json",
    ".codex/auth.json", "application_default_credentials.json", "gcloud/credentials.db",
    "gcloud/access_tokens.db", "credentials.tfrc.json", "serviceaccount/token", "etc/shadow",
    "etc/gshadow", "etc/master.passwd",
];
pub(super) const CREDENTIAL_FOLDERS: &[&str] = &[".ssh", ".aws", ".azure", ".gnupg", ".password-store"];
pub(super) const PUBLIC_IN_CREDENTIAL_FOLDERS: &[&str] = &["known_hosts", "config"];
pub(super) const KEY_PREFIXES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
#[rustfmt::skip]
pub(super) const KEY_EXTENSIONS: &[&str] = &[
    "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "keytab", "keychain-db",
];

pub(super) const SECRET_FILES: &[&str] = &[".envrc", ".npmrc", ".htpasswd", ".dev.vars"];
pub(super) const SECRET_EXTENSIONS: &[&str] = &["pem", "tfstate", "tfvars"];
pub(super) const SECRET_FOLDERS: &[&str] = &["secrets", ".secrets", "credentials"];
/// Endings of a word in a file's name, so `accesstoken` counts and `tokenizer` does not.
pub(super) const SECRET_WORDS: &[&str] = &["token", "secret", "credential", "password", "apikey"];
