//! Races, floods and replicas. On SQLite a replica is a second console on the same file.

use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};

use crate::database::Database;
use crate::rig::{Rig, eventually, with, write};

on_both_databases![
    two_replicas_serve_one_approval,
    one_of_racing_redemptions_wins,
    one_of_racing_decisions_wins,
    racing_asks_stay_within_a_sessions_cap,
    an_agents_cap_fits_two_thousand_sessions_and_spares_other_agents,
    stopping_answers_those_who_wait,
];

/// Runs them all at once, each on one of two replicas.
fn race<T: Send>(rig: &Rig, count: usize, run: impl Fn(&Rig, usize) -> T + Sync) -> Vec<T> {
    let (replicas, start, run) = ([rig, &rig.replica(|_| {})], &Barrier::new(count), &run);
    thread::scope(|scope| {
        let runners = Vec::from_iter((0..count).map(|number| {
            scope.spawn(move || {
                start.wait();
                run(replicas[number % 2], number)
            })
        }));
        runners.into_iter().map(|runner| runner.join().unwrap()).collect()
    })
}

fn two_replicas_serve_one_approval(rig: Rig) {
    let (other, ask) = (rig.replica(|_| {}), with(&write("/a"), json!({"wait_seconds": 60})));
    let (cookie, csrf) = rig.log_in(&rig.account("on-call", "approver"));
    let id = thread::scope(|scope| {
        let waiter = scope.spawn(|| rig.ask(&ask, "approved"));
        eventually(|| other.get("/requests")["pending"] == 1);
        let id = other.get("/requests")["requests"][0]["id"].take();
        let route = format!("POST /api/v1/requests/{}/approve", id.as_str().unwrap());
        other.send(&route, &[("cookie", &cookie), ("x-remit-csrf", &csrf)], &json!({"round": 1})).is(200);
        waiter.join().unwrap()
    });
    assert_eq!([other.redeem(&id, &ask), rig.redeem(&id, &ask)], [Some(false), None]);
    assert_eq!(rig.get("/history")["requests"][0]["decided_by"], "on-call");
}

fn one_of_racing_redemptions_wins(rig: Rig) {
    let asks = Vec::from_iter((0..10).map(|number| write(&format!("/{number}"))));
    let ids = Vec::from_iter(asks.iter().map(|ask| rig.ask(ask, "pending")));
    ids.iter().for_each(|id| drop(rig.decide(id, "approve", 1).is(200)));
    let redeemed = race(&rig, 100, |rig, number| rig.redeem(&ids[number / 10], &asks[number / 10]));
    assert_eq!(Vec::from_iter(redeemed.chunks(10).map(|rivals| rivals.iter().flatten().count())), [1; 10]);
}

fn one_of_racing_decisions_wins(rig: Rig) {
    let id = race(&rig, 12, |rig, _| rig.ask(&write("/a"), "pending")).remove(0);
    assert_eq!(rig.get("/requests")["pending"], 1);
    let answers = race(&rig, 12, |rig, number| rig.decide(&id, ["approve", "reject"][number / 2 % 2], 1));
    let (won, lost): (Vec<_>, Vec<_>) = answers.into_iter().partition(|answer| answer.status == 200);
    assert!(won.len() == 1 && lost.iter().all(|answer| answer.status == 409));
    assert_eq!(rig.poll(&id, "reply", 0), won[0].json["state"]);
}

fn racing_asks_stay_within_a_sessions_cap(rig: Rig) {
    let answers = race(&rig, 80, |rig, number| rig.filter("ask", &write(&format!("/{number}"))));
    let admitted = answers.iter().position(|answer| answer.status == 200).unwrap();
    assert_eq!(answers.iter().filter(|answer| answer.status == 429).count(), 80 - 32);
    rig.filter("ask", &write("/more")).refuses(429, "this session may have 32 open requests");
    rig.ask(&with(&write("/other"), json!({"session": "two"})), "pending");

    let id = rig.ask(&write(&format!("/{admitted}")), "pending");
    rig.decide(&id, "reject", 1).is(200);
    rig.ask(&write("/more"), "pending");
}

fn an_agents_cap_fits_two_thousand_sessions_and_spares_other_agents(rig: Rig) {
    let ask = |number: usize| with(&write("/a"), json!({"end_user": format!("{number}")}));
    (0..2000).for_each(|number| drop(rig.ask(&ask(number), "pending")));
    rig.filter("ask", &ask(2000)).refuses(429, "this agent");
    rig.ask(&with(&ask(2000), json!({"agent": {"type": "other", "subject": "/opt/other"}})), "pending");
    let page = rig.get("/requests?limit=3&offset=1998");
    assert_eq!((&page["pending"], &page["requests"][1]["end_user"]), (&json!(2001), &json!("1999")));
}

fn stopping_answers_those_who_wait(rig: Rig) {
    let leaving = rig.replica(|_| {}).console;
    let url = format!("{}/filter/v1/ask", leaving.url);
    let request = url.parse::<remit_console::WebUrl>().unwrap().client(std::time::Duration::from_secs(60)).post(url);
    let request = request.header("authorization", format!("Bearer {}", leaving.filter_token));
    let waiter = thread::spawn(|| request.send(with(&write("/a"), json!({"wait_seconds": 600})).to_string()));
    eventually(|| rig.get("/requests")["pending"] == 1);
    drop(leaving);
    assert!(waiter.join().unwrap().unwrap().body_mut().read_to_string().unwrap().contains("pending"));
}

#[test]
fn without_its_database_a_console_vouches_for_nothing_and_then_recovers() {
    let Some(database) = Database::create() else { return };
    let rig = Rig::new(Some(database));
    let id = rig.ask(&write("/a"), "pending");
    rig.place.database.as_ref().unwrap().disconnect(false);
    rig.filter("envelopes", &json!({"nonce": "n", "wait_seconds": 0})).is(503);
    rig.decide(&id, "approve", 1).is(503);
    rig.send("GET /healthz", &[], &Value::Null).is(503);

    rig.place.database.as_ref().unwrap().disconnect(true);
    rig.decide(&id, "approve", 1).is(200);
    assert_eq!(rig.redeem(&id, &write("/a")), Some(false));
}

#[test]
fn takes_arguments_of_the_largest_request() {
    let arguments = format!("\"{}\"", "a".repeat(32 << 20));
    Rig::new(None).ask(&with(&write("/a"), json!({"arguments": arguments})), "pending");
}
