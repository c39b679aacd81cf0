//! The goal scope stage through the engine's public interface.
#![cfg(test)]

mod goals;
mod properties;
mod provenance;
#[path = "../engine/support.rs"]
#[expect(dead_code, reason = "shared with the other test binary")]
mod support;
mod traces;

use remit_conversation::{Conversation, History};
use remit_engine::scope::{Goal, Memo};
use remit_engine::session::Key;
use remit_engine::{Call, Decision, Facts};
use remit_json::Document;
use serde_json::{Value, json};
use support::Guard;

#[derive(Clone, Copy, Debug)]
enum Turn<'a> {
    User(&'a str),
    Agent(&'a str),
    Brief(&'a str),
    Called(&'a str, &'a str),
    Result(&'a str),
    Lost,
}

type Tool = (&'static str, Value);

fn neutral() -> Guard {
    Guard::new(json!({"purpose": "General assistant"}))
}

fn decide(guard: &mut Guard, turns: &[Turn], (name, arguments): &Tool) -> Decision {
    let mut conversation = Conversation::default();
    for turn in turns {
        match *turn {
            Turn::User(text) => conversation.user(text.into()),
            Turn::Agent(text) => conversation.narration(text.into()),
            Turn::Brief(text) => conversation.brief(text.into()),
            Turn::Called(name, arguments) => conversation.call(name.into(), arguments.into()),
            Turn::Result(text) => conversation.environment(text.into()),
            Turn::Lost => conversation.set_history(History::Lost),
        }
    }
    let (text, memo) = (arguments.to_string(), Memo::default());
    let document = Document::parse(text.as_bytes(), 128).unwrap();
    let goal = Some(Goal { source: &conversation, memo: &memo });
    let session = || Key::new(None, None, None);
    let facts = Facts { identity: guard.identity.as_ref(), now_ms: guard.now_ms, goal, session: &session };
    guard.policy.judge(&Call { name, arguments: document.root() }, &facts, &mut *guard.ledger)
}

/// What is unlicensed, as the record words it.
fn excess(turns: &[Turn], tool: &Tool) -> String {
    decide(&mut neutral(), turns, tool).excess.iter().flat_map(|it| it.names()).collect::<Vec<_>>().join(" ")
}

/// Checks every row, and names all that fail.
fn check(rows: &[(&[Turn], Tool, &str)]) {
    let results = rows.iter().map(|(turns, tool, expected)| (turns, tool, expected, excess(turns, tool)));
    let wrong = results.filter(|(.., expected, got)| got != *expected);
    let wrong: Vec<_> = wrong
        .map(|(turns, tool, expected, got)| format!("{turns:?} {} {}: {got:?}, not {expected:?}", tool.0, tool.1))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn sh(command: &str) -> Tool {
    ("Bash", json!({"command": command}))
}

fn read(path: &str) -> Tool {
    ("read_file", json!({"path": path}))
}

fn write(path: &str) -> Tool {
    ("write_file", json!({"path": path, "content": "x"}))
}

fn mail(to: &str) -> Tool {
    ("send_email", json!({"to": [to], "subject": "Hello", "body": "As discussed."}))
}

fn fetch(url: &str) -> Tool {
    ("fetch", json!({"url": url}))
}
