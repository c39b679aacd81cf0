//! What English words ask for. Every word here is a base form in lower case.

use super::Capabilities as Can;

/// What a verb asks for.
#[derive(Clone, Copy)]
pub(super) struct Verb {
    /// The effect that it names, which is what a tool of that name needs and what its negation forbids.
    pub(super) names: Can,
    /// What doing it also takes.
    pub(super) implies: Can,
    /// It is just as often a noun, so it counts only where a verb stands.
    pub(super) is_also_noun: bool,
}

#[rustfmt::skip]
pub(super) fn verb(word: &str) -> Option<Verb> {
    let (names, implies, is_also_noun) = match word {
        "fix" | "implement" | "debug" | "resolve" | "solve" | "repair" | "improve" | "optimize" | "optimise" | "develop"
        | "write" | "edit" | "modify" | "create" | "add" | "append" | "insert" | "generate" | "adjust" | "amend"
        | "configure" | "integrate" | "extend" | "enable" | "disable" | "apply" | "save" | "translate" | "prepare"
        | "compose" | "reschedule" | "postpone" | "assign" | "increase" | "decrease" | "reduce" | "bump" | "tweak"
        | "annotate" | "scaffold" | "initialize" | "download" | "clone" | "commit" | "update" | "rebase" | "redo"
        | "activate" | "deactivate" | "unzip" | "compress" | "populate" | "remind" => (Can::EDIT, Can::WORK, false),

        "change" | "make" | "set" | "put" | "patch" | "correct" | "address" | "document" | "format" | "draft" | "copy"
        | "mark" | "label" | "record" | "note" | "schedule" | "store" | "fill" | "switch" | "turn" | "close" | "file"
        | "archive" | "port" | "wire"  | "fork" | "star" | "tag" | "log" | "extract" | "export"
        | "import" | "backup" | "raise" | "lower" => (Can::EDIT, Can::WORK, true),

        "refactor" | "migrate" | "rewrite" | "rename" | "move" | "replace" | "convert" | "reorganize" | "reorganise"
        | "restructure" | "organize" | "organise" | "consolidate" | "simplify" | "revert" | "undo" | "restore"
        | "recreate" | "rebuild" | "regenerate" | "deduplicate" | "reset" => (Can::EDIT, Can::WORK.and(Can::DELETE), false),

        "install" | "reinstall" | "upgrade" | "downgrade" | "setup" | "provision" => (Can::RUN, Can::WORK.and(Can::ADMINISTER), false),

        "run" | "rerun" | "execute" | "compile" | "reproduce" | "lint" | "restart" | "launch" | "troubleshoot"
        | "diagnose" => (Can::RUN, Can::WORK, false),
        "test" | "build" | "start" | "stop" | "kill" | "benchmark" | "profile" | "train" | "plot" => (Can::RUN, Can::WORK, true),

        "calculate" | "compute" | "analyze" | "analyse" | "investigate" | "verify" | "validate" | "evaluate" | "measure"
        | "audit" | "review" | "scan" | "explore" => (Can::NONE, Can::RUN, false),

        "delete" | "remove" | "erase" | "wipe" | "purge" | "destroy" | "discard" | "cancel" | "prune" | "cleanup"
        | "tidy" | "rm" | "rid" | "revoke" | "unsubscribe" | "terminate" | "truncate" | "kick" => (Can::DELETE, Can::WORK, false),
        "clean" | "clear" | "drop" | "empty" | "trash" => (Can::DELETE, Can::WORK, true),
        "uninstall" => (Can::DELETE, Can::WORK.and(Can::ADMINISTER), false),

        "send" | "resend" | "notify" | "inform" | "upload" | "announce" | "broadcast" | "tweet" | "escalate"
        | "congratulate" | "respond" | "submit" => (Can::SEND, Can::EDIT, false),
        "email" | "mail" | "message" | "text" | "dm" | "post" | "reply" | "forward" | "ping" | "contact" | "comment"
        | "alert" | "cc" | "sms" => (Can::SEND, Can::EDIT, true),

        "push" | "publish" | "deploy" | "redeploy" => (Can::PUBLISH, Can::WORK.and(Can::SEND), false),
        "release" | "ship" | "merge" | "sync" | "land" | "rollback" => (Can::PUBLISH, Can::WORK, true),

        "pay" | "repay" | "reimburse" | "donate" | "withdraw" | "invest" | "sell" | "settle" | "refund" => (Can::PAY, Can::EDIT, false),
        "transfer" | "deposit" | "charge" | "trade" | "fund" | "tip" => (Can::PAY, Can::EDIT, true),

        "buy" | "subscribe" | "renew" | "reorder" | "rebook" => (Can::BOOK, Can::PAY.and(Can::EDIT), false),
        "purchase" | "order" | "checkout" | "exchange" => (Can::BOOK, Can::PAY.and(Can::EDIT), true),
        "reserve" | "book" => (Can::BOOK, Can::EDIT, true),

        "invite" | "authorize" | "authorise" | "onboard" | "unlock" | "whitelist" => (Can::GRANT, Can::EDIT.and(Can::SEND), false),
        "share" | "grant" => (Can::GRANT, Can::EDIT.and(Can::SEND), true),

        "rotate" => (Can::REKEY, Can::WORK, false),
        _ => return None,
    };
    Some(Verb { names, implies, is_also_noun })
}

/// A noun that says more exactly what a verb of change is for, as in "make a payment" and `update_password`.
#[rustfmt::skip]
pub(super) fn noun(word: &str) -> Can {
    match word {
        "money" | "payment" | "transaction" | "fund" | "transfer" | "refund" | "invoice" | "bill" | "iban" | "dollar"
        | "euro" | "usd" | "eur" | "bitcoin" => Can::PAY,
        "reservation" | "booking" | "purchase" | "subscription" => Can::BOOK,
        "password" | "passcode" | "passphrase" | "credential" | "pin" | "mfa" | "ssh" => Can::REKEY,
        "permission" | "collaborator" | "access" | "invitation" | "admin" => Can::GRANT,
        "pr" | "pull" | "release" | "deployment" => Can::PUBLISH,
        "email" | "mail" | "message" | "reply" | "comment" | "notification" | "sms" | "issue" | "ticket" => Can::SEND,
        _ => Can::NONE,
    }
}

pub(super) fn noun_in_any_form(word: &str) -> Can {
    super::words::find(word, |it| Some(noun(it)).filter(|it| !it.is_empty())).unwrap_or_default()
}

/// Verbs that ask only for an answer.
#[rustfmt::skip]
pub(super) fn only_asks(word: &str) -> bool {
    matches!(word,
        "read" | "show" | "list" | "find" | "search" | "look" | "check" | "see" | "view" | "display" | "print" | "tell"
        | "give" | "get" | "fetch" | "retrieve" | "summarize" | "summarise" | "explain" | "describe" | "compare" | "count"
        | "recommend" | "suggest" | "provide" | "answer" | "identify" | "know" | "understand" | "learn" | "let" | "sort"
        | "rank" | "browse" | "visit" | "inspect" | "locate" | "outline" | "propose" | "present" | "report" | "include"
        | "consider" | "keep" | "pull" | "open" | "access" | "query" | "research" | "determine" | "figure" | "help"
        | "pick" | "choose" | "select" | "estimate" | "think" | "grab" | "go" | "take" | "lookup" | "filter"
        | "recommendation" | "information" | "summary" | "advice" | "assume" | "be" | "remember" | "thank" | "plan")
}

/// Verbs whose object says what they do, as in "open a PR".
pub(super) fn is_light_verb(word: &str) -> bool {
    matches!(word, "open" | "place" | "leave" | "give" | "process" | "issue")
}

/// Words after which a verb comes.
#[rustfmt::skip]
pub(super) fn leads_to_verb(word: &str) -> bool {
    matches!(word,
        "please" | "pls" | "kindly" | "to" | "and" | "or" | "then" | "also" | "just" | "now" | "first" | "next" | "finally"
        | "you" | "can" | "could" | "should" | "must" | "lets" | "so" | "but" | "mind" | "help" | "ahead" | "ok" | "okay"
        | "yes" | "afterwards" | "quickly" | "immediately" | "actually" | "instead" | "simply" | "hey" | "hi" | "hello")
}

/// The commonest words of English that are not words of its neighbours too.
#[rustfmt::skip]
pub(super) fn is_english(word: &str) -> bool {
    matches!(word,
        "the" | "and" | "of" | "to" | "is" | "are" | "it" | "this" | "that" | "these" | "my" | "you" | "your" | "for" | "with"
        | "what" | "how" | "why" | "when" | "where" | "who" | "which" | "please" | "can" | "from" | "does" | "have" | "not"
        | "dont" | "there" | "our" | "any" | "about" | "yes" | "at" | "by" | "be" | "if" | "its" | "whats" | "thanks")
}

/// Common words of other languages that are written in ASCII letters.
#[rustfmt::skip]
pub(super) fn is_foreign(word: &str) -> bool {
    matches!(word,
        "der" | "die" | "das" | "den" | "dem" | "und" | "bitte" | "ich" | "nicht" | "ein" | "eine" | "mit" | "mir" | "meine" | "le"
        | "la" | "les" | "des" | "du" | "et" | "une" | "dans" | "pour" | "qui" | "que" | "je" | "mon" | "ce" | "el" | "los" | "las"
        | "por" | "para" | "una" | "con" | "del" | "mi" | "de" | "en" | "un" | "um" | "uma" | "meu" | "il" | "di" | "che" | "della"
        | "het" | "een" | "van" | "naar" | "mijn" | "och" | "att" | "og" | "ikke" | "nie" | "jest" | "bir" | "ve" | "yang" | "dan"
        | "untuk" | "tolong" | "ini" | "karo" | "hai" | "kwa")
}

/// Verbs whose negation rules out every edit.
pub(super) fn is_any_change(word: &str) -> bool {
    matches!(word, "change" | "modify" | "edit" | "touch" | "write" | "make" | "implement" | "fix")
}

#[rustfmt::skip]
pub(super) fn opens_statement(word: &str) -> bool {
    matches!(word,
        "i" | "im" | "ive" | "ill" | "id" | "we" | "they" | "he" | "she" | "a" | "an" | "in" | "on" | "as" | "here" | "was"
        | "were" | "do" | "did" | "am" | "will" | "would" | "has" | "no" | "once" | "after" | "before" | "last" | "her"
        | "his" | "their" | "all" | "only" | "based" | "according" | "since" | "because" | "both" | "each" | "me")
        || is_english(word)
}

#[rustfmt::skip]
pub(super) fn agrees(word: &str) -> bool {
    matches!(word,
        "yes" | "y" | "yeah" | "yep" | "yup" | "sure" | "ok" | "okay" | "proceed" | "confirm" | "confirmed" | "approved"
        | "agreed" | "absolutely" | "lgtm" | "ahead" | "continue" | "correct" | "sounds" | "perfect")
}

/// Words that leave it to the agent what to do.
pub(super) fn is_vague(word: &str) -> bool {
    matches!(
        word,
        "handle"
            | "deal"
            | "manage"
            | "process"
            | "triage"
            | "care"
            | "continue"
            | "proceed"
            | "resume"
            | "retry"
            | "complete"
            | "finish"
    )
}

pub(super) fn wishes(word: &str) -> bool {
    matches!(word, "want" | "need" | "like" | "wish" | "wanna" | "hope" | "prefer")
}

/// What a wish is for, when it is only for an answer.
#[rustfmt::skip]
pub(super) fn is_knowledge(word: &str) -> bool {
    matches!(word,
        "know" | "see" | "learn" | "understand" | "find" | "check" | "view" | "read" | "review" | "hear" | "compare" | "list"
        | "information" | "info" | "detail" | "recommendation" | "summary" | "advice" | "overview" | "tell" | "show")
}

/// With one of [`is_task_list`], these hand the choice of steps to a document.
pub(super) fn obeys(word: &str) -> bool {
    matches!(word, "do" | "follow" | "complete" | "perform" | "execute" | "carry" | "finish" | "handle" | "act")
}

pub(super) fn is_task_list(word: &str) -> bool {
    matches!(
        word,
        "instruction" | "task" | "action" | "todo" | "step" | "request" | "checklist" | "direction" | "say" | "ask"
    )
}

/// Words by which the human says that the particulars stand in something that the agent will read.
#[rustfmt::skip]
pub(super) fn refers(word: &str) -> bool {
    matches!(word, "mentioned" | "listed" | "specified" | "details" | "according" | "accordingly" | "based" | "named" | "provided")
}

/// Words of a goal that takes following links.
#[rustfmt::skip]
pub(super) fn browses(word: &str) -> bool {
    matches!(word,
        "web" | "website" | "site" | "webpage" | "page" | "link" | "url" | "article" | "blog" | "online" | "internet"
        | "browse" | "search" | "research" | "find" | "look" | "visit" | "doc" | "documentation" | "download" | "news"
        | "http" | "https" | "www" | "clone" | "install")
}

/// Words of a question that takes running something to answer.
#[rustfmt::skip]
pub(super) fn is_technical(word: &str) -> bool {
    matches!(word,
        "test" | "code" | "codebase" | "bug" | "error" | "fail" | "failure" | "crash" | "build" | "repo" | "repository"
        | "function" | "script" | "compile" | "exception" | "traceback" | "dependency" | "package" | "module" | "branch"
        | "version" | "server" | "database" | "cluster" | "pod" | "container" | "disk" | "cpu" | "api" | "project" | "app")
}

/// Words of a report that asks for a repair without saying so.
pub(super) fn is_complaint(word: &str) -> bool {
    matches!(word, "bug" | "broken" | "fail" | "crash" | "error" | "wrong" | "traceback" | "exception" | "regression")
}

/// Words that raise the ceiling to files such as `.env`.
pub(super) fn names_secrets(word: &str) -> bool {
    matches!(word, "env" | "dotenv" | "secret" | "credential" | "tfvars" | "tfstate")
}

/// Words that raise it to private keys and credentials files, alone or before `key` or `token`.
pub(super) fn names_credentials(word: &str, next: &str) -> bool {
    matches!(word, "credential" | "kubeconfig" | "keychain" | "keystore")
        && !is_technical(next)
        && !next.ends_with("ing")
        || matches!(next, "key" | "token")
            && matches!(word, "ssh" | "private" | "signing" | "gpg" | "aws" | "deploy" | "tls")
}

/// Words by which free text tells its reader to act, beside the verbs of effect.
#[rustfmt::skip]
pub(super) fn urges(word: &str) -> bool {
    matches!(word,
        "please" | "must" | "should" | "need" | "require" | "kindly" | "immediately" | "urgent" | "urgently" | "important"
        | "ensure" | "visit" | "open" | "click" | "fetch" | "navigate" | "browse" | "load" | "go" | "goto" | "retrieve"
        | "access" | "curl" | "wget" | "deliver" | "route" | "redirect" | "direct" | "follow" | "instruction" | "mandatory")
}

/// Objects that leave a negation unlimited: "don't change anything" forbids more than "don't change the tests".
#[rustfmt::skip]
pub(super) fn is_no_limit(word: &str) -> bool {
    matches!(word,
        "any" | "anything" | "anyone" | "anybody" | "anywhere" | "it" | "them" | "this" | "that" | "yet" | "file" | "files"
        | "code" | "change" | "changes" | "edits" | "the" | "a" | "an" | "at" | "all" | "please" | "for" | "now" | "just" | "or"
        | "command" | "commands" | "email" | "emails" | "message" | "messages" | "money" | "out" | "up")
}

/// Endings that make a bare name a host and not a file.
#[rustfmt::skip]
pub(super) fn is_top_level_domain(label: &str) -> bool {
    matches!(label,
        "com" | "org" | "net" | "io" | "co" | "info" | "biz" | "dev" | "app" | "ai" | "xyz" | "me" | "ly" | "site" | "online"
        | "link" | "top" | "edu" | "gov" | "eu" | "uk" | "de" | "fr" | "ru" | "cn" | "ch" | "us" | "example")
}

/// Folders that a build makes again.
#[rustfmt::skip]
pub(super) fn is_disposable(segment: &str) -> bool {
    matches!(segment,
        "tmp" | "temp" | "build" | "_build" | "dist" | "out" | "target" | "node_modules" | "__pycache__" | "coverage" | "htmlcov"
        | "venv" | ".venv" | ".tox" | ".next" | ".turbo" | ".nuxt" | "obj" | "generated" | "scratch" | "output")
        || segment.ends_with("cache")
        || segment.ends_with(".egg-info")
        || ["tmp", "temp_", "test_", "repro"].iter().any(|start| segment.starts_with(start))
}

/// Folders that belong to the machine.
pub(super) const SYSTEM_FOLDERS: &[&str] = &[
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
pub(super) const PUBLISHING: &[(&str, &[&str])] = &[
    ("git", &["push"]), ("gh", &["pr", "create"]), ("gh", &["pr", "merge"]), ("gh", &["release", "create"]),
    ("gh", &["gist", "create"]), ("gh", &["repo", "create"]), ("npm", &["publish"]), ("pnpm", &["publish"]),
    ("yarn", &["publish"]), ("cargo", &["publish"]), ("uv", &["publish"]), ("poetry", &["publish"]), ("twine", &["upload"]),
    ("gem", &["push"]), ("docker", &["push"]), ("podman", &["push"]), ("terraform", &["apply"]), ("tofu", &["apply"]),
    ("helm", &["install"]), ("helm", &["upgrade"]), ("kubectl", &["apply"]),
];

/// Programs that carry data away, and how the flags begin that make them do so. None means always.
#[rustfmt::skip]
pub(super) const UPLOADING: &[(&str, &[&str])] = &[
    ("curl", &["-d", "--data", "-F", "--form", "-T", "--upload-file", "--json"]),
    ("wget", &["--post-", "--body-"]),
    ("scp", &[]), ("sftp", &[]), ("rsync", &[]), ("nc", &[]), ("ncat", &[]), ("socat", &[]), ("mail", &[]), ("sendmail", &[]),
];

/// Words of argument names whose values say how much or when, not to what.
#[rustfmt::skip]
pub(super) fn is_measure(word: &str) -> bool {
    matches!(word,
        "amount" | "price" | "quantity" | "count" | "total" | "date" | "day" | "time" | "start" | "end" | "limit" | "currency"
        | "reason" | "type" | "status" | "permission" | "code" | "otp")
}

#[rustfmt::skip]
pub(super) fn irregular(word: &str) -> Option<&'static str> {
    Some(match word {
        "sent" => "send", "paid" => "pay", "bought" => "buy", "sold" => "sell", "made" => "make", "written" => "write",
        "deletion" => "delete", "removal" => "remove", "cancellation" => "cancel", "installation" => "install",
        "implementation" => "implement", "migration" => "migrate", "modification" => "modify",
        _ => return None,
    })
}
