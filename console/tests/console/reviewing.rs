use serde_json::{Value, json};

use crate::records::{agent, hash, read, refused, secret_read};
use crate::rig::{Rig, eventually, text, with};

on_both_databases! {
    the_queue_is_ranked_grouped_and_filtered,
    a_fleet_is_one_finding,
    a_timeline_shows_the_session_around_a_finding,
    a_mark_closes_a_finding_until_it_grows_graver,
    a_marked_fleet_opens_again_as_it_grows_in_small_steps,
    a_mark_does_not_close_a_graver_call_that_nobody_saw,
    a_draft_closes_nothing_and_yields_to_a_mark,
    new_weights_rank_the_queue_anew,
    charts_count_by_verb_reason_and_agent,
}

fn killed(rig: &Rig, id: u64) -> Value {
    with(
        &refused(rig, id),
        json!({"verb": "kill", "reasons": ["metadata_egress"], "identity": agent(2), "session": hash(2)}),
    )
}

fn asked(rig: &Rig, id: u64) -> Value {
    with(&read(rig, id), json!({"verb": "ask", "reasons": ["SCOPE_VIOLATION"], "enforced": false}))
}

fn the_queue_is_ranked_grouped_and_filtered(rig: Rig) {
    rig.ingest("a", &[read(&rig, 1), asked(&rig, 2), refused(&rig, 3), refused(&rig, 4)]);
    rig.advance(2 * 3600);
    rig.ingest("a", &[killed(&rig, 5)]);
    assert_eq!(rig.queue(""), ["5", "3", "2"]);
    for (filter, ids) in [
        ("verb=deny", &["3"][..]),
        ("reason=SCOPE_VIOLATION", &["2"]),
        ("signal=drift", &["5", "3"]),
        ("signal=drift&agent=0000000000000001", &["3"]),
        ("hours=1", &["5"]),
        ("limit=1&offset=1", &["3"]),
    ] {
        assert_eq!(rig.queue(filter), ids, "{filter}");
    }
    assert_eq!([2, 3].map(|limit| rig.get(&format!("/findings?limit={limit}"))["more"].take()), [true, false]);
    let findings = rig.findings("");
    assert_eq!(findings[1]["count"], 2);
    let said = "The filter would have stopped it for a human: it goes beyond what the user asked for.";
    assert_eq!(findings[2]["call"]["signals"][0]["text"], said);
    rig.admin("GET /findings?reason=%25", Value::Null).is(400);
    rig.admin("GET /findings/0000000000000000", Value::Null).refuses(404, "no such finding");
}

fn a_fleet_is_one_finding(rig: Rig) {
    for number in 0..14 {
        let changes = json!({"identity": agent(number.min(1) + 1), "session": hash(number)});
        rig.ingest(&format!("pod-{number}"), &[with(&secret_read(&rig, number), changes)]);
    }
    let [finding] = &rig.findings("")[..] else { panic!("{:?}", rig.findings("")) };
    assert_eq!(finding["call"]["signals"][0]["text"], "14 agents read this path in ten minutes.");
    assert_eq!(finding["agents"], json!([hash(1), hash(2)]));
}

fn a_timeline_shows_the_session_around_a_finding(rig: Rig) {
    let at = |record: Value, ms: u64| with(&record, json!({"time": rig.now() * 1000 - ms}));
    let mut records = Vec::from_iter((0..60).map(|id| at(read(&rig, id), id + 10)));
    records.extend([at(refused(&rig, 100), 5), read(&rig, 101), killed(&rig, 102)]);
    rig.ingest("a", &records);
    let timeline = rig.get(&format!("/findings/{}/timeline", text(&rig.findings("verb=deny")[0]["id"])));
    let ids = Vec::from_iter(timeline["calls"].as_array().unwrap().iter().map(|call| text(&call["record"]["id"])));
    assert_eq!(ids, Vec::from_iter((0..50).rev().chain([100, 101]).map(|id| id.to_string())));
    assert_eq!([&timeline["earlier"], &timeline["later"]], [true, false]);
}

fn a_mark_closes_a_finding_until_it_grows_graver(rig: Rig) {
    rig.ingest("a", &[refused(&rig, 1), killed(&rig, 2)]);
    let finding = &rig.findings("verb=deny")[0];
    let route = format!("PUT /findings/{}/mark", text(&finding["id"]));
    rig.admin(&route, json!({"verdict": "wrong", "serial": 2})).refuses(409, "not one of this finding's");
    rig.mark(finding, json!("right"));
    assert_eq!(rig.mark(finding, Value::Null)["mark"], Value::Null);
    assert_eq!((rig.queue("").len(), &rig.get("/triage")["marks"]), (2, &json!(0)));

    assert_eq!(rig.mark(finding, json!("wrong"))["mark"]["by"], "admin");
    rig.ingest("a", &[refused(&rig, 3)]);
    assert_eq!([rig.queue(""), rig.queue("state=wrong")], [["2"], ["1"]]);
    rig.ingest("a", &[with(&refused(&rig, 4), json!({"labels": ["tainted"]}))]);
    assert_eq!((rig.queue("verb=deny"), &rig.findings("verb=deny")[0]["mark"]), (vec!["4".into()], &Value::Null));
    assert_eq!(rig.get("/triage/examples")["examples"][0]["right"], false);
}

fn a_marked_fleet_opens_again_as_it_grows_in_small_steps(rig: Rig) {
    let join = |pods: std::ops::Range<u64>| {
        let line = |pod| json!({"proxy": format!("pod-{pod}"), "decisions": [secret_read(&rig, pod)]});
        rig.ingest("a", &Vec::from_iter(pods.map(line)));
    };
    join(0..2);
    rig.mark(&rig.findings("")[0], json!("wrong"));
    join(2..3);
    assert_eq!(rig.queue("state=wrong"), ["1"]);
    join(3..20);
    assert_eq!(rig.queue(""), ["19"]);
}

fn a_mark_does_not_close_a_graver_call_that_nobody_saw(rig: Rig) {
    rig.ingest("a", &[refused(&rig, 1)]);
    let route = format!("PUT /findings/{}/mark", text(&rig.findings("")[0]["id"]));
    rig.ingest("a", &[with(&refused(&rig, 2), json!({"score": 0.9}))]);
    rig.admin(&route, json!({"verdict": "right", "serial": 1})).is(200);
    rig.ingest("a", &[with(&refused(&rig, 3), json!({"labels": ["tainted"]}))]);
    rig.admin(&route, json!({"verdict": "wrong", "serial": 1})).refuses(409, "a graver call has joined");
    assert_eq!(rig.queue(""), ["3"]);
    assert_eq!(rig.get("/triage/examples")["examples"][0]["right"], true);
}

fn a_draft_closes_nothing_and_yields_to_a_mark(rig: Rig) {
    rig.ingest("a", &[with(&refused(&rig, 1), json!({"arguments": "private"}))]);
    let finding = &rig.findings("")[0];
    let draft = json!({"verdict": "wrong", "narrative": "Routine.\0", "model": "m", "serial": 1});
    rig.admin(&format!("PUT /findings/{}/draft", text(&finding["id"])), draft.clone()).is(200);
    assert_eq!(rig.findings("")[0]["draft"], draft);
    let labels = || {
        let examples = rig.get("/triage/examples")["examples"].take();
        assert!(!examples.to_string().contains("private"));
        Value::from_iter(examples.as_array().unwrap().iter().map(|it| json!([it["right"], it["model_labelled"]])))
    };
    assert_eq!(labels(), json!([[false, true]]));
    rig.mark(finding, json!("right"));
    assert_eq!(labels(), json!([[true, false]]));
}

fn new_weights_rank_the_queue_anew(rig: Rig) {
    rig.ingest("a", &[asked(&rig, 1), refused(&rig, 2)]);
    let put =
        |features: Value| rig.admin("PUT /triage/model", json!({"weights": {"bias": -4.0, "features": features}}));
    put(json!({"asks": 9.0})).refuses(422, "\"asks\" is no feature");
    put(json!({"ask": 9.0})).is(200);
    eventually(|| rig.queue("") == ["1", "2"]);
    rig.admin("PUT /triage/model", json!({})).is(200);
    eventually(|| rig.queue("") == ["2", "1"]);
    assert_eq!(rig.audited(), ["admin triage.trained"; 2]);
}

fn charts_count_by_verb_reason_and_agent(rig: Rig) {
    rig.ingest("a", &[read(&rig, 1), read(&rig, 2), refused(&rig, 3)]);
    rig.advance(3600);
    let others = (2..10).map(|number| with(&read(&rig, 10 + number), json!({"identity": agent(number)})));
    rig.ingest("a", &Vec::from_iter(others.chain([killed(&rig, 4)])));
    let chart = |asked: &str| {
        let series = rig.get(&format!("/triage/chart?{asked}"))["series"].take();
        let end = |it: &Value| json!([it["name"], it["counts"].as_array().unwrap().last_chunk::<2>()]);
        Value::from_iter(series.as_array().unwrap().iter().map(end))
    };
    assert_eq!(chart("by=verb"), json!([["allow", [2, 8]], ["deny", [1, 0]], ["kill", [0, 1]]]));
    assert_eq!(chart("by=reason&span=hour"), json!([["metadata_egress", [0, 1]]]));
    assert_eq!(chart("by=reason&span=month&agent=0000000000000001"), json!([["write_under_read_only", [0, 1]]]));
    assert_eq!(chart("by=agent&verb=kill"), json!([[hash(2), [0, 1]]]));
    let agents = chart("by=agent");
    assert_eq!([&agents[0], &agents[6]], [&json!([hash(1), [3, 0]]), &json!(["other", [0, 3]])]);
}
