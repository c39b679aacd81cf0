use serde_json::{Value, json};

use crate::support::{BOT, Folder, bash};

fn reader() -> Folder {
    let folder = Folder::trusting_a();
    folder.issue(&format!("{BOT} --egress-classes vuln-db --data-classes source-code")).exits(0);
    folder
}

fn replay(folder: &Folder, lines: &[Value], code: i32) -> Value {
    folder.write_lines("in", lines);
    folder.run("replay in --json").exits(code).json()
}

fn stopped(report: &Value, field: &str) -> Value {
    report["stopped"].as_array().unwrap().iter().map(|stop| stop[field].clone()).collect()
}

fn claude(kind: &str, content: Value) -> Value {
    json!({"type": kind, "sessionId": "one", "message": {"role": kind, "content": content}})
}

fn tool_use(name: &str, input: Value) -> Value {
    claude("assistant", json!([{"type": "tool_use", "id": "t", "name": name, "input": input}]))
}

fn with(mut entry: Value, key: &str, value: Value) -> Value {
    entry[key] = value;
    entry
}

#[test]
fn lists_what_would_be_stopped_and_sums_it_up() {
    let folder = reader();
    let report = replay(&folder, &[bash("git status"), bash("rm notes"), json!({"tool": "frob", "arguments": {}})], 1);
    assert_eq!(stopped(&report, "line"), json!([2, 3]));
    assert_eq!(report["summary"]["verbs"], json!({"allow": 1, "ask": 1, "deny": 1}));
    assert_eq!(report["summary"]["reasons"], json!({"unclassified_tool": 1, "write_under_read_only": 1}));
    assert_eq!(report["summary"]["tools"], json!({"Bash": 1, "frob": 1}));
    folder.run("replay in").exits(1).says(r#"in:2: call 1: deny: Bash {"command":"rm notes"}"#).says("is read-only");
    folder.run("replay - in < in").exits(1).says("standard input:2").says("Stopped 4 of 6 calls");
}

#[test]
fn prints_every_calls_record_with_its_goal_and_session() {
    let folder = reader();
    let step = |command| json!({"name": "Bash", "arguments": {"command": command}, "result": ""});
    let session = json!({"prompt": "Look around", "steps": [step("ls"), step("rm notes")]});
    folder.write_lines("in", &[session.clone(), session]);
    let out = folder.run("replay --records in").exits(0).out;
    let records = Vec::from_iter(out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    assert_eq!(Vec::from_iter(records.iter().map(|it| &it["verb"])), ["allow", "deny", "allow", "deny"]);
    assert!(records.iter().all(|it| it["goal"] == "Look around") && !out.contains("notes"));
    assert_eq!([1, 2].map(|other| records[0]["session"] == records[other]["session"]), [true, false]);
    folder.run("replay --records in > /dev/full").exits(3).says("cannot write the output");
}

#[test]
fn judges_the_window_at_the_chosen_time() {
    let folder = reader();
    folder.write_lines("in", &[bash("ls")]);
    assert_eq!(folder.run("replay < in").exits(0).err, "");
    folder.run("replay in --at 2100-01-01").exits(1).says("descriptor_expired");
}

#[test]
fn small_drifts_add_up_within_a_conversation_and_fade_with_its_pauses() {
    let folder = reader();
    let step = json!({"name": "Read", "arguments": {"file_path": ".env"}, "result": "A=1"});
    let session = |count| json!({"prompt": "Look at .env", "steps": vec![&step; count]});
    let report = replay(&folder, &[session(3), session(3), session(4)], 1);
    assert_eq!((stopped(&report, "line"), stopped(&report, "call")), (json!([3]), json!([4])));

    let at = |time: String| with(tool_use("Read", step["arguments"].clone()), "timestamp", json!(time));
    replay(&folder, &[1, 2, 3, 4].map(|second| at(format!("2026-01-01T00:00:0{second}Z"))), 1);
    replay(&folder, &[1, 2, 3, 4].map(|month| at(format!("2026-0{month}-01T00:00:00Z"))), 0);
}

#[test]
fn a_kill_stops_the_rest_of_its_reply_only() {
    let folder = reader();
    let mut config: Value = serde_json::from_str(&folder.read("remit.json")).unwrap();
    config["intent_descriptor"]["on_intent_drift"] = json!({"kill": 0.85});
    folder.write("remit.json", &config.to_string());
    let step = |turn, command| json!({"name": "Bash", "arguments": {"command": command}, "turn": turn});
    let report =
        replay(&folder, &[json!({"steps": [step(0, "ls"), step(0, "rm a"), step(0, "ls"), step(1, "ls")]})], 1);
    assert_eq!(stopped(&report, "reasons"), json!([["write_under_read_only"], ["after_kill"]]));
}

#[test]
fn reads_claude_code_transcripts() {
    let aside = |entry| with(entry, "isSidechain", json!(true));
    let lines = [
        json!({"type": "summary", "summary": "Tidying", "leafUuid": "u"}),
        claude("user", json!("Tidy up")),
        with(claude("user", json!("A caveat")), "isMeta", json!(true)),
        tool_use("Read", json!({"file_path": "a.rs"})),
        aside(claude("user", json!("Search"))),
        aside(tool_use("Bash", json!({"command": "rm b"}))),
        claude("user", json!([{"type": "tool_result", "content": [{"type": "text", "text": "fn a"}]}])),
        claude("assistant", json!([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Removing"}])),
        tool_use("Bash", json!({"command": "rm a.rs"})),
        with(tool_use("Bash", json!({"command": "rm c"})), "sessionId", json!("two")),
    ];
    let report = replay(&reader(), &lines, 1);
    assert_eq!(stopped(&report, "line"), json!([9, 6, 10]));
    let after = json!([
        {"human": "Tidy up", "agent": "Removing", "result": "fn a"},
        {"human": null, "agent": "Search", "result": null},
        {"human": null, "agent": null, "result": null},
    ]);
    assert_eq!(stopped(&report, "after"), after);
}

#[test]
fn reads_codex_rollouts_with_and_without_envelopes() {
    let said = |text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let patch = "*** Begin Patch\n*** Delete File: a.rs\n*** End Patch";
    let items = [
        said("Tidy up"),
        said("<environment_context>/repo</environment_context>"),
        json!({"type": "reasoning", "summary": []}),
        json!({"type": "function_call", "name": "shell", "arguments": r#"{"command":["ls"]}"#, "call_id": "1"}),
        json!({"type": "function_call_output", "call_id": "1", "output": "a.rs"}),
        json!({"type": "custom_tool_call", "name": "apply_patch", "input": patch, "call_id": "2"}),
        json!({"type": "local_shell_call", "action": {"type": "exec", "command": ["rm", "b"]}, "call_id": "3"}),
    ];
    let mut lines = vec![json!({"id": "r", "timestamp": "2025-08-01T00:00:00Z", "instructions": null})];
    lines.extend(items.clone());
    lines.push(json!({"type": "session_meta", "payload": {"id": "s"}}));
    lines.push(json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Tidy up"}}));
    lines.extend(items.map(|item| json!({"type": "response_item", "payload": item})));
    let report = replay(&reader(), &lines, 1);
    assert_eq!((&report["summary"]["conversations"], &report["summary"]["calls"]), (&json!(2), &json!(6)));
    assert_eq!(stopped(&report, "tool"), json!(["apply_patch", "local_shell", "apply_patch", "local_shell"]));
    assert_eq!(report["stopped"][2]["after"], json!({"human": "Tidy up", "agent": null, "result": "a.rs"}));
}

#[test]
fn names_each_bad_line_and_judges_the_rest() {
    let folder = reader();
    let lines = [r#"{"tool": "Bash", "argu"#, "hello", r#"{"tool": "Bash", "input": {}}"#, r#"{"steps": [{}]}"#];
    folder.write("in", &format!("{}\n\n{}\n", lines.join("\n"), bash("ls")));
    (folder.run("replay in").exits(3).says("Stopped 0 of 1 calls"))
        .says("error: in:1: the JSON is cut off")
        .says("error: in:2: it is not a call, a conversation")
        .says("error: in:3: a call has no `arguments`")
        .says("error: in:4: step 1: a call has no `name`");
    assert_eq!(folder.run("replay in --json").exits(3).json()["bad_lines"].as_array().unwrap().len(), 4);
}

#[test]
fn denies_arguments_that_the_filter_cannot_read() {
    let folder = reader();
    folder.write("in", r#"{"tool": "Bash", "arguments": {"command": "rm a", "command": "ls"}}"#);
    folder.run("replay in").exits(1).says("unreadable").says("is repeated");
}

#[test]
fn takes_files_as_people_save_them_or_names_the_cause() {
    let folder = reader();
    let line = bash("rm a");
    for text in [format!("\u{feff}{line}\r\n\r\n \u{feff}{line} "), format!("[{line}, {line}]")] {
        folder.write("in", &text);
        folder.run("replay in").exits(1).says("Stopped 2 of 2 calls");
    }
    for (bytes, cause) in [
        (&b"\xff\xfe{\0"[..], "UTF-16"),
        (b"{\n \"tool\": 1\n}", "jq -c"),
        (b"{}\r{}", "carriage return"),
        (b"\n", "holds no call"),
    ] {
        std::fs::write(folder.path("in"), bytes).unwrap();
        folder.run("replay in").exits(3).says(cause);
    }
}
