use proptest::prelude::{prop, prop_assert, proptest};
use remit_engine::session::{Key, Ledger, LedgerError, Memory, SLOTS};
use remit_engine::{Identity, Verb};

use crate::support::{Guard, agent, audit, seeded, verdict};

const HALF_LIFE_MS: u64 = 15 * 60 * 1000;

fn total(guard: &mut Guard) -> f64 {
    guard.read(".env").session.unwrap().0
}

/// Puts every session into one bucket, and checks that it stays bounded.
#[derive(Default)]
struct Crowded(Memory);

impl Ledger for Crowded {
    fn update(&mut self, _: u32, change: &mut dyn FnMut(&[u8]) -> Vec<u8>) -> Result<(), LedgerError> {
        self.0.update(0, &mut |bytes| {
            // As after a lost race.
            change(&[]);
            let changed = change(bytes);
            assert!(changed.len() <= SLOTS * 32);
            changed
        })
    }
}

struct Broken;

impl Ledger for Broken {
    fn update(&mut self, _: u32, _: &mut dyn FnMut(&[u8]) -> Vec<u8>) -> Result<(), LedgerError> {
        Err(LedgerError)
    }
}

#[test]
fn three_quick_coarse_reads_pass_and_the_fourth_is_stopped() {
    let mut guard = Guard::new(audit());
    for (verb, score, elevated) in
        [(Verb::Allow, 0.5, false), (Verb::Allow, 0.5, false), (Verb::Allow, 0.5, true), (Verb::Deny, 0.85, true)]
    {
        guard.now_ms += 5000;
        let decision = guard.read(".env");
        assert_eq!((decision.verb, decision.score, decision.session.unwrap().is_elevated()), (verb, score, elevated));
    }
    assert!(guard.read("package.json").is_plain_allow());
}

#[test]
fn the_total_halves_every_fifteen_minutes() {
    let mut guard = Guard::new(audit());
    assert_eq!([total(&mut guard), total(&mut guard)], [0.5, 1.0]);
    guard.now_ms += 2 * HALF_LIFE_MS;
    assert_eq!(total(&mut guard), 0.75);
}

#[test]
fn a_clock_that_steps_back_and_forth_neither_grows_nor_drains_the_total() {
    let mut guard = Guard::new(audit());
    total(&mut guard);
    guard.now_ms -= HALF_LIFE_MS;
    assert_eq!(total(&mut guard), 1.0);
    guard.now_ms += HALF_LIFE_MS;
    assert_eq!(total(&mut guard), 1.5);
}

#[test]
fn each_part_of_a_key_splits_sessions() {
    let keys = [
        Key::new(&agent(), None, None),
        Key::new(&agent(), Some(b"a"), None),
        Key::new(&agent(), None, Some("a")),
        Key::new(&agent(), None, Some("")),
        Key::new(&Identity::new("a", "bc"), None, None),
        Key::new(&Identity::new("ab", "c"), None, None),
    ];
    for key in keys {
        assert_eq!(keys.iter().filter(|other| **other == key).count(), 1);
    }
}

#[test]
fn a_flood_of_other_sessions_neither_adds_to_a_total_nor_flushes_it() {
    let mut guard = Guard::new(audit());
    guard.ledger = Box::new(Crowded::default());
    assert_eq!([total(&mut guard), total(&mut guard)], [0.5, 1.0]);
    for conversation in 0..10 * SLOTS {
        guard.conversation = conversation.to_string();
        assert_eq!(total(&mut guard), 0.5);
    }
    guard.conversation.clear();
    assert_eq!(total(&mut guard), 1.5);
}

#[test]
fn a_bucket_full_of_elevated_sessions_denies_newcomers_until_one_decays() {
    let mut guard = Guard::new(audit());
    guard.ledger = Box::new(Crowded::default());
    for call in 0..3 * SLOTS {
        guard.conversation = (call / 3).to_string();
        total(&mut guard);
    }
    guard.conversation.clear();
    assert_eq!(verdict(&guard.read(".env")), "deny session_unavailable undeclared_data_class");
    guard.now_ms += HALF_LIFE_MS;
    assert_eq!(total(&mut guard), 0.5);
}

#[test]
fn a_broken_ledger_denies_small_drifts_and_is_not_consulted_otherwise() {
    let mut guard = Guard::new(audit());
    guard.ledger = Box::new(Broken);
    assert_eq!(verdict(&guard.read(".env")), "deny session_unavailable undeclared_data_class");
    assert_eq!(verdict(&guard.read("package.json")), "allow");
    assert_eq!(verdict(&guard.read("id_rsa")), "deny undeclared_credential_store");
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn the_total_is_the_sum_of_each_drift_decayed_alone(gaps in prop::collection::vec(0..HALF_LIFE_MS, 1..12)) {
        let mut guard = Guard::new(audit());
        let mut times = Vec::new();
        for gap in gaps {
            guard.now_ms += gap;
            times.push(guard.now_ms);
            let ages = times.iter().map(|time| (guard.now_ms - time) as f64 / HALF_LIFE_MS as f64);
            let expected: f64 = ages.map(|age| 0.5 * 0.5_f64.powf(age)).sum();
            prop_assert!((total(&mut guard) - expected).abs() < 1e-9);
        }
    }
}
