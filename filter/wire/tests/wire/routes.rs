//! Which requests are read, refused or left alone.

use remit_wire::{Dialect, Flow, Route, Settings, UncheckedRoute};

use crate::rig::Rig;

const UNREAD: &str = "unread";
const REFUSED: &str = "refused";
const BOTH: (&str, &str) = ("accept", "application/json, text/event-stream");
const SOCKET: (&str, &str) = ("upgrade", "websocket");
const GRPC: (&str, &str) = ("content-type", "application/grpc");

const BY_PATH: &[(&str, &str)] = &[
    ("POST api.anthropic.com/v1/messages?beta=true", "anthropic"),
    ("POST llm.test/v1/projects/p/locations/l/publishers/anthropic/models/m:streamRawPredict", "anthropic"),
    ("POST api.groq.com/openai/v1/chat/completions", "openai-chat"),
    ("POST a.openai.azure.com/openai/deployments/d/chat/completions?api-version=1", "openai-chat"),
    ("GET api.openai.com/v1/chat/completions/chatcmpl-1", "openai-chat"),
    ("POST api.openai.com/v1/responses", "openai-responses"),
    ("POST chatgpt.com/backend-api/codex/responses", "openai-responses"),
    ("GET api.openai.com/v1/responses/resp_1?stream=true", "openai-responses"),
    ("GET api.openai.com/v1/conversations/conv_1/items", "openai-responses"),
    ("POST llm.test/v1beta/models/m:generateContent", "gemini"),
    ("POST cloudcode-pa.googleapis.com/v1internal:streamGenerateContent", "gemini"),
    ("POST bedrock-runtime.us-east-1.amazonaws.com/model/a%3A0/converse", "bedrock-converse"),
    ("POST llm.test/model/m/converse-stream", "bedrock-converse"),
    ("POST llm.test/model/arn%3Aaws%2Fm/invoke", "bedrock-invoke"),
    ("POST llm.test:11434/api/chat", "ollama"),
    ("POST tools.test/mcp", "mcp"),
    ("POST tools.test/messages/?session_id=1", "mcp"),
    ("POST llm.test//v1/./Messages/", "anthropic"),
    ("POST llm.test/v1/%6dessages;a=b", "anthropic"),
    ("POST llm.test/v1/files/../messages", "anthropic"),
    ("POST llm.test/v1\\messages#a", "anthropic"),
    ("GET api.openai.com/v1/models", UNREAD),
    ("POST api.openai.com/v1/embeddings", UNREAD),
    ("POST api.openai.com/v1/files", UNREAD),
    ("POST api.anthropic.com/v1/messages/count_tokens", UNREAD),
    ("POST generativelanguage.googleapis.com/v1beta/models/m:countTokens", UNREAD),
    ("OPTIONS api.openai.com/v1/chat/completions", UNREAD),
    ("POST shop.test/v1/threads/runs", UNREAD),
    ("POST api.openai.com.shop.test/v1/threads/runs", UNREAD),
    ("POST api.openai.com/v1/threads/runs", REFUSED),
    ("POST API.OpenAI.com.:443/v1/threads/runs", REFUSED),
    ("POST api.openai.com/v1/threads/../files", REFUSED),
    ("GET api.anthropic.com/v1/messages/batches/b/results", REFUSED),
    ("POST generativelanguage.googleapis.com/v1beta/interactions", REFUSED),
];

const BY_HEADER: &[(&str, (&str, &str), &str)] = &[
    ("POST tools.test/rpc", ("mcp-protocol-version", "2025-06-18"), "mcp"),
    ("POST tools.test/rpc", BOTH, "mcp"),
    ("GET tools.test/sse", ("accept", "text/event-stream"), "mcp"),
    ("POST api.openai.com/v1/embeddings", BOTH, UNREAD),
    ("GET api.openai.com/v1/realtime", SOCKET, REFUSED),
    ("GET llm.test/v1/responses", SOCKET, REFUSED),
    ("GET shop.test/live", SOCKET, UNREAD),
    ("POST api.x.ai/xai_api.Chat/GetCompletion", GRPC, REFUSED),
    ("POST shop.test/shop.Cart/Add", GRPC, UNREAD),
];

fn fate(settings: &Settings, target: &str, headers: &[(&str, &str)]) -> &'static str {
    match Rig::open(settings.clone(), target, headers) {
        None => UNREAD,
        Some(Ok(rig)) => rig.exchange.via(),
        Some(Err(answer)) => {
            assert_eq!(answer.status, 403, "{target}");
            REFUSED
        }
    }
}

#[test]
fn a_request_is_known_by_its_head() {
    for (target, expected) in BY_PATH {
        assert_eq!(fate(&Settings::default(), target, &[]), *expected, "{target}");
    }
    for (target, header, expected) in BY_HEADER {
        assert_eq!(fate(&Settings::default(), target, &[*header]), *expected, "{target} {header:?}");
    }
}

#[test]
fn operators_add_routes_guard_hosts_and_exempt_paths() {
    let settings = Settings {
        routes: vec![Route { host: Some("llm.test".into()), path_suffix: "/Ask".into(), dialect: Dialect::Gemini }],
        guarded_hosts: vec!["*.corp.test".into()],
        unchecked_routes: vec![UncheckedRoute { host: None, path_prefix: "/v1/threads".into() }],
        ..Settings::default()
    };
    let cases = [
        ("POST llm.test/a/ask", "gemini"),
        ("POST shop.test/a/ask", UNREAD),
        ("POST llm.corp.test/v2/agents", REFUSED),
        ("POST llm.corp.test/v1/threads/runs", UNREAD),
        ("POST llm.corp.test/v1/threadsafe", REFUSED),
        ("POST llm.corp.test/v2/../v1/threads", REFUSED),
    ];
    for (target, expected) in cases {
        assert_eq!(fate(&settings, target, &[]), expected, "{target}");
    }
}

#[test]
fn the_list_of_stored_completions_does_not_pass_unread() {
    assert_ne!(fate(&Settings::default(), "GET api.openai.com/v1/chat/completions?limit=1", &[]), UNREAD);
}

#[test]
fn signs_of_mcp_open_no_unknown_endpoint_on_a_guarded_host() {
    for header in [BOTH, ("mcp-session-id", "1")] {
        let mut rig =
            Rig::open(Settings::default(), "POST api.openai.com/v1/threads/runs", &[header]).unwrap().unwrap();
        let flow = rig.send(r#"{"assistant_id":"a"}"#);
        assert!(matches!(&flow, Flow::Answer(answer) if answer.status == 403), "{header:?}: {flow:?}");
    }
}

#[test]
fn an_ordinary_service_under_a_similar_path_keeps_its_reply() {
    let cases = [
        ("/surveys/7/responses", r#"{"id":17}"#),
        ("/surveys/7/responses", r#"{"type":2,"output":"saved"}"#),
        ("/bot/converse", r#"{"output":"Hello"}"#),
        ("/api/chat", r#"{"message":"Hello"}"#),
        ("/sms/v1/messages", r#"{"id":"m1","content":"Hello"}"#),
    ];
    for (path, reply) in cases {
        let rig = Rig::awaiting(Settings::default(), path, &[("content-type", "application/json")]);
        assert_eq!(rig.play([reply.as_bytes()]).text(), reply, "{path}");
    }
}
