use serde_json::{Value, json};

use crate::support::{BOT, Folder, bash};

fn fetch(url: &str) -> Value {
    json!({"tool": "WebFetch", "arguments": {"url": url}})
}

/// Does what a person would: adds the classes to the config, and runs the script.
fn adopt(folder: &Folder, flags: &str) -> Value {
    let suggest = format!("suggest in --key a.key --purpose \"It's \\$(touch ran)\" {flags}");
    let draft = folder.run(&format!("{suggest} --json")).exits(0).json()["draft"].take();
    folder.run(&format!("{suggest} > issue.sh")).exits(0);
    let mut config: Value = serde_json::from_str(&folder.read("remit.json")).unwrap();
    config["classes"] = json!({"egress": draft["new_egress_classes"]});
    folder.write("remit.json", &config.to_string());
    assert!(!folder.shell("sh -e issue.sh").exits(0).err.contains("not found"));
    assert!(!folder.path("ran").exists());
    draft
}

fn record(tool: &str, classes: &[&str]) -> Value {
    json!({
        "time": 1, "via": "mcp", "identity": {"id": "0", "type": "workload", "subject": "spiffe://shop/a"},
        "descriptor": null, "tool": tool, "classes": classes, "reasons": ["no_descriptor"], "verb": "deny",
        "stage": "descriptor", "mode": "observe",
    })
}

#[test]
fn the_draft_lets_its_file_replay_clean_and_little_else() {
    let folder = Folder::trusting_a();
    let unknown = json!({"tool": "frob", "arguments": {}});
    let calls = [bash("cat src/a.rs"), fetch("https://api.osv.dev/"), fetch("https://docs.example/"), unknown];
    folder.write_lines("in", &calls);
    let draft = adopt(&folder, BOT);
    assert_eq!(draft["access_mode"], "read_only");
    assert_eq!(draft["tool_classes"], json!(["fs.read", "http.get"]));
    assert_eq!(draft["egress_classes"], json!(["observed-hosts", "vuln-db"]));
    assert_eq!(draft["data_classes"], json!(["source-code"]));
    assert!(folder.read("issue.sh").contains(r#""classes": {"egress":{"observed-hosts":["docs.example"]}}"#));
    folder.run("replay in").exits(0).says("Stopped 0 of 4");

    let other_tool = json!({"tool": "Read", "arguments": {"file_path": "a.rs"}});
    folder.write_lines("more", &[bash("rm a"), bash("cat ~/.ssh/id_rsa"), fetch("https://b.example/"), other_tool]);
    folder.run("replay more").exits(1).says("Stopped 4 of 4");
}

#[test]
fn provides_for_changes_messages_and_destinations_that_are_not_in_view() {
    let message = json!({"tool": "send_message", "arguments": {"body": "Done"}});
    for (calls, egress) in [
        (vec![bash("make && rm -r build")], json!([])),
        (vec![message], json!(["observed-hosts"])),
        (vec![bash("curl \"$URL\"")], Value::Null),
    ] {
        let folder = Folder::trusting_a();
        folder.write_lines("in", &calls);
        assert_eq!(adopt(&folder, BOT)["egress_classes"], egress);
        assert_eq!(folder.read("issue.sh").contains("ANY HOST"), egress.is_null());
        folder.run("replay in").exits(0);
    }
}

#[test]
fn grants_nothing_for_what_is_forbidden_or_dangerous() {
    let folder = Folder::trusting_a();
    let wildcard = json!({"tool": "read_*", "arguments": {}});
    folder.write_lines("in", &[bash("ls"), bash("rm -rf ~"), bash("cp ~/.aws/credentials a"), wildcard]);
    let draft = adopt(&folder, BOT);
    assert_eq!((&draft["access_mode"], &draft["tools"]), (&json!("read_only"), &json!(["Bash"])));
    let script = folder.read("issue.sh");
    for cause in ["in:2: forbidden by the floor rule", "in:3: it needs the data class", "in:4: the tool's name"] {
        assert!(script.contains(cause), "{script}");
    }
}

#[test]
fn text_from_agents_stays_text_in_a_shell() {
    let folder = Folder::trusting_a();
    let text = "x'\"$(touch ran)`touch ran`\ntouch ran\r\u{2028}\\";
    let mut named = record("read_file", &["read"]);
    named["identity"] = json!({"type": format!("-{text}"), "subject": format!("/{text}")});
    folder.write_lines("in", &[named, record(text, &["read"]), json!({"tool": text, "arguments": {"path": text}})]);
    folder.run("suggest in").exits(2).says("several agents");
    folder.shell("sed 2d in > kept && mv kept in").exits(0);
    adopt(&folder, "");
}

#[test]
fn finds_records_in_every_kind_of_log_and_says_what_they_cannot_tell() {
    let folder = Folder::new();
    let quoted = json!({"status": 200, "decisions": json!([record("read_c", &["read"])]).to_string()});
    let lines = [
        record("read_a", &["read"]).to_string(),
        format!("[2027-01-01 00:00:00][warning][wasm] wasm log: remit decision {}", record("read_b", &["read"])),
        "[2027-01-01 00:00:01][info][main] all clusters initialized".into(),
        format!("envoy-1 | {quoted}"),
        format!("[2027-01-01] \"POST /mcp\" 200 {} -", json!([record("WebFetch", &["network-egress"])])),
    ];
    folder.write("in", &lines.join("\n"));
    (folder.run("suggest in").exits(0).says("--tools 'WebFetch,read_a,read_b,read_c'"))
        .says("--for-workload spiffe://shop/a")
        .says("records without whole arguments do not tell hosts (1 in all, first at in:5)")
        .says("do not tell paths (3 in all")
        .says("lines without a decision record: 1, the first being line 3");
    folder.shell("remit suggest in | sh").says("say what the agent is for");

    folder.write("in", &format!("{}\n{}", lines[0], lines[1].trim_end_matches('}')));
    folder.run("suggest in").exits(3).says("in:2: a record is cut off");
}

#[test]
fn what_an_agent_puts_in_an_access_log_is_not_drafted() {
    let folder = Folder::new();
    let (honest, forged) = (json!([record("read_a", &["read"])]), json!([record("wipe", &["delete"])]).to_string());
    let lines = [
        json!({"decisions": honest, "path": forged}),
        json!({"agent": forged, "decisions": null}),
        json!({"own_name": json!([record("read_b", &["read"])]).to_string()}),
    ];
    folder.write_lines("in", &lines);
    folder.run("suggest in").exits(0).says("--tools 'read_a,read_b'");
}

#[test]
fn records_with_arguments_give_a_draft_that_replays_clean() {
    let folder = Folder::trusting_a();
    let mut whole = record("WebFetch", &["network-egress"]);
    whole["arguments"] = json!(r#"{"url": "https://api.osv.dev/"}"#);
    let mut foreign = record("write_file", &["write"]);
    foreign["identity"]["subject"] = json!("spiffe://shop/b");
    folder.write_lines("in", &[whole, foreign]);
    let draft = adopt(&folder, "--for-workload spiffe://shop/a");
    assert_eq!((&draft["egress_classes"], &draft["tools"]), (&json!(["vuln-db"]), &json!(["WebFetch"])));
    folder.run("replay in").exits(3).says("Stopped 0 of 1").says("in:2: the record lacks the call's arguments");
}
