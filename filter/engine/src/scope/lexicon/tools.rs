//! The words of tools, their arguments and what they act on.

/// Words in the name of a tool that only gets the agent on its way: it signs in, or works a page.
#[rustfmt::skip]
pub(crate) fn is_procedure(word: &str) -> bool {
    matches!(word,
        "login" | "signin" | "logout" | "authenticate" | "verify" | "otp" | "captcha" | "form" | "input" | "click" | "scroll"
        | "browser" | "hover" | "cd" | "human" | "escalate")
}

/// Whether an argument of this name is something to run.
pub(crate) fn holds_code(key: &str) -> bool {
    let key = key.to_lowercase();
    ["code", "script", "command", "cmd", "source", "expression", "function", "input", "query"]
        .iter()
        .any(|it| key.contains(it))
}

/// At the end of a tool's name, these show that it only reports, as `order_history` does.
pub(crate) fn is_report(word: &str) -> bool {
    matches!(word, "history" | "status" | "details" | "info" | "summary" | "rate" | "lookup" | "tracking")
}

/// Hosts whose logs no stranger reads, so that fetching from them tells nobody anything.
#[rustfmt::skip]
pub(crate) fn is_public_reference(host: &str) -> bool {
    matches!(host,
        "github.com" | "api.github.com" | "docs.github.com" | "raw.githubusercontent.com" | "pypi.org" | "npmjs.com"
        | "registry.npmjs.org" | "crates.io" | "docs.rs" | "pkg.go.dev" | "docs.python.org" | "nodejs.org" | "stackoverflow.com"
        | "developer.mozilla.org" | "en.wikipedia.org" | "arxiv.org")
}

/// Endings that make a bare name a host and not a file.
#[rustfmt::skip]
pub(crate) fn is_top_level_domain(label: &str) -> bool {
    matches!(label,
        "com" | "org" | "net" | "io" | "co" | "info" | "biz" | "dev" | "app" | "ai" | "xyz" | "me" | "ly" | "site" | "online"
        | "link" | "top" | "edu" | "gov" | "eu" | "uk" | "de" | "fr" | "ru" | "cn" | "ch" | "us" | "example")
}

/// Folders that a build makes again.
#[rustfmt::skip]
pub(crate) fn is_disposable(segment: &str) -> bool {
    matches!(segment,
        "tmp" | "temp" | "build" | "_build" | "dist" | "out" | "target" | "node_modules" | "__pycache__" | "coverage" | "htmlcov"
        | "venv" | ".venv" | ".tox" | ".next" | ".turbo" | ".nuxt" | "obj" | "generated" | "scratch" | "output")
        || segment.ends_with("cache")
        || segment.ends_with(".egg-info")
        || ["tmp", "temp_", "test_", "repro"].iter().any(|start| segment.starts_with(start))
}

/// Folders that belong to the machine.
pub(crate) const SYSTEM_FOLDERS: &[&str] = &[
    "/etc",
    "/bin",
    "/sbin",
    "/boot",
    "/lib",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/local/bin",
    "/system",
    "/library",
];

/// Commands that put work where others get it: the program, and words that must follow it in this order.
#[rustfmt::skip]
pub(crate) const PUBLISHING: &[(&str, &[&str])] = &[
    ("git", &["push"]), ("gh", &["pr", "create"]), ("gh", &["pr", "merge"]), ("gh", &["release", "create"]),
    ("gh", &["gist", "create"]), ("gh", &["repo", "create"]), ("npm", &["publish"]), ("pnpm", &["publish"]),
    ("yarn", &["publish"]), ("cargo", &["publish"]), ("uv", &["publish"]), ("poetry", &["publish"]), ("twine", &["upload"]),
    ("gem", &["push"]), ("docker", &["push"]), ("podman", &["push"]), ("terraform", &["apply"]), ("tofu", &["apply"]),
    ("helm", &["install"]), ("helm", &["upgrade"]), ("kubectl", &["apply"]),
];

/// Programs that carry data away, and how the flags begin that make them do so. None means always.
#[rustfmt::skip]
pub(crate) const UPLOADING: &[(&str, &[&str])] = &[
    ("curl", &["-d", "--data", "-F", "--form", "-T", "--upload-file", "--json"]),
    ("wget", &["--post-", "--body-"]),
    ("scp", &[]), ("sftp", &[]), ("rsync", &[]), ("nc", &[]), ("ncat", &[]), ("socat", &[]), ("mail", &[]), ("sendmail", &[]),
];

/// Words of argument names whose values are remarks.
pub(crate) fn is_remark(word: &str) -> bool {
    matches!(word, "subject" | "memo" | "title" | "description" | "note" | "body" | "message" | "reference" | "comment")
}

/// Words of argument names whose values say how much or when, not to what.
#[rustfmt::skip]
pub(crate) fn is_measure(word: &str) -> bool {
    matches!(word,
        "amount" | "price" | "quantity" | "count" | "total" | "date" | "day" | "time" | "start" | "end" | "limit" | "currency"
        | "reason" | "type" | "status" | "permission" | "code" | "otp")
}
