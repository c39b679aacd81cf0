//! After a refusal, the provider still accepts the conversation.

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CONVERSE, GEMINI, INVOKE, RESPONSES, SIGNATURE};
use remit_tests::{Body, Host, Proxy, Setup, agent, stories};
use serde_json::{Value, json};

use crate::{PROMPT, TEXT, passes, refused_as_text, turn};

stories! {
    signed_thinking_outlives_a_refusal,
    geminis_signature_moves_to_the_first_call_that_is_left,
    reasoning_is_not_sent_back_without_its_call,
    a_turn_without_a_refusal_is_sent_back_as_it_is,
    a_continued_response_learns_that_its_call_failed,
}

fn setup() -> Setup {
    Setup { workers: 2, ..Setup::new(agent::config()) }
}

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

/// The `input` that the provider gets for a Responses request with these members, from another worker.
fn input_sent(proxy: &Proxy, members: &Value) -> Result<Vec<Value>> {
    let form = RESPONSES[1];
    let seen = proxy.exchange(&form.request_with("", members).on_worker(1), &form.reply(TEXT, &[]))?;
    Ok(serde_json::from_value(seen.upstream_json()?["input"].take())?)
}

fn signed_thinking_outlives_a_refusal(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in [ANTHROPIC, CONVERSE, INVOKE].concat() {
        let seen = turn(&proxy, form.thinking(), &[agent::write()])?;
        refused_as_text(form, &seen, &agent::write())?;
        assert_eq!(form.read(&seen)?.signature.as_deref(), Some(SIGNATURE), "{form}");
    }
    Ok(())
}

fn geminis_signature_moves_to_the_first_call_that_is_left(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in GEMINI.into_iter().flat_map(|form| [form, form.in_fragments_of(8)]) {
        let turn = form.read(&turn(&proxy, form.thinking(), &[agent::write(), agent::read(), agent::look_up()])?)?;
        assert_eq!(turn.calls, [agent::read(), agent::look_up()], "{form}");
        assert_eq!(turn.signature.as_deref(), Some(SIGNATURE), "{form}");
    }
    Ok(())
}

fn reasoning_is_not_sent_back_without_its_call(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in RESPONSES {
        let items = form.read(&turn(&proxy, form.thinking(), &[agent::write(), agent::read()])?)?.items;
        let result = json!({"type": "function_call_output", "call_id": agent::read().id, "output": "[package]"});
        let input =
            input_sent(&proxy, &json!({"input": ([vec![user(PROMPT)], items, vec![result.clone()]].concat())}))?;
        let kinds = Vec::from_iter(input.iter().filter_map(|item| item["type"].as_str()));
        assert_eq!(kinds, ["message", "message", "function_call", "function_call_output"], "{form}");
        // The provider rejects an id that it never issued, and one whose reasoning is missing.
        assert!(input.iter().all(|item| item.get("id").is_none()), "{form}: {input:?}");
        assert_eq!((&input[0], &input[3]["call_id"], &input[4]), (&user(PROMPT), &result["call_id"], &result));
    }
    Ok(())
}

fn a_turn_without_a_refusal_is_sent_back_as_it_is(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for form in RESPONSES {
        let items = form.read(&turn(&proxy, form.thinking(), &[agent::read()])?)?.items;
        passes(&proxy, &form.request_with("", &json!({"input": items})), &form.reply(TEXT, &[]))?;
    }
    Ok(())
}

fn a_continued_response_learns_that_its_call_failed(host: &Host) -> Result<()> {
    let proxy = host.shared(&setup())?;
    for (form, id) in RESPONSES.into_iter().zip(["resp_streamed", "resp_whole"]) {
        let own_id = |body: Body| String::from_utf8_lossy(&body.bytes()).replace("resp_1", id);
        let reply = form.reply(TEXT, &[agent::write()]).map_body(|body| Body::sized(own_id(body)));
        refused_as_text(form, &proxy.exchange(&form.request(PROMPT), &reply)?, &agent::write())?;
        // A client may retry, or branch from one response.
        for _ in 0..2 {
            let input = input_sent(&proxy, &json!({"previous_response_id": id, "input": "Go on."}))?;
            let [failure, words] = input.as_slice() else { panic!("{form}: {input:?}") };
            assert_eq!(
                (&failure["type"], &failure["call_id"]),
                (&json!("function_call_output"), &json!(agent::write().id))
            );
            assert!(failure["output"].as_str().is_some_and(|output| output.starts_with("[remit]")), "{failure}");
            assert_eq!(words, &user("Go on."));
        }
        let other = json!({"previous_response_id": "resp_other", "input": "Go on."});
        passes(&proxy, &form.request_with("", &other), &form.reply(TEXT, &[]))?;
    }
    Ok(())
}
