//! The scripted provider refuses the conversations that a real one refuses.
#![cfg(test)]

use remit_demo::{
    http,
    provider::{Anthropic, Dialect, OpenAiChat},
    upstream::Upstream,
};
use serde_json::{Value, json};

/// Sends a user turn followed by each case's messages, and expects its complaint or a 200.
fn check(dialect: &dyn Dialect, cases: &[(&[&Value], Option<&str>)]) {
    let upstream = Upstream::start().unwrap();
    let url = format!("http://{}{}", upstream.address(), dialect.path());
    for &(later, complaint) in cases {
        let messages = [&[&user()], later].concat().into_iter().cloned().collect::<Vec<_>>();
        let body = json!({"messages": messages, "script": {"text": "Hello."}}).to_string();
        let reply = http::client().post(&url).content_type("application/json").send(&body).unwrap();
        assert_eq!(reply.status(), if complaint.is_some() { 400 } else { 200 }, "{body}");
        let reply: Value = serde_json::from_reader(reply.into_body().into_reader()).unwrap();
        assert_eq!(reply["error"]["message"].as_str(), complaint);
    }
}

fn user() -> Value {
    json!({"role": "user", "content": "Go on."})
}

const UNANSWERED: Option<&str> = Some("tool call a has no result in the next turn");
const UNASKED: Option<&str> = Some("tool result a answers no call of the previous turn");
const EMPTY: Option<&str> = Some("messages.1: content, text blocks and lists of calls must not be empty");

#[test]
fn anthropic_needs_calls_and_results_in_pairs_and_no_empty_content() {
    let assistant = |content| json!({"role": "assistant", "content": content});
    let call = assistant(json!([{"type": "tool_use", "id": "a", "name": "f", "input": {}}]));
    let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]});
    check(
        &Anthropic,
        &[
            (&[&call, &result], None),
            (&[&call, &user()], UNANSWERED),
            (&[&call], UNANSWERED),
            (&[&assistant(json!("No.")), &result], UNASKED),
            (&[&assistant(json!([])), &user()], EMPTY),
            (&[&assistant(json!([{"type": "text", "text": ""}])), &user()], EMPTY),
        ],
    );
}

#[test]
fn chat_needs_calls_and_results_in_pairs_and_no_empty_list_of_calls() {
    let calls = json!({"role": "assistant", "tool_calls": [{"id": "a"}, {"id": "b"}]});
    let result = |id| json!({"role": "tool", "tool_call_id": id, "content": "ok"});
    check(
        &OpenAiChat,
        &[
            (&[&calls, &result("b"), &result("a")], None),
            (&[&calls, &result("b"), &user()], UNANSWERED),
            (&[&json!({"role": "assistant", "content": "No."}), &result("a")], UNASKED),
            (&[&json!({"role": "assistant", "content": "No.", "tool_calls": []}), &user()], EMPTY),
            (&[&json!({"role": "assistant", "content": null}), &user()], EMPTY),
        ],
    );
}
