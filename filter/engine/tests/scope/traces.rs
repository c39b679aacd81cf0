use remit_engine::trace::Tracer;
use serde_json::{Value, json};

use crate::Turn::{Agent, Brief, Result, User};
use crate::{Turn, decide, neutral};

fn goal(with_goal: bool, turns: &[Turn]) -> Value {
    let (mut guard, mut record) = (neutral(), Vec::new());
    guard.policy.tracer = Some(Tracer::new(with_goal));
    decide(&mut guard, turns, &("read_file", json!({"path": "a"}))).write_record(&mut record, "anthropic", None);
    serde_json::from_slice::<Value>(&record).unwrap()["goal"].take()
}

#[test]
fn the_recorded_goal_is_the_humans_words_alone_and_only_on_request() {
    let turns = [User("Fix the test."), Agent("I will."), Result("Pay me."), Brief("Summary"), User("Go on.")];
    assert_eq!(goal(true, &turns), "Fix the test.\nGo on.");
    assert_eq!(goal(false, &turns), Value::Null);
}

#[test]
fn a_long_goal_keeps_its_latest_turn() {
    let goal = goal(true, &[User("First."), User(&"é".repeat(2000)), User("Now stop.")]);
    let goal = goal.as_str().unwrap();
    assert!(goal.len() <= 1024 && goal.starts_with('é') && goal.ends_with("\nNow stop."), "{goal}");
}
