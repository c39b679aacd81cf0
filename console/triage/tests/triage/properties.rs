use proptest::prelude::{ProptestConfig, Strategy, prop, prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;
use remit_triage::finding::Filing;
use remit_triage::history::History;
use remit_triage::record::Digest;
use remit_triage::severity::Weights;
use remit_triage::{Record, lines, words};
use serde_json::{Value, json};

use crate::support::{MINUTE, Watch, agent, plain, touch, with};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Default::default() }
}

fn record() -> impl Strategy<Value = Value> {
    let class = prop::sample::select(&["read", "write", "network-egress"][..]);
    let shape = prop::sample::select(&["path relative secret", "path temporary", "host name"][..]);
    (class, shape, 0..40i64, 0..2i64, 0..4i64, 0..12u8).prop_map(|(class, shape, hash, who, call, tool)| {
        let (via, verb) = (if tool % 2 == 0 { "mcp" } else { "gemini" }, if tool == 5 { "ask" } else { "allow" });
        let changes = json!({
            "identity": agent(who), "session": Digest(call), "call": Digest(call), "tool": format!("t{tool}"),
            "via": via, "verb": verb,
        });
        with(touch(class, shape, hash), changes)
    })
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn a_restored_history_goes_on_as_the_original_does(records in prop::collection::vec(record(), 300), cut in 100..250usize) {
        let (mut original, mut restored, mut signals) = (Watch::new(), Watch::new(), 0);
        for (index, record) in records.into_iter().enumerate() {
            if index == cut {
                restored.history = History::load(&restored.history.save().unwrap()).unwrap();
            }
            let [ours, theirs] = [&mut original, &mut restored].map(|watch| {
                watch.now += MINUTE / 4;
                (watch.see(record.clone()), watch.history.due(watch.now))
            });
            signals += usize::from(index > cut) * (ours.0.len() + ours.1.len());
            prop_assert_eq!(ours, theirs);
        }
        prop_assert!(signals > 20);
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_damaged_line_gives_a_sound_record_or_none(changes in record(), at in 0..400usize, noise in "[\\[\\]{}\",:0-9e-]{0,3}") {
        let mut line = json!([with(plain(), changes)]).to_string();
        let at = at % line.len();
        line.replace_range(at..at + 1, &noise);
        for record in lines::records(&line).records.iter().filter_map(|json| Record::parse(json).ok()) {
            prop_assert!((0.0..=1.0).contains(&Filing::of(&record, &[], &Weights::default()).severity));
            prop_assert!(words::explain(&record, &[], &Weights::default()).iter().all(|said| said.text.ends_with('.')));
        }
    }
}

/// The database holds these, and Rust does not promise to hash a value the same way for ever.
#[test]
fn a_findings_id_and_a_records_fingerprint_stay_the_same() {
    let record = with(touch("read", "host name", 1), json!({"id": "a", "reasons": ["forbidden"], "session": null}));
    let record = Record::parse(&with(plain(), record).to_string()).unwrap();
    let digests = [Filing::of(&record, &[], &Weights::default()).finding, record.fingerprint()];
    assert_eq!(digests.map(|digest| digest.to_string()), ["830af773560ff575", "719b50b9a4f0e9f3"]);
}

#[test]
fn a_snapshot_that_is_cut_or_of_another_format_is_refused() {
    let mut snapshot = Watch::settled().history.save().unwrap();
    assert!(History::load(&snapshot[..snapshot.len() / 2]).is_none());
    snapshot[0] += 1;
    assert!(History::load(&snapshot).is_none());
}
