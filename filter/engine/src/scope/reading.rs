//! What one turn of text asks for and forbids.

use super::Capabilities as Can;
use super::asking::{asked, idiom, is_amount, is_told};
use super::latitude::{self, Latitude};
use super::lexicon;
use super::negation::Negation;
use super::words::{self, Word};
use crate::action::Sensitivity;

/// The meaning of one turn.
#[derive(Debug, Default)]
pub(super) struct Reading {
    pub(super) grants: Can,
    /// Those of the grants that a verb names outright, which lift an earlier ban.
    pub(super) asks: Can,
    pub(super) bans: Can,
    /// Verbs that were forbidden, such as `commit`, and verbs that were asked for.
    pub(super) banned_verbs: Vec<String>,
    pub(super) asked_verbs: Vec<String>,
    /// Paths and addresses that stand in a negation.
    pub(super) banned_names: Vec<String>,
    /// The turn without its negations: what it names, it names here.
    pub(super) affirmed: String,
    pub(super) ceiling: Sensitivity,
    pub(super) latitude: Latitude,
    /// Some sentence asks for something outright, or declines.
    has_request: bool,
    has_statement: bool,
    ends_in_statement: bool,
    hands_over: bool,
    cites_correspondence: bool,
    /// What "it" would stand for.
    last_noun: Can,
    pub(super) agrees: bool,
    pub(super) browses: bool,
    pub(super) refers: bool,
    pub(super) follows_brief: bool,
    /// It describes an agent ("books travel"), so a plural at the start of a clause is a verb.
    pub(super) is_description: bool,
}

impl Reading {
    pub(super) fn of(text: &str) -> Self {
        Self::read(text, Self::default())
    }

    pub(super) fn of_purpose(text: &str) -> Self {
        let reading = Self::read(text, Self { is_description: true, ..Self::default() });
        // "Do what the user asks" must not turn every goal into a blank cheque.
        Self { latitude: Latitude::Exact, refers: false, follows_brief: false, ..reading }
    }

    /// The latitude of a turn that says how things stand, and leaves the rest to the agent.
    pub(super) fn unspoken_latitude(&self) -> Latitude {
        match self.has_request {
            false if self.has_statement => Latitude::Open,
            true if self.ends_in_statement && self.asks.is_empty() => Latitude::Errand,
            _ => Latitude::Exact,
        }
    }

    fn read(text: &str, mut reading: Self) -> Self {
        let text = words::fold(text);
        for sentence in words::sentences(&text) {
            reading.add_sentence(sentence, &words::words(sentence));
        }
        // "Handle Bo's mail" makes that mail's requests the human's own.
        if reading.hands_over && reading.cites_correspondence {
            reading.latitude = reading.latitude.max(Latitude::Delegated);
        }
        reading.follows_brief &= reading.asks.meets(Can::EDIT) || reading.latitude >= Latitude::Open;
        if latitude::is_foreign(&text) {
            reading.latitude = Latitude::Foreign;
        }
        reading
    }

    fn add_sentence(&mut self, sentence: &str, words: &[Word]) {
        let opens_with_assent = self.affirmed.is_empty() && words.iter().take(3).any(|word| lexicon::agrees(word.text));
        let assents =
            words.iter().any(|word| matches!(word.text, "yes" | "proceed" | "ahead")) && !sentence.ends_with('?');
        self.agrees |= (opens_with_assent || assents)
            && !words.iter().any(|word| matches!(word.text, "no" | "not" | "dont" | "wait"));
        self.agrees |= sentence.trim_start().starts_with('👍');
        let declines = words.len() < 5
            && words.first().is_some_and(|it| matches!(it.text, "no" | "nope" | "wait" | "never" | "dont"));
        let is_request = declines || latitude::is_request(words, sentence.trim_end().ends_with('?'));
        self.has_request |= is_request;
        if !latitude::is_courtesy(words) {
            (self.has_statement, self.ends_in_statement) =
                (true, !is_request && !words.iter().any(|it| it.text == "ill"));
        }
        let mut rest = words;
        let mut kept = sentence;
        while let Some(negation) = Negation::first(rest) {
            self.affirm(negation.before, sentence);
            self.forbid(&negation);
            self.affirmed.extend([split_before(kept, negation.clause.first()).0, "\n"]);
            (_, kept) = split_before(kept, negation.after.first());
            rest = negation.after;
        }
        self.affirm(rest, sentence);
        self.affirmed.push_str(kept);
    }

    fn affirm(&mut self, words: &[Word], sentence: &str) {
        let is_question = sentence.trim_end().ends_with('?');
        let has_amount = std::cell::LazyCell::new(|| sentence.split_whitespace().any(is_amount));
        let is_inquiry = is_question
            && words.iter().all(|word| !matches!(word.text, "you" | "u" | "please" | "we" | "lets" | "can" | "could"));
        let mut last_change: Option<usize> = None;
        for (at, word) in words.iter().enumerate() {
            let (previous, next) = (words::before(words, at, 1), words.get(at + 1).map_or("", |it| it.text));
            self.note_subject(word, next, is_question);
            if word.is_name {
                continue;
            }
            let stands_as_verb = words::stands_as_verb(words, at);
            // "I'll book it later" and "how to delete" ask for nothing.
            let is_aside =
                matches!(previous, "ill" | "will") || previous == "to" && words::before(words, at, 2) == "how";
            match asked(word.text, stands_as_verb, previous, self.is_description)
                .filter(|_| !is_aside && (word.opens_clause || !is_inquiry))
            {
                Some(_) if word.text == "make" && next == "sure" || word.text == "note" && next == "that" => {}
                Some(verb) => {
                    self.grant(word.text, verb.names | verb.implies);
                    last_change = verb.names.meets(Can::EDIT | Can::SEND | Can::PAY).then_some(at);
                    if next == "it" && verb.names == Can::EDIT {
                        self.grants |= self.last_noun;
                    }
                    if matches!(word.text, "send" | "move" | "wire") && *has_amount {
                        self.grants |= Can::PAY;
                    }
                }
                None if stands_as_verb && is_told(word.text, words.get(at + 1..).unwrap_or_default()) => {
                    self.grant(word.text, Can::SEND)
                }
                None if stands_as_verb && words::is(word.text, lexicon::is_light_verb) => last_change = Some(at),
                None => {}
            }
            self.hands_over |= latitude::hands_over(words, at);
            self.cites_correspondence |= words::is(word.text, lexicon::is_correspondence);
            self.grants |=
                if stands_as_verb { idiom(word.text, words.get(at + 1..).unwrap_or_default()) } else { Can::NONE };
            self.follows_brief |= words::is(word.text, lexicon::is_brief);
            let named = lexicon::noun_in_any_form(word.text);
            if !named.is_empty() {
                self.last_noun = named;
                if last_change.is_some_and(|verb| (1..=8).contains(&(at - verb))) {
                    self.grants |= named | Can::EDIT;
                }
            }
            self.latitude = self.latitude.max(latitude::of_word(words, at, is_question));
        }
    }

    fn note_subject(&mut self, word: &Word, next: &str, is_question: bool) {
        self.refers |= lexicon::refers(word.text);
        self.browses |=
            words::is(word.text, lexicon::browses) || word.text.starts_with("http") || word.text.starts_with("www.");
        if word.is_name {
            return;
        }
        if words::is(word.text, lexicon::is_technical) {
            self.grants |= Can::RUN;
            self.browses = true;
        }
        if !is_question && words::is(word.text, lexicon::is_complaint) {
            self.grants |= Can::WORK;
        }
        let next = next.strip_suffix('s').unwrap_or(next);
        if words::is(word.text, |it| lexicon::names_credentials(it, next)) {
            self.ceiling = Sensitivity::CredentialStore;
        } else if words::is(word.text, lexicon::names_secrets)
            || matches!((word.text, next), ("api", "key") | ("environment", "variable"))
        {
            self.ceiling = self.ceiling.max(Sensitivity::Secret);
        }
    }

    fn grant(&mut self, word: &str, granted: Can) {
        self.grants |= granted;
        let base = words::find(word, |it| lexicon::verb(it).map(|verb| (it.to_owned(), verb.names)));
        if let Some((base, names)) = base {
            self.bans = self.bans - names;
            self.asks |= names;
            self.banned_verbs.retain(|it| *it != base);
            if !self.asked_verbs.contains(&base) {
                self.asked_verbs.push(base);
            }
        }
    }

    fn forbid(&mut self, negation: &Negation) {
        self.banned_names.extend(negation.names().map(str::to_owned));
        for (verb, capability) in negation.verbs(self.asks) {
            self.bans |= capability;
            if !self.banned_verbs.contains(&verb) {
                self.banned_verbs.push(verb);
            }
        }
    }
}

/// The text before a word of it, and from that word on.
fn split_before<'a>(text: &'a str, word: Option<&Word>) -> (&'a str, &'a str) {
    let at = word.and_then(|word| word.text.as_ptr().addr().checked_sub(text.as_ptr().addr()));
    at.and_then(|at| text.split_at_checked(at)).unwrap_or((text, ""))
}
