//! The cues by which signs are skipped, against testing every sign.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use remit_json::Document;

use super::sign::{Protected, Subject};
use crate::{Call, action, classes::Pattern, floor::Rule};

fn example() -> impl Strategy<Value = &'static str> {
    select(Vec::from_iter(Rule::all().flat_map(|rule| rule.refuses.iter().chain(rule.passes).copied())))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 1000, failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_action_shows_a_sign_without_its_cues(first in example(), second in example(), joint in "[;| ]") {
        let arguments = serde_json::json!({"command": format!("{first} {joint} {second}")}).to_string();
        let arguments = Document::parse(arguments.as_bytes(), 2).unwrap();
        let actions = action::classify(&Call { name: "bash", arguments: arguments.root() }, &Default::default());
        let subjects: Vec<_> = actions.iter().enumerate().map(Subject::new).collect();
        let everything = || vec![Pattern::new("**").unwrap()];
        let protected = Protected { paths: everything(), keys: everything(), ports: vec![80] };
        for sign in Rule::all().flat_map(|rule| rule.signs) {
            for it in subjects.iter().filter(|it| it.cues & sign.cues() == 0) {
                prop_assert!(!sign.shows(it, &subjects, &protected), "{sign:?}");
            }
        }
    }
}
