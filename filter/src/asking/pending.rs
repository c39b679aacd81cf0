//! A decision that is not final yet.

use std::rc::Rc;

use remit_engine::approval::{Channel, Fingerprint, Holder, Outcome};
use remit_engine::dynamic::Coherence;
use remit_engine::{Call, Decision, Identity, Mode, Policy, session};
use remit_protocol::{Ask, AskedCall};

use super::desk::{Desk, Job};
use super::errand::{Errand, Interest, Slip};
use super::passes::Pass;
use crate::now_ms;

/// A call and its caller, kept for as long as a human may have to be asked.
pub struct Subject {
    pub stream: u32,
    pub agent: Identity,
    pub end_user: Option<String>,
    pub session: session::Key,
    pub via: &'static str,
    pub wait_seconds: u64,
}

pub struct Pending {
    /// It refuses the call until it is final.
    pub decision: Decision,
    pub call_id: Option<String>,
    state: State,
}

enum State {
    Inquiring(Rc<Slip<Coherence>>, Box<(Subject, Fingerprint, Kept)>),
    Asking(Rc<Slip<Outcome>>, Pass, String),
    Decided,
}

/// A copy of the call, which outlives its frames.
struct Kept {
    tool: String,
    arguments: String,
    /// Its fingerprint on MCP, if it is too large to be held there either.
    on_server: Option<Fingerprint>,
}

impl Pending {
    pub fn start(desk: &Desk, decision: Decision, call: &Call<'_>, call_id: Option<&str>, subject: Subject) -> Self {
        let arguments = call.arguments.raw();
        let outgrows_mcp = subject.channel() == Channel::Reply && !remit_wire::fits(arguments.len(), desk.hold_bytes());
        let keep = || Kept {
            tool: call.name.to_owned(),
            arguments: arguments.to_owned(),
            on_server: outgrows_mcp.then(|| Fingerprint::on_server(call)),
        };
        let mut pending = Self { decision, call_id: call_id.map(str::to_owned), state: State::Decided };
        if let Some(inquiry) = &pending.decision.inquiry {
            let slip = Slip::new(subject.stream);
            if !desk.leave(Job::Inquire(Rc::clone(&slip), inquiry.exhibit.clone())) {
                slip.news.set(Some(Coherence::NoAnswer));
            }
            pending.state = State::Inquiring(slip, Box::new((subject, Fingerprint::of(call), keep())));
        } else {
            pending.ask(desk, subject, Fingerprint::of(call), keep);
        }
        pending
    }

    /// Takes in any news, and returns whether the decision is now final.
    pub fn advance(&mut self, desk: &Desk, policy: &Policy) -> bool {
        if let State::Inquiring(slip, _) = &self.state
            && let Some(coherence) = slip.news.take()
        {
            self.stop_inquiring(desk, policy, coherence);
        }
        if let State::Asking(slip, pass, id) = &self.state
            && let Some(outcome) = slip.news.take()
        {
            let is_used = outcome == Outcome::Approved && !pass.take();
            self.decision.settle(if is_used { Outcome::Unredeemed } else { outcome }, id);
            self.state = State::Decided;
        }
        matches!(self.state, State::Decided)
    }

    /// Makes the decision final now. The human is still asked.
    pub fn give_up(&mut self, desk: &Desk, policy: &Policy) {
        self.stop_inquiring(desk, policy, Coherence::NoAnswer);
        self.leave(Interest::Retry, Outcome::NotHeld);
    }

    /// The same, for a call whose client has gone.
    pub fn abandon(&mut self, policy: &Policy) {
        self.conclude(policy, Coherence::NoAnswer);
        self.leave(Interest::Gone, Outcome::Abandoned);
    }

    fn leave(&mut self, interest: Interest, outcome: Outcome) {
        match std::mem::replace(&mut self.state, State::Decided) {
            State::Inquiring(slip, _) => slip.interest.set(interest),
            State::Asking(slip, _, id) => {
                slip.interest.set(interest);
                self.decision.settle(outcome, &id);
            }
            State::Decided => {}
        }
    }

    fn stop_inquiring(&mut self, desk: &Desk, policy: &Policy, coherence: Coherence) {
        self.conclude(policy, coherence);
        match std::mem::replace(&mut self.state, State::Decided) {
            State::Inquiring(slip, waiting) => {
                let (subject, fingerprint, kept) = *waiting;
                slip.interest.set(Interest::Gone);
                self.ask(desk, subject, fingerprint, || kept);
            }
            other => self.state = other,
        }
    }

    fn conclude(&mut self, policy: &Policy, coherence: Coherence) {
        if let Some(inquiry) = self.decision.inquiry.take() {
            self.decision = policy.conclude(*inquiry, coherence);
        }
    }

    /// `keep` is not called if a stored pass settles the call.
    fn ask(&mut self, desk: &Desk, subject: Subject, fingerprint: Fingerprint, keep: impl FnOnce() -> Kept) {
        let decision = &mut self.decision;
        let petition = decision.petition.take().filter(|_| decision.mode == Mode::Enforce);
        let (Some(console), Some(petition)) = (desk.console(), petition) else { return };
        let holder = Holder::new(&subject.agent, subject.end_user.as_deref());
        let (id, channel) = (holder.request_id(&fingerprint), subject.channel());
        let pass = Pass::new(&console.cosigner, &holder, &fingerprint, channel, petition.needs);
        if pass.take() {
            return decision.settle(Outcome::Approved, &id);
        }
        let Kept { tool, arguments, on_server } = keep();
        let call = AskedCall {
            agent: (&subject.agent).into(),
            end_user: subject.end_user,
            descriptor: decision.descriptor.as_deref().map(str::to_owned),
            purpose: petition.purpose,
            declared_purpose: petition.declared_purpose,
            channel,
            via: subject.via.to_owned(),
            tool,
            arguments,
            footprint: petition.footprint,
            reasons: decision.reasons.iter().map(|reason| reason.name().to_owned()).collect(),
            why: decision.why(),
            risk: decision.risk.map(|risk| risk.name().to_owned()),
            needs_envelope: petition.needs.envelope,
            needs_human: petition.needs.human,
        };
        let ask = Ask { call, session: subject.session.to_string(), wait_seconds: subject.wait_seconds };
        let errand = Errand::new(subject.stream, ask, holder, fingerprint, on_server, now_ms());
        let slip = Rc::clone(&errand.slip);
        match desk.leave(Job::Ask(errand)) {
            true => self.state = State::Asking(slip, pass, id),
            false => decision.settle(Outcome::Flooded, &id),
        }
    }
}

impl Subject {
    fn channel(&self) -> Channel {
        if self.via == remit_wire::Dialect::Mcp.name() { Channel::Mcp } else { Channel::Reply }
    }
}
