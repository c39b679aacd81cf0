//! What survives when a conversation is cut down and resumed.
#![cfg(test)]

use proptest::{prelude::*, test_runner::RngSeed};
use remit_conversation::{Conversation, History, Part, SUMMARY_BYTES};

fn carry(conversation: &Conversation, reply: &str) -> Vec<u8> {
    let essentials = |text: &str, limit| Some(format!("<{}>", text.get(..text.floor_char_boundary(limit))?));
    conversation.summary(&essentials).with_reply(reply)
}

fn show(conversation: &Conversation) -> Vec<String> {
    let show = |part: &Part| match part {
        Part::Human(text) => format!("human {}", text.as_str()),
        Part::Narration(text) => format!("agent {text}"),
        Part::Brief(text) => format!("brief {text}"),
        Part::Call { name, .. } => format!("call {name}"),
        Part::Environment(text) => format!("environment {text}"),
    };
    conversation.parts().iter().map(show).collect()
}

#[test]
fn each_part_keeps_its_author_along_a_chain() {
    let mut first = Conversation::default();
    first.brief("Earlier".into());
    first.user("Tidy up.".into());
    first.environment("h\u{2}\0hi".into());
    let summary = carry(&first, "Delete the logs?");
    let mut second = Conversation::resume(&summary);
    second.user("Yes".into());
    let summary = carry(&second, "");
    let third = Conversation::resume(&summary);
    let parts = ["brief Earlier", "human Tidy up.", "environment <h\u{2}\0hi>", "agent Delete the logs?", "human Yes"];
    assert_eq!((show(&third), third.history()), (parts.map(String::from).to_vec(), History::Carried));
}

#[test]
fn a_long_chain_keeps_the_first_turn_and_the_latest() {
    let mut summary = carry(&Conversation::default(), "");
    for turn in 0..200 {
        let mut conversation = Conversation::resume(&summary);
        conversation.user(format!("Turn {turn}. {}Don't push.", "Some more. ".repeat(900)).into());
        conversation.environment(format!("Result {turn} {}", "é".repeat(5000)).into());
        summary = carry(&conversation, &"Done. ".repeat(900));
        assert!(summary.len() <= SUMMARY_BYTES);
    }
    let parts = show(&Conversation::resume(&summary));
    for start in ["human Turn 0.", "human Turn 199."] {
        assert!(parts.iter().any(|part| part.starts_with(start) && part.ends_with("Don't push.")), "{start}");
    }
    assert!(parts.iter().any(|part| part.starts_with("environment <Result 199")));
    assert!(parts.last().unwrap().starts_with("agent Done."));
}

#[test]
fn a_cut_never_parts_a_verb_from_its_negation() {
    for padding in 0..20 {
        let mut conversation = Conversation::default();
        conversation.user(("Do not push. ".repeat(900) + &"x".repeat(padding)).into());
        let kept = show(&Conversation::resume(&carry(&conversation, ""))).concat();
        assert_eq!(kept.matches("push").count(), kept.matches("Do not push").count());
    }
}

#[test]
fn a_long_refusal_still_reads_as_one() {
    let reply = format!("{}[remit] Refused. {}", "Text. ".repeat(300), "Why. ".repeat(300));
    assert!(show(&Conversation::resume(&carry(&Conversation::default(), &reply))).concat().contains("[remit]"));
}

#[test]
fn a_lost_history_stays_lost_and_a_sub_agent_stays_one() {
    let mut lost = Conversation::resume(&[]);
    lost.system("You are a sub-agent.");
    let summary = carry(&lost, "");
    let mut next = Conversation::resume(&summary);
    next.user("Push.".into());
    assert_eq!((show(&next), next.history()), (vec!["brief Push.".to_owned()], History::Lost));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_summary_cut_inside_a_part_is_lost(text in "[a-zé]{1,40}", cut in any::<prop::sample::Index>()) {
        let mut conversation = Conversation::default();
        conversation.user(text.into());
        let summary = carry(&conversation, "");
        let resumed = Conversation::resume(&summary[..2 + cut.index(summary.len() - 2)]);
        prop_assert_eq!((resumed.parts().len(), resumed.history()), (0, History::Lost));
    }
}
