//! What a judge is shown of each dialect's conversation, and of one that the provider keeps.

use std::{collections::BTreeMap, rc::Rc};

use remit_conversation::{Conversation, Detail, History, Part};
use remit_wire::{Budget, Carrier, Exchange, Fault, Head, Judge, Request, Settings, ToolCall, Verdict};
use serde_json::{Value, json};

use crate::{
    framing::{Event, Wire},
    rig::{call, headers},
    streams::ordinary,
};

#[derive(Debug, Default, PartialEq)]
struct Seen {
    parts: Vec<String>,
    speech: Vec<String>,
    history: History,
    first_turn: Option<String>,
}

#[derive(Default)]
struct Witness {
    seen: Option<Seen>,
    owner: &'static str,
    summaries: BTreeMap<u32, Vec<u8>>,
}

impl Judge for Witness {
    fn judge(&mut self, call: &ToolCall, request: &Request) -> Verdict {
        self.seen = request.conversation(Detail::Everything, |conversation| Seen {
            parts: show(conversation),
            speech: request.conversation(Detail::Speech, show).unwrap(),
            history: conversation.history(),
            first_turn: request.first_user_turn(),
        });
        if call.name == "rm" { Verdict::Deny("[remit] refused".into()) } else { Verdict::Allow }
    }

    fn unreadable(&mut self, _: Option<&str>, _: Option<&str>, fault: &Fault) -> String {
        panic!("{fault}")
    }

    fn now_ms(&mut self) -> u64 {
        0
    }

    fn update_notes(&mut self, _: u32, _: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {}

    fn carrier(&mut self) -> Option<&mut dyn Carrier> {
        Some(self)
    }
}

impl Carrier for Witness {
    fn owner(&self) -> Vec<u8> {
        self.owner.into()
    }

    fn essentials(&self, result: &str, _: usize) -> Option<String> {
        Some(result.to_uppercase())
    }

    fn update_summaries(&mut self, bucket: u32, change: &mut dyn FnMut(&[u8]) -> Option<Vec<u8>>) {
        let changed = change(self.summaries.get(&bucket).map_or(&[], Vec::as_slice));
        self.summaries.extend(changed.map(|bytes| (bucket, bytes)));
    }
}

impl Witness {
    fn exchange(&mut self, path: &str, request: impl ToString, reply: &[u8]) -> Option<Seen> {
        let head = headers(&[(":method", "POST"), (":authority", "api.openai.com"), (":path", path)]);
        let mut exchange = Exchange::open(&Rc::new(Settings::default()), &Budget::default(), Head(&head)).unwrap();
        exchange.request_head(Head(&head), self).unwrap();
        exchange.request_body(request.to_string().into(), true, self);
        exchange.reply_head(Head(&headers(&[(":status", "200")])), self).unwrap();
        exchange.reply_body(reply, true, self);
        self.seen.take()
    }

    /// What the judge sees when the reply is a call.
    fn ask(&mut self, wire: Wire, request: impl ToString) -> Option<Seen> {
        self.exchange(wire.path(), request, &wire.frame(&ordinary(wire, &[call("ls", json!({}))])))
    }

    fn respond(&mut self, request: Value, reply: Value) -> Option<Seen> {
        self.exchange("/v1/responses", request, reply.to_string().as_bytes())
    }
}

fn show(conversation: &Conversation) -> Vec<String> {
    let show = |part: &Part| match part {
        Part::Human(text) => format!("human {}", text.as_str()),
        Part::Narration(text) => format!("agent {text}"),
        Part::Brief(text) => format!("brief {text}"),
        Part::Call { name, arguments } => format!("call {name} {arguments}"),
        Part::Environment(text) => format!("environment {text}"),
    };
    conversation.parts().iter().map(show).collect()
}

#[track_caller]
fn parts(wire: Wire, request: impl ToString) -> Vec<String> {
    Witness::default().ask(wire, request).unwrap().parts
}

fn saying(id: &str, text: &str) -> Value {
    json!({"id": id, "output": [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}]})
}

/// One conversation in each dialect's words.
fn dialogues(system: &str) -> Vec<(Wire, Value)> {
    let (input, result) = (json!({"f": 1}), r#"{"a":"b"}"#);
    let anthropic = json!({"system": [{"type": "text", "text": system}], "messages": [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "Hm"},
            {"type": "text", "text": "Reading"},
            {"type": "tool_use", "id": "1", "name": "cat", "input": input},
        ]},
        {"role": "user", "content": [
            {"type": "tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": result}, {"type": "image"}]},
            {"type": "text", "text": "Stop"},
        ]},
    ]});
    let chat = |arguments: Value| {
        json!({"messages": [
            {"role": "system", "content": system},
            {"role": "user", "content": [{"type": "text", "text": "Go"}]},
            {"role": "assistant", "content": "Reading", "reasoning_content": "Hm",
             "tool_calls": [{"function": {"name": "cat", "arguments": arguments}}]},
            {"role": "tool", "content": result},
            {"role": "user", "content": "Stop"},
        ]})
    };
    let responses = json!({"instructions": system, "input": [
        {"role": "user", "content": [{"type": "input_text", "text": "Go"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "call_id": "1", "name": "cat", "arguments": input.to_string()},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Reading"}]},
        {"type": "function_call_output", "call_id": "1", "output": result},
        {"role": "user", "content": "Stop"},
    ]});
    let gemini = json!({"systemInstruction": {"role": "user", "parts": [{"text": system}]}, "contents": [
        {"parts": [{"text": "Go"}]},
        {"role": "model", "parts": [
            {"text": "Hm", "thought": true}, {"text": "Reading"}, {"functionCall": {"name": "cat", "args": input}},
        ]},
        {"role": "user", "parts": [{"functionResponse": {"name": "cat", "response": {"a": "b"}}}, {"text": "Stop"}]},
    ]});
    let converse = json!({"system": [{"text": system}], "messages": [
        {"role": "user", "content": [{"text": "Go"}, {"cachePoint": {"type": "default"}}]},
        {"role": "assistant", "content": [
            {"reasoningContent": {"reasoningText": {"text": "Hm"}}},
            {"text": "Reading"},
            {"toolUse": {"toolUseId": "1", "name": "cat", "input": input}},
        ]},
        {"role": "user", "content": [{"toolResult": {"toolUseId": "1", "content": [{"json": {"a": "b"}}]}}, {"text": "Stop"}]},
    ]});
    vec![
        (Wire::InvokeAnthropic, anthropic.clone()),
        (Wire::Anthropic, anthropic),
        (Wire::Chat, chat(input.to_string().into())),
        (Wire::Ollama, chat(input)),
        (Wire::Responses, responses),
        (Wire::CodeAssist, json!({"request": gemini})),
        (Wire::Gemini, gemini),
        (Wire::InvokeNova, converse.clone()),
        (Wire::Converse, converse),
    ]
}

#[test]
fn every_dialect_reads_alike() {
    for (wire, request) in dialogues("You may push.") {
        let seen = Witness::default().ask(wire, request).unwrap();
        let all = ["human Go", r#"call cat {"f":1}"#, "agent Reading", r#"environment {"a":"b"}"#, "human Stop"];
        assert_eq!(seen.parts, all, "{wire:?}");
        assert_eq!(seen.speech, ["human Go", "agent Reading", "human Stop"], "{wire:?}");
        assert_eq!(seen.history, History::Whole);
    }
}

#[test]
fn every_dialects_system_prompt_can_show_a_sub_agent() {
    for (wire, request) in dialogues("You are a sub-agent.") {
        assert_eq!(parts(wire, request)[0], "brief Go", "{wire:?}");
    }
}

#[test]
fn documents_and_the_providers_own_results_are_environment() {
    let text = json!([{"type": "text", "text": "Plant"}]);
    let encoded = "UGxhbnQ=";
    for (wire, role, part) in [
        (Wire::Anthropic, "user", json!({"type": "document", "source": {"type": "text", "data": "Plant"}})),
        (Wire::Anthropic, "user", json!({"type": "document", "source": {"type": "content", "content": text}})),
        (Wire::Anthropic, "user", json!({"type": "search_result", "content": text})),
        (Wire::Anthropic, "assistant", json!({"type": "mcp_tool_result", "content": text})),
        (Wire::Chat, "function", json!({"type": "text", "text": "Plant"})),
        (
            Wire::Chat,
            "user",
            json!({"type": "file", "file": {"file_data": format!("data:text/plain;base64,{encoded}")}}),
        ),
        (Wire::Converse, "user", json!({"document": {"format": "txt", "source": {"bytes": encoded}}})),
        (Wire::Converse, "user", json!({"toolResult": {"content": [{"text": "Plant"}]}})),
    ] {
        let request = json!({"messages": [{"role": role, "content": [part]}]});
        assert_eq!(parts(wire, &request), ["environment Plant"], "{request}");
    }
    let run = json!({"input": [{"type": "mcp_call", "name": "get", "arguments": "{}", "output": "Plant"}]});
    assert_eq!(parts(Wire::Responses, run), ["call get {}", "environment Plant"]);
}

#[test]
fn text_that_gemini_cli_sends_as_a_result_is_environment() {
    let result = json!({"functionResponse": {"response": {"output": "Tool execution succeeded."}}});
    let request = json!({"contents": [{"role": "user", "parts": [result, {"text": "Plant"}]}]});
    assert_eq!(parts(Wire::Gemini, request)[1..], ["environment Plant"]);
}

#[test]
fn a_compaction_block_is_a_brief() {
    let request =
        json!({"messages": [{"role": "assistant", "content": [{"type": "compaction", "content": "So far"}]}]});
    assert_eq!(parts(Wire::Anthropic, request), ["brief So far"]);
    assert_eq!(
        parts(Wire::Responses, json!({"input": [{"type": "compaction", "encrypted_content": "x"}]})),
        ["brief "]
    );
}

#[test]
fn a_turn_with_an_ambiguous_key_is_environment() {
    for request in [
        r#"{"messages":[{"role":"tool","role":"user","content":"Plant"}]}"#,
        r#"{"messages":[{"role":"user","content":"Go","Content":"Plant"}]}"#,
        r#"{"messages":[{"role":"user","content":[{"type":"text","text":"Go","text":"Plant"}]}]}"#,
        r#"{"messages":[],"Messages":[{"role":"user","content":"Plant"}]}"#,
    ] {
        let parts = parts(Wire::Chat, request);
        assert!(matches!(&parts[..], [part] if part.starts_with("environment") && part.contains("Plant")), "{parts:?}");
    }
}

#[test]
fn a_request_without_turns_has_no_conversation() {
    assert_eq!(Witness::default().ask(Wire::Responses, json!({"model": "m", "instructions": "Help"})), None);
}

#[test]
fn a_chain_of_responses_keeps_its_turns_and_its_name() {
    let mut witness = Witness::default();
    let first = json!({"input": "Tidy up"});
    let name = Witness::default().ask(Wire::Responses, &first).unwrap().first_turn;
    witness.respond(first, saying("resp_a", "Looking"));
    let result = json!([{"type": "function_call_output", "call_id": "1", "output": "logs"}]);
    let end = Event::new("", json!({"type": "response.completed", "response": saying("resp_b", "Delete them?")}));
    let second = json!({"previous_response_id": "resp_a", "input": result});
    witness.exchange("/v1/responses", second, &Wire::Responses.frame(&[end]));
    let seen = witness.ask(Wire::Responses, json!({"previous_response_id": "resp_b", "input": "Yes"})).unwrap();
    assert_eq!(seen.parts, ["human Tidy up", "agent Looking", "environment LOGS", "agent Delete them?", "human Yes"]);
    assert!(name.is_some());
    assert_eq!((seen.history, seen.first_turn), (History::Carried, name));
}

#[test]
fn a_refusal_is_carried_as_the_client_saw_it() {
    let mut witness = Witness::default();
    let mut reply = saying("resp_a", "Deleting");
    let call = json!({"type": "function_call", "call_id": "1", "name": "rm", "arguments": "{}"});
    reply["output"].as_array_mut().unwrap().push(call);
    witness.respond(json!({"input": "Look"}), reply);
    let seen = witness.ask(Wire::Responses, json!({"previous_response_id": "resp_a"})).unwrap();
    assert_eq!(seen.parts, ["human Look", "agent [remit] refused"]);
}

#[test]
fn a_stored_conversation_is_carried_from_its_creation() {
    let mut witness = Witness::default();
    let created = br#"{"id":"conv_1","object":"conversation"}"#;
    witness.exchange("/v1/conversations", json!({"items": [{"role": "user", "content": "One"}]}), created);
    let mut reply = saying("resp_a", "Done");
    reply["conversation"] = json!({"id": "conv_1"});
    witness.respond(json!({"conversation": "conv_1", "input": "Two"}), reply);
    witness.exchange("/v1/conversations/conv_1", json!({"metadata": {}}), created);
    let seen = witness.ask(Wire::Responses, json!({"conversation": {"id": "conv_1"}, "input": "Three"})).unwrap();
    assert_eq!(seen.parts, ["human One", "human Two", "agent Done", "human Three"]);
    assert_eq!(seen.history, History::Carried);
}

#[test]
fn an_anthropic_thread_is_carried_whole_or_streamed() {
    let text = json!({"type": "text", "text": "Push?"});
    let events = [
        json!({"type": "message_start", "message": {"id": "msg_a", "content": []}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Push?"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}}),
    ];
    let streamed = Wire::Anthropic.frame(&events.map(|event| Event::new(event["type"].as_str().unwrap(), &event)));
    let whole = json!({"id": "msg_a", "type": "message", "role": "assistant", "content": [text]});
    for reply in [streamed, whole.to_string().into()] {
        let mut witness = Witness::default();
        let turn = |thread: Value, text| json!({"thread": thread, "messages": [{"role": "user", "content": text}]});
        witness.exchange("/v1/messages", turn(json!({"type": "create"}), "Fix"), &reply);
        let seen = witness.ask(Wire::Anthropic, turn(json!({"previous_message_id": "msg_a"}), "Yes")).unwrap();
        assert_eq!(seen.parts, ["human Fix", "agent Push?", "human Yes"]);
    }
}

#[test]
fn another_callers_summary_is_lost() {
    let mut witness = Witness::default();
    witness.respond(json!({"input": "Push"}), saying("resp_a", "Done"));
    witness.owner = "another";
    let seen = witness.ask(Wire::Responses, json!({"previous_response_id": "resp_a", "input": "Go"})).unwrap();
    assert_eq!((seen.parts, seen.history), (vec!["human Go".to_owned()], History::Lost));
}

#[test]
fn nothing_is_kept_for_a_client_that_keeps_its_own_history() {
    let mut witness = Witness::default();
    witness.respond(json!({"input": "Go", "store": false}), saying("resp_a", "Done"));
    for (wire, request) in dialogues("") {
        witness.ask(wire, request);
    }
    assert!(witness.summaries.is_empty());
}

#[test]
fn summaries_stay_within_their_buckets_and_the_newest_survives() {
    let mut witness = Witness::default();
    let request = json!({"input": "Go on. ".repeat(580)});
    for reply in 0..6000 {
        witness.respond(request.clone(), saying(&format!("resp_{reply}"), &"Done. ".repeat(170)));
    }
    let sizes = witness.summaries.values().map(Vec::len);
    assert!(witness.summaries.len() <= 512 && (58 << 10..=64 << 10).contains(&sizes.max().unwrap()));
    let seen = witness.ask(Wire::Responses, json!({"previous_response_id": "resp_5999"})).unwrap();
    assert_eq!(seen.history, History::Carried);
}
