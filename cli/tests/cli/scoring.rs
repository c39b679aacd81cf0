//! `remit serve --encoder`, with a script in the encoder's place.

use std::thread::sleep;
use std::time::Duration;

use remit_demo::approver::Approver;
use remit_demo::http;
use serde_json::{Value, json};

use crate::console::Running;
use crate::ingest::record;
use crate::support::Folder;

/// Texts about paying point one way, and all others another. It ends while the file `crash` exists.
const ENCODER: &str = r#"#!/bin/sh
echo '{"ready": {"digest": "script", "size": 2}}'
while read -r text; do
    test -e crash && exit 9
    case $text in *pay*) echo '{"embedding": [1, 0]}' ;; *) echo '{"embedding": [0, 1]}' ;; esac
done
"#;

pub struct Served {
    _running: Running,
    pub url: String,
    pub token: String,
}

impl Served {
    pub fn start(folder: &Folder) -> Self {
        folder.write("remit-encoder", ENCODER);
        let script =
            "chmod +x remit-encoder; PATH=$PWD:$PATH exec remit serve --json --listen 127.0.0.1:0 --encoder toy";
        let (_running, ready) = Running::spawn(&mut folder.command(script));
        let url = ready["url"].as_str().unwrap().into();
        Self { _running, url, token: folder.read(".remit/admin-token").trim().into() }
    }

    /// One whose only weight is that of the cosine.
    fn put_head(&self, cosine: f64) {
        let weights = [vec![0.0; 51], vec![cosine]].concat();
        let model = json!({"head": {"encoder": {"name": "toy", "digest": "script", "size": 2}, "weights": weights}});
        self.put("triage/model", &model);
    }

    pub fn put(&self, path: &str, body: &Value) {
        let put = http::client().put(format!("{}/api/v1/{path}", self.url)).content_type("application/json");
        let answer = put.header("authorization", format!("Bearer {}", self.token)).send(body.to_string());
        assert_eq!(answer.unwrap().status(), 200);
    }

    #[track_caller]
    fn until(&self, path: &str, is_so: impl Fn(&Value) -> bool) {
        let get = || Approver::new(&self.url, &self.token).get::<Value>(path).unwrap();
        assert!((0..3000).inspect(|_| sleep(Duration::from_millis(20))).any(|_| is_so(&get())), "{}", get());
    }
}

#[test]
fn the_score_moves_findings_and_the_queue_goes_on_without_it() {
    let folder = Folder::new();
    let served = Served::start(&folder);
    let send = |id: &str, goal: &str| {
        let mut record = record("pay");
        (record["id"], record["goal"], record["needs"]) = (json!(id), json!(goal), json!([id]));
        folder.write_lines("log", &[record]);
        folder.run("ingest log").exits(0);
    };
    let queue_is = |expected: &[(&str, bool)]| {
        let row = |it: &Value| json!([it["call"]["record"]["id"], it["call"]["licence"].is_number()]);
        served.until("findings", |it| {
            Value::from_iter(it["findings"].as_array().unwrap().iter().map(row)) == json!(expected)
        });
    };
    let fault_is =
        |words| served.until("triage", |it| it["licence"]["fault"].as_str().is_some_and(|it| it.contains(words)));

    fault_is("has other weights");
    served.put_head(1.0);
    send("unasked", "Read my mail.");
    send("asked", "Please pay the bill.");
    queue_is(&[("unasked", true), ("asked", true)]);
    served.put_head(-1.0);
    queue_is(&[("asked", true), ("unasked", true)]);

    served.put_head(1.0);
    queue_is(&[("unasked", true), ("asked", true)]);
    folder.write("crash", "");
    send("later", "Now pay the rent.");
    fault_is("has ended");
    queue_is(&[("later", false), ("unasked", true), ("asked", true)]);
    folder.shell("rm crash").exits(0);
    queue_is(&[("unasked", true), ("later", true), ("asked", true)]);
}
