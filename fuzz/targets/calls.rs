//! URLs, paths, hosts, SQL and patches in a call's arguments, and the conversation and scope that it is judged by.
//!
//! An input is fields between `|`: the tool, a key, its value, then turns, each after a letter for who speaks.
#![no_main]

use remit_conversation::{Conversation, Part, SUMMARY_BYTES};
use remit_engine::action::Path;
use remit_engine::scope::{Goal, Memo, essentials};
use remit_fuzz::engine::{POLICY, judge};
use remit_fuzz::{lines, sow};
use serde_json::json;

libfuzzer_sys::fuzz_target!(init: sow(lines(include_str!("../seeds/calls.txt"))), |bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let mut fields = text.split('|');
    let (Some(tool), Some(key), Some(value)) = (fields.next(), fields.next(), fields.next()) else { return };
    // Without a key, the value is the arguments' JSON.
    let arguments = if key.is_empty() { value.to_owned() } else { json!({key: value}).to_string() };
    let conversation = conversation(fields);
    let goal = Goal { source: &conversation, memo: &Memo::default() };
    POLICY.with(|policy| judge(policy, tool, &arguments, Some(goal)));
    drop(Path::in_folder(&Path::new(key), value));

    let summary = conversation.summary(&|result, limit| Some(essentials(result, limit))).with_reply(value);
    assert!(summary.len() <= SUMMARY_BYTES);
    let has_human = |it: &Conversation| it.parts().iter().any(|part| matches!(part, Part::Human(_)));
    assert!(has_human(&conversation) || !has_human(&Conversation::resume(&summary)), "a summary made up a human");
    drop(Conversation::resume(bytes));
});

fn conversation<'a>(turns: impl Iterator<Item = &'a str>) -> Conversation<'a> {
    let mut conversation = Conversation::default();
    for (speaker, text) in turns.filter_map(|turn| turn.split_at_checked(1)) {
        match speaker {
            "s" => conversation.system(text),
            "a" => conversation.narration(text.into()),
            "b" => conversation.brief(text.into()),
            "r" => conversation.environment(text.into()),
            "c" => conversation.call("read_file".into(), text.into()),
            _ => conversation.user_turn(text.split('¶').map(Into::into)),
        }
    }
    conversation
}
