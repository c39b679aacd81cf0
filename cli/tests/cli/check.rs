use crate::support::{BOT, Folder};

fn audit_bot() -> Folder {
    let folder = Folder::trusting_a();
    folder.issue(&format!("{BOT} --egress-classes vuln-db --permit 'create_issue repo=acme/app'")).exits(0);
    folder
}

#[test]
fn gives_the_verdict_and_its_reason() {
    let folder = audit_bot();
    for (call, code, reason) in [
        (r#"read_file '{"path":"Cargo.lock"}'"#, 0, "read Cargo.lock"),
        (r#"create_issue '{"repo":"acme/app"}'"#, 0, "allow: create_issue"),
        (r#"create_issue '{"repo":"acme/other"}'"#, 1, "outside_permit"),
        (r#"fetch '{"url":"https://example.test/"}'"#, 1, "undeclared_egress_class"),
        ("frobnicate", 1, "ask: frobnicate"),
        ("bash --freeform 'rm notes'", 1, "write_under_read_only"),
        ("read_file --at 2100-01-01", 1, "descriptor_expired"),
        ("read_file --for-workload spiffe://shop/other", 1, "no_descriptor"),
    ] {
        folder.run(&format!("check {call}")).exits(code).says(reason);
    }
}

#[test]
fn refuses_arguments_that_the_filter_cannot_read() {
    let folder = audit_bot();
    for arguments in [r#"{"path":"a","path":"b"}"#, r#"{"path":"a","PATH":"b"}"#, "{", "[]"] {
        let record = folder.run(&format!("check read_file '{arguments}' --json")).exits(1).json();
        assert_eq!(record["stage"], "wire", "{arguments}");
    }
}

#[test]
fn reads_arguments_from_standard_input() {
    let folder = audit_bot();
    folder.write("call", "\u{feff}{\"repo\": \"acme/app\"}\r\n");
    folder.run("check create_issue < call").exits(0);
    folder.run("check create_issue - < call").exits(0);
}

#[test]
fn asks_who_calls_when_there_are_several_agents() {
    let folder = Folder::trusting_a();
    folder.issue("--for-workload spiffe://shop/a").exits(0);
    folder.run("check read_file").exits(0).says("spiffe://shop/a");
    folder.issue("--for-workload spiffe://shop/b").exits(0);
    folder.run("check read_file").exits(2).says("--for-workload");
}

#[test]
fn shows_each_action_with_its_marks_and_the_floor_rule() {
    let folder = audit_bot();
    let run = folder.run(r#"check Bash '{"command": "cp a b && rm -rf ~"}'"#).exits(1);
    run.says("read a (by cp)").says("write b (by cp)").says("delete ~ [recursive] (by rm)").says("by the floor rule");
    let record = folder.run(r#"check Bash '{"command": "sudo rm -r x"}' --json"#).json();
    assert_eq!(record["actions"][0]["marks"][0], "recursive");
    folder.run("check TodoWrite '{}'").exits(0).says("(no effect)");
}
