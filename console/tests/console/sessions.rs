use remit_console::Secret;
use serde_json::{Value, json};

use crate::rig::{Rig, write};

on_both_databases![
    another_site_cannot_use_a_session,
    a_session_ends_with_time_logout_or_its_token,
    a_link_logs_in_once_and_soon,
    names_are_plain_and_unique,
];

fn status(rig: &Rig, (cookie, csrf): &(String, String), method: &str) -> u16 {
    let headers = [("cookie", &*format!("theme=dark; {cookie}")), ("x-remit-csrf", csrf)];
    rig.send(&format!("{method} /api/v1/session"), &headers, &Value::Null).status
}

fn another_site_cannot_use_a_session(rig: Rig) {
    let log_in = json!({"token": rig.console.admin_token});
    let answer = rig.send("POST /api/v1/login", &[], &log_in);
    assert!(answer.header("set-cookie").ends_with("; HttpOnly; SameSite=Strict"));
    rig.send("POST /api/v1/login", &[("origin", "http://127.0.0.1:1")], &log_in).is(403);

    let id = rig.ask(&write("/a"), "pending");
    let (cookie, csrf) = rig.log_in(&rig.console.admin_token);
    let (cookie, csrf) = (("cookie", &*cookie), ("x-remit-csrf", &*csrf));
    let approve =
        |headers: &[_]| rig.send(&format!("POST /api/v1/requests/{id}/approve"), headers, &json!({"round": 1}));
    approve(&[cookie]).refuses(403, "x-remit-csrf");
    approve(&[cookie, csrf, ("content-type", "text/plain")]).is(415);
    for origin in ["http://127.0.0.1:1", "https://other.example", "null"] {
        approve(&[cookie, csrf, ("origin", origin)]).refuses(403, "another site");
    }
    assert_eq!(rig.poll(&id, "reply", 0), "pending");
    approve(&[cookie, csrf, ("origin", &rig.console.url)]).is(200);
}

fn a_session_ends_with_time_logout_or_its_token(rig: Rig) {
    let token = rig.account("a", "approver");
    let [leaving, removed, admin] = [&token, &token, &rig.console.admin_token].map(|token| rig.log_in(token));
    assert_eq!([status(&rig, &leaving, "DELETE"), status(&rig, &leaving, "GET")], [200, 401]);

    assert_eq!(status(&rig, &removed, "GET"), 200);
    rig.admin("DELETE /accounts/a", Value::Null).is(200);
    rig.account("a", "admin");
    assert_eq!(status(&rig, &removed, "GET"), 401);
    rig.bearing(&token, "GET /api/v1/session", &Value::Null).is(401);

    let rotated = rig.replica(|options| drop(options.state.given.insert(Secret::AdminToken, "x".repeat(32))));
    assert_eq!([status(&rig, &admin, "GET"), status(&rotated, &admin, "GET")], [200, 401]);
    rig.advance(12 * 3600);
    assert_eq!(status(&rig, &admin, "GET"), 401);
}

fn a_link_logs_in_once_and_soon(rig: Rig) {
    let follow =
        |link: &str| rig.send("POST /api/v1/login", &[], &json!({"link": link.split_once("/#login=").unwrap().1}));
    assert_eq!(follow(&rig.console.login_link).is(200)["name"], "admin");
    follow(&rig.console.login_link).is(401);

    let token = rig.account("a", "approver");
    let [soon, late] = [(); 2].map(|()| rig.bearing(&token, "POST /api/v1/login-links", &Value::Null).is(200));
    assert_eq!(follow(soon["link"].as_str().unwrap()).is(200)["role"], "approver");
    rig.advance(15 * 60);
    follow(late["link"].as_str().unwrap()).is(401);
    assert_eq!(rig.audited(), ["admin login", "admin account.added", "a login"]);
}

fn names_are_plain_and_unique(rig: Rig) {
    rig.account(" On-Call@example.com ", "approver");
    let add = |name: &str| rig.admin("POST /accounts", json!({"name": name, "role": "admin"}));
    ["on-call@example.com", "Admin"].into_iter().for_each(|name| add(name).refuses(409, "taken"));
    ["", "..", "аdmin", "an envelope", &"a".repeat(65)].into_iter().for_each(|name| add(name).refuses(422, "a name"));
    assert_eq!(rig.get("/accounts"), json!({"accounts": [{"name": "on-call@example.com", "role": "approver"}]}));
}

#[test]
fn the_database_holds_no_secret() {
    let rig = Rig::new(None);
    let token = rig.account("findable-name", "approver");
    let (cookie, csrf) = rig.log_in(&token);
    let files = ["console.db", "console.db-wal"].map(|name| std::fs::read(rig.options.state.path.join(name)).unwrap());
    let stored = String::from_utf8_lossy(&files.concat()).into_owned();
    assert!(stored.contains("findable-name"));
    for secret in [&token, &cookie, &csrf, &rig.console.admin_token, &rig.console.login_link] {
        assert!(!stored.contains(secret.rsplit('=').next().unwrap()));
    }
}
