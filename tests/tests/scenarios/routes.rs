//! A model's reply is checked however its path is spelt, and when it is fetched later.

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CHAT, CONVERSE, FORMS, GEMINI, RESPONSES};
use remit_tests::{Host, Reply, Setup, agent, mcp, stories};
use serde_json::json;

use crate::{PROMPT, TEXT, get, is_checked, passes, refused_as_tool_error};

stories! {
    a_path_is_known_under_any_prefix,
    an_unnormalised_path_is_checked_and_forwarded_as_it_came,
    a_stored_reply_is_checked_when_it_is_fetched,
    a_stored_conversations_items_are_checked,
}

fn a_path_is_known_under_any_prefix(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for form in FORMS {
        is_checked(&proxy, form, &form.request(PROMPT).header(":path", &format!("/gateway/team-7{}", form.path)))?;
    }
    for (form, path) in [
        (CHAT[0], "/openai/deployments/gpt/chat/completions?api-version=2024-10-21"),
        (CHAT[0], "/openai/v1/chat/completions"),
        (CHAT[1], "/api/v1/chat/completions"),
        (CHAT[1], "/v1beta/openai/chat/completions"),
        (RESPONSES[0], "/backend-api/codex/responses"),
        (RESPONSES[1], "/openai/responses?api-version=preview"),
        (ANTHROPIC[0], "/v1/messages?beta=true"),
        (ANTHROPIC[0], "/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict"),
        (GEMINI[2], "/v1/projects/p/locations/l/publishers/google/models/m:generateContent"),
        (CONVERSE[1], "/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fm/converse"),
    ] {
        is_checked(&proxy, form, &form.request(PROMPT).header(":path", path))?;
    }
    Ok(())
}

fn an_unnormalised_path_is_checked_and_forwarded_as_it_came(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, path) in [
        (ANTHROPIC[0], "//v1//messages"),
        (ANTHROPIC[0], "/v1/messages/"),
        (ANTHROPIC[0], "/v1/./messages"),
        (ANTHROPIC[1], "/v1/models/../messages"),
        (ANTHROPIC[1], "/v1/models/%2e%2e/messages"),
        (ANTHROPIC[1], "/V1/Messages"),
        (CHAT[0], "/v1/chat/%63ompletions"),
        (CHAT[0], "/v1/chat%2Fcompletions"),
        (CHAT[1], "/v1/chat/completions;v=1"),
        (CHAT[1], "/v1/chat/completions?next=/v1/models"),
        (GEMINI[2], "/v1beta/models/test%3AgenerateContent"),
    ] {
        let seen = is_checked(&proxy, form, &form.request(PROMPT).header(":path", path))?;
        assert_eq!(seen.upstream.headers.text(":path"), Some(path));
    }
    let request = mcp::call(&agent::write()).without_header("accept").header(":path", "//MCP/");
    refused_as_tool_error(&proxy.exchange(&request, &mcp::result())?)?;
    Ok(())
}

fn a_stored_reply_is_checked_when_it_is_fetched(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, request) in [
        (RESPONSES[1], get("/v1/responses/resp_1")),
        (RESPONSES[0], get("/v1/responses/resp_1?stream=true")),
        (RESPONSES[1], get("/openai/responses/resp_1?api-version=preview")),
        (RESPONSES[1], get("/v1/responses/resp_1/cancel").header(":method", "POST")),
        (CHAT[1], get("/v1/chat/completions/chatcmpl-1")),
    ] {
        is_checked(&proxy, form, &request)?;
        assert_eq!(passes(&proxy, &request, &form.reply(TEXT, &[agent::read()]))?.recorded("verb"), ["allow"]);
    }
    Ok(())
}

fn a_stored_conversations_items_are_checked(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let [read, write] = [agent::read(), agent::write()].map(
        |call| json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}),
    );
    let list = Reply::json(200, json!({"object": "list", "data": [read, write], "has_more": false}).to_string());
    let seen = proxy.exchange(&get("/v1/conversations/conv_1/items"), &list)?;
    let items = &seen.client_json()?["data"];
    assert_eq!((&items[0], &items[1]["type"]), (&read, &json!("message")));

    let seen = proxy.exchange(&get("/v1/conversations/conv_1/items/fc_1"), &Reply::json(200, write.to_string()))?;
    assert!(seen.client_json()?["type"] == "message" && !seen.client_has(agent::MARK), "{}", seen.client_text());
    Ok(())
}
