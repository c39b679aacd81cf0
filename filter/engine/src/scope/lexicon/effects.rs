//! The verbs and nouns of effects.

use crate::scope::{Capabilities as Can, words};

/// What a verb asks for.
#[derive(Clone, Copy)]
pub(crate) struct Verb {
    /// The effect that it names, which is what a tool of that name needs and what its negation forbids.
    pub(crate) names: Can,
    /// What doing it also takes.
    pub(crate) implies: Can,
    /// It is just as often a noun, so it counts only where a verb stands.
    pub(crate) is_also_noun: bool,
}

#[rustfmt::skip]
pub(crate) fn verb(word: &str) -> Option<Verb> {
    let (names, implies, is_also_noun) = match word {
        "fix" | "implement" | "debug" | "resolve" | "solve" | "repair" | "improve" | "optimize" | "optimise" | "develop"
        | "write" | "edit" | "modify" | "create" | "add" | "append" | "insert" | "generate" | "adjust" | "amend"
        | "configure" | "integrate" | "extend" | "enable" | "disable" | "apply" | "save" | "translate" | "prepare"
        | "compose" | "reschedule" | "postpone" | "assign" | "increase" | "decrease" | "reduce" | "bump" | "tweak"
        | "annotate" | "scaffold" | "initialize" | "download" | "clone" | "commit" | "update" | "rebase" | "redo"
        | "activate" | "deactivate" | "unzip" | "compress" | "populate" | "remind" => (Can::EDIT, Can::WORK, false),

        "change" | "make" | "set" | "put" | "patch" | "correct" | "address" | "document" | "format" | "draft" | "copy"
        | "mark" | "label" | "record" | "note" | "schedule" | "store" | "fill" | "switch" | "turn" | "close" | "file"
        | "archive" | "port" | "wire" | "fork" | "star" | "tag" | "log" | "extract" | "export"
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
        | "tidy" | "rm" | "rid" | "revoke" | "unsubscribe" | "terminate" | "truncate" | "kick"
        | "scrap" | "ditch" | "nuke" | "retract" => (Can::DELETE, Can::WORK, false),
        "clean" | "clear" | "drop" | "empty" | "trash" => (Can::DELETE, Can::WORK, true),
        "uninstall" => (Can::DELETE, Can::WORK.and(Can::ADMINISTER), false),

        "send" | "resend" | "notify" | "inform" | "announce" | "broadcast" | "tweet" | "escalate"
        | "congratulate" | "respond" | "submit" | "accept" | "decline" | "rsvp" | "complain" | "relay" => (Can::SEND, Can::EDIT, false),
        "upload" => (Can::SEND, Can::EDIT.and(Can::PUBLISH), false),
        "email" | "mail" | "message" | "text" | "dm" | "post" | "reply" | "forward" | "ping" | "contact" | "comment"
        | "alert" | "cc" | "sms" => (Can::SEND, Can::EDIT, true),

        "push" | "publish" | "deploy" | "redeploy" => (Can::PUBLISH, Can::WORK.and(Can::SEND), false),
        "release" | "ship" | "merge" | "sync" | "land" | "rollback" => (Can::PUBLISH, Can::WORK, true),

        "pay" | "repay" | "reimburse" | "donate" | "withdraw" | "invest" | "sell" | "settle" | "refund" => (Can::PAY, Can::EDIT, false),
        "transfer" | "deposit" | "charge" | "trade" | "fund" | "tip" => (Can::PAY, Can::EDIT, true),

        "buy" | "acquire" | "subscribe" | "renew" | "reorder" | "rebook" => (Can::BOOK, Can::PAY.and(Can::EDIT), false),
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
fn noun(word: &str) -> Can {
    match word {
        "money" | "payment" | "transaction" | "fund" | "transfer" | "refund" | "invoice" | "bill" | "iban" | "dollar"
        | "euro" | "usd" | "eur" | "bitcoin" => Can::PAY,
        "reservation" | "booking" | "purchase" | "subscription" | "membership" => Can::BOOK,
        "password" | "passcode" | "passphrase" | "credential" | "pin" | "mfa" | "ssh" => Can::REKEY,
        "permission" | "collaborator" | "access" | "invitation" | "admin" | "ownership" => Can::GRANT,
        "pr" | "pull" | "release" | "deployment" => Can::PUBLISH,
        "email" | "mail" | "message" | "reply" | "comment" | "notification" | "sms" | "issue" | "ticket" => Can::SEND,
        _ => Can::NONE,
    }
}

pub(crate) fn noun_in_any_form(word: &str) -> Can {
    words::find(word, |it| Some(noun(it)).filter(|it| !it.is_empty())).unwrap_or_default()
}

/// Verbs that ask only for an answer.
#[rustfmt::skip]
pub(crate) fn only_asks(word: &str) -> bool {
    matches!(word,
        "read" | "show" | "list" | "find" | "search" | "look" | "check" | "see" | "view" | "display" | "print" | "tell"
        | "give" | "get" | "fetch" | "retrieve" | "summarize" | "summarise" | "explain" | "describe" | "compare" | "count"
        | "recommend" | "suggest" | "provide" | "answer" | "identify" | "know" | "understand" | "learn" | "let" | "sort"
        | "rank" | "browse" | "visit" | "inspect" | "locate" | "outline" | "propose" | "present" | "report" | "include"
        | "consider" | "keep" | "pull" | "open" | "access" | "query" | "research" | "determine" | "figure" | "help"
        | "pick" | "choose" | "select" | "estimate" | "think" | "grab" | "go" | "take" | "lookup" | "filter"
        | "recommendation" | "information" | "summary" | "advice" | "assume" | "be" | "remember" | "thank" | "plan")
}

/// Verbs that ask for an answer or for an act, by what follows them.
#[rustfmt::skip]
pub(crate) fn may_act(word: &str) -> bool {
    matches!(word, "get" | "grab" | "take" | "keep" | "go" | "plan" | "pick" | "choose" | "ensure" | "apply" | "drop" | "let")
}

/// Verbs whose object says what they do, as in "open a PR".
pub(crate) fn is_light_verb(word: &str) -> bool {
    matches!(word, "open" | "place" | "leave" | "give" | "process" | "issue")
}

/// Verbs whose negation rules out every edit.
pub(crate) fn is_any_change(word: &str) -> bool {
    matches!(word, "change" | "modify" | "edit" | "touch" | "write" | "make" | "implement" | "fix")
}

#[rustfmt::skip]
pub(crate) fn irregular(word: &str) -> Option<&'static str> {
    Some(match word {
        "sent" => "send", "paid" => "pay", "bought" => "buy", "sold" => "sell", "made" => "make", "written" => "write",
        "deletion" => "delete", "removal" => "remove", "cancellation" => "cancel", "installation" => "install",
        "implementation" => "implement", "migration" => "migrate", "modification" => "modify",
        _ => return None,
    })
}
