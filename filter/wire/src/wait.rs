//! Calls whose verdict comes later.
//!
//! No dialect knows of waiting. Such a call gets a provisional refusal, the step that met it is undone, and it is taken
//! again once the verdict is in. A [`Tape`] gives that second reading the verdicts of the first, so that no call is
//! judged, recorded or counted twice.

use std::cell::RefCell;

use crate::{Carrier, Fault, Judge, Request, ToolCall, Verdict};

/// Room for a refusal, which some dialects repeat in several events.
const REFUSAL_BYTES: usize = 4 << 10;

/// Stands for one waiting call.
pub type Ticket = usize;

/// The side of a [`Judge`] that can put a verdict off.
pub trait Waiter {
    /// The most that may be written into a paused body.
    fn hold_bytes(&self) -> usize;

    /// The ticket of the call that was judged last, if its refusal is only provisional.
    fn take_ticket(&mut self) -> Option<Ticket>;

    /// `None` while the call still waits.
    fn verdict(&mut self, ticket: Ticket) -> Option<Verdict>;

    /// The verdict now, for a call that cannot be held.
    fn give_up(&mut self, ticket: Ticket) -> Verdict;
}

/// The verdicts given since the point to which reading can go back.
#[derive(Default)]
pub(crate) struct Tape(RefCell<State>);

#[derive(Default)]
struct State {
    /// There is such a point.
    recording: bool,
    entries: Vec<Entry>,
    /// The entries before this one have been given out in the present reading.
    used: usize,
}

struct Entry {
    /// The call in full, since a second reading need not meet the same calls in the same order.
    call: String,
    verdict: Result<Verdict, Ticket>,
}

/// A judge that goes through a tape.
pub(crate) struct Taped<'a> {
    pub judge: &'a mut dyn Judge,
    pub tape: &'a Tape,
}

/// Whether a body of this size, or the refusal in its place, can be written into `room`.
pub fn fits(size: usize, room: usize) -> bool {
    size.saturating_add(REFUSAL_BYTES) <= room
}

/// The size of the placeholder for so many waiting bytes.
pub(crate) fn room(size: usize, limit: usize) -> usize {
    limit.min(2 * size + 4 * REFUSAL_BYTES)
}

impl Tape {
    /// Forgets the verdicts that have been given out. Unless `recording`, no further call can wait.
    pub fn cut(&self, recording: bool) {
        let state = &mut *self.0.borrow_mut();
        state.entries.drain(..std::mem::take(&mut state.used));
        state.recording = recording;
    }

    pub fn rewind(&self) {
        self.0.borrow_mut().used = 0;
    }

    /// Whether the present reading rests on a provisional refusal.
    pub fn is_provisional(&self) -> bool {
        let state = self.0.borrow();
        state.entries.iter().take(state.used).any(|entry| entry.verdict.is_err())
    }

    /// Whether a call has a verdict that `dooms` the waiting ones.
    pub fn has(&self, dooms: impl Fn(&Verdict) -> bool) -> bool {
        self.0.borrow().entries.iter().any(|entry| entry.verdict.as_ref().is_ok_and(&dooms))
    }

    /// Collects the verdicts that are in or, unless `can_hold`, all of them. Returns whether none is missing.
    pub fn settle(&self, judge: &mut dyn Judge, can_hold: bool) -> bool {
        let entries = &mut self.0.borrow_mut().entries;
        for entry in entries.iter_mut() {
            if let (Err(ticket), Some(waiter)) = (&entry.verdict, judge.waiter()) {
                let ticket = *ticket;
                entry.verdict =
                    waiter.verdict(ticket).or_else(|| (!can_hold).then(|| waiter.give_up(ticket))).ok_or(ticket);
            }
        }
        entries.iter().all(|entry| entry.verdict.is_ok())
    }
}

impl Taped<'_> {
    fn once(&mut self, call: impl FnOnce() -> String, judge: impl FnOnce(&mut dyn Judge) -> Verdict) -> Verdict {
        let state = &mut *self.tape.0.borrow_mut();
        let call = (state.recording || !state.entries.is_empty()).then(call);
        let known = state.entries.iter().skip(state.used).position(|entry| Some(&entry.call) == call.as_ref());
        if known.is_none() {
            let mut verdict = Ok(judge(self.judge));
            if let Some(waiter) = self.judge.waiter()
                && let Some(ticket) = waiter.take_ticket()
            {
                verdict = if state.recording { Err(ticket) } else { Ok(waiter.give_up(ticket)) };
            }
            match call.filter(|_| state.recording) {
                Some(call) => state.entries.push(Entry { call, verdict }),
                None => return verdict.unwrap_or(PROVISIONAL),
            }
        }
        let at = known.map_or(state.entries.len() - 1, |offset| state.used + offset);
        state.entries.swap(state.used, at);
        state.used += 1;
        state.entries.get(state.used - 1).and_then(|entry| entry.verdict.clone().ok()).unwrap_or(PROVISIONAL)
    }
}

const PROVISIONAL: Verdict = Verdict::Deny(String::new());

impl Judge for Taped<'_> {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict {
        self.once(|| format!("{:?}{:?}{}", call.id, call.name, call.arguments.raw()), |it| it.judge(call, request))
    }

    fn unreadable(&mut self, id: Option<&str>, name: Option<&str>, fault: &Fault) -> String {
        match self.once(|| format!("{fault}{id:?}{name:?}"), |it| Verdict::Deny(it.unreadable(id, name, fault))) {
            Verdict::Deny(text) | Verdict::Kill(text) => text,
            Verdict::Allow => String::new(),
        }
    }

    fn now_ms(&mut self) -> u64 {
        self.judge.now_ms()
    }

    fn update_notes(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        if !self.tape.is_provisional() {
            self.judge.update_notes(bucket, change);
        }
    }

    fn carrier(&mut self) -> Option<&mut dyn Carrier> {
        self.judge.carrier().filter(|_| !self.tape.is_provisional())
    }

    fn waiter(&mut self) -> Option<&mut dyn Waiter> {
        self.judge.waiter()
    }
}
