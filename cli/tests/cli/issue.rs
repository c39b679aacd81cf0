use serde_json::json;

use crate::support::{BOT, Folder};

#[test]
fn signs_every_flag() {
    let folder = Folder::trusting_a();
    let flags = r#"--for-workload spiffe://shop/support --tool-classes 'fs.read, http.get,' --egress-classes vuln-db \
        --data-classes none --tools 'get_*' --dynamic --user-turns Untrusted --start 2100-01-01 --valid-days 2 --json \
        --permit 'refund amount>=0 amount<=9.5 unit=EUR|"a |b" order~eu-* shop.id=7 code="7"' --permit '{"tool":"x"}'"#;
    let issued = folder.issue(flags).exits(0).json();
    assert_eq!(issued["identity_source_added"], json!({"source": "peer"}));
    let limits = json!({
        "amount": {"min": 0.0, "max": 9.5}, "unit": {"one_of": ["EUR", "a |b"]}, "order": {"glob": "eu-*"},
        "shop.id": {"equal": 7}, "code": {"equal": "7"},
    });
    let expected = json!({
        "v": 1, "jti": issued["claims"]["jti"], "nbf": 4_102_444_800_u64, "exp": 4_102_617_600_u64,
        "agent": {"type": "workload", "subject": "spiffe://shop/support"}, "purpose": "Audit",
        "access_mode": "read_only", "tool_classes": ["fs.read", "http.get"], "egress_classes": ["vuln-db"],
        "data_classes": ["none"], "tools": ["get_*"], "dynamic": true, "user_turns": "untrusted",
        "permits": [{"tool": "refund", "arguments": limits}, {"tool": "x"}],
    });
    assert_eq!(folder.run("show --json").exits(0).json()["claims"], expected);
}

#[test]
fn leaves_the_folder_untouched_if_it_would_not_bind() {
    let folder = Folder::trusting_a();
    let state = || folder.shell("ls -A; cat remit.json").out;
    let before = state();
    folder.issue(&format!("{BOT} --egress-classes vulndb")).exits(1).says("undefined class `vulndb`");
    folder.issue(&format!("{BOT} --start 2020-01-01")).exits(1).says("ended at 2020-01-31");
    folder.issue(&format!("{BOT} --config absent.json")).exits(1).says("trusts no key");
    folder.run(&format!("issue --key b.key --purpose x --access-mode read-only {BOT}")).exits(1).says("another key");
    assert_eq!(state(), before);
}

#[test]
fn rejects_flags_that_would_sign_something_else_than_was_meant() {
    let folder = Folder::trusting_a();
    for (flag, fix) in [
        ("--tool-classes ''", "omit the flag"),
        ("--permit 'refund:amount<=100'", "a space before each limit"),
        ("--permit 'refund amount<100'", "NAME<=NUMBER"),
        ("--permit 'refund a=1,b=2'", "separate limits with spaces"),
        ("--permit 'refund a=1 a=2'", "given twice"),
        ("--permit 'refund a=eu-*'", "NAME~GLOB"),
        ("--start 20300131", "UTC date"),
        ("--start 2030-01-31T09:00", "with its offset"),
    ] {
        folder.issue(&format!("{BOT} {flag}")).exits(2).says(fix);
    }
    folder.issue("").exits(2).says("--for-workload");
    folder.issue("--for-agent bot --for-exe absent").exits(2).says("absolute path");
}

#[test]
fn resolves_the_executable() {
    let folder = Folder::trusting_a();
    folder.shell("touch real && ln -s real link").exits(0);
    let issued = folder.issue("--for-agent bot --for-exe link --json").exits(0).json();
    assert_eq!(issued["identity"]["subject"], json!(folder.path("real").canonicalize().unwrap()));
}

#[test]
fn a_second_issue_supersedes_the_first_at_once() {
    let folder = Folder::trusting_a();
    folder.run(&format!("issue --key a.key --purpose x --access-mode read_write {BOT}")).exits(0);
    folder.issue(BOT).exits(0);
    folder.run("check write_file").exits(1).says("write_under_read_only");
    folder.run("verify").exits(0).says("[0] superseded").says("[1] bound");
}

#[test]
fn commands_at_once_lose_no_descriptor() {
    let folder = Folder::trusting_a();
    std::thread::scope(|scope| {
        for n in 0..12 {
            let folder = &folder;
            scope.spawn(move || folder.issue(&format!("--for-workload spiffe://shop/{n}")).exits(0));
        }
    });
    assert_eq!(folder.run("verify --json").exits(0).json()["bound"], 12);
}

#[test]
fn says_when_the_identity_can_never_match() {
    let folder = Folder::trusting_a();
    folder.write("remit.json", &folder.read("remit.json").replacen('{', r#"{"identity":{"source":"workload"},"#, 1));
    let fitting = folder.issue("--for-workload spiffe://cluster.local/ns/a/sa/b --json").exits(0);
    assert_eq!(fitting.json()["warnings"], json!([]));
    folder.issue("--for-workload spiffe://other/ns/a/sa/b").says("can never match");
    folder.issue(BOT).says("can never match");
    folder.run("verify").exits(1).says("[1] identity_mismatch").says("1 of 3");
}
