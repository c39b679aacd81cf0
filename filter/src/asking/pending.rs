//! A decision that is not final yet.

use std::rc::Rc;

use remit_engine::approval::{Channel, Fingerprint, Holder, Outcome};
use remit_engine::dynamic::Coherence;
use remit_engine::{Call, Decision, Identity, Mode, Policy, session};
use remit_protocol::Ask;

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
    /// What stands if the wait ends now.
    pub decision: Decision,
    pub call_id: Option<String>,
    state: State,
}

enum State {
    Inquiring(Rc<Slip<Coherence>>, Box<(Subject, Kept)>),
    Asking(Rc<Slip<Outcome>>, Pass, String),
    Decided,
}

struct Kept {
    tool: String,
    arguments: String,
    fingerprint: Fingerprint,
    on_server: Option<Fingerprint>,
}

impl Pending {
    pub fn start(desk: &Desk, decision: Decision, call: &Call<'_>, call_id: Option<&str>, subject: Subject) -> Self {
        let arguments = call.arguments.raw().to_owned();
        let outgrows_mcp = subject.channel() == Channel::Reply && !remit_wire::fits(arguments.len(), desk.hold_bytes());
        let on_server = outgrows_mcp.then(|| Fingerprint::on_server(call));
        let kept = Kept { tool: call.name.to_owned(), arguments, fingerprint: Fingerprint::of(call), on_server };
        let mut pending = Self { decision, call_id: call_id.map(str::to_owned), state: State::Decided };
        let slip = Slip::new(subject.stream);
        match &pending.decision.inquiry {
            Some(inquiry) if desk.leave(Job::Inquire(Rc::clone(&slip), inquiry.exhibit.clone())) => {
                pending.state = State::Inquiring(slip, Box::new((subject, kept)));
            }
            _ => pending.ask(desk, subject, kept),
        }
        pending
    }

    /// Takes in any news, and returns whether the decision is now final.
    pub fn advance(&mut self, desk: &Desk, policy: &Policy) -> bool {
        if let State::Inquiring(slip, _) = &self.state
            && let Some(coherence) = slip.news.take()
        {
            if let Some(inquiry) = self.decision.inquiry.take() {
                self.decision = policy.conclude(*inquiry, coherence);
            }
            self.stop_inquiring(desk);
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
    pub fn give_up(&mut self, desk: &Desk) {
        self.stop_inquiring(desk);
        self.leave(Interest::Retry, Outcome::NotHeld);
    }

    /// The same, for a call whose client has gone.
    pub fn abandon(&mut self) {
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

    fn stop_inquiring(&mut self, desk: &Desk) {
        match std::mem::replace(&mut self.state, State::Decided) {
            State::Inquiring(slip, kept) => {
                slip.interest.set(Interest::Gone);
                self.ask(desk, kept.0, kept.1);
            }
            other => self.state = other,
        }
    }

    fn ask(&mut self, desk: &Desk, subject: Subject, kept: Kept) {
        let decision = &mut self.decision;
        let petition = decision.petition.take().filter(|_| decision.mode == Mode::Enforce);
        let (Some(console), Some(petition)) = (desk.console(), petition) else { return };
        let holder = Holder::new(&subject.agent, subject.end_user.as_deref());
        let (id, channel) = (holder.request_id(&kept.fingerprint), subject.channel());
        let pass = Pass::new(&console.cosigner, &holder, &kept.fingerprint, channel, petition.needs);
        if pass.take() {
            return decision.settle(Outcome::Approved, &id);
        }
        let ask = Ask {
            agent: (&subject.agent).into(),
            end_user: subject.end_user,
            session: subject.session.to_string(),
            descriptor: decision.descriptor.as_deref().map(str::to_owned),
            purpose: petition.purpose,
            declared_purpose: petition.declared_purpose,
            channel,
            via: subject.via.to_owned(),
            tool: kept.tool,
            arguments: kept.arguments,
            footprint: petition.footprint,
            reasons: decision.reasons.iter().map(|reason| reason.name().to_owned()).collect(),
            why: decision.why(),
            risk: decision.risk.map(|risk| risk.name().to_owned()),
            needs_envelope: petition.needs.envelope,
            needs_human: petition.needs.human,
            wait_seconds: subject.wait_seconds,
        };
        let errand = Errand::new(subject.stream, ask, holder, kept.fingerprint, kept.on_server, now_ms());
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
