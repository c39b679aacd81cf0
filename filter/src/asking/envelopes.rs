//! One worker's copy of the console's envelopes, kept current by a long poll.

use std::collections::HashMap;
use std::rc::Rc;

use proxy_wasm::types::LogLevel;
use remit_config::Console;
use remit_engine::approval::{Envelope, Holder, Invalid, Listing};
use remit_protocol::Watch;

use super::callout::{self, Answer, Line};
use crate::{log, wasi};

const WAIT_SECONDS: u64 = 20;
/// How long a list is believed without the console's word, and so the longest that a revocation can take.
const LEASE_MS: u64 = 60_000;

/// Each holder's envelopes, with their places in the console's list.
#[derive(Clone, Default)]
pub struct Shelf(HashMap<Holder, Vec<(usize, Envelope)>>);

impl Shelf {
    /// Newest first.
    pub fn of(&self, holders: &[Holder]) -> Vec<&Envelope> {
        let mut found: Vec<_> = holders.iter().filter_map(|holder| self.0.get(holder)).flatten().collect();
        found.sort_unstable_by_key(|(place, _)| place);
        found.into_iter().map(|(_, envelope)| envelope).collect()
    }
}

#[derive(Default)]
pub struct Subscription {
    shelf: Rc<Shelf>,
    /// The version on the shelf, and when its lease ends.
    known: Option<(String, u64)>,
    /// By token, so that each signature is checked once.
    verified: HashMap<String, Envelope>,
    asked: Option<Asked>,
    is_failing: bool,
}

struct Asked {
    token: u32,
    nonce: String,
    at_ms: u64,
}

/// Why there is no fresh list.
#[derive(thiserror::Error, Debug)]
enum Problem {
    #[error("it cannot be called; check console.cluster")]
    Unsent,
    #[error("it gave no answer that can be read")]
    NoAnswer,
    #[error("the call got status {0}")]
    Status(u16),
    #[error("its list came too late")]
    Late,
    #[error(transparent)]
    Proof(#[from] Invalid),
}

impl Subscription {
    /// Once the lease has ended, the envelopes cover nothing but still tell what is usual for their agents.
    pub fn shelf(&mut self, now_ms: u64) -> Rc<Shelf> {
        if self.known.take_if(|(_, until_ms)| now_ms >= *until_ms).is_some() {
            Rc::make_mut(&mut self.shelf).0.values_mut().flatten().for_each(|(_, envelope)| envelope.expires = 0);
        }
        Rc::clone(&self.shelf)
    }

    /// Starts a poll unless one is open.
    pub fn renew(&mut self, console: &Line<Console>, now_ms: u64) {
        if let Some(nonce) = self.asked.is_none().then(wasi::nonce).flatten() {
            let known = self.known.as_ref().map(|(version, _)| version.clone());
            let token = console.send(&Watch { known, nonce: nonce.clone(), wait_seconds: WAIT_SECONDS }, WAIT_SECONDS);
            self.asked = token.map(|token| Asked { token, nonce, at_ms: now_ms });
            if token.is_none() {
                self.fail(&Problem::Unsent);
            }
        }
    }

    pub fn awaits(&self, token: u32) -> bool {
        self.asked.as_ref().is_some_and(|asked| asked.token == token)
    }

    /// After a failure, the next tick tries again.
    pub fn hear(&mut self, console: &Line<Console>, answer: Answer, now_ms: u64) {
        let Some(asked) = self.asked.take() else { return };
        match self.accept(&console.settings, &asked, answer, now_ms) {
            Ok(()) => {
                self.is_failing = false;
                self.renew(console, now_ms);
            }
            Err(problem) => self.fail(&problem),
        }
    }

    fn accept(&mut self, console: &Console, asked: &Asked, answer: Answer, now_ms: u64) -> Result<(), Problem> {
        let list = callout::parse::<Watch>(answer).map_err(|status| match status {
            0 => Problem::NoAnswer,
            status => Problem::Status(status),
        })?;
        let known = || self.known.as_ref().map(|(version, _)| version.clone());
        let version = list.tokens.as_deref().map(Listing::version).or_else(known).ok_or(Problem::Late)?;
        let listing = Listing { version: &version, nonce: &asked.nonce };
        listing.verify(&list.proof, &console.cosigner, now_ms / 1000)?;
        if let Some(tokens) = list.tokens {
            let (mut earlier, mut shelf) = (std::mem::take(&mut self.verified), Shelf::default());
            for (place, token) in tokens.into_iter().enumerate() {
                if let Some(envelope) =
                    earlier.remove(&token).or_else(|| Envelope::verify(&token, &console.cosigner).ok())
                {
                    shelf.0.entry(envelope.holder.clone()).or_default().push((place, envelope.clone()));
                    self.verified.insert(token, envelope);
                }
            }
            self.shelf = Rc::new(shelf);
        }
        self.known = Some((version, asked.at_ms + LEASE_MS));
        Ok(())
    }

    /// Logs the first of a run of failures.
    fn fail(&mut self, problem: &Problem) {
        if !std::mem::replace(&mut self.is_failing, true) {
            log(LogLevel::Warn, &format!("remit cannot get envelopes from the console: {problem}"));
        }
    }
}
