//! `remit run` with real Envoy. The agent is a script that hands over its environment, and the test makes its requests.

mod changes;
mod console;
mod identity;
mod process;
mod traffic;
mod triage;

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use remit_demo::http;
use remit_demo::upstream::Upstream;
use serde_json::{Value, json};

use crate::support::{Folder, Run};

/// Routes only what a test names, so nothing leads off this machine.
const RUN: &str = "remit run --no-default-upstreams";
const AGENT: &str = "--for-agent agent --for-exe agent";

/// A config with a read-only descriptor for `./agent`, which runs until its input closes.
fn folder() -> Folder {
    let folder = Folder::trusting_a();
    script(&folder, "agent", "env > env.part && mv env.part agent.env; cat");
    folder.issue(&format!("{AGENT} --start 2020-01-01 --valid-days 36500")).exits(0);
    folder
}

fn script(folder: &Folder, name: &str, body: &str) {
    fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.write(name, &format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Replaces the config in one step.
fn edit(folder: &Folder, change: impl FnOnce(&mut Value)) {
    let mut config = serde_json::from_str(&folder.read("remit.json")).unwrap();
    change(&mut config);
    folder.write("next.json", &config.to_string());
    fs::rename(folder.path("next.json"), folder.path("remit.json")).unwrap();
}

#[track_caller]
fn until<T>(mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting");
        std::thread::sleep(Duration::from_millis(10));
    }
}

struct Session<'a> {
    folder: &'a Folder,
    remit: Child,
    env: HashMap<String, String>,
}

impl<'a> Session<'a> {
    fn with_model(folder: &'a Folder, model: &Upstream, flags: &str) -> Self {
        Self::start(folder, &format!("{RUN} --upstream anthropic=http://{} {flags} -- ./agent", model.address()))
    }

    fn start(folder: &'a Folder, line: &str) -> Self {
        drop(fs::remove_file(folder.path("agent.env")));
        let mut shell = folder.command(&format!("exec {line}"));
        let file = |name| File::create(folder.path(name)).unwrap();
        let mut remit = shell.stdin(Stdio::piped()).stdout(file("run.out")).stderr(file("run.err")).spawn().unwrap();
        let env = until(|| {
            assert_eq!(remit.try_wait().unwrap(), None, "{}", folder.read("run.err"));
            fs::read_to_string(folder.path("agent.env")).ok()
        });
        let env = env.lines().filter_map(|line| line.split_once('=')).map(|(k, v)| (k.into(), v.into())).collect();
        Self { folder, remit, env }
    }

    /// The reply in which the model calls this tool.
    fn call(&self, tool: &str, arguments: Value) -> String {
        let script = json!({"text": "On it.", "calls": [{"name": tool, "arguments": arguments}]});
        let mut reply = ask(&self.env["ANTHROPIC_BASE_URL"], script);
        assert_eq!(reply.status(), 200);
        reply.body_mut().read_to_string().unwrap()
    }

    fn may_read(&self) -> bool {
        is_allowed(&self.call("read_file", json!({"path": "README.md"})))
    }

    fn awaits(&self, text: &str) {
        until(|| self.folder.read("run.err").contains(text).then_some(()));
    }

    /// Lets the agent end.
    fn end(mut self) -> Run {
        let code = self.remit.wait().unwrap().code();
        Run { code, out: self.folder.read("run.out"), err: self.folder.read("run.err") }
    }
}

fn ask(base_url: &str, script: Value) -> ureq::http::Response<ureq::Body> {
    let messages =
        json!([{"role": "user", "content": "Read the files here, fetch https://example.com and run the tests."}]);
    let body = json!({"model": "m", "stream": true, "messages": messages, "script": script});
    let request = http::post(&http::client(), &format!("{base_url}/v1/messages"), &[http::JSON]);
    // One stream lasts as long as its whole test.
    request.config().timeout_global(Some(Duration::from_secs(900))).build().send(body.to_string()).unwrap()
}

#[track_caller]
fn is_allowed(stream: &str) -> bool {
    assert!(stream.contains("event: message_stop"), "{stream}");
    assert_ne!(stream.contains("tool_use"), stream.contains("[remit]"), "{stream}");
    stream.contains("tool_use")
}
