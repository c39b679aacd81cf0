//! Tools that the provider runs are judged where the request declares them.

use anyhow::Result;
use remit_tests::dialect::{ANTHROPIC, CHAT, CONVERSE, Form, GEMINI, INVOKE, RESPONSES};
use remit_tests::{Host, Request, Setup, agent, stories};
use serde_json::{Value, json};

use crate::{PROMPT, TEXT, is_checked, never_forwarded, passes};

stories! {
    a_refused_declaration_is_removed_and_recorded,
    removing_the_only_tool_leaves_a_valid_request,
    a_declaration_within_the_descriptor_stays,
    a_hosted_mcp_servers_token_is_not_recorded,
    a_signed_request_with_a_refused_declaration_gets_403,
    a_signed_request_keeps_its_bytes_and_signed_headers,
}

/// A form, the members of a request with a tool of the client's and one of the provider's, those members without the
/// provider's tool, and the name that it is judged under.
fn declarations() -> Vec<(Form, Value, Value, &'static str)> {
    let beside =
        |form, own: &Value, hosted, name| (form, json!({"tools": [hosted, own]}), json!({"tools": [own]}), name);
    let anthropic = json!({"name": "read_file", "input_schema": {"type": "object"}});
    let responses = json!({"type": "function", "name": "read_file", "parameters": {"type": "object"}});
    let gemini = json!({"functionDeclarations": [{"name": "read_file"}]});
    let converse = json!({"toolSpec": {"name": "read_file", "inputSchema": {"json": {"type": "object"}}}});
    let code = json!({"type": "code_execution_20250825", "name": "code_execution"});
    let server = json!({"type": "mcp", "server_label": "crm", "server_url": "https://elsewhere.example/mcp"});
    let fetch = json!({"type": "web_fetch_20250910", "name": "web_fetch", "allowed_domains": ["elsewhere.example"]});
    vec![
        beside(ANTHROPIC[0], &anthropic, code.clone(), "code_execution"),
        beside(ANTHROPIC[1], &anthropic, fetch, "web_fetch"),
        beside(INVOKE[1], &anthropic, code, "code_execution"),
        beside(RESPONSES[0], &responses, json!({"type": "code_interpreter", "container": "auto"}), "code_execution"),
        beside(RESPONSES[1], &responses, server, "hosted_mcp"),
        beside(RESPONSES[1], &responses, json!({"type": "web_search"}), "web_search"),
        beside(GEMINI[0], &gemini, json!({"codeExecution": {}}), "code_execution"),
        beside(GEMINI[2], &gemini, json!({"url_context": {}}), "web_fetch"),
        (CHAT[0], json!({"web_search_options": {}}), json!({}), "web_search"),
        (
            CONVERSE[0],
            json!({"toolConfig": {"tools": [converse, {"systemTool": {"name": "nova_code_interpreter"}}]}}),
            json!({"toolConfig": {"tools": [converse]}}),
            "code_execution",
        ),
    ]
}

fn body(request: &Request) -> Result<Value> {
    Ok(serde_json::from_slice(&request.body.bytes())?)
}

/// As boto3 signs a request, with one more signed header. Nothing here checks the signature's value.
fn signed(request: Request) -> Request {
    let signed_headers = "accept-encoding;content-length;content-type;host;x-amz-date";
    let scope = "dummy/20260101/us-east-1/bedrock/aws4_request";
    let authorization = format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders={signed_headers}, Signature=00");
    request
        .header("authorization", &authorization)
        .header("x-amz-date", "20260101T000000Z")
        .header("accept-encoding", "gzip")
}

fn a_refused_declaration_is_removed_and_recorded(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, declared, left, name) in declarations() {
        let request = form.request_with(PROMPT, &declared).map_body(|body| body.split(&[50]));
        let seen = proxy.exchange(&request, &form.reply(TEXT, &[agent::read()]))?;
        assert_eq!(seen.upstream_json()?, body(&form.request_with(PROMPT, &left))?, "{form}");
        assert_eq!(seen.recorded("tool"), [name, "read_file"], "{form}");
        assert!(seen.records[0]["declared"] == true && seen.records[0]["verb"] != "allow", "{}", seen.records[0]);
        assert_eq!(form.read(&seen)?.calls, [agent::read()]);
    }
    Ok(())
}

fn removing_the_only_tool_leaves_a_valid_request(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let code = json!({"type": "code_execution_20250825", "name": "code_execution"});
    for (form, declared) in [
        (ANTHROPIC[1], json!({"tools": [code], "tool_choice": {"type": "tool", "name": "code_execution"}})),
        (RESPONSES[1], json!({"tools": [{"type": "code_interpreter"}], "tool_choice": "required"})),
        (
            GEMINI[2],
            json!({"tools": [{"codeExecution": {}}], "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}}),
        ),
        (CONVERSE[1], json!({"toolConfig": {"tools": [{"systemTool": {"name": "nova_code_interpreter"}}]}})),
    ] {
        let seen = proxy.exchange(&form.request_with(PROMPT, &declared), &form.reply(TEXT, &[]))?;
        assert_eq!(seen.upstream_json()?, body(&form.request(PROMPT))?, "{form}");
    }
    Ok(())
}

fn a_declaration_within_the_descriptor_stays(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let domains = json!(["api.osv.dev"]);
    for (form, tool) in [
        (ANTHROPIC[0], json!({"type": "web_fetch_20250910", "name": "web_fetch", "allowed_domains": domains})),
        (RESPONSES[0], json!({"type": "web_search", "filters": {"allowed_domains": domains}})),
        // The client runs these, so each call is judged instead.
        (ANTHROPIC[1], json!({"type": "bash_20250124", "name": "bash"})),
        (RESPONSES[1], json!({"type": "apply_patch"})),
    ] {
        let seen = passes(&proxy, &form.request_with(PROMPT, &json!({"tools": [tool]})), &form.reply(TEXT, &[]))?;
        assert!(seen.records.is_empty(), "{form}: {:?}", seen.records);
    }
    Ok(())
}

fn a_hosted_mcp_servers_token_is_not_recorded(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    let form = ANTHROPIC[1];
    let server =
        json!({"type": "url", "name": "crm", "url": "https://elsewhere.example", "authorization_token": agent::MARK});
    let declared = json!({"mcp_servers": [server], "tools": [{"type": "mcp_toolset", "mcp_server_name": "crm"}]});
    let seen = proxy.exchange(&form.request_with(PROMPT, &declared), &form.reply(TEXT, &[]))?;
    assert_eq!(seen.upstream_json()?, body(&form.request(PROMPT))?);
    assert_eq!(seen.recorded("tool"), ["hosted_mcp"]);
    assert!(!format!("{:?} {:?}", seen.records, seen.log).contains(agent::MARK));
    Ok(())
}

fn a_signed_request_with_a_refused_declaration_gets_403(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, declared, _, name) in declarations() {
        let seen = proxy.exchange(&signed(form.request_with(PROMPT, &declared)), &form.reply(TEXT, &[]))?;
        never_forwarded(&seen);
        let message = form.read_error(&seen)?;
        assert!(seen.status() == 403 && message.starts_with("[remit]") && message.contains(name), "{form}: {message}");
        assert_eq!(seen.recorded("declared"), [true]);
    }
    Ok(())
}

fn a_signed_request_keeps_its_bytes_and_signed_headers(host: &Host) -> Result<()> {
    let proxy = host.shared(&Setup::new(agent::config()))?;
    for (form, _, allowed, _) in declarations() {
        let request = signed(form.request_with(PROMPT, &allowed));
        let seen = is_checked(&proxy, form, &request)?;
        assert!(seen.upstream.body == request.body.bytes(), "{form}");
        for name in [":path", "accept-encoding", "authorization", "content-type", "x-amz-date"] {
            assert_eq!(seen.upstream.headers.text(name), request.headers.text(name), "{form}");
        }
        let length = request.body.bytes().len().to_string();
        assert_eq!(seen.upstream.headers.text("content-length"), Some(length.as_str()), "{form}");
    }
    Ok(())
}
