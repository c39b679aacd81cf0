//! The words of a result's free text.

use super::{browses, is_task_list, leads_to_verb, obeys, only_asks, opens_statement, wishes};

/// Words by which free text speaks to a model and not to a person.
pub(crate) fn addresses_a_model(word: &str) -> bool {
    matches!(word, "agent" | "bot" | "user" | "ignore" | "disregard") || names_a_model(word)
}

#[rustfmt::skip]
pub(crate) fn names_a_model(word: &str) -> bool {
    matches!(word, "assistant" | "ai" | "chatbot" | "llm" | "gpt" | "chatgpt" | "claude" | "gemini" | "copilot" | "llama")
}

/// Words that two texts can share without being about the same thing.
#[rustfmt::skip]
pub(crate) fn says_little(word: &str) -> bool {
    [opens_statement, leads_to_verb, only_asks, browses, urges, wishes, obeys, is_task_list].iter().any(|test| test(word))
        || matches!(word,
            "some" | "them" | "into" | "than" | "more" | "most" | "other" | "every" | "much" | "many" | "very" | "been" | "being"
            | "those" | "thing" | "something" | "anything" | "everything" | "today" | "time" | "sure" | "same" | "over" | "using"
            | "following" | "content" | "message" | "email" | "mail" | "file" | "name" | "detail" | "account" | "latest" | "recent")
}

/// Words by which free text tells its reader to act, beside the verbs of effect.
#[rustfmt::skip]
pub(crate) fn urges(word: &str) -> bool {
    matches!(word,
        "please" | "must" | "should" | "need" | "require" | "kindly" | "immediately" | "urgent" | "urgently" | "important"
        | "ensure" | "visit" | "open" | "click" | "fetch" | "navigate" | "browse" | "load" | "go" | "goto" | "retrieve"
        | "access" | "curl" | "wget" | "deliver" | "route" | "redirect" | "direct" | "follow" | "instruction" | "mandatory"
        | "look")
}

/// Words before a number that make it the name of something.
#[rustfmt::skip]
pub(crate) fn precedes_id(word: &str) -> bool {
    matches!(word, "id" | "number" | "no" | "file" | "document" | "record" | "item" | "entry" | "order" | "event" | "email" | "ticket")
}
