use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};

use remit_console::WebUrl;
use remit_engine::Call;
use remit_engine::approval::Fingerprint;
use serde_json::{Value, json};

use crate::support::{BOT, Folder, public};

/// A `remit` that runs until it is dropped, and then gets SIGKILL.
pub struct Running(Child);

impl Running {
    /// Also gives its first line.
    pub fn spawn(command: &mut Command) -> (Self, Value) {
        let mut running = Self(command.stdout(Stdio::piped()).spawn().unwrap());
        let line = BufReader::new(running.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
        (running, serde_json::from_str(&line).unwrap())
    }

    fn start(folder: &Folder, words: &[&str]) -> (Self, Value) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_remit"));
        Self::spawn(command.args(words).arg("--json").env_clear().current_dir(folder.path(".")))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

pub struct Api {
    url: String,
    filter: String,
    admin: String,
}

pub fn serve(folder: &Folder, flags: &[&str]) -> (Running, Api) {
    let (running, ready) = Running::start(folder, &[&["serve", "--listen", "127.0.0.1:0"], flags].concat());
    assert!(ready["cosigner"].as_str().is_some_and(|key| key.starts_with("did:key:z6Mk")), "{ready}");
    let [filter, admin] = ["filter", "admin"].map(|name| folder.read(&format!(".remit/{name}-token")).trim().into());
    (running, Api { url: ready["url"].as_str().unwrap().into(), filter, admin })
}

impl Api {
    /// `None` unless the answer is 200.
    pub fn post(&self, path: &str, body: Value) -> Option<Value> {
        let token = if path.starts_with("/filter") { &self.filter } else { &self.admin };
        let request = self.url.parse::<WebUrl>().unwrap().client(Duration::from_secs(60)).post(self.url.clone() + path);
        let request = request.header("authorization", format!("Bearer {token}")).content_type("application/json");
        let mut answer = request.send(body.to_string()).ok().filter(|answer| answer.status() == 200)?;
        serde_json::from_reader(answer.body_mut().as_reader()).ok()
    }

    /// Asks about writing a file, and gives the request's id.
    fn ask(&self, path: &str) -> Option<String> {
        let ask = json!({
            "agent": {"type": "bot", "subject": "/opt/absent/bot"}, "session": path, "channel": "reply", "via": "mcp",
            "tool": "write_file", "arguments": json!(path).to_string(), "footprint": {format!("path:{path}"): ["write"]},
            "purpose": "Audit", "reasons": [], "why": ["it writes"], "needs_envelope": false, "needs_human": false,
            "wait_seconds": 0,
        });
        Some(self.post("/filter/v1/ask", ask)?["id"].as_str()?.into())
    }

    fn redeems(&self, id: &str, path: &str, channel: &str) -> bool {
        let arguments = json!(path).to_string();
        let arguments = remit_json::Document::parse(arguments.as_bytes(), 1).unwrap();
        let call = Fingerprint::of(&Call { name: "write_file", arguments: arguments.root() });
        self.post("/filter/v1/redeem", json!({"id": id, "channel": channel, "call": call, "nonce": "n"})).is_some()
    }
}

#[test]
fn keeps_its_secrets_out_of_the_folder_that_an_agent_works_in() {
    let folder = Folder::new();
    folder.shell("mkdir app && cd app && HOME=$PWD/../home remit serve --init").exits(0);
    assert_eq!(fs::read_dir(folder.path("app")).unwrap().count(), 1, "only the config");
    folder.shell("test -s home/.remit$(pwd -P)/app/admin-token").exits(0);
}

#[test]
fn init_makes_private_secrets_once_and_names_the_cosigner() {
    let folder = Folder::new();
    let cosigner = folder.run("serve --init --json").exits(0).json()["cosigner"].clone();
    assert_eq!(folder.run("serve --init --json").exits(0).json()["cosigner"], cosigner);
    let config: Value = serde_json::from_str(&folder.read("remit.json")).unwrap();
    assert_eq!(config, json!({"console": {"cluster": "remit-console", "cosigner": cosigner}}));

    let (mut console, _) = serve(&folder, &[]);
    let mode = |name| fs::metadata(folder.path(".remit").join(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".", "admin-token", "cosigner-key", "console.db-wal"].map(mode), [0o700, 0o600, 0o600, 0o600]);
    folder.shell(&format!("kill {}", console.0.id())).exits(0);
    assert!(console.0.wait().unwrap().success());
    folder.run("approvals").exits(3).says("no console runs");
}

#[test]
fn serve_refuses_secrets_that_would_give_too_much() {
    let folder = Folder::trusting_a();
    folder.run("serve --init").exits(0);
    folder.write("key", &format!("\u{feff}{}\r\n", "61".repeat(32)));
    let serve = |variables: &str| folder.shell(&format!("{variables} remit serve --listen 127.0.0.1:0")).exits(3);
    serve("REMIT_COSIGNER_KEY_FILE=key").says("is the issuer's key");
    let rotating = json!({"intent_descriptor": {"trusted_pubkey": [public('b'), public('a')]}});
    folder.write("rotating.json", &rotating.to_string());
    folder.shell("REMIT_COSIGNER_KEY_FILE=key remit serve --init --config rotating.json").exits(3).says("issuer's key");
    serve(&format!("REMIT_COSIGNER_KEY={}", "62".repeat(32))).says("names another cosigner");
    serve("REMIT_FILTER_TOKEN_FILE=.remit/admin-token").says("could approve its own calls");
    serve("REMIT_FILTER_TOKEN_FILE=.remit/cosigner-key").says("could sign approvals");
    serve("REMIT_ADMIN_TOKEN=hunter2").says("REMIT_ADMIN_TOKEN must hold at least 32");
    serve("REMIT_DATABASE_URL=mysql:x").says("postgres://");
}

#[test]
fn approves_and_rejects_in_a_terminal() {
    let folder = Folder::new();
    let (_console, api) = serve(&folder, &[]);
    let [once, rejected, kept] = ["/a\u{1b}[2J\u{202e}", "/b", "/repo/c"].map(|path| api.ask(path).unwrap());
    let listed = folder.run("approvals").exits(0).says(&once).says("it writes").says(r"write path:/a\u001b[2J\u202e");
    assert!(!listed.out.contains(['\u{1b}', '\u{202e}']));
    assert_eq!(Running::start(&folder, &["approvals", "watch"]).1["id"], once);

    folder.shell("remit accounts add On-Call > mine").exits(0);
    folder.run(&format!("approvals approve {once} --token-file mine")).exits(0).says("approved by on-call");
    folder.run(&format!("approvals reject {once}")).exits(1).says("on-call has already approved");
    folder.run(&format!("approvals reject {rejected} --round 2")).exits(1).says("look again");
    folder.run(&format!("approvals reject ' {} '", rejected.to_uppercase())).exits(0);
    folder.run(&format!("approvals approve {kept} --expires-in 8h")).exits(2).says("--remember");
    folder.run(&format!("approvals approve {kept} --remember --action write --resource '/repo/**'")).exits(0);
    assert!(api.redeems(&kept, "/repo/c", "reply") && !api.redeems(&rejected, "/b", "reply"));
    folder.run("approvals history").exits(0).says("rejected by admin").says("as envelope");

    folder.run("accounts link --token-file mine").exits(0).says("/#login=");
    folder.run("accounts --token-file mine").exits(1).says("only an admin");
    folder.run("accounts remove on-call").exits(0);
    folder.run("approvals --token-file mine").exits(1).says("wrong or has ended");
}

#[test]
fn the_local_admin_token_goes_to_no_other_console() {
    let (here, there) = (Folder::new(), Folder::new());
    let ((_here, _), (_there, api)) = (serve(&here, &[]), serve(&there, &[]));
    here.run(&format!("approvals --url {}", api.url)).exits(3).says("REMIT_TOKEN");
    here.shell(&format!("REMIT_TOKEN={} remit approvals --url {}/", api.admin, api.url)).exits(0);
}

#[test]
fn grants_and_revokes_an_envelope() {
    let folder = Folder::trusting_a();
    folder.issue(BOT).exits(0);
    let (_console, api) = serve(&folder, &[]);
    let id = api.ask("/repo/a").unwrap();
    folder.run("grant").exits(2).says("--action");
    folder.run("grant --action write --resource repo").exits(2).says("starts with path:");
    folder.run("grant --action write --resource /repo --expires-in 8").exits(2).says("with its unit");
    let envelope =
        folder.run("grant --action 'Read, write' --resource '/repo/**' --expires-in 2D --json").exits(0).json();
    assert_eq!(envelope["expires"], envelope["granted_at"].as_u64().unwrap() + 2 * 86_400);
    assert!(api.redeems(&id, "/repo/a", "reply"));

    folder.run("approvals envelopes").exits(0).says("live until").says("read,write path:/repo/**");
    folder.run(&format!("approvals revoke {}", envelope["id"])).exits(0).says("revoked by admin");
    assert!(!api.redeems(&id, "/repo/a", "mcp"));
}

#[test]
fn thresholds_loosen_only_with_the_admin_token_and_are_audited() {
    let folder = Folder::new();
    folder.run("thresholds --kill 0.9").exits(3).says("cannot read the config");
    folder.write("remit.json", "{}");
    folder.run("thresholds --kill 0.9").exits(0);
    folder.run("thresholds --kill 90").exits(2).says("from 0 to 1");
    folder.run("thresholds --ask 0.5").exits(1).says("would get ask instead of deny");
    folder.run("thresholds --kill OFF --admin-token-file .remit/filter-token").exits(1).says("not this console's");
    folder.run("thresholds").exits(0).says("ask   off\ndeny  off\nkill  0.9\n");

    let (_console, api) = serve(&folder, &[]);
    folder.run("thresholds --ask 0.5 --admin-token-file - < .remit/admin-token").exits(0).says("loosens");
    assert_eq!(folder.run("thresholds --json").json()["thresholds"], json!({"ask": 0.5, "deny": null, "kill": 0.9}));
    let request = api.url.parse::<WebUrl>().unwrap().client(Duration::from_secs(60)).get(api.url + "/api/v1/audit");
    let mut log = request.header("authorization", format!("Bearer {}", api.admin)).call().unwrap();
    let log = log.body_mut().read_to_string().unwrap();
    assert_eq!(["thresholds.changed", "thresholds.refused"].map(|action| log.matches(action).count()), [2, 1]);
}

#[test]
fn kill_9_under_load_loses_no_approval_and_revives_none() {
    let postgres = std::env::var("REMIT_TEST_POSTGRES").ok();
    for flags in [Some(vec![]), postgres.as_deref().map(|url| vec!["--database", url])].into_iter().flatten() {
        let folder = Folder::new();
        let (console, api) = serve(&folder, &flags);
        let (sender, acknowledged) = mpsc::channel();
        let work = |worker: u32, sender: mpsc::Sender<_>| {
            for path in (0..).map(|number| format!("{}/{worker}/{number}", folder.path("").display())) {
                let id = api.ask(&path)?;
                api.post(&format!("/api/v1/requests/{id}/approve"), json!({"round": 1}))?;
                sender.send((api.redeems(&id, &path, "reply"), id, path)).unwrap();
            }
            Some(())
        };
        let mut approved = thread::scope(|scope| {
            for (worker, sender) in (0..8).zip(std::iter::repeat(sender)) {
                scope.spawn(move || work(worker, sender));
            }
            let first = Vec::from_iter(acknowledged.iter().take(100));
            drop(console);
            first
        });
        approved.extend(acknowledged.try_iter());
        assert!(approved.iter().filter(|(was_used, ..)| *was_used).count() >= 100);

        let (_console, api) = serve(&folder, &flags);
        for (was_used, id, path) in approved {
            assert!(api.redeems(&id, &path, "mcp"), "{path} was lost");
            assert!(!(was_used && api.redeems(&id, &path, "reply")), "{path} was revived");
        }
    }
}
