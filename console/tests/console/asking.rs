use std::thread;

use serde_json::{Value, json};

use crate::rig::{Rig, eventually, on_mcp, with, write};

on_both_databases![
    an_approval_passes_once_on_each_channel,
    an_approval_passes_no_other_call_agent_or_end_user,
    an_approval_follows_its_call_to_the_mcp_server,
    an_approval_lasts_ten_minutes,
    a_rejection_stands_for_a_minute,
    a_request_lapses_fifteen_minutes_after_its_last_ask,
    a_decision_names_its_round,
    a_graver_ask_starts_a_new_round,
    a_waiter_hears_the_decision,
    large_arguments_are_clipped_in_lists_and_pruned_in_time,
    any_text_is_kept_as_it_came,
    refuses_what_it_cannot_read,
];

fn an_approval_passes_once_on_each_channel(rig: Rig) {
    let ask = write("/a");
    let id = rig.ask(&ask, "pending");
    assert_eq!(rig.ask(&with(&ask, json!({"arguments": r#" { "path" : "\/a" } "#})), "pending"), id);
    assert_eq!(rig.get("/requests")["pending"], 1);
    assert_eq!(rig.redeem(&id, &ask), None);

    rig.decide(&id, "approve", 1).is(200);
    assert_eq!(rig.ask(&ask, "approved"), id);
    assert_eq!([rig.redeem(&id, &ask), rig.redeem(&id, &ask)], [Some(false), None]);
    assert_eq!([rig.poll(&id, "reply", 0), rig.poll(&id, "mcp", 0)], ["closed", "approved"]);

    // The model repeats the call before the first one has reached the server.
    rig.ask(&ask, "pending");
    rig.ask(&on_mcp(&ask), "approved");
    assert_eq!([rig.redeem(&id, &on_mcp(&ask)), rig.redeem(&id, &on_mcp(&ask))], [Some(false), None]);
    let decided = &rig.get("/history")["requests"][0];
    assert_eq!((&decided["decided_by"], &decided["redeemed"]), (&json!("admin"), &json!(["reply", "mcp"])));
}

fn an_approval_passes_no_other_call_agent_or_end_user(rig: Rig) {
    let ask = write("/a");
    let id = rig.ask(&ask, "pending");
    rig.decide(&id, "approve", 1).is(200);
    let other_agent = json!({"agent": {"type": "bot", "subject": "/opt/other"}});
    for other in [write("/b"), with(&ask, other_agent), with(&ask, json!({"end_user": "u"}))] {
        for other in [on_mcp(&other), other] {
            let other_id = rig.ask(&other, "pending");
            assert_eq!(rig.redeem(&other_id, &other), None);
        }
    }
    assert_eq!([rig.redeem(&id, &write("/b")), rig.redeem(&id, &on_mcp(&write("/b")))], [None, None]);
    assert_eq!(rig.redeem(&id, &ask), Some(false));
}

fn an_approval_follows_its_call_to_the_mcp_server(rig: Rig) {
    let bare = write("/a");
    let id = rig.ask(&with(&bare, json!({"tool": "mcp__files__write_file"})), "pending");
    rig.decide(&id, "approve", 1).is(200);
    assert_eq!(rig.redeem(&id, &bare), None);
    assert_ne!(rig.ask(&bare, "pending"), id);
    assert_eq!(rig.ask(&on_mcp(&bare), "approved"), id);
    assert_eq!(rig.redeem(&id, &on_mcp(&bare)), Some(false));
    assert_ne!(rig.ask(&on_mcp(&bare), "pending"), id);
}

fn an_approval_lasts_ten_minutes(rig: Rig) {
    let ask = write("/a");
    let id = rig.ask(&ask, "pending");
    rig.advance(300);
    rig.decide(&id, "approve", 1).is(200);
    rig.advance(599);
    assert_eq!(rig.redeem(&id, &ask), Some(false));
    rig.advance(1);
    assert_eq!(rig.redeem(&id, &on_mcp(&ask)), None);
    rig.ask(&on_mcp(&ask), "pending");
}

fn a_rejection_stands_for_a_minute(rig: Rig) {
    let ask = write("/a");
    let id = rig.ask(&ask, "pending");
    rig.decide(&id, "reject", 1).is(200);
    rig.decide(&id, "approve", 1).refuses(409, "admin has already rejected");
    rig.advance(59);
    rig.ask(&on_mcp(&ask), "rejected");
    assert_eq!(rig.redeem(&id, &ask), None);
    rig.advance(1);
    rig.ask(&ask, "pending");
}

fn a_request_lapses_fifteen_minutes_after_its_last_ask(rig: Rig) {
    let id = rig.ask(&write("/a"), "pending");
    rig.advance(600);
    rig.ask(&write("/a"), "pending");
    rig.advance(899);
    thread::scope(|scope| {
        let waiter = scope.spawn(|| rig.poll(&id, "reply", 60));
        assert_eq!(rig.poll(&id, "reply", 1), "pending");
        rig.advance(1);
        assert_eq!(waiter.join().unwrap(), "closed");
    });
    rig.decide(&id, "approve", 1).refuses(409, "lapsed");
    assert_eq!(rig.get("/history")["requests"][0]["state"], "lapsed");
}

fn a_decision_names_its_round(rig: Rig) {
    let ask = write("/a");
    let id = rig.ask(&ask, "pending");
    rig.decide(&id, "approve", 1).is(200);
    rig.redeem(&id, &ask).unwrap();
    rig.ask(&ask, "pending");
    rig.decide(&id, "approve", 1).refuses(409, "round 2, not 1");
    assert_eq!(rig.redeem(&id, &ask), None);
    rig.decide(&id, "approve", 2).is(200);
    assert_eq!(rig.redeem(&id, &ask), Some(false));
}

fn a_graver_ask_starts_a_new_round(rig: Rig) {
    let id = rig.ask(&write("/a"), "pending");
    rig.ask(&with(&write("/a"), json!({"needs_envelope": true, "why": ["it is late"]})), "pending");
    rig.ask(&write("/a"), "pending");
    rig.decide(&id, "approve", 1).refuses(409, "look again");
    rig.decide(&id, "approve", 2).refuses(422, "needs an envelope");
    let listed = rig.get("/requests");
    assert_eq!((&listed["pending"], &listed["requests"][0]["why"]), (&json!(1), &json!(["it is late"])));
}

fn a_waiter_hears_the_decision(rig: Rig) {
    for (verb, state) in [("approve", "approved"), ("reject", "rejected")] {
        thread::scope(|scope| {
            scope.spawn(|| rig.ask(&with(&write(verb), json!({"wait_seconds": u64::MAX})), state));
            eventually(|| rig.get("/requests")["pending"] == 1);
            rig.decide(rig.get("/requests")["requests"][0]["id"].as_str().unwrap(), verb, 1).is(200);
        });
    }
}

fn large_arguments_are_clipped_in_lists_and_pruned_in_time(rig: Rig) {
    let arguments = json!({"content": "é\"".repeat(1 << 20)}).to_string();
    let large = |tool| with(&write("/a"), json!({"tool": tool, "arguments": arguments}));
    let (decided, ignored) = (rig.ask(&large("decided"), "pending"), rig.ask(&large("ignored"), "pending"));
    let listed = &rig.get("/requests")["requests"][0];
    assert!(listed["clipped"] == true && listed["argument_bytes"] == arguments.len());
    assert!(listed.to_string().len() < 10_000);
    rig.decide(&decided, "approve", 1).is(200);

    let show = |id: &str| rig.admin(&format!("GET /requests/{id}"), Value::Null);
    rig.advance(8 * 86_400);
    eventually(|| show(&ignored).status == 404);
    assert!(show(&decided).is(200)["arguments"] == arguments);
    rig.advance(23 * 86_400);
    eventually(|| show(&decided).is(200)["clipped"] == true);
}

fn any_text_is_kept_as_it_came(rig: Rig) {
    let odd = "'); --\0\u{202e}<script>$1";
    let ask = with(&write(odd), json!({"tool": odd, "end_user": odd, "session": odd, "declared_purpose": odd}));
    let id = rig.ask(&ask, "pending");
    let decision = json!({"round": 1, "remember": {"grant": {"**": ["write"], "tool:\0": ["read"]}}});
    let decided = rig.admin(&format!("POST /requests/{id}/approve"), decision).is(200);
    for member in ["tool", "end_user", "arguments", "footprint", "declared_purpose"] {
        assert_eq!(decided[member], ask[member]);
    }
    assert_eq!(rig.redeem(odd, &ask), None);
    assert_eq!(rig.redeem(&id, &ask), Some(true));
    rig.filter("poll", &json!({"id": odd, "channel": "mcp", "wait_seconds": 0})).refuses(404, "no such request");
    rig.admin("GET /requests/%00", Value::Null).is(404);
}

fn refuses_what_it_cannot_read(rig: Rig) {
    for arguments in ["{".to_owned(), "[".repeat(100_000), "\"\0\"".into()] {
        rig.filter("ask", &with(&write("/a"), json!({"arguments": arguments}))).refuses(422, "arguments");
    }
    rig.filter("ask", &with(&write("/a"), json!({"footprint": {}}))).refuses(422, "footprint is empty");
    rig.filter("ask", &json!({})).refuses(422, "missing field");
    rig.admin("POST /requests/a/approve", json!({})).refuses(422, "round");
    assert_eq!(rig.get("/requests")["pending"], 0);
}

#[test]
fn a_stored_request_reads_and_writes_as_one_flat_object() {
    let stored = json!({
        "agent": {"type": "bot", "subject": "/bot"}, "end_user": null, "descriptor": "a", "purpose": "Audit",
        "declared_purpose": null, "channel": "reply", "via": "anthropic", "tool": "write_file", "arguments": "{",
        "clipped": true, "argument_bytes": 5000, "footprint": {"path:a": ["write"]}, "reasons": ["step_up"],
        "why": ["it writes"], "risk": "medium", "needs_envelope": false, "needs_human": true,
    });
    let detail: remit_console::model::Detail = serde_json::from_str(&stored.to_string()).unwrap();
    assert_eq!(json!(detail), stored);
}
