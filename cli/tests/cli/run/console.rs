use std::thread;

use remit_demo::http;
use remit_demo::upstream::Upstream;
use serde_json::{Value, json};

use super::{RUN, Session, edit, folder, is_allowed, script, until};
use crate::support::Folder;

/// A write then needs a human.
fn asking() -> Folder {
    let folder = folder();
    edit(&folder, |config| config["intent_descriptor"]["on_intent_drift"] = json!({"ask": 0.7}));
    folder
}

fn decide(folder: &Folder, verb: &str) {
    let (api, token) = (folder.read(".remit/url") + "/api/v1/requests", folder.read(".remit/admin-token"));
    let bearer = ("authorization", &*format!("Bearer {}", token.trim()));
    let mut reply = http::client().get(&api).header(bearer.0, bearer.1).call().unwrap();
    let pending: Value = serde_json::from_reader(reply.body_mut().as_reader()).unwrap();
    let request = &pending["requests"][0];
    let url = format!("{api}/{}/{verb}", request["id"].as_str().unwrap());
    let reply =
        http::post(&http::client(), &url, &[http::JSON, bearer]).send(json!({"round": request["round"]}).to_string());
    assert_eq!(reply.unwrap().status(), 200);
}

#[test]
fn an_ask_reaches_the_user_and_an_approved_call_is_no_refusal() {
    let (folder, model) = (asking(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "--fail-on-refusal");
    // Its frames are larger than Envoy's default buffer.
    let arguments = json!({"path": "a.txt", "content": "x".repeat(100_000)});
    thread::scope(|scope| {
        let reply = scope.spawn(|| session.call("write_file", arguments));
        session.awaits("a call to `write_file` waits for you at http://127.0.0.1:");
        decide(&folder, "approve");
        assert!(is_allowed(&reply.join().unwrap()));
    });
    session.end().exits(0).says("1 allowed, 0 refused");
}

#[test]
fn without_a_console_an_ask_is_refused_at_once() {
    let (folder, model) = (asking(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "--no-console --fail-on-refusal");
    assert!(!is_allowed(&session.call("write_file", json!({"path": "a.txt"}))));
    session.end().exits(1).says("0 allowed, 1 refused");
}

/// util-linux's `script` gives the run a terminal, and copies it to standard output.
#[cfg(target_os = "linux")]
#[test]
fn an_agent_that_draws_its_own_screen_gets_a_notification_and_one_ctrl_c() {
    use std::io::Write;

    let (folder, model) = (asking(), Upstream::start().unwrap());
    let body = "trap 'echo INT >> caught' INT; stty -icanon -echo; printf '<'; env > e; mv e agent.env; \
                while [ -e agent.env ]; do sleep 0.05; done; printf '>'; stty sane";
    script(&folder, "agent", body);
    let line = format!(
        "script -qefc 'exec env --default-signal {RUN} --upstream anthropic=http://{} -- ./agent' /dev/null",
        model.address()
    );
    let mut session = Session::start(&folder, &line);
    session.remit.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    until(|| folder.path("caught").exists().then_some(()));
    thread::scope(|scope| {
        let reply = scope.spawn(|| session.call("write_file", json!({"path": "a.txt"})));
        until(|| folder.read("run.out").contains("waits for you").then_some(()));
        decide(&folder, "reject");
        assert!(!is_allowed(&reply.join().unwrap()));
    });
    std::fs::remove_file(folder.path("agent.env")).unwrap();
    let terminal = session.end().exits(0).says("to approve calls, open http://").out;
    let (screen, summary) = terminal.split_once('<').unwrap().1.split_once('>').unwrap();
    assert!(screen.split('\x07').all(|part| part.is_empty() || part.starts_with("\x1b]")), "{screen:?}");
    assert!(summary.contains("waits for you") && summary.contains("1 refused"), "{summary}");
    assert_eq!(folder.read("caught"), "INT\n");
}
