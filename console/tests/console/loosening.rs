use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use remit_console::thresholds::loosening;
use remit_engine::drift::Thresholds;

/// Each threshold is absent or a number of hundredths.
fn thresholds() -> impl Strategy<Value = [Option<f64>; 3]> {
    let hundredths = prop_oneof![0..=100, 68..=72].prop_map(|it| f64::from(it) / 100.0);
    proptest::array::uniform3(proptest::option::of(hundredths))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_rule_agrees_with_a_sweep_of_all_scores(old in thresholds(), other in thresholds(), kept: [bool; 3]) {
        let new = [0, 1, 2].map(|verb| if kept[verb] { old[verb] } else { other[verb] });
        let [before, after] = [old, new].map(|[ask, deny, kill]| Thresholds { ask, deny, kill });
        let is_removed_or_raised = old.iter().zip(new).any(|(old, new)| old.is_some_and(|old| new.unwrap_or(2.0) > old));
        let mut scores = (0..=1000).map(|it| f64::from(it) / 1000.0);
        let is_weaker = scores.any(|score| after.resolve(score).0 < before.resolve(score).0);
        prop_assert_eq!(loosening(&before, &after).is_some(), is_removed_or_raised || is_weaker);
    }
}
