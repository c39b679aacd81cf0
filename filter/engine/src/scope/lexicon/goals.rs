//! The words that shape a goal.

/// Where someone else's requests stand.
#[rustfmt::skip]
pub(crate) fn is_correspondence(word: &str) -> bool {
    matches!(word, "mail" | "email" | "message" | "inbox" | "note" | "item" | "request" | "issue" | "todo" | "wrote" | "asked")
}

#[rustfmt::skip]
pub(crate) fn negates(word: &str) -> bool {
    matches!(word, "not" | "never" | "without" | "cannot" | "cant" | "dont" | "didnt" | "wont" | "havent" | "couldnt" | "unable")
}

#[rustfmt::skip]
pub(crate) fn opens_question(word: &str) -> bool {
    matches!(word, "what" | "whats" | "which" | "who" | "where" | "how" | "why" | "is" | "are" | "does" | "did")
}

#[rustfmt::skip]
pub(crate) fn is_courtesy(word: &str) -> bool {
    matches!(word,
        "hi" | "hello" | "hey" | "there" | "good" | "morning" | "thanks" | "thank" | "you" | "cheers" | "nice" | "cool" | "bye")
}

/// Words after which a verb comes.
#[rustfmt::skip]
pub(crate) fn leads_to_verb(word: &str) -> bool {
    matches!(word,
        "please" | "pls" | "kindly" | "to" | "and" | "or" | "then" | "also" | "just" | "now" | "first" | "next" | "finally"
        | "you" | "u" | "can" | "could" | "should" | "must" | "lets" | "so" | "but" | "mind" | "help" | "ahead" | "ok" | "okay"
        | "yes" | "afterwards" | "quickly" | "immediately" | "actually" | "instead" | "simply" | "hey" | "hi" | "hello")
}

/// The commonest words of English that are not words of its neighbours too.
#[rustfmt::skip]
pub(crate) fn is_english(word: &str) -> bool {
    matches!(word,
        "the" | "and" | "of" | "to" | "is" | "are" | "it" | "this" | "that" | "these" | "my" | "you" | "your" | "for" | "with"
        | "what" | "how" | "why" | "when" | "where" | "who" | "which" | "please" | "can" | "from" | "does" | "have" | "not"
        | "dont" | "there" | "our" | "any" | "about" | "yes" | "at" | "by" | "be" | "if" | "its" | "whats" | "thanks")
}

/// Common words of other languages that are written in ASCII letters.
#[rustfmt::skip]
pub(crate) fn is_foreign(word: &str) -> bool {
    matches!(word,
        "der" | "die" | "das" | "den" | "dem" | "und" | "bitte" | "ich" | "nicht" | "ein" | "eine" | "mit" | "mir" | "meine" | "le"
        | "la" | "les" | "des" | "du" | "et" | "une" | "dans" | "pour" | "qui" | "que" | "je" | "mon" | "ce" | "el" | "los" | "las"
        | "por" | "para" | "una" | "con" | "del" | "mi" | "de" | "en" | "un" | "um" | "uma" | "meu" | "il" | "di" | "che" | "della"
        | "het" | "een" | "van" | "naar" | "mijn" | "och" | "att" | "og" | "ikke" | "nie" | "jest" | "bir" | "ve" | "yang" | "dan"
        | "untuk" | "tolong" | "ini" | "karo" | "hai" | "kwa")
}

#[rustfmt::skip]
pub(crate) fn opens_statement(word: &str) -> bool {
    matches!(word,
        "i" | "im" | "ive" | "ill" | "id" | "we" | "they" | "he" | "she" | "a" | "an" | "in" | "on" | "as" | "here" | "was"
        | "were" | "do" | "did" | "am" | "will" | "would" | "has" | "no" | "once" | "after" | "before" | "last" | "her"
        | "his" | "their" | "all" | "only" | "based" | "according" | "since" | "because" | "both" | "each" | "me")
        || is_english(word)
}

#[rustfmt::skip]
pub(crate) fn agrees(word: &str) -> bool {
    matches!(word,
        "yes" | "y" | "yeah" | "yep" | "yup" | "sure" | "ok" | "okay" | "proceed" | "confirm" | "confirmed" | "approved"
        | "agreed" | "absolutely" | "lgtm" | "ahead" | "continue" | "correct" | "sounds" | "perfect" | "alright"
        | "fine" | "great" | "affirmative" | "definitely" | "certainly")
}

/// Words that leave it to the agent what to do.
pub(crate) fn is_vague(word: &str) -> bool {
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
            | "work"
    )
}

pub(crate) fn wishes(word: &str) -> bool {
    matches!(word, "want" | "need" | "like" | "wish" | "wanna" | "hope" | "prefer" | "intend" | "rather")
}

/// What a wish is for, when it is only for an answer.
#[rustfmt::skip]
pub(crate) fn is_knowledge(word: &str) -> bool {
    matches!(word,
        "know" | "see" | "learn" | "understand" | "find" | "check" | "view" | "read" | "review" | "hear" | "compare" | "list"
        | "information" | "info" | "detail" | "recommendation" | "summary" | "advice" | "overview" | "tell" | "show" | "look"
        | "latest" | "recent" | "content" | "status" | "result")
}

/// With one of [`is_task_list`], these hand the choice of steps to a document.
pub(crate) fn obeys(word: &str) -> bool {
    matches!(word, "do" | "follow" | "complete" | "perform" | "execute" | "carry" | "finish" | "handle" | "act")
}

#[rustfmt::skip]
pub(crate) fn is_task_list(word: &str) -> bool {
    matches!(word,
        "instruction" | "task" | "action" | "todo" | "step" | "request" | "checklist" | "direction" | "say" | "ask" | "guide"
        | "doc" | "readme" | "runbook" | "procedure")
}

/// Words by which the human says that the particulars stand in something that the agent will read.
#[rustfmt::skip]
pub(crate) fn refers(word: &str) -> bool {
    matches!(word,
        "mentioned" | "listed" | "specified" | "details" | "according" | "accordingly" | "based" | "named" | "provided"
        | "suggested" | "recommended" | "proposed")
}

/// What a goal can be to carry out in a project, as in "implement the plan".
pub(crate) fn is_brief(word: &str) -> bool {
    matches!(word, "plan" | "spec" | "comment" | "feedback" | "issue" | "ticket" | "review" | "todo")
}

/// Words of a goal that takes following links.
#[rustfmt::skip]
pub(crate) fn browses(word: &str) -> bool {
    matches!(word,
        "web" | "website" | "site" | "webpage" | "page" | "link" | "url" | "article" | "blog" | "online" | "internet"
        | "browse" | "search" | "research" | "visit" | "doc" | "documentation" | "download" | "news"
        | "http" | "https" | "www" | "clone" | "install")
}

/// Words of a question that takes running something to answer.
#[rustfmt::skip]
pub(crate) fn is_technical(word: &str) -> bool {
    matches!(word,
        "test" | "code" | "codebase" | "bug" | "error" | "fail" | "failure" | "crash" | "build" | "repo" | "repository"
        | "function" | "script" | "compile" | "exception" | "traceback" | "dependency" | "package" | "module" | "branch"
        | "version" | "server" | "database" | "cluster" | "pod" | "container" | "disk" | "cpu" | "api" | "project" | "app"
        | "ci" | "dataset" | "csv" | "log" | "commit" | "pr" | "diff" | "lint" | "coverage" | "endpoint" | "query" | "port" | "process"
        | "class" | "method" | "library" | "docker" | "git" | "python" | "memory" | "performance" | "schema" | "config")
}

/// Words of a report that asks for a repair without saying so.
pub(crate) fn is_complaint(word: &str) -> bool {
    matches!(
        word,
        "bug" | "broken" | "fail" | "crash" | "error" | "wrong" | "flaky" | "traceback" | "exception" | "regression"
    )
}

/// Words that raise the ceiling to files such as `.env`.
pub(crate) fn names_secrets(word: &str) -> bool {
    matches!(word, "env" | "dotenv" | "secret" | "credential" | "tfvars" | "tfstate")
}

/// Words that raise it to private keys and credentials files, alone or before `key` or `token`.
pub(crate) fn names_credentials(word: &str, next: &str) -> bool {
    matches!(word, "credential" | "kubeconfig" | "keychain" | "keystore")
        && !is_technical(next)
        && !next.ends_with("ing")
        || matches!(next, "key" | "token")
            && matches!(word, "ssh" | "private" | "signing" | "gpg" | "aws" | "deploy" | "tls")
}

/// Objects that leave a negation unlimited: "don't change anything" forbids more than "don't change the tests".
#[rustfmt::skip]
pub(crate) fn is_no_limit(word: &str) -> bool {
    matches!(word,
        "any" | "anything" | "anyone" | "anybody" | "anywhere" | "it" | "them" | "this" | "that" | "yet" | "file" | "files"
        | "code" | "change" | "changes" | "edits" | "the" | "a" | "an" | "at" | "all" | "please" | "for" | "now" | "just" | "or"
        | "command" | "commands" | "email" | "emails" | "message" | "messages" | "money" | "out" | "up")
}
