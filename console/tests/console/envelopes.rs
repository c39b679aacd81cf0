use std::thread;

use remit_console::Secret;
use remit_engine::approval::{Envelope, Listing};
use serde_json::{Value, json};

use crate::rig::{Rig, bot, on_mcp, text, with, write};

on_both_databases![
    remembering_grants_the_footprint,
    an_edited_grant_must_cover_the_call,
    a_new_envelope_approves_the_requests_that_it_covers,
    an_envelope_never_stands_in_for_a_human_who_is_needed,
    an_envelope_for_an_end_user_covers_no_other,
    revoking_ends_unused_approvals,
    an_approval_by_an_envelope_does_not_outlast_it,
    a_watch_hears_each_change_with_a_proof,
    envelopes_of_another_key_count_for_nothing,
];

fn grant(rig: &Rig, changes: Value) -> String {
    let new = with(&json!({"agent": bot(), "grant": {"path:/repo/**": ["write"]}}), changes);
    text(&rig.admin("POST /envelopes", new).is(200)["id"])
}

fn remembering_grants_the_footprint(rig: Rig) {
    let ask = with(&write("/repo/a"), json!({"needs_envelope": true}));
    let id = rig.ask(&ask, "pending");
    rig.decide(&id, "approve", 1).refuses(422, "only approve and remember");
    let decided = rig.admin(&format!("POST /requests/{id}/approve"), json!({"round": 1, "remember": {}})).is(200);
    assert_eq!(rig.redeem(&id, &ask), Some(true));
    let envelope = &rig.get("/envelopes")["envelopes"][0];
    assert_eq!((&envelope["grant"], &envelope["expires"]), (&ask["footprint"], &json!(rig.now() + 3600)));

    rig.ask(&ask, "approved");
    let again = &rig.get("/history")["requests"][0];
    assert_eq!((&again["decided_by"], &again["envelope"]), (&Value::Null, &decided["envelope"]));
    rig.ask(&write("/repo/b"), "pending");
    assert_eq!(rig.audited(), ["admin envelope.granted", "admin request.approved"]);
}

fn an_edited_grant_must_cover_the_call(rig: Rig) {
    let remember = |path, terms: Value| {
        let id = rig.ask(&write(path), "pending");
        rig.admin(&format!("POST /requests/{id}/approve"), json!({"round": 1, "remember": terms}))
    };
    remember("/repo/a", json!({"grant": {"path:/docs/**": ["write"]}})).refuses(422, "do not cover");
    remember("/repo/a", json!({"grant": {"path:/repo/**": ["read"]}})).refuses(422, "do not cover");
    remember("/repo/a", json!({"grant": {"repo": ["write"]}})).refuses(422, "starts with path:");
    remember("/repo/a", json!({"seconds": 91 * 86_400})).refuses(422, "90 days");
    remember("/**", json!({})).refuses(422, "wildcard");
    assert_eq!(rig.get("/envelopes")["envelopes"], json!([]));
    remember("/repo/a", json!({"grant": {"path:/repo/**": ["write"]}, "seconds": 60})).is(200);
    rig.ask(&write("/repo/b"), "approved");
}

fn a_new_envelope_approves_the_requests_that_it_covers(rig: Rig) {
    let covered = [write("/repo/a"), with(&write("/repo/a"), json!({"end_user": "u", "needs_envelope": true}))];
    let stranger = with(&write("/repo/a"), json!({"agent": {"type": "other", "subject": "/opt/bot"}}));
    let ids = covered.each_ref().map(|ask| rig.ask(ask, "pending"));
    let left = [write("/etc/a"), stranger].map(|ask| (rig.ask(&ask, "pending"), ask));
    grant(&rig, json!({}));
    for (id, ask) in ids.iter().zip(&covered) {
        assert_eq!(rig.redeem(id, ask), Some(true));
    }
    for (id, ask) in left {
        assert_eq!(rig.poll(&id, "reply", 0), "pending");
        rig.ask(&ask, "pending");
    }
}

fn an_envelope_never_stands_in_for_a_human_who_is_needed(rig: Rig) {
    let needy = |path| with(&write(path), json!({"needs_human": true}));
    let early = rig.ask(&needy("/repo/a"), "pending");
    grant(&rig, json!({}));
    // A milder ask about the same call must not free the one that waits.
    rig.ask(&write("/repo/a"), "pending");
    assert_eq!(rig.redeem(&early, &needy("/repo/a")), None);

    let id = rig.ask(&write("/repo/b"), "approved");
    rig.ask(&on_mcp(&needy("/repo/b")), "pending");
    assert_eq!(rig.poll(&id, "mcp", 0), "pending");
    rig.decide(&id, "approve", 2).is(200);
    assert_eq!(rig.redeem(&id, &on_mcp(&needy("/repo/b"))), Some(true));
}

fn an_envelope_for_an_end_user_covers_no_other(rig: Rig) {
    let ask = |end_user: Option<&str>| with(&write("/repo/a"), json!({"end_user": end_user}));
    rig.ask(&ask(Some("v")), "pending");
    grant(&rig, json!({"end_user": "u"}));
    for (end_user, state) in [(Some("u"), "approved"), (Some("v"), "pending"), (None, "pending")] {
        rig.ask(&ask(end_user), state);
    }
}

fn revoking_ends_unused_approvals(rig: Rig) {
    let (by_human, ask) = (write("/repo/a"), write("/repo/b"));
    let humans = rig.ask(&by_human, "pending");
    rig.decide(&humans, "approve", 1).is(200);
    let envelope = grant(&rig, json!({}));
    let id = rig.ask(&ask, "approved");
    assert_eq!(rig.redeem(&humans, &by_human), Some(true));

    assert_eq!(rig.admin(&format!("DELETE /envelopes/{envelope}"), Value::Null).is(200)["revoked_by"], "admin");
    assert_eq!(rig.redeem(&id, &ask), None);
    rig.ask(&ask, "pending");
    assert_eq!(rig.redeem(&humans, &on_mcp(&by_human)), Some(false));
}

fn an_approval_by_an_envelope_does_not_outlast_it(rig: Rig) {
    grant(&rig, json!({"seconds": 30}));
    let id = rig.ask(&write("/repo/a"), "approved");
    rig.advance(30);
    assert_eq!(rig.redeem(&id, &write("/repo/a")), None);
    rig.ask(&write("/repo/a"), "pending");
}

/// The ids and the version of the next list, checked as the filter checks it.
fn watch(rig: &Rig, known: Option<&str>, wait_seconds: u64) -> (Option<Vec<String>>, String) {
    let answer = rig.filter("envelopes", &json!({"known": known, "nonce": "n", "wait_seconds": wait_seconds})).is(200);
    let tokens: Option<Vec<String>> = serde_json::from_value(answer["tokens"].clone()).unwrap();
    let version = tokens.as_deref().map_or_else(|| known.unwrap().to_owned(), Listing::version);
    let (listing, cosigner) = (Listing { version: &version, nonce: "n" }, &rig.console.cosigner);
    listing.verify(&text(&answer["proof"]), cosigner, rig.now() + 299).unwrap();
    (tokens.map(|all| all.iter().map(|token| Envelope::verify(token, cosigner).unwrap().id).collect()), version)
}

fn a_watch_hears_each_change_with_a_proof(rig: Rig) {
    let (_, empty) = watch(&rig, None, 60);
    let (first, version) = thread::scope(|scope| {
        let watcher = scope.spawn(|| watch(&rig, Some(&empty), 60));
        assert_eq!(watch(&rig, Some(&empty), 1).0, None);
        let first = grant(&rig, json!({}));
        let (ids, version) = watcher.join().unwrap();
        assert_eq!(ids, Some(vec![first.clone()]));
        (first, version)
    });
    let second = grant(&rig, json!({"seconds": 1}));
    assert_eq!(watch(&rig, Some(&version), 60).0, Some(vec![second.clone(), first.clone()]));
    rig.admin(&format!("DELETE /envelopes/{first}"), Value::Null).is(200);
    rig.advance(86_400);
    assert_eq!(watch(&rig, None, 0).0, Some(vec![second]));
    rig.advance(1);
    assert_eq!(watch(&rig, None, 0).1, empty);
}

fn envelopes_of_another_key_count_for_nothing(rig: Rig) {
    grant(&rig, json!({}));
    let rotated = rig.replica(|options| drop(options.state.given.insert(Secret::CosignerKey, "07".repeat(32))));
    assert_eq!(watch(&rotated, None, 0).0, Some(vec![]));
    rotated.ask(&write("/repo/a"), "pending");
}
