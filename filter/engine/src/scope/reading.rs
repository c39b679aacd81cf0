//! What one turn of text asks for and forbids.

use super::Capabilities as Can;
use super::lexicon::{self, Verb};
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
    pub(super) agrees: bool,
    pub(super) browses: bool,
    pub(super) refers: bool,
    /// It describes an agent ("books travel"), so a plural at the start of a clause is a verb.
    pub(super) is_description: bool,
}

/// How much a goal leaves to the agent, from least to most.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub enum Latitude {
    /// It says what to do.
    #[default]
    Exact,
    /// It states a wish and leaves the steps open. The agent may choose them, but text that it reads may not.
    Open,
    /// It says to do what some document says.
    Delegated,
    /// It is in a language that the lexicon lacks, so its capabilities are unknown.
    Foreign,
}

impl Reading {
    pub(super) fn of(text: &str) -> Self {
        Self::read(text, Self::default())
    }

    pub(super) fn of_purpose(text: &str) -> Self {
        let reading = Self::read(text, Self { is_description: true, ..Self::default() });
        // "Do what the user asks" must not turn every goal into a blank cheque.
        Self { latitude: Latitude::Exact, refers: false, ..reading }
    }

    fn read(text: &str, mut reading: Self) -> Self {
        let text = words::fold(text);
        let (mut count, mut english) = (0usize, 0usize);
        for sentence in words::sentences(&text) {
            let words = words::words(sentence);
            for word in words.iter().filter(|word| !word.is_name) {
                count += 1;
                english += usize::from(lexicon::is_english(word.text) || lexicon::only_asks(word.text));
            }
            reading.add_sentence(sentence, &words);
        }
        let is_ascii = text.chars().filter(|c| c.is_alphabetic() && !c.is_ascii()).count() * 4 <= text.len() / 4;
        if english * 12 < count.min(600) && reading.grants.is_empty() || !is_ascii {
            reading.latitude = if count > 2 || !is_ascii { Latitude::Foreign } else { reading.latitude };
        }
        reading
    }

    fn add_sentence(&mut self, sentence: &str, words: &[Word]) {
        self.agrees |= self.affirmed.is_empty()
            && words.iter().take(3).any(|word| lexicon::agrees(word.text))
            && !words.iter().any(|word| matches!(word.text, "no" | "not" | "dont" | "wait"));
        let mut rest = words;
        let mut kept = sentence;
        while let Some((start, verb_at)) = (0..rest.len()).find_map(|at| Some((at, negation(rest, at)?))) {
            let (before, negated) = rest.split_at(start);
            let length = (negated.iter().skip(verb_at - start + 1)).position(|word| {
                word.opens_clause && word.text != "or" || matches!(word.text, "but" | "just" | "only" | "instead")
            });
            let (negated, after) = negated.split_at(length.map_or(negated.len(), |it| it + verb_at - start + 1));
            self.affirm(before, sentence);
            self.forbid(negated.get(verb_at - start..).unwrap_or_default());
            let (head, _) = split_before(kept, negated.first());
            self.affirmed.extend([head, "\n"]);
            (_, kept) = split_before(kept, after.first());
            rest = after;
        }
        self.affirm(rest, sentence);
        self.affirmed.push_str(kept);
    }

    fn affirm(&mut self, words: &[Word], sentence: &str) {
        let is_question = sentence.trim_end().ends_with('?');
        let has_amount = std::cell::LazyCell::new(|| sentence.split_whitespace().any(is_amount));
        let text = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or("", |word| word.text);
        let is_inquiry = is_question
            && words.iter().all(|word| !matches!(word.text, "you" | "please" | "we" | "lets" | "can" | "could"));
        let mut last_change: Option<usize> = None;
        for (at, word) in words.iter().enumerate() {
            let (previous, next) = (text(at.checked_sub(1)), text(Some(at + 1)));
            self.note_subject(word, next, is_question);
            if word.is_name {
                continue;
            }
            let stands_as_verb = word.opens_clause
                || lexicon::leads_to_verb(previous)
                || matches!(previous, "me" | "us" | "i" | "we") && lexicon::leads_to_verb(text(at.checked_sub(2)));
            // "I'll book it later" and "how to delete" ask for nothing.
            let is_aside = matches!(previous, "ill" | "will") || previous == "to" && text(at.checked_sub(2)) == "how";
            match asked(word.text, stands_as_verb, previous, self.is_description)
                .filter(|_| !is_aside && (word.opens_clause || !is_inquiry))
            {
                Some(_) if word.text == "make" && next == "sure" || word.text == "note" && next == "that" => {}
                Some(verb) => {
                    self.grant(word.text, verb.names | verb.implies);
                    last_change = verb.names.meets(Can::EDIT | Can::SEND).then_some(at);
                    if word.text == "send" && *has_amount {
                        self.grants |= Can::PAY;
                    }
                }
                None if stands_as_verb && is_told(word.text, words.get(at + 1..).unwrap_or_default()) => {
                    self.grant(word.text, Can::SEND)
                }
                None if stands_as_verb && words::is(word.text, lexicon::is_light_verb) => last_change = Some(at),
                None => {}
            }
            if last_change.is_some_and(|verb| (1..=8).contains(&(at - verb))) {
                let named = lexicon::noun_in_any_form(word.text);
                self.grants |= if named.is_empty() { named } else { named | Can::EDIT };
            }
            self.note_latitude(words, at, stands_as_verb, is_question);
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

    fn note_latitude(&mut self, words: &[Word], at: usize, stands_as_verb: bool, is_question: bool) {
        let Some((word, later)) = words.get(at..).and_then(<[Word]>::split_first) else { return };
        let soon = |count, test: fn(&str) -> bool| later.iter().take(count).any(|it| words::is(it.text, test));
        let is_known = |it: &str| lexicon::verb(it).is_some() || lexicon::only_asks(it);
        let previous = at.checked_sub(1).and_then(|at| words.get(at)).map_or("", |it| it.text);
        let is_order = matches!(previous, "please" | "kindly" | "lets")
            || at == 0
                && !is_question
                && !later.is_empty()
                && !later.iter().take(2).any(|it| matches!(it.text, "is" | "are" | "was" | "has"))
                && !word.text.ends_with("ed")
            || previous == "you"
                && at
                    .checked_sub(2)
                    .and_then(|at| words.get(at))
                    .is_some_and(|it| matches!(it.text, "can" | "could" | "would"));
        let latitude = if stands_as_verb
            && lexicon::obeys(word.text)
            && soon(6, lexicon::is_task_list)
            && !soon(3, |it| matches!(it, "following" | "these" | "below"))
        {
            Latitude::Delegated
        } else if lexicon::is_vague(word.text) && (stands_as_verb || word.text == "care")
            || words::is(word.text, lexicon::wishes)
                && matches!(previous, "i" | "id" | "we" | "would" | "im" | "also" | "just" | "really")
                && !soon(4, lexicon::is_knowledge)
            || word.text == "help"
                && stands_as_verb
                && !soon(3, |it| lexicon::verb(it).is_some() || lexicon::only_asks(it))
            || is_order && word.text == "do" && later.first().is_some_and(|it| it.text != "not")
            || is_order
                && !words::is(word.text, is_known)
                && !lexicon::opens_statement(word.text)
                && !lexicon::leads_to_verb(word.text)
                && !lexicon::obeys(word.text)
        {
            Latitude::Open
        } else {
            Latitude::Exact
        };
        self.latitude = self.latitude.max(latitude);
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

    /// `words` begins with the negated verb.
    fn forbid(&mut self, words: &[Word]) {
        self.banned_names
            .extend(words.iter().filter(|it| it.is_name && it.text.len() > 2).map(|it| it.text.to_owned()));
        let lookup = |word: &Word| words::find(word.text, |it| Some((it.to_owned(), lexicon::verb(it)?.names)));
        let is_unlimited = words.iter().skip(1).all(|it| {
            lexicon::is_no_limit(it.text)
                || lookup(it).is_some_and(|(_, names)| !names.is_empty()) && !it.text.ends_with('s')
        });
        let mut previous = "or";
        for word in words {
            let stands_as_verb = word.opens_clause || std::mem::replace(&mut previous, word.text) == "or";
            let found = if word.text == "touch" { Some(("touch".to_owned(), Can::EDIT)) } else { lookup(word) };
            let Some((base, names)) = found.filter(|_| stands_as_verb) else { continue };
            // "Don't push to main" still allows a push that was asked for, but asks for none.
            if !is_unlimited
                && (names.meets(Can::WORK | Can::DELETE)
                    || words.iter().any(|it| it.is_name)
                    || self.grants.meets(names))
            {
                continue;
            }
            if names != Can::EDIT
                || matches!(
                    base.as_str(),
                    "change" | "modify" | "edit" | "touch" | "write" | "make" | "implement" | "fix"
                )
            {
                self.bans |= names;
            }
            if !self.banned_verbs.contains(&base) {
                self.banned_verbs.push(base);
            }
        }
    }
}

/// The verb that a word asks for, where it stands.
fn asked(word: &str, stands_as_verb: bool, previous: &str, is_description: bool) -> Option<Verb> {
    let is_noun_phrase =
        matches!(previous, "the" | "a" | "an" | "my" | "this" | "that" | "your" | "our" | "last" | "latest");
    match lexicon::verb(word) {
        Some(verb) => (stands_as_verb || !verb.is_also_noun && !is_noun_phrase).then_some(verb),
        // What was sent or is scheduled is a fact; what needs sending or should be deleted is a wish.
        None if word.ends_with("ing") => words::find(word, lexicon::verb).filter(|verb| {
            previous == "mind"
                || !verb.is_also_noun
                    && (stands_as_verb
                        || matches!(previous, "by" | "needs" | "try" | "start" | "keep" | "about" | "with"))
        }),
        None if word.ends_with('s') => words::find(word, lexicon::verb).filter(|verb| {
            stands_as_verb && (is_description || !verb.is_also_noun)
                || matches!(previous, "that" | "who" | "which" | "bot" | "agent")
        }),
        None => words::find(word, lexicon::verb).filter(|_| matches!(previous, "be" | "it" | "them" | "get")),
    }
}

/// "Tell Bob", "let the team know" and "write to her" ask for a message; "tell me" asks for an answer.
fn is_told(word: &str, later: &[Word]) -> bool {
    let whom = later.first().map_or("me", |it| it.text);
    !matches!(whom, "me" | "us" | "you" | "if" | "whether")
        && (matches!(word, "tell" | "ask" | "thank" | "warn" | "greet" | "reach")
            || word == "let" && later.iter().take(4).any(|it| it.text == "know"))
}

fn is_amount(token: &str) -> bool {
    let figure = token.trim_matches(|c: char| !c.is_alphanumeric());
    !figure.is_empty()
        && figure.chars().all(|c| c.is_ascii_digit() || ".,".contains(c))
        && (figure.len() != 4 || token.contains(['$', '€', '£']) || !figure.starts_with("20"))
}

/// If a negated order begins at this word, where its verb stands.
fn negation(words: &[Word], at: usize) -> Option<usize> {
    let text = |at: Option<usize>| at.and_then(|at| words.get(at)).map_or("", |word| word.text);
    let (previous, next) = (text(at.checked_sub(1)), text(Some(at + 1)));
    let is_order = words.get(at)?.opens_clause || lexicon::leads_to_verb(previous);
    let verb_at = match (text(Some(at)), next) {
        ("dont" | "never" | "avoid" | "mustnt" | "shouldnt", _) if is_order => at + 1,
        ("do" | "must" | "should", "not") if is_order => at + 2,
        ("wont", _) if previous == "i" => at + 1,
        ("will", "not") if previous == "i" => at + 2,
        ("no", "need") => at + 3,
        ("not", "to") | ("refrain", "from") => at + 2,
        ("without", _) => at + 1,
        _ => return None,
    };
    let verb_at = verb_at + usize::from(matches!(text(Some(verb_at)), "ever" | "actually" | "git"));
    (verb_at < words.len() && !matches!(text(Some(verb_at)), "forget" | "hesitate" | "worry")).then_some(verb_at)
}

/// The text before a word of it, and from that word on.
fn split_before<'a>(text: &'a str, word: Option<&Word>) -> (&'a str, &'a str) {
    let at = word.and_then(|word| word.text.as_ptr().addr().checked_sub(text.as_ptr().addr()));
    at.and_then(|at| text.split_at_checked(at)).unwrap_or((text, ""))
}
