//! Log lines, through triage's reader, history and ranking.
#![no_main]

use std::cell::RefCell;

use remit_fuzz::{lines, sow};
use remit_triage::finding::Filing;
use remit_triage::history::{Arrival, History};
use remit_triage::licence::action_text;
use remit_triage::severity::Weights;
use remit_triage::{Record, words};

const NOW: i64 = 1_800_000_000_000;

thread_local! {
    /// One for all inputs, since a new one takes megabytes and has no habits.
    static HISTORY: RefCell<History> = RefCell::default();
}

libfuzzer_sys::fuzz_target!(init: sow(lines(include_str!("../seeds/records.txt"))), |line: &str| {
    let found = remit_triage::lines::records(line);
    for record in found.records.iter().filter_map(|json| Record::parse(json).ok()) {
        let arrival = Arrival { serial: 1, at: NOW, source: found.proxy.as_deref().unwrap_or_default() };
        let signals = HISTORY.with_borrow_mut(|history| {
            drop(history.due(i64::MAX));
            history.observe(&record, arrival)
        });
        let filing = Filing::of(&record, &signals, &Weights::default());
        assert!((0.0..=1.0).contains(&filing.severity));
        assert!(filing.tags(&record, &signals).all(|tag| !tag.contains([' ', '%', '\0'])));
        drop((words::explain(&record, &signals, &Weights::default()), action_text(&record)));
    }
});
