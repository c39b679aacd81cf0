//! Held calls between real Envoys and `remit serve`.

use std::net::SocketAddr;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::thread;

use remit_demo::approver::{self, Approver};
use remit_demo::envoy::{Bootstrap, Envoy, Listener};
use remit_demo::provider::{Call, Dialect, OpenAiChat, Script};
use remit_demo::upstream::Upstream;
use remit_demo::{http, mcp, policy};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::console::Running;

const FILTER_TOKEN: &str = "filter-0123456789abcdef0123456789abcdef0123456789";
const ADMIN_TOKEN: &str = "admin-0123456789abcdef0123456789abcdef01234567890";

struct Served {
    _running: Running,
    address: SocketAddr,
    cosigner: String,
}

impl Served {
    fn start(folder: &TempDir, address: SocketAddr) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_remit"));
        command.args(["serve", "--json", "--listen", &address.to_string()]).current_dir(folder).env_clear();
        command.envs([("REMIT_FILTER_TOKEN", FILTER_TOKEN), ("REMIT_ADMIN_TOKEN", ADMIN_TOKEN)]);
        let (_running, ready) = Running::spawn(&mut command);
        let text = |key| ready[key].as_str().unwrap_or_else(|| panic!("{ready}")).to_owned();
        Self { _running, address: text("address").parse().unwrap(), cosigner: text("cosigner") }
    }

    fn approver(&self) -> Approver {
        Approver::new(&format!("http://{}", self.address), ADMIN_TOKEN)
    }

    fn envoy(&self, upstream: &Upstream) -> Envoy {
        let claims = json!({"purpose": "Look things up", "access_mode": "read_only", "egress_classes": ["vuln-db"]});
        let mut config: Value = serde_json::from_str(&policy::signed_config(claims).unwrap()).unwrap();
        config["console"] = approver::section(&self.cosigner);
        config["sessions"] = json!({"end_user_header": "x-user"});
        config["limits"] = json!({"approval_wait_seconds": 20});
        let listener = Listener::new("agent", upstream.address()).console(self.address, FILTER_TOKEN);
        Bootstrap::new([listener.module(&remit_demo::module(), &config.to_string())]).workers(2).start().unwrap()
    }
}

/// Its host is in no declared class.
fn asked(number: usize) -> Call {
    Call::new("http_get", json!({"url": format!("https://elsewhere.example/{number}")}))
}

fn post(envoy: &Envoy, user: usize, path: &str, body: String) -> String {
    let url = format!("http://{}{path}", envoy.address("agent").unwrap());
    let request = http::post(&http::client(), &url, &mcp::HEADERS).header("x-user", user);
    request.send(body).unwrap().body_mut().read_to_string().unwrap()
}

/// Whether the call got through to the MCP server.
fn passes(envoy: &Envoy, user: usize, call: &Call) -> bool {
    !post(envoy, user, mcp::PATH, mcp::request(call)).contains("[remit]")
}

fn received(upstream: &Upstream, tool: &str) -> Vec<Call> {
    let reply = http::client().get(format!("http://{}{}", upstream.address(), mcp::CALLS_PATH)).call().unwrap();
    let calls: Vec<Call> = serde_json::from_reader(reply.into_body().into_reader()).unwrap();
    calls.into_iter().filter(|call| call.name == tool).collect()
}

#[test]
fn one_approval_passes_one_call_on_each_channel_however_many_race() {
    let (folder, upstream) = (TempDir::new().unwrap(), Upstream::start().unwrap());
    let console = Served::start(&folder, http::ANY_PORT);
    let (envoys, approver) = ([console.envoy(&upstream), console.envoy(&upstream)], console.approver());
    let script = Script { calls: vec![Call { name: "mcp__web__http_get".into(), ..asked(0) }], ..Script::default() };
    let turn = json!({"model": "m", "stream": true, "messages": [{"role": "user", "content": "Look it up."}], "script": script});
    let race = |attempt: &(dyn Fn(&Envoy) -> bool + Sync), approves: bool| {
        let start = Barrier::new(12);
        thread::scope(|scope| {
            let run = |envoy| {
                start.wait();
                attempt(envoy)
            };
            let racers = Vec::from_iter(envoys.iter().cycle().take(12).map(|envoy| scope.spawn(move || run(envoy))));
            if approves {
                approver.decide(&approver.pending(1).unwrap()[0], "approve").unwrap();
            }
            // Whoever comes after the approval is used asks anew.
            while !racers.iter().all(|racer| racer.is_finished()) {
                approver.pending(0).unwrap().iter().for_each(|request| drop(approver.decide(request, "reject")));
            }
            racers.into_iter().map(|racer| usize::from(racer.join().unwrap())).sum::<usize>()
        })
    };
    assert_eq!(race(&|envoy| !post(envoy, 0, OpenAiChat.path(), turn.to_string()).contains("[remit]"), true), 1);
    assert_eq!(race(&|envoy| passes(envoy, 0, &asked(0)), false), 1);
    assert_eq!(received(&upstream, "http_get"), [asked(0)]);
}

#[test]
fn killing_the_console_loses_no_approval_and_passes_no_other_call() {
    const AGENTS: usize = 40;
    let (folder, upstream) = (TempDir::new().unwrap(), Upstream::start().unwrap());
    let console = Served::start(&folder, http::ANY_PORT);
    let (envoy, approver, address) = (console.envoy(&upstream), console.approver(), console.address);
    let (acknowledged, is_over) = (Mutex::new(Vec::new()), AtomicBool::new(false));
    let allowed = || assert!(passes(&envoy, 0, &Call::new("read_file", json!({"path": "Cargo.toml"}))));
    let number_of = |user: &Option<String>| user.as_ref().unwrap().parse::<usize>().unwrap();

    let (released, in_doubt) = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                allowed()
            }
        });
        let agents = Vec::from_iter((0..AGENTS).map(|number| {
            let envoy = &envoy;
            scope.spawn(move || passes(envoy, number, &asked(number)).then_some(number))
        }));
        let human = scope.spawn(|| {
            let pending = approver.pending(AGENTS).unwrap().into_iter().take(AGENTS - 5);
            let mut numbered = pending.map(|request| (number_of(&request.detail.end_user), request));
            let unanswered = numbered.find(|(number, request)| {
                approver.decide(request, "approve").map(|()| acknowledged.lock().unwrap().push(*number)).is_err()
            });
            unanswered.map(|(number, _)| number)
        });
        while acknowledged.lock().unwrap().len() < 10 && !human.is_finished() {
            thread::yield_now();
        }
        drop(console);
        let released = Vec::from_iter(agents.into_iter().filter_map(|agent| agent.join().unwrap()));
        is_over.store(true, Relaxed);
        (released, human.join().unwrap())
    });
    allowed();
    assert!(!passes(&envoy, AGENTS, &asked(AGENTS)));
    let acknowledged = acknowledged.into_inner().unwrap();
    assert!(released.iter().all(|number| acknowledged.contains(number) || in_doubt == Some(*number)), "{released:?}");
    assert_eq!(received(&upstream, "http_get").len(), released.len());

    let console = Served::start(&folder, address);
    let history = console.approver().history().unwrap();
    for number in acknowledged {
        let request = history.iter().find(|request| number_of(&request.detail.end_user) == number).unwrap();
        assert_eq!(json!(request.state), "approved");
        // One that was redeemed as the console died may have reached nobody; it is spent all the same.
        if request.redeemed.is_empty() {
            assert!(!released.contains(&number) && passes(&envoy, number, &asked(number)));
        }
    }
}
