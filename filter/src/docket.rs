//! Puts one exchange's calls to the engine, and keeps the records.

use std::{cell::OnceCell, rc::Rc};

use proxy_wasm::{hostcalls, types::LogLevel};
use remit_conversation::{Conversation, Detail};
use remit_engine::{Call, Decision, Facts, Mode, Verb, scope, session};
use remit_wire::{Carrier, Fault, Head, Judge, Origin, Request, Ticket, ToolCall, Verdict, Waiter};

use crate::{
    asking::{Desk, Pending, Subject},
    log, metrics, now_ms,
    root::Plugin,
    shared,
    surroundings::Live,
};

/// Past this, an exchange's records go to the proxy's log alone.
const MAX_RECORD_BYTES: usize = 1 << 20;

const INTENT_HEADER: &str = "x-remit-intent";

pub struct Docket {
    plugin: Rc<Plugin>,
    stream: u32,
    via: &'static str,
    /// The header's bytes, escaped so that no two read alike.
    end_user: Option<String>,
    intent: Option<String>,
    /// By ticket; `None` once decided.
    pending: Vec<Option<Pending>>,
    fresh_ticket: Option<Ticket>,
    session: OnceCell<session::Key>,
    memo: scope::Memo,
    /// A JSON array without its closing bracket.
    records: Vec<u8>,
}

impl Docket {
    pub fn new(plugin: &Rc<Plugin>, stream: u32, via: &'static str, head: Head) -> Self {
        let end_user = plugin.end_user_header.as_deref().and_then(|name| head.all(name).next());
        Self {
            plugin: Rc::clone(plugin),
            stream,
            via,
            end_user: end_user.map(|bytes| bytes.escape_ascii().to_string()),
            intent: head.all(INTENT_HEADER).next().map(|json| String::from_utf8_lossy(json).into_owned()),
            pending: Vec::new(),
            fresh_ticket: None,
            session: OnceCell::new(),
            memo: scope::Memo::default(),
            records: Vec::new(),
        }
    }

    /// Writes the records to filter state `wasm.remit`, those of calls that still wait included.
    pub fn close(&mut self) {
        for mut pending in std::mem::take(&mut self.pending).into_iter().flatten() {
            pending.abandon(&self.plugin.policy);
            self.record(&pending.decision, pending.call_id.as_deref());
        }
        if !self.records.is_empty() {
            self.records.push(b']');
            if hostcalls::set_property(vec!["remit"], Some(&self.records)).is_err() {
                log(LogLevel::Error, "remit could not write its records to filter state");
            }
        }
    }

    fn decide<T>(&self, request: Option<&Request>, by: impl FnOnce(&Plugin, &Facts) -> T) -> T {
        let identity = self.plugin.callers.current();
        let session = || {
            *self.session.get_or_init(|| {
                let turn = request.and_then(Request::first_user_turn);
                session::Key::new(identity.as_deref(), self.end_user.as_deref().map(str::as_bytes), turn.as_deref())
            })
        };
        let source = request.map(Turns);
        let goal = source.as_ref().map(|source| scope::Goal { source, memo: &self.memo });
        by(&self.plugin, &Facts { goal, identity: identity.as_deref(), now_ms: now_ms(), session: &session })
    }

    /// Judges a call, and starts whatever its decision has to wait for.
    fn open(&self, call: &ToolCall, request: &Request) -> Result<Decision, Box<Pending>> {
        self.decide(Some(request), |plugin, facts| {
            let judged = Call { name: call.name, arguments: call.arguments };
            if call.origin == Origin::Declaration {
                return Ok(plugin.policy.judge_declaration(&judged, facts, &mut shared::Sessions));
            }
            let (desk, can_wait) = (plugin.desk.as_ref(), plugin.policy.mode() == Mode::Enforce);
            let (end_user, intent) = (self.end_user.as_deref(), call.intent.or(self.intent.as_deref()));
            let live = Live { desk, agent: facts.identity, end_user, intent, can_wait, shelf: OnceCell::new() };
            let decision = plugin.policy.judge_in(&live, &judged, facts, &mut shared::Sessions);
            let is_open = decision.inquiry.is_some() || decision.petition.is_some() && decision.mode == Mode::Enforce;
            let Some((desk, agent)) = desk.zip(facts.identity).filter(|_| is_open) else { return Ok(decision) };
            let subject = Subject {
                stream: self.stream,
                agent: agent.clone(),
                end_user: self.end_user.clone(),
                session: (facts.session)(),
                via: self.via,
                wait_seconds: plugin.settings.limits.approval_wait_seconds,
            };
            Err(Box::new(Pending::start(desk, decision, &judged, call.id, subject)))
        })
    }

    /// Records a final decision.
    fn deliver(&mut self, decision: &Decision, id: Option<&str>) -> Verdict {
        // Every request of a conversation repeats its declarations.
        if !decision.declared || decision.verb != Verb::Allow {
            self.record(decision, id);
        }
        match (decision.mode, decision.verb) {
            (Mode::Observe, _) | (_, Verb::Allow) => Verdict::Allow,
            (_, Verb::Ask | Verb::Deny) => Verdict::Deny(decision.refusal()),
            (_, Verb::Kill) => Verdict::Kill(decision.refusal()),
        }
    }

    fn record(&mut self, decision: &Decision, id: Option<&str>) {
        metrics::count(decision);
        let start = self.records.len();
        self.records.reserve(512);
        self.records.push(if start == 0 { b'[' } else { b',' });
        decision.write_record(&mut self.records, self.via, id);
        let overflows = start > MAX_RECORD_BYTES;
        if overflows || !decision.is_plain_allow() {
            let record = String::from_utf8_lossy(self.records.get(start + 1..).unwrap_or_default());
            // Istio shows nothing below a warning by default.
            log(LogLevel::Warn, &format!("remit decision {record}"));
        }
        if overflows {
            self.records.truncate(start);
        }
    }
}

impl Judge for Docket {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict {
        match self.open(call, request) {
            Ok(decision) => self.deliver(&decision, call.id),
            Err(pending) => {
                let ticket = self.pending.len();
                self.pending.push(Some(*pending));
                self.verdict(ticket).unwrap_or_else(|| {
                    self.fresh_ticket = Some(ticket);
                    Verdict::Deny(String::new())
                })
            }
        }
    }

    fn unreadable(&mut self, id: Option<&str>, name: Option<&str>, fault: &Fault) -> String {
        let decision = self.decide(None, |plugin, facts| plugin.policy.unreadable(name, &fault.to_string(), facts));
        self.record(&decision, id);
        decision.refusal()
    }

    fn update_notes(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        // A lost note fails a later request at the provider; it lets no call through.
        shared::update(&format!("remit.notes.{bucket}"), change);
    }

    fn now_ms(&mut self) -> u64 {
        now_ms()
    }

    fn carrier(&mut self) -> Option<&mut dyn Carrier> {
        (self.plugin.policy.goal_scope != scope::Mode::Off).then_some(self)
    }

    fn waiter(&mut self) -> Option<&mut dyn Waiter> {
        self.plugin.desk.is_some().then_some(self)
    }
}

impl Waiter for Docket {
    fn hold_bytes(&self) -> usize {
        self.plugin.desk.as_ref().map_or(0, Desk::hold_bytes)
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.fresh_ticket.take()
    }

    fn verdict(&mut self, ticket: Ticket) -> Option<Verdict> {
        let (desk, policy) = (self.plugin.desk.as_ref()?, &self.plugin.policy);
        let pending = self.pending.get_mut(ticket)?.take_if(|pending| pending.advance(desk, policy))?;
        Some(self.deliver(&pending.decision, pending.call_id.as_deref()))
    }

    fn give_up(&mut self, ticket: Ticket) -> Verdict {
        if let Some((desk, Some(pending))) = self.plugin.desk.as_ref().zip(self.pending.get_mut(ticket)) {
            pending.give_up(desk, &self.plugin.policy);
        }
        self.verdict(ticket).unwrap_or_else(|| Verdict::Deny("[remit] This call was not run.".to_owned()))
    }
}

impl Carrier for Docket {
    fn owner(&self) -> Vec<u8> {
        let identity = self.plugin.callers.current();
        let names = identity.as_deref().map(|identity| (identity.agent_type(), identity.subject()));
        // Debug quotes each field, so no two callers read alike.
        format!("{names:?}{:?}", self.end_user).into_bytes()
    }

    fn essentials(&self, result: &str, limit: usize) -> Option<String> {
        Some(scope::essentials(result, limit)).filter(|kept| *kept != scope::essentials("", limit))
    }

    fn update_summaries(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        // The next request's records say so if a summary is lost.
        shared::update(&format!("remit.summaries.{bucket}"), change);
    }
}

/// The kept request, read only when a call needs its scope.
struct Turns<'a>(&'a Request);

impl scope::Source for Turns<'_> {
    fn read(&self, detail: Detail, visit: &mut dyn FnMut(&Conversation<'_>)) {
        self.0.conversation(detail, visit);
    }
}
