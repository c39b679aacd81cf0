//! Puts one exchange's calls to the engine, and keeps the records.

use std::{cell::OnceCell, rc::Rc};

use proxy_wasm::{hostcalls, types::LogLevel};
use remit_conversation::{Conversation, Detail};
use remit_engine::{Call, Decision, Facts, Mode, Verb, scope, session};
use remit_wire::{Carrier, Fault, Head, Judge, Origin, Request, ToolCall, Verdict};

use crate::{log, metrics, now_ms, root::Plugin, shared};

/// Past this, an exchange's records go to the proxy's log alone.
const MAX_RECORD_BYTES: usize = 1 << 20;

pub struct Docket {
    plugin: Rc<Plugin>,
    via: &'static str,
    end_user: Option<Vec<u8>>,
    session: OnceCell<session::Key>,
    memo: scope::Memo,
    /// A JSON array without its closing bracket.
    records: Vec<u8>,
    unpublished: bool,
}

impl Docket {
    pub fn new(plugin: &Rc<Plugin>, via: &'static str, head: Head) -> Self {
        let end_user = plugin.end_user_header.as_deref().and_then(|name| head.all(name).next()).map(<[u8]>::to_vec);
        let (session, memo, records) = Default::default();
        Self { plugin: Rc::clone(plugin), via, end_user, session, memo, records, unpublished: false }
    }

    /// Writes the records so far to filter state `wasm.remit`.
    pub fn publish(&mut self) {
        if std::mem::take(&mut self.unpublished) {
            self.records.push(b']');
            if hostcalls::set_property(vec!["remit"], Some(&self.records)).is_err() {
                log(LogLevel::Error, "remit could not write its records to filter state");
            }
            self.records.pop();
        }
    }

    fn decide(&self, request: Option<&Request>, by: impl FnOnce(&Plugin, &Facts) -> Decision) -> Decision {
        let identity = self.plugin.callers.current();
        let session = || {
            *self.session.get_or_init(|| {
                let turn = request.and_then(Request::first_user_turn);
                session::Key::new(identity.as_deref(), self.end_user.as_deref(), turn.as_deref())
            })
        };
        let source = request.map(Turns);
        let goal = source.as_ref().map(|source| scope::Goal { source, memo: &self.memo });
        by(&self.plugin, &Facts { goal, identity: identity.as_deref(), now_ms: now_ms(), session: &session })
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
        self.unpublished |= !overflows;
    }
}

impl Judge for Docket {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict {
        let judged = Call { name: call.name, arguments: call.arguments };
        let decision = self.decide(Some(request), |plugin, facts| match call.origin {
            Origin::Call => plugin.policy.judge(&judged, facts, &mut shared::Sessions),
            Origin::Declaration => plugin.policy.judge_declaration(&judged, facts, &mut shared::Sessions),
        });
        // Every request of a conversation repeats its declarations.
        if call.origin == Origin::Call || decision.verb != Verb::Allow {
            self.record(&decision, call.id);
        }
        match (decision.mode, decision.verb) {
            (Mode::Observe, _) | (_, Verb::Allow) => Verdict::Allow,
            (_, Verb::Ask | Verb::Deny) => Verdict::Deny(decision.refusal()),
            (_, Verb::Kill) => Verdict::Kill(decision.refusal()),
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
