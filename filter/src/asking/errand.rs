//! One ask, from the console's first hearing of it to a pass.

use std::cell::Cell;
use std::rc::Rc;

use proxy_wasm::types::LogLevel;
use remit_config::Console;
use remit_engine::approval::{Approval, Channel, Fingerprint, Holder, Needs, Outcome};
use remit_protocol::{Ask, Poll, Redeem, State};

use super::callout::{self, Answer, Line};
use super::passes::Pass;
use crate::{log, wasi};

const POLL_SECONDS: u64 = 30;
/// The console keeps a request open for a quarter of an hour.
const PATIENCE_MS: u64 = 20 * 60_000;

/// What a stream and its errand share.
pub struct Slip<T> {
    pub stream: u32,
    pub interest: Cell<Interest>,
    pub news: Cell<Option<T>>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Interest {
    /// The stream holds the call.
    Held,
    /// It could not, and neither can the agent's retry wait for the console. So an approval is redeemed ahead.
    Retry,
    /// The client has left. An approval stays with the console, for a retry on any proxy.
    Gone,
}

pub struct Errand {
    pub slip: Rc<Slip<Outcome>>,
    pub id: String,
    holder: Holder,
    needs: Needs,
    /// The uses still to be redeemed, the last one first.
    uses: Vec<(Channel, Fingerprint)>,
    step: Step,
    until_ms: u64,
}

enum Step {
    Ask(Box<Ask>),
    Poll,
    Redeem { nonce: String },
}

/// When an errand's next step is due.
pub enum Next {
    Now,
    Later,
    Never,
}

impl<T> Slip<T> {
    pub fn new(stream: u32) -> Rc<Self> {
        Rc::new(Self { stream, interest: Cell::new(Interest::Held), news: Cell::new(None) })
    }
}

impl Errand {
    /// `on_server` is the call's fingerprint on MCP, if it is too large to be held there either.
    pub fn new(
        stream: u32,
        ask: Ask,
        holder: Holder,
        call: Fingerprint,
        on_server: Option<Fingerprint>,
        now_ms: u64,
    ) -> Self {
        Self {
            slip: Slip::new(stream),
            id: holder.request_id(&call),
            holder,
            needs: Needs { envelope: ask.call.needs_envelope, human: ask.call.needs_human },
            uses: on_server.map(|it| (Channel::Mcp, it)).into_iter().chain([(ask.call.channel, call)]).collect(),
            step: Step::Ask(Box::new(ask)),
            until_ms: now_ms + PATIENCE_MS,
        }
    }

    pub fn is_for_retry(&self) -> bool {
        self.slip.interest.get() == Interest::Retry
    }

    /// Whether the other one is waiting for the same approval, so that this need not.
    pub fn repeats(&self, other: &Self) -> bool {
        matches!(self.step, Step::Poll)
            && other.is_for_retry()
            && (&self.id, &self.uses, self.needs) == (&other.id, &other.uses, other.needs)
    }

    /// Sends the next message, and returns the callout's token.
    pub fn send(&mut self, console: &Line<Console>) -> Option<u32> {
        let (id, (channel, call)) = (self.id.clone(), self.uses.last()?.clone());
        match &mut self.step {
            Step::Ask(ask) => {
                let token = console.send(&**ask, ask.wait_seconds);
                // This frees the call's arguments.
                self.step = Step::Poll;
                token
            }
            Step::Poll => console.send(&Poll { id, channel, wait_seconds: POLL_SECONDS }, POLL_SECONDS),
            Step::Redeem { nonce } => {
                *nonce = wasi::nonce()?;
                console.send(&Redeem { id, channel, call, nonce: nonce.clone() }, 0)
            }
        }
    }

    pub fn hear(&mut self, console: &Console, answer: Answer, now_ms: u64) -> Next {
        let goes_on = self.is_for_retry() && now_ms < self.until_ms;
        let outcome = match &self.step {
            Step::Redeem { nonce } => match self.redeemed(console, &nonce.clone(), answer, now_ms) {
                Outcome::Approved if goes_on && !self.uses.is_empty() => return Next::Now,
                outcome => outcome,
            },
            Step::Ask(_) | Step::Poll => match callout::parse::<Poll>(answer).map(|it| (it.state, it.id)) {
                Ok((State::Approved, id)) if self.slip.interest.get() != Interest::Gone => {
                    (self.id, self.step) = (id, Step::Redeem { nonce: String::new() });
                    return Next::Now;
                }
                Ok((State::Pending, _)) if goes_on => return Next::Now,
                Err(0 | 500..) if goes_on => return Next::Later,
                Ok((State::Rejected, _)) => Outcome::Rejected,
                Ok(_) => Outcome::TimedOut,
                Err(429) => Outcome::Flooded,
                Err(_) => Outcome::Unavailable,
            },
        };
        self.slip.news.set(Some(outcome));
        Next::Never
    }

    fn redeemed(&mut self, console: &Console, nonce: &str, answer: Answer, now_ms: u64) -> Outcome {
        let (token, (channel, call)) = match (callout::parse::<Redeem>(answer), self.uses.pop()) {
            (Ok(redeemed), Some(this)) => (redeemed.token, this),
            (Err(409), _) => return Outcome::Unredeemed,
            _ => return Outcome::Unavailable,
        };
        let approval = Approval { holder: &self.holder, call: &call, channel, nonce, enveloped: self.needs.envelope };
        match approval.verify(&token, &console.cosigner, now_ms / 1000) {
            Ok(expires) => {
                Pass::new(&console.cosigner, &self.holder, &call, channel, self.needs).store(expires);
                Outcome::Approved
            }
            Err(invalid) => {
                log(LogLevel::Error, &format!("remit refused an approval: {invalid}"));
                Outcome::Unredeemed
            }
        }
    }
}
