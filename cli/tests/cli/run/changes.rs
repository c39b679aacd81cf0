use std::io::Read;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use remit_demo::upstream::Upstream;
use remit_proxy::{Envoy, Gateway};
use serde_json::{Value, json};

use super::{AGENT, Session, ask, edit, folder, is_allowed, until};
use crate::support::public;

const CHANGES: u64 = 100;
const CLIENTS: usize = 8;

fn slow_read() -> Value {
    let calls = json!([{"name": "read_file", "arguments": {"path": "README.md"}}]);
    json!({"text": "Let me read that file first.", "calls": calls, "pause_ms": 5})
}

/// Lets the clients stop even if the test fails.
struct Done<'a>(&'a AtomicBool);

impl Drop for Done<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn a_hundred_changes_under_load_fail_no_request_and_a_revoked_descriptor_allows_nothing() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "");
    let base_url = &session.env["ANTHROPIC_BASE_URL"];
    let mut long =
        ask(base_url, json!({"text": "This outlasts every change.", "hold_end": true})).into_body().into_reader();

    // From when a change is live until the next begins, and whether a descriptor binds meanwhile.
    let mut spells: Vec<(Instant, Instant, bool)> = Vec::new();
    let done = AtomicBool::new(false);
    let streams: Vec<_> = thread::scope(|scope| {
        let client = || {
            let mut streams = Vec::new();
            while !done.load(Ordering::Relaxed) {
                let (sent, mut reply, begun) = (Instant::now(), ask(base_url, slow_read()), Instant::now());
                assert_eq!(reply.status(), 200);
                streams.push((sent, begun, is_allowed(&reply.body_mut().read_to_string().unwrap())));
            }
            streams
        };
        let clients = [(); CLIENTS].map(|()| scope.spawn(client));
        let done = Done(&done);
        for change in 0..CHANGES {
            match change % 4 {
                0 => drop(folder.run(&format!("revoke {AGENT}")).exits(0).says("It is live")),
                2 => drop(
                    folder
                        .issue(&format!("{AGENT} --start {} --valid-days 36500", 1_600_000_000 + change))
                        .says("It is live"),
                ),
                _ => {
                    edit(&folder, |config| {
                        config["intent_descriptor"]["on_intent_drift"] = json!({"ask": 0.5 + change as f64 / 1000.0})
                    });
                    until(|| (folder.run("status").code == Some(0)).then_some(()));
                }
            }
            let (live, binds) = (Instant::now(), change % 4 >= 2);
            assert_eq!(is_allowed(&ask(base_url, slow_read()).body_mut().read_to_string().unwrap()), binds, "{change}");
            spells.push((live, Instant::now(), binds));
        }
        drop(done);
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });

    let mut checked = [0, 0];
    for &(sent, begun, allowed) in &streams {
        if let Some(&(.., binds)) = spells.iter().find(|&&(from, to, _)| from <= sent && begun <= to) {
            assert_eq!(allowed, binds);
            checked[usize::from(binds)] += 1;
        }
    }
    println!(
        "{} streams; {} began under a revocation and {} under a descriptor",
        streams.len(),
        checked[0],
        checked[1]
    );
    assert!(checked.iter().all(|&count| count >= 20), "{checked:?}");

    model.release();
    let mut text = String::new();
    long.read_to_string(&mut text).unwrap();
    assert!(text.contains("event: message_stop"), "{text}");
    let run = session.end().exits(0).says(&format!("{} to models", streams.len() as u64 + CHANGES + 1));
    assert_eq!(run.err.matches(" is live").count() as u64, CHANGES);
}

#[test]
fn a_bad_edit_leaves_the_old_config_live_and_says_so() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "");
    let good = folder.read("remit.json");
    edit(&folder, |config| config["moed"] = json!("observe"));
    session.awaits("the edit is NOT LIVE");
    assert!(session.may_read());
    folder.run("status").exits(3).says("moed");

    folder.write("other.json", "{}");
    folder.run(&format!("status --config other.json {}", session.env["ANTHROPIC_BASE_URL"])).exits(1).says("NOT LIVE");
    folder.write("remit.json", &format!("\u{feff}{}", good.replace('\n', "\r\n")));
    session.awaits(" is live");
    folder.run("status").exits(0).says(": live");
    std::fs::remove_file(folder.path("remit.json")).unwrap();
    session.awaits("cannot read the config");
    assert!(session.may_read());
    session.end().exits(0).says("warning: the edit is NOT LIVE");
}

#[test]
fn a_key_is_rotated_with_no_refusal() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let session = Session::with_model(&folder, &model, "");
    for step in [
        format!("enable --pubkey {} --keep", public('b')),
        format!("issue --key b.key --purpose Audit --access-mode read_only {AGENT}"),
        format!("enable --pubkey {}", public('b')),
    ] {
        assert!(!folder.run(&step).exits(0).says("It is live").err.contains("warning"));
        assert!(session.may_read());
        folder.run("verify").exits(0);
    }
    folder.issue(AGENT).exits(1).says("trusts another key");
    session.end().exits(0).says("3 allowed, 0 refused");
}

#[test]
fn a_rendered_envoy_follows_its_live_file_and_shows_the_digest() {
    let (folder, model) = (folder(), Upstream::start().unwrap());
    let module = std::fs::read(remit_demo::module()).unwrap();
    let store = Upstream::serve(axum::Router::new().fallback(async move || module)).unwrap();
    let line = format!(
        "render envoy --json --no-default-upstreams --upstream anthropic=http://{} --listen 127.0.0.1:0 \
         --module http://{}/remit.wasm --live filter.json",
        model.address(),
        store.address()
    );
    let mut bootstrap = folder.run(&line).exits(0).json()["documents"][0].take();
    let files = remit_proxy::Folder::new().unwrap();
    bootstrap["admin"] = json!({"address": files.admin()});
    let envoy = Envoy::start(files, &bootstrap, 2, &[]).unwrap();
    let base_url = format!("http://{}/anthropic", envoy.address(Gateway::LISTENER).unwrap());
    let status = || folder.run(&format!("status {base_url} --json"));
    let may_read = || is_allowed(&ask(&base_url, slow_read()).body_mut().read_to_string().unwrap());
    until(|| (status().code == Some(0)).then_some(()));
    assert!(may_read());

    folder.run("revoke 0").exits(0);
    status().exits(1);
    folder.run(&line).exits(0);
    let reloads =
        || envoy.stats("extension_config_discovery.").unwrap().into_iter().find(|it| it.0.ends_with(".config_reload"));
    until(|| (status().code == Some(0) && reloads().unwrap().1 == 2).then_some(()));
    assert!(!may_read());
    let page = envoy.admin("/stats/prometheus").unwrap();
    let sample = format!("remit_config_digest{{}} {}", status().json()["gauge"]);
    assert!(page.lines().any(|line| line == sample), "{sample} in {page}");
}
