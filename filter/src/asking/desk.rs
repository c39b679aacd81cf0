//! One config's errands on one worker.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use proxy_wasm::hostcalls;
use remit_config::{Checker, Console, DEFAULT_HOLD_BYTES};
use remit_engine::approval::Cosigner;
use remit_engine::dynamic::Coherence;

use super::callout::{Answer, Line};
use super::envelopes::{Shelf, Subscription};
use super::errand::{Errand, Interest, Next, Slip};
use crate::now_ms;

/// Beyond this many at once, an ask is refused without a callout.
const MAX_ERRANDS: usize = 4096;
/// How soon a failed call to the console is tried again.
const TICK: Duration = Duration::from_secs(1);
const AT_ONCE: Duration = Duration::from_millis(1);

thread_local! {
    /// The errands of a config that has been replaced, for its successor.
    static ORPHANS: RefCell<Vec<(Cosigner, Errand)>> = RefCell::default();
}

pub struct Desk {
    console: Option<Line<Console>>,
    checker: Option<Line<Checker>>,
    envelopes: RefCell<Subscription>,
    work: RefCell<Work>,
}

#[derive(Default)]
struct Work {
    due: Vec<Job>,
    /// By the callout's token.
    sent: HashMap<u32, Job>,
    is_hurried: bool,
}

pub(super) enum Job {
    Ask(Errand),
    Inquire(Rc<Slip<Coherence>>, String),
}

impl Desk {
    /// `None` if no call can wait.
    pub fn new(console: Option<Console>, checker: Option<Checker>) -> Option<Self> {
        let (console, checker) = (console.map(Line::to_console), checker.map(Line::to_checker));
        let (envelopes, work) = Default::default();
        (console.is_some() || checker.is_some()).then_some(Self { console, checker, envelopes, work })
    }

    pub fn console(&self) -> Option<&Console> {
        self.console.as_ref().map(|line| &line.settings)
    }

    pub fn checks_coherence(&self) -> bool {
        self.checker.is_some()
    }

    pub fn hold_bytes(&self) -> usize {
        self.console().map_or(DEFAULT_HOLD_BYTES, |console| console.hold_bytes)
    }

    pub fn shelf(&self, now_ms: u64) -> Rc<Shelf> {
        self.envelopes.borrow_mut().shelf(now_ms)
    }

    /// Has the root context tick at once.
    pub fn hurry(&self) {
        // Setting the period starts it afresh, so doing that for every job could put the tick off for good.
        if !std::mem::replace(&mut self.work.borrow_mut().is_hurried, true) {
            let _ = hostcalls::set_tick_period(AT_ONCE);
        }
    }

    /// Starts the jobs that are due. Returns the streams that have news.
    pub fn tick(&self) -> Vec<u32> {
        let work = &mut *self.work.borrow_mut();
        if std::mem::take(&mut work.is_hurried) {
            let _ = hostcalls::set_tick_period(TICK);
        }
        if let Some(console) = &self.console {
            self.envelopes.borrow_mut().renew(console, now_ms());
            ORPHANS.with_borrow_mut(|orphans| {
                let ours = orphans.extract_if(.., |(cosigner, _)| *cosigner == console.settings.cosigner);
                work.due.extend(ours.map(|(_, errand)| Job::Ask(errand)));
            });
        }
        std::mem::take(&mut work.due).into_iter().filter_map(|job| self.start(job, work)).collect()
    }

    /// Takes a callout's answer. Returns the stream that has news.
    pub fn hear(&self, token: u32, answer: Answer) -> Option<u32> {
        if let Some(console) = self.console.as_ref().filter(|_| self.envelopes.borrow().awaits(token)) {
            self.envelopes.borrow_mut().hear(console, answer, now_ms());
            return None;
        }
        let work = &mut *self.work.borrow_mut();
        let job = work.sent.remove(&token)?;
        self.finish(job, answer, work)
    }

    /// Returns whether there was room for the job.
    pub(super) fn leave(&self, job: Job) -> bool {
        self.hurry();
        let work = &mut *self.work.borrow_mut();
        let has_room = work.due.len() + work.sent.len() < MAX_ERRANDS;
        work.due.extend(has_room.then_some(job));
        has_room
    }

    fn start(&self, mut job: Job, work: &mut Work) -> Option<u32> {
        let token = match &mut job {
            Job::Ask(errand)
                if errand.is_for_retry()
                    && work.sent.values().any(|it| matches!(it, Job::Ask(other) if errand.repeats(other))) =>
            {
                return None;
            }
            Job::Ask(errand) => errand.send(self.console.as_ref()?),
            Job::Inquire(slip, _) if slip.interest.get() != Interest::Held => return None,
            Job::Inquire(_, exhibit) => self.checker.as_ref()?.send(exhibit),
        };
        let Some(token) = token else { return self.finish(job, Err(0), work) };
        work.sent.insert(token, job);
        None
    }

    fn finish(&self, job: Job, answer: Answer, work: &mut Work) -> Option<u32> {
        match job {
            Job::Inquire(slip, _) => {
                let api = self.checker.as_ref()?.settings.api;
                slip.news.set(Some(answer.map_or(Coherence::NoAnswer, |body| api.answer(&body))));
                Some(slip.stream)
            }
            Job::Ask(mut errand) => match errand.hear(self.console()?, answer, now_ms()) {
                Next::Now => self.start(Job::Ask(errand), work),
                Next::Later => {
                    work.due.push(Job::Ask(errand));
                    None
                }
                Next::Never => Some(errand.slip.stream),
            },
        }
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let Some(cosigner) = self.console().map(|console| console.cosigner) else { return };
        let Work { due, sent, .. } = self.work.take();
        let errands = due.into_iter().chain(sent.into_values()).filter_map(|job| match job {
            Job::Ask(errand) if errand.is_for_retry() => Some((cosigner, errand)),
            _ => None,
        });
        ORPHANS.with_borrow_mut(|orphans| orphans.extend(errands.take(MAX_ERRANDS.saturating_sub(orphans.len()))));
    }
}
