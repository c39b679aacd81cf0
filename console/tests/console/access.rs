use serde_json::{Value, json};

use crate::rig::{Rig, eventually, write};

on_both_databases![each_route_takes_only_its_own_credentials, guessing_is_throttled_and_locks_nobody_out];

const FILTER: &[&str] = &[
    "POST /filter/v1/ask",
    "POST /filter/v1/poll",
    "POST /filter/v1/redeem",
    "POST /filter/v1/envelopes",
    "POST /filter/v1/records",
];
const APPROVER: &[&str] = &[
    "GET /api/v1/session",
    "GET /api/v1/events",
    "GET /api/v1/requests",
    "GET /api/v1/requests/{id}",
    "POST /api/v1/requests/{id}/approve",
    "POST /api/v1/requests/{id}/reject",
    "GET /api/v1/history",
    "GET /api/v1/envelopes",
    "DELETE /api/v1/envelopes/{id}",
    "GET /api/v1/intent-descriptors",
    "GET /api/v1/thresholds",
    "GET /api/v1/findings",
    "GET /api/v1/findings/{id}",
    "GET /api/v1/findings/{id}/timeline",
    "PUT /api/v1/findings/{id}/mark",
    "PUT /api/v1/findings/{id}/draft",
    "GET /api/v1/triage",
    "GET /api/v1/triage/chart",
];
const ADMIN: &[&str] = &[
    "POST /api/v1/envelopes",
    "POST /api/v1/intent-descriptors/reload",
    "PUT /api/v1/thresholds",
    "GET /api/v1/accounts",
    "POST /api/v1/accounts",
    "DELETE /api/v1/accounts/{name}",
    "GET /api/v1/audit",
    "GET /api/v1/triage/examples",
    "GET /api/v1/triage/model",
    "PUT /api/v1/triage/model",
];
const BY_TOKEN: &[&str] = &["POST /api/v1/login-links"];
/// Last, since it ends the session.
const LOG_OUT: &[&str] = &["DELETE /api/v1/session"];

fn each_route_takes_only_its_own_credentials(rig: Rig) {
    let (approver, admin) = (rig.account("a", "approver"), rig.account("b", "admin"));
    let bearer = |token: &str| vec![("authorization", format!("Bearer {token}"))];
    let session = |(cookie, csrf)| vec![("cookie", cookie), ("x-remit-csrf", csrf)];
    let (cookie, csrf) = rig.log_in(&admin);
    let link = rig.console.login_link.split_once('=').unwrap().1;
    let credentials = [
        ("nothing", vec![], vec![]),
        ("a guess", bearer(&"0".repeat(64)), vec![]),
        ("a link", bearer(link), vec![]),
        ("a cookie alone", vec![("cookie", cookie.clone())], vec![]),
        ("a session's other half", bearer(&csrf), vec![]),
        ("halves of two sessions", session((cookie, rig.log_in(&admin).1)), vec![]),
        ("the filter's", bearer(&rig.console.filter_token), vec![FILTER]),
        ("an approver's token", bearer(&approver), vec![APPROVER, BY_TOKEN, LOG_OUT]),
        ("an approver's session", session(rig.log_in(&approver)), vec![APPROVER, LOG_OUT]),
        ("an admin's token", bearer(&admin), vec![APPROVER, ADMIN, BY_TOKEN, LOG_OUT]),
        ("an admin's session", session(rig.log_in(&admin)), vec![APPROVER, ADMIN, LOG_OUT]),
        ("the admin token", bearer(&rig.console.admin_token), vec![APPROVER, ADMIN, BY_TOKEN, LOG_OUT]),
    ];
    for (name, headers, allowed) in credentials {
        let headers = Vec::from_iter(headers.iter().map(|(name, value)| (*name, value.as_str())));
        for route in [FILTER, APPROVER, ADMIN, BY_TOKEN, LOG_OUT].concat() {
            // Keeps the throttle out of it.
            rig.advance(60);
            let status = rig.send(&route.replace(['{', '}'], ""), &headers, &Value::Null).status;
            assert_eq!(![401, 403].contains(&status), allowed.concat().contains(&route), "{name}, {route}: {status}");
        }
    }
    rig.send("POST /api/v1/login", &[], &json!({"token": rig.console.filter_token})).is(401);
}

#[test]
fn the_tables_above_have_every_route() {
    let tested = [FILTER, APPROVER, ADMIN, BY_TOKEN, LOG_OUT].concat();
    let routes = include_str!("../../src/http/mod.rs").split(".route(\"").skip(1);
    for path in routes.map(|rest| rest.split('"').next().unwrap()).filter(|it| !["/login", "/healthz"].contains(it)) {
        assert!(
            tested.iter().any(|route| route.replace("/api/v1", "").ends_with(&format!(" {path}"))),
            "{path} is not tested"
        );
    }
}

fn guessing_is_throttled_and_locks_nobody_out(rig: Rig) {
    let token = rig.account("a", "approver");
    let guess = || rig.send("POST /api/v1/login", &[], &json!({"token": "wrong"})).status;
    assert_eq!([(); 10].map(|()| guess()), [401; 10]);
    assert_eq!(guess(), 429);
    rig.bearing("wrong", "POST /filter/v1/ask", &write("/a")).is(429);

    rig.log_in(&token);
    rig.ask(&write("/a"), "pending");
    eventually(|| rig.audited().contains(&"(unknown) login.throttled".into()));
    rig.advance(60);
    assert_eq!(guess(), 401);
}

#[test]
fn answers_only_to_its_own_names() {
    let local = Rig::new(None);
    let public = local.replica(|options| options.public_url = "https://Remit.example:443/".parse().ok());
    let status = |rig: &Rig, host| rig.send("GET /", &[("host", host)], &Value::Null).status;
    let hosts = ["localhost:1", "[::1]:1", "remit.example", "localhost.example", "127.0.0.1.example"];
    assert_eq!(hosts.map(|host| status(&local, host)), [200, 200, 421, 421, 421]);
    assert_eq!(hosts.map(|host| status(&public, host)), [200, 200, 200, 421, 421]);

    let log_in = json!({"token": public.console.admin_token});
    local.send("POST /api/v1/login", &[("host", "remit.example")], &log_in).refuses(421, "--public-url");
    let answer = public.send("POST /api/v1/login", &[("origin", "https://remit.example")], &log_in);
    assert!(answer.header("set-cookie").starts_with("__Host-") && answer.header("set-cookie").ends_with("; Secure"));
    // Envoy names the cluster.
    let headers = [("host", "remit-console"), ("authorization", &format!("Bearer {}", local.console.filter_token))];
    local.send("POST /filter/v1/ask", &headers, &write("/a")).is(200);
}

#[test]
fn lets_browsers_run_only_its_own_files() {
    let rig = Rig::new(None);
    for route in ["GET /", "GET /app.js", "GET /api/v1/requests", "GET /absent"] {
        let answer = rig.send(route, &[], &Value::Null);
        let policy = answer.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'; script-src 'self';") && !policy.contains("unsafe"));
        assert_eq!(answer.header("x-content-type-options"), "nosniff");
    }
}
