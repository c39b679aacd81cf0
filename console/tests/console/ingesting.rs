use serde_json::{Value, json};

use crate::records::{agent, hash, read, refused, secret_read};
use crate::rig::{Rig, eventually, with, write};

on_both_databases! {
    a_record_sent_again_is_kept_once,
    a_malformed_record_is_counted_and_the_rest_are_kept,
    old_records_go_with_their_findings_but_marks_stay,
    records_go_by_age_in_a_full_database_too,
    history_survives_a_restart,
    replicas_file_each_record_once,
    senders_that_share_a_commit_get_their_own_counts,
    an_mcp_call_that_no_reply_proposed_is_raised_after_the_grace,
}

fn counts(receipt: &Value) -> Value {
    json!(["kept", "repeated", "expired", "malformed"].map(|name| receipt[name].clone()))
}

fn a_record_sent_again_is_kept_once(rig: Rig) {
    let bare = with(&refused(&rig, 0), json!({"id": null}));
    let records = [refused(&rig, 1), refused(&rig, 2), refused(&rig, 2), bare];
    assert_eq!(counts(&rig.ingest("a", &records)), json!([3, 1, 0, 0]));
    let reversed = |record: &Value| Value::from_iter(record.as_object().unwrap().clone().into_iter().rev());
    let access_log = json!({"proxy": "b", "decisions": Value::from_iter(records.iter().map(reversed)).to_string()});
    assert_eq!(counts(&rig.ingest("c", &[access_log])), json!([0, 4, 0, 0]));
    assert_eq!((&rig.get("/triage")["records"], &rig.findings("")[0]["count"]), (&json!(3), &json!(3)));
}

fn a_malformed_record_is_counted_and_the_rest_are_kept(rig: Rig) {
    let odd = with(&refused(&rig, 2), json!({"tool": "a\0'); DROP TABLE records; --"}));
    let batch = json!([read(&rig, 1), with(&read(&rig, 3), json!({"verb": "maybe"})), odd]);
    let ahead = with(&read(&rig, 4), json!({"time": i64::MAX}));
    let old = with(&read(&rig, 5), json!({"time": i64::MIN}));
    let cut = format!("{:.60}", read(&rig, 6).to_string());
    let receipt =
        rig.ingest_text("a%00b", &format!("\u{feff}{batch}\r\n\r\nstarting\n{cut}\n{ahead}\n{old}\n{}", read(&rig, 7)));
    assert_eq!(counts(&receipt), json!([3, 0, 1, 3]));
    assert_eq!(Vec::from_iter(receipt["faults"].as_array().unwrap().iter().map(|it| &it["line"])), [1, 4, 5]);
    assert!(receipt["faults"][0]["cause"].as_str().unwrap().contains("unknown variant `maybe`"));
    assert_eq!(rig.get("/triage")["malformed"], 3);
    let call = &rig.findings("")[0]["call"];
    assert_eq!((&call["record"], &call["source"]), (&odd, &json!("ab")));
}

fn old_records_go_with_their_findings_but_marks_stay(rig: Rig) {
    let rig = rig.restart(|options| options.triage.as_mut().unwrap().keep_records = 3);
    rig.ingest("a", &[refused(&rig, 1)]);
    rig.mark(&rig.findings("")[0], json!("right"));
    rig.advance(29 * 86_400);
    rig.ingest("a", &[refused(&rig, 2)]);
    assert_eq!(rig.queue("state=all"), ["2", "1"]);
    rig.advance(2 * 86_400);
    eventually(|| rig.queue("state=all") == ["2"]);
    rig.ingest("a", &[3, 4, 5].map(|id| read(&rig, id)));
    rig.advance(60);
    eventually(|| rig.get("/triage")["records"] == 3);
    assert_eq!(rig.queue(""), ["2"], "a flood has pushed out an open finding");
    rig.mark(&rig.findings("")[0], json!("wrong"));
    rig.ingest("a", &[read(&rig, 6)]);
    rig.advance(60);
    eventually(|| rig.queue("state=all").is_empty());
    assert_eq!(rig.get("/triage/examples")["examples"][1]["record"]["id"], "1");
}

fn records_go_by_age_in_a_full_database_too(rig: Rig) {
    let rig = rig.restart(|options| options.triage.as_mut().unwrap().keep_records = 3);
    rig.ingest("a", &[1, 2, 3, 4].map(|id| read(&rig, id)));
    rig.advance(31 * 86_400);
    eventually(|| rig.get("/triage")["records"] == 0);
}

/// The habit comes back from the snapshot, and the crowd from the records after it.
fn history_survives_a_restart(rig: Rig) {
    let rig = rig.restart(|options| options.triage.as_mut().unwrap().keep_days = 1);
    rig.ingest("a", &Vec::from_iter((0..60).map(|id| read(&rig, id))));
    rig.advance(2 * 86_400);
    eventually(|| rig.get("/triage")["records"] == 0);
    rig.ingest("b", &[with(&secret_read(&rig, 100), json!({"identity": agent(2)}))]);
    let rig = rig.restart(|_| ());
    rig.ingest("a", &[secret_read(&rig, 101)]);
    assert_eq!(rig.queue("signal=new_secret"), ["101"]);
    assert_eq!(rig.findings("")[0]["call"]["signals"][0]["text"], "2 agents read this path in ten minutes.");
    assert_eq!(rig.get("/triage/chart")["series"][0]["counts"][23], 2);
}

fn replicas_file_each_record_once(rig: Rig) {
    let other = rig.replica(|_| ());
    std::thread::scope(|scope| {
        for rig in [&rig, &other] {
            scope.spawn(|| (0..8).for_each(|id| drop(rig.ingest("a", &[refused(rig, id), refused(rig, id + 1)]))));
        }
    });
    assert_eq!(other.findings("")[0]["count"], 9);
    assert_eq!(rig.get("/triage/chart")["series"][0]["counts"][23], 9);
}

fn senders_that_share_a_commit_get_their_own_counts(rig: Rig) {
    rig.ingest("a", &[read(&rig, 0)]);
    std::thread::scope(|scope| {
        for sender in 0..16 {
            let rig = &rig;
            scope.spawn(move || {
                let records =
                    Vec::from_iter((0..=sender).map(|id| read(rig, if id == 0 { 0 } else { 100 * sender + id })));
                assert_eq!(counts(&rig.ingest("a", &records)), json!([sender, 1, 0, 0]));
            });
        }
    });
    assert_eq!(rig.get("/triage")["records"], 121);
}

fn an_mcp_call_that_no_reply_proposed_is_raised_after_the_grace(rig: Rig) {
    let call = |id, tool, via, call| with(&read(&rig, id), json!({"tool": tool, "via": via, "call": hash(call)}));
    rig.ingest("a", &[call(1, "list_issues", "mcp", 1), call(2, "drop_tables", "mcp", 2)]);
    rig.advance(100);
    rig.ingest("b", &[call(3, "mcp__gh__list_issues", "anthropic", 1)]);
    assert!(rig.queue("").is_empty());
    rig.advance(20);
    eventually(|| !rig.queue("").is_empty());
    assert_eq!((rig.queue(""), rig.queue("signal=unproposed")), (vec!["2".into()], vec!["2".into()]));
}

#[test]
fn approvals_go_on_when_triage_is_off_or_cannot_start() {
    let off = Rig::new(None).restart(|options| options.triage = None);
    off.admin("GET /findings", Value::Null).refuses(503, "--no-triage");
    std::fs::write(off.options.state.path.join("triage.db"), "not a database, and long enough to be told").unwrap();
    let broken = off.restart(|options| options.triage = Some(Default::default()));
    broken.admin("GET /findings", Value::Null).refuses(503, "could not start");
    let ask = write("a");
    let id = broken.ask(&ask, "pending");
    broken.decide(&id, "approve", 1).is(200);
    assert_eq!(broken.redeem(&id, &ask), Some(false));
}
