//! The rig's policy, with verdicts that come late.

use std::collections::BTreeMap;

use remit_conversation::Detail;
use remit_wire::{Carrier, Fault, Judge, Request, Ticket, ToolCall, Verdict, Waiter};

use crate::rig::Policy;

/// It kills for the tool `kill`.
#[derive(Default)]
pub struct SlowJudge {
    /// It has seen the calls whose verdict was final.
    pub policy: Policy,
    /// Every call that was judged, and its final verdict.
    pub rulings: Vec<(String, Verdict)>,
    /// How many ticks the verdicts take, in turn. Without any, no call can wait.
    pub delays: Vec<u8>,
    pub hold_bytes: usize,
    pub tick: usize,
    /// Verdicts to give in place of the policy's, each once.
    pub script: Vec<(String, Verdict)>,
    pub summaries: BTreeMap<u32, Vec<u8>>,
    /// The tick at which each ticket's verdict is in. A ticket is a place in `rulings`.
    pub due: BTreeMap<Ticket, usize>,
    pub untaken: Option<Ticket>,
}

impl Judge for SlowJudge {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict {
        assert_eq!(self.untaken, None, "a waiting call was forgotten");
        request.first_user_turn();
        request.conversation(Detail::Everything, |_| ());
        let key = format!("{:?} {:?} {}", call.id, call.name, call.arguments.raw());
        let verdict = match self.script.iter().position(|(known, _)| *known == key).map(|at| self.script.remove(at).1) {
            Some(verdict) if verdict == given_up() => verdict,
            _ if call.name == "kill" => Verdict::Kill("[remit] killed".into()),
            _ => self.policy.judge(call, request),
        };
        let ticket = self.rulings.len();
        self.rulings.push((key, verdict.clone()));
        match self.delays.iter().cycle().nth(ticket) {
            Some(&delay @ 1..) if call.name != "kill" => {
                self.due.insert(ticket, self.tick + usize::from(delay) - 1);
                self.untaken = Some(ticket);
                Verdict::Deny(PROVISIONAL.into())
            }
            _ => verdict,
        }
    }

    fn unreadable(&mut self, id: Option<&str>, name: Option<&str>, fault: &Fault) -> String {
        self.policy.unreadable(id, name, fault)
    }

    fn now_ms(&mut self) -> u64 {
        0
    }

    fn update_notes(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        self.policy.update_notes(bucket, change);
    }

    fn carrier(&mut self) -> Option<&mut dyn Carrier> {
        Some(self)
    }

    fn waiter(&mut self) -> Option<&mut dyn Waiter> {
        (!self.delays.is_empty()).then_some(self)
    }
}

impl Waiter for SlowJudge {
    fn hold_bytes(&self) -> usize {
        self.hold_bytes
    }

    fn take_ticket(&mut self) -> Option<Ticket> {
        self.untaken.take()
    }

    fn verdict(&mut self, ticket: Ticket) -> Option<Verdict> {
        (self.due[&ticket] <= self.tick).then(|| self.rulings[ticket].1.clone())
    }

    fn give_up(&mut self, ticket: Ticket) -> Verdict {
        self.rulings[ticket].1 = given_up();
        given_up()
    }
}

impl Carrier for SlowJudge {
    fn owner(&self) -> Vec<u8> {
        Vec::new()
    }

    fn essentials(&self, result: &str, limit: usize) -> Option<String> {
        result.get(..result.floor_char_boundary(limit)).map(Into::into)
    }

    fn update_summaries(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        let summaries = self.summaries.entry(bucket).or_default();
        if let Some(changed) = change(summaries) {
            *summaries = changed;
        }
    }
}

const PROVISIONAL: &str = "[remit] provisional";

fn given_up() -> Verdict {
    Verdict::Deny("[remit] too large to hold".into())
}
