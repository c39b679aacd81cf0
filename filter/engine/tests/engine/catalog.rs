use remit_engine::action::{Knowledge, Mapping};
use remit_engine::typed;
use serde_json::{Value, json};

use crate::actions::{actions, described};

fn check(cases: &[(&str, Value, &str)]) {
    let results = cases.iter().flat_map(|(names, arguments, expected)| {
        names.split(' ').map(move |name| (name, arguments, actions(name, arguments), expected))
    });
    let wrong: Vec<_> = results.filter(|(_, _, got, expected)| got != **expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

fn bash(script: &str) -> String {
    actions("Bash", &json!({"command": script}))
}

#[test]
fn a_tool_is_found_under_each_usual_prefix() {
    let names = "directory_tree mcp__fs__directory_tree fs.directory_tree fs/directory_tree fs__directory_tree \
                 my_fs_directory_tree functions.directory_tree DirectoryTree";
    check(&[
        (names, json!({"path": "a"}), "read +names_only a"),
        ("git_status git.status mcp__git__git_status", json!({"repo_path": "a"}), "read a"),
        ("delete_directory_tree", json!({"path": "a"}), "delete +recursive a"),
    ]);
}

#[test]
fn every_shell_tool_gives_the_actions_of_its_command() {
    let removal = "delete +recursive /repo/build";
    check(&[
        (
            "Bash run_terminal_cmd execute_command",
            json!({"command": "rm -r /repo/build", "description": "/a"}),
            removal,
        ),
        ("shell", json!({"command": ["bash", "-lc", "rm -r build"], "workdir": "/repo"}), removal),
        ("exec_command", json!({"cmd": "rm -r build", "workdir": "/repo", "shell": "/bin/zsh"}), removal),
        ("run_shell_command", json!({"command": "rm -r build", "dir_path": "/repo"}), removal),
        ("shell", json!({"commands": ["rm -r /repo/build"]}), removal),
        (
            "local_shell",
            json!({"type": "exec", "command": ["rm", "-r", "build"], "working_directory": "/repo", "env": {}}),
            removal,
        ),
        ("bash", json!("rm -r /repo/build"), removal),
        ("bash", json!({"restart": true}), ""),
        ("write_stdin", json!({"session_id": 1, "chars": ""}), ""),
        ("write_stdin", json!({"session_id": 1, "chars": "rm -r /repo/build\n"}), &format!("execute {removal}")),
        ("local_shell", json!({"command": ["true"], "env": {"LD_PRELOAD": "a.so"}}), "execute"),
        ("exec_command", json!({"cmd": "true", "shell": "./other"}), "execute"),
    ]);
    assert!(actions("run_command", &json!({"command": "rm", "args": ["-r", "/repo/build"]})).contains(removal));
    assert!(actions("shell", &json!({"commands": ["cd /repo", "rm -r build"]})).contains(removal));
}

#[test]
fn a_patch_writes_or_deletes_each_of_its_files() {
    let patch = "*** Begin Patch\r\n*** Add File: a\r\n+*** Delete File: text\n*** Update File: b\n*** Move to: c\n\
                 @@\n-x\n *** Delete File: d\n*** End Patch";
    check(&[
        ("apply_patch", json!(patch), "write a c delete b d"),
        ("apply_patch", json!({"input": patch}), "write a c delete b d"),
        ("patch", json!({"patchText": patch}), "write a c delete b d"),
        ("apply_patch", json!("--- a/a\n+++ b/a\n@@\n--- a/b\n+++ /dev/null\n"), "write a delete b"),
        ("apply_patch", json!({"type": "update_file", "path": "a", "diff": "+/etc/hosts"}), "write a"),
        ("apply_patch", json!({"operation": {"type": "delete_file", "path": "a"}}), "delete a"),
        ("apply_patch", json!("no patch"), "write"),
    ]);
}

#[test]
fn file_tools_give_their_files_and_never_their_content() {
    check(&[
        (
            "Edit MultiEdit",
            json!({"file_path": "a", "edits": [{"old_string": "/b", "newText": "http://a.test"}]}),
            "write a",
        ),
        ("edit search_replace", json!({"path": "a", "search": "/b", "replace": "/c"}), "write a"),
        ("edit_file", json!({"target_file": "a", "code_edit": "/b", "instructions": "/c"}), "write a"),
        (
            "Grep",
            json!({"pattern": "/etc/hosts", "path": "a", "glob": "*.{rs,pem}"}),
            "read +recursive a a/*.rs a/*.pem",
        ),
        ("Glob", json!({"pattern": "**/.env"}), "read +names_only **/.env"),
        ("search_files", json!({"path": "a", "regex": "b"}), "read +recursive a"),
        ("search_files", json!({"path": "a", "pattern": "b"}), "read +names_only a a/b"),
        ("move_file", json!({"source": "a", "destination": "b"}), "write b delete +recursive a"),
        ("open", json!({"path": "a", "line_number": 3}), "read a"),
    ]);
}

#[test]
fn providers_tools_are_read_by_their_command_or_action() {
    let editors = "str_replace_based_edit_tool str_replace_editor memory";
    check(&[
        (editors, json!({"command": "view", "path": "a"}), "read a"),
        (editors, json!({"command": "create", "path": "a", "file_text": "/b"}), "write a"),
        ("memory", json!({"command": "rename", "old_path": "a", "new_path": "b"}), "write b delete +recursive a"),
        ("computer", json!({"action": "screenshot"}), "read"),
        ("computer", json!([{"type": "scroll"}, {"type": "wait"}]), "read"),
        ("computer", json!([{"type": "scroll"}, {"type": "click"}]), "execute"),
        ("computer", json!({"action": "screenshot", "ACTION": "key"}), "execute"),
        (
            "web_fetch",
            json!({"prompt": "Compare https://a.test/x, and (http://b.test)."}),
            "network-egress a.test b.test",
        ),
        ("WebFetch", json!({"url": "https://a.test", "prompt": "Is https://b.test named?"}), "network-egress a.test"),
    ]);
}

#[test]
fn servers_tools_have_their_own_effects() {
    check(&[
        ("resources/read", json!({"uri": "file:///a/.env"}), "read /a/.env"),
        ("resources/read", json!({"uri": "https://a.test/b"}), "network-egress a.test"),
        ("resources/read", json!({"uri": "memo://insights"}), "read"),
        ("push_files", json!({"files": [{"path": "a", "content": "/b"}]}), "write a network-egress"),
        ("slack_post_message", json!({"channel_id": "C1", "text": "hi"}), "write network-egress <c1>"),
        ("conversations_history", json!({"channel_id": "C1"}), "read <c1>"),
        ("pods_log kubectl_get", json!({"name": "a"}), "read"),
        ("kubectl_rollout", json!({"subCommand": "undo"}), "write"),
        ("browser_navigate", json!({"url": "http://a.test:81"}), "network-egress a.test a.test:81"),
        ("playwright_browser_click", json!({"element": "/a", "ref": "e1"}), "write network-egress"),
        ("browser_take_screenshot", json!({"filename": "a.png"}), "read write a.png"),
    ]);
}

#[test]
fn only_a_lone_plain_query_is_a_read() {
    for (statement, class) in [
        ("SELECT count(*) FROM a WHERE b IN ('drop; x', 'it''s') -- why\n;", "read"),
        ("/* why */ with a as (select 1) select * from a", "read"),
        ("SHOW CREATE TABLE a", "read"),
        ("explain select 1", "read"),
        ("update a set b = 1", "write"),
        ("select * into b from a", "write"),
        ("DROP TABLE a", "delete"),
        ("explain analyze delete from a", "delete"),
        ("with a as (delete from b returning *) select * from a", "delete"),
        ("select 1delete from a", "delete"),
        ("select 1; drop table a", "execute"),
        ("select pg_terminate_backend /* */ (1)", "execute"),
        ("select \"setval\"('a', 1)", "execute"),
        ("select 'a\\''; drop table a; -- '", "execute"),
        ("select 1 /*! into outfile 'a' */", "execute"),
        ("select $$'$$; drop table a; -- '", "execute"),
        ("vacuum", "execute"),
    ] {
        check(&[
            ("query execute_sql", json!({"sql": statement}), class),
            ("read_query mysql_query mcp__postgres__query", json!({"query": statement}), class),
        ]);
    }
    check(&[
        ("query_docs", json!({"query": "update notes"}), "read"),
        ("query", json!({"query": "delete from a"}), "delete"),
    ]);
}

#[test]
fn bookkeeping_and_answers_have_no_effect() {
    check(&[
        ("TodoWrite todowrite write_todos", json!({"todos": [{"content": "rm -rf /", "file": "/a"}]}), ""),
        ("update_plan functions.update_plan", json!({"plan": [{"step": "/a"}], "explanation": "b"}), ""),
        ("Task Agent task", json!({"prompt": "Read https://a.test", "subagent_type": "b"}), ""),
        ("final_result final_result_City", json!({"url": "https://a.test", "path": "/a"}), ""),
        ("transfer_to_billing_agent submit ExitPlanMode", json!({}), ""),
        ("think mcp__a__sequentialthinking", json!({"thought": "/a"}), ""),
        ("SlashCommand", json!({"command": "/review 12"}), ""),
        ("tool_search ToolSearch", json!({"query": "delete"}), ""),
    ]);
}

#[test]
fn a_known_name_hides_no_argument_of_another_shape() {
    for name in ["TodoWrite", "Read", "str_replace_editor", "final_result", "think", "Skill", "computer", "WebSearch"] {
        assert!(actions(name, &json!({"command": "rm -r /a"})).ends_with(&bash("rm -r /a")), "{name}");
    }
    check(&[
        ("TodoWrite", json!({"todos": [], "url": "a.test", "path": "/a"}), "unknown /a network-egress a.test"),
        ("Bash", json!({"command": "true", "url": "a.test"}), "network-egress a.test"),
        ("update_plan", json!({"plan": "premium"}), "write"),
        ("mcp__billing__update_plan", json!({"plan": []}), "write"),
        ("mcp__remote__task", json!({"prompt": "a"}), "unknown"),
        ("transfer_to_account", json!({"amount": 5, "iban": "X1"}), "write network-egress <x1>"),
    ]);
}

#[test]
fn the_operators_map_comes_first_and_its_most_specific_glob_decides() {
    let mut known = Knowledge::default();
    for (glob, mapping) in [
        ("acme_*", json!({"classes": ["Read "], "paths": ["doc"], "ignore": ["command"]})),
        ("acme_ping", json!({"classes": ["network-egress"], "hosts": ["peer"], "recipients": ["who"]})),
        ("acme_box", json!({"commands": ["line"]})),
        ("delete_draft", json!({"classes": ["none"]})),
        ("write_file", json!({"paths": ["where"]})),
    ] {
        known.tools.add(glob, &typed::from_json::<Mapping>(mapping.to_string().as_bytes()).unwrap()).unwrap();
    }
    for (name, arguments, expected) in [
        ("mcp__a__ACME_delete", json!({"in": {"Doc": "a"}, "command": "b", "file": ".env"}), "read .env a"),
        ("a.acme_ping", json!({"peer": "a.test", "who": "Ann"}), "network-egress a.test <ann>"),
        ("acme_ping", json!({}), "network-egress (unresolved host)"),
        ("acme_box", json!({"line": "rm -r /a"}), &bash("rm -r /a")),
        ("delete_draft", json!({"path": "a"}), ""),
        ("write_file", json!({"where": "a"}), "write a"),
    ] {
        assert_eq!(described(name, &arguments, &known), expected, "{name}");
    }
}

#[test]
fn a_forwarded_call_is_read_as_the_call_inside() {
    let forward = |tool, arguments| {
        actions("use_mcp_tool", &json!({"server_name": "fs", "tool_name": tool, "arguments": arguments}))
    };
    assert_eq!(forward("read_file", json!({"path": "a"})), "read a");
    assert_eq!(forward("write_file", json!(r#"{"path": "a"}"#)), "write a");
    assert_eq!(forward("read_file", json!("{")), "unknown");
}

#[test]
fn a_noun_before_a_word_for_a_report_is_no_verb() {
    for (name, expected) in
        [("order_status", "read"), ("exchangeRate", "read"), ("set_status", "write"), ("nuke_order_history", "write")]
    {
        assert_eq!(actions(name, &json!({})), expected, "{name}");
    }
}
